"""Choosing footage, on synthetic observations whose faults are known."""

import os
from pathlib import Path

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter, gaussian_filter1d

from visemic.footage.faces.mesh import COLUMNS
from visemic.footage.takes.clips import divided
from visemic.footage.takes.observing import Observed, recalled, stored
from visemic.footage.takes.people import Verdict
from visemic.footage.takes.selection import speakers_in, takes_of
from visemic.footage.takes.synchrony import mouth_size
from visemic.footage.takes.transcripts import read_transcripts
from visemic.mouth.motion import Motion
from visemic.mouth.phones import Phone
from visemic.report import Recorder

FPS, SECONDS = 25, 30
TIMES = np.arange(FPS * SECONDS) / FPS
RING = np.exp(1j * (np.pi + np.arange(20) * np.pi / 10))


def opening(seed, times):
    noise = gaussian_filter1d(np.random.default_rng(seed).normal(size=4000), 5)
    return 0.1 + 0.1 * np.interp(times, np.arange(4000) / 100 - 2, noise)


def lips(openings):
    rings = [0.4 * RING.real + 1j * (openings[:, None] + thick) * RING.imag for thick in (0.1, 0)]
    return np.hstack([*rings, np.zeros((len(openings), 5))]).view(float)


def heard(seed):
    times = np.arange(100 * SECONDS) / 100
    return Motion(COLUMNS, times, lips(opening(seed, times)))


def portrait(person):
    noise = gaussian_filter(np.random.default_rng(person).normal(size=(32, 16)), 1)
    return (128 + 60 * noise).astype(np.uint8)


def filmed(speech, person=0, late=0.0, radius=50):
    count, random = len(TIMES), np.random.default_rng(0)
    frontal = lips(opening(speech, TIMES - late) + random.normal(0, 0.015, count))
    return Observed(
        times=TIMES,
        change=random.uniform(0, 1, count),
        frame=np.arange(count),
        track=np.zeros(count, int),
        place=np.tile([200.0, 200, radius], (count, 1)),
        angles=random.normal(0, 3, (count, 3)),
        points=frontal * radius,
        frontal=frontal,
        is_in_view=np.ones(count, bool),
        colours=random.integers(145, 155, (count, 41, 3), np.uint8),
        portrait=np.tile(portrait(person), (count, 1, 1)),
    )


def during(start, end):
    return slice(round(start * FPS), round(end * FPS))


def takes(same_person=False, reporter=None, **observations):
    """The sound of every take is speech 1."""
    speakers = {name: speakers_in(seen, heard(1)) for name, seen in observations.items()}
    videos = {name: Path(name) for name in observations}
    return takes_of(videos, speakers, same_person, reporter or Recorder(False))


@pytest.mark.parametrize("late", [-0.73, -0.06, 0, 0.24])
def test_clean_footage_is_all_kept_and_put_in_step(late):
    (take,) = takes(a=filmed(1, late=late))
    assert take.lag == pytest.approx(late, abs=0.011) and take.lips.tracked.all()
    assert np.corrcoef(mouth_size(take.lips)[:, 0], opening(1, take.lips.times))[0, 1] > 0.8


def test_each_fault_is_left_out_under_its_own_name():
    seen = filmed(1)
    seen.change[[2 * FPS, 4 * FPS]] = 40
    seen.portrait[during(2, 4)] = portrait(1)
    seen.angles[during(6, 7), 0] = 50
    seen.colours[during(8, 9), 1:] = 60
    seen.colours[during(5, 5.08), 1:] = 60
    seen.is_in_view[during(10, 11)] = False
    seen.frontal[during(13, 16)] = lips(np.array([0.05]))
    seen.frontal[during(19, 25)] = filmed(2).frontal[during(19, 25)]
    seen.place[27 * FPS :, 0] += 10
    present = np.ones(len(TIMES), bool)
    present[during(29, 30)] = False
    (take,) = takes(a=Observed(*seen[:2], *(rows[present] for rows in seen[2:])))
    wanted = {
        (0, 1.8): Verdict.KEPT,
        (2, 4): Verdict.ANOTHER_FACE,
        (4.2, 5.8): Verdict.KEPT,
        (6, 7): Verdict.TURNED_HEAD,
        (8, 9): Verdict.COVERED_MOUTH,
        (10, 11): Verdict.COVERED_MOUTH,
        (11.2, 12.4): Verdict.KEPT,
        (13.2, 15.8): Verdict.SPEECH_FROM_OFF_SCREEN,
        (16.8, 18): Verdict.KEPT,
        (20.5, 23.5): Verdict.SPEECH_FROM_OFF_SCREEN,
        (26.9, 27.1): Verdict.CUT,
        (27.2, 28.8): Verdict.KEPT,
        (29, 30): Verdict.NO_FACE,
    }
    assert {span: {*take.verdicts[during(*span)].tolist()} for span in wanted} == {
        span: {verdict} for span, verdict in wanted.items()
    }
    assert (take.lips.tracked == (take.verdicts == Verdict.KEPT)).all()


def test_of_two_faces_the_one_that_speaks_is_followed():
    other, speaker = filmed(2, person=1, radius=90), filmed(1, late=0.2)
    rows = zip(other[2:], speaker._replace(track=speaker.track + 1)[2:], strict=True)
    (take,) = takes(a=Observed(*speaker[:2], *map(np.concatenate, rows)))
    assert take.lag == pytest.approx(0.2) and take.lips.tracked.all()
    assert (take.place[:, 2] == 50).all()


def test_takes_share_one_person_and_one_scale():
    given = {"far": filmed(1), "near": filmed(1, radius=100), "guest": filmed(1, person=1)}
    far, near, guest, dubbed = takes(reporter=(said := Recorder(False)), **given, dubbed=filmed(2))
    np.testing.assert_array_equal(far.lips.values, near.lips.values)
    assert guest.seconds(Verdict.ANOTHER_FACE) == pytest.approx(SECONDS)
    assert dubbed.seconds(Verdict.SPEECH_FROM_OFF_SCREEN) == pytest.approx(SECONDS)
    assert "another person's face: guest" in said.messages[0][1]
    assert all(take.lips.tracked.all() for take in takes(same_person=True, **given))


def test_a_take_without_a_face_keeps_nothing():
    seen = filmed(1)
    empty, _ = takes(a=Observed(*seen[:2], *[np.array([])] * 9), b=seen)
    assert empty.seconds(Verdict.NO_FACE) == pytest.approx(SECONDS)


def test_the_end_of_a_single_take_is_held_out():
    first, last = divided(takes(a=filmed(1, late=0.4)))
    assert (first.name, first.is_held_out, last.name, last.is_held_out) == ("a", 0, "a-end", 1)
    assert first.end == last.start and last.seconds() == pytest.approx(4, abs=0.5)
    assert first.seconds() + last.seconds() == pytest.approx(SECONDS - 0.4)
    part = last.lips(SECONDS - last.start)
    assert part.duration == pytest.approx(SECONDS - last.start, abs=0.05)
    assert (~part.tracked).sum() == 10 and not part.tracked[-10:].any()
    labels = [Phone("m", 0, last.start + 1), Phone("aa", last.start + 1, SECONDS)]
    assert first.labels(labels) == [("m", 0, last.start)]
    assert [label.start for label in last.labels(labels)] == pytest.approx([0, 1])


def test_whole_takes_are_held_out_from_all_through_the_footage():
    (take,) = takes(a=filmed(1))
    short = take._replace(verdicts=take.verdicts[: 4 * FPS])
    excerpts = divided([short._replace(name=f"{number:02d}") for number in range(30)])
    held_out = [int(excerpt.name) for excerpt in excerpts if excerpt.is_held_out]
    assert len(excerpts) == 30 and len(held_out) == 3 and np.diff(held_out).min() > 5


def test_observations_are_recalled_only_whole_and_for_the_same_video(tmp_path):
    video, cache = tmp_path / "a.mp4", tmp_path / "a.npz"
    video.write_text("a video")
    cache.write_bytes(whole := stored(filmed(1), video))
    np.testing.assert_equal(tuple(recalled(cache, video)), tuple(filmed(1)))
    for damaged in (b"", whole[:-99], whole[:999] + b"x" * 9 + whole[1008:]):
        cache.write_bytes(damaged)
        assert recalled(cache, video) is None
    cache.write_bytes(whole)
    video.write_text("another")
    os.utime(video, (0, 0))
    assert recalled(cache, video) is None


def test_transcripts_are_found_beside_the_videos(tmp_path):
    (tmp_path / "a.txt").write_text("\ufeffIn a file.")
    (tmp_path / "b.srt").write_text("1\n00:00:00,100 --> 00:00:01,000\nIn subtitles.\n")
    (tmp_path / "prompts.txt").write_text("a Not these.\nc In a list.\n")
    found = read_transcripts({name: tmp_path / f"{name}.mp4" for name in "abcd"})
    assert found == {"a": "In a file.", "b": "In subtitles.", "c": "In a list."}
