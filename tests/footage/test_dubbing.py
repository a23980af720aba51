"""Dubbing, on a synthetic face whose mesh is known, and once on GRID with the real tracker."""

from fractions import Fraction
from itertools import pairwise, product

import av
import cv2
import numpy as np
import pytest
import soundfile

import visemic
from synthetic_video import write_video
from utterances import channel_utterance, lazy_utterance, utterance
from visemic.errors import VisemicError
from visemic.footage.dubbing import dubber, selection, tracked_takes, vertices
from visemic.footage.dubbing.compositing import Layer, composite
from visemic.footage.faces import mesh
from visemic.footage.faces.finder import FaceFinder
from visemic.footage.faces.following import Sighting, follow_faces
from visemic.footage.faces.models import load_face_models
from visemic.formats.video import read_frames
from visemic.mouth.contours import LipLayout, mouth_of
from visemic.mouth.motion import Motion
from visemic.mouth.pictures import as_values
from visemic.present.video import Film, encoded
from visemic.report import SILENT, Recorder

LAYOUT = vertices.LAYOUT
SIZE, SKIN, LIP, DARK = 160, (205, 160, 125), (175, 85, 85), (30, 10, 10)
CHIN_ROW = 126


def face_points(opening, shift=0j):
    """Return all the mesh's vertices, for a mouth that is 40 pixels wide."""

    def place(group, centre, across, down, first, last):
        angles = np.radians(np.linspace(first, last, len(group)))
        points[list(group)] = centre + across * np.cos(angles) + 1j * down * np.sin(angles)

    points, kept = np.full(mesh.VERTEX_COUNT, -30j), np.array(vertices.KEPT)
    place(mesh.RIGID, -50j, 40, 15, 0, 340)
    place(kept[vertices.MOVING], 0.5j * opening, 26, 14 + opening / 2, 0, 3590)
    place(kept[vertices.CHEEKS], -15j, 50, 12, 0, -180)
    place(kept[vertices.PATCH], 5j + 0.5j * opening, 35, 24 + opening / 2, -90, 255)
    place(mesh.JAW, -15j, 50, 51 + opening, 180, 0)
    place(mesh.OUTER, 0.5j * opening, 20, 6 + opening / 2, 180, 522)
    place(mesh.INNER, 0.5j * opening, 17, opening / 2, 180, 522)
    points[list(mesh.EYES)] = np.array([-33, -12, 12, 33]) - 55j
    points[[168, 195]] = -55j, -42j
    points[[127, 356, 151, 9]] = -50 - 45j, 50 - 45j, -75j, -65j
    return points + 80 + 90j + shift


def drawn(points, light=1.0):
    fine = np.full((4 * SIZE, 4 * SIZE, 3), (40, 130, 190), np.uint8)
    head = np.hstack([points[list(mesh.JAW)], points[[454, 234]] - 65j])
    for ring, colour in ((head, SKIN), (points[[*mesh.OUTER]], LIP), (points[[*mesh.INNER]], DARK)):
        cv2.fillPoly(fine, [as_values(4 * ring).reshape(-1, 2).astype(np.int32)], colour)
    for eye in 4 * points[list(mesh.EYES)]:
        for drop in (0, 40, 80):  # marks by which the face is known again after a cut
            cv2.circle(fine, (int(eye.real), int(eye.imag) + drop), 14, DARK, -1)
    return (cv2.resize(fine, (SIZE, SIZE), interpolation=cv2.INTER_AREA) * light).astype(np.uint8)


def darkness(picture):
    """Return the height of the mouth's inside, in pixels."""
    red = picture[70:115, 60:100, 0].astype(float)
    return ((LIP[0] - red) / (LIP[0] - DARK[0])).clip(0).sum(axis=0).max()


def chin_row(picture):
    return 100 + np.sum(picture[100:, 80, 2] < 160)


@pytest.fixture
def film(tmp_path, monkeypatch):
    """Make takes, whose true meshes stand in for the tracker's. An opening of None hides the face.

    The corner of each picture tells which frame it is.
    """
    meshes = []

    def following(finder, frames):
        for frame in frames:
            picture = cv2.resize(frame.exact_picture(), (SIZE, SIZE))
            number = int("".join(map(str, picture[4, 4:100:8, 1] // 128)), 2)
            yield Sighting(frame.time, picture, meshes[number])

    def make(name, openings, covered=(), cut=np.inf, **options):
        pictures = []
        for number, opening in enumerate(openings):
            points = face_points(opening or 0, 3 * np.sin(number / 8) + 14 * (number >= cut))
            picture = drawn(points)
            if number in covered:
                picture[70:130, 40:120] = 250
            picture[:8, :96] = np.repeat([*map(int, f"{len(meshes):012b}")], 8)[:, None] * 255
            face = mesh.FaceMesh(
                np.column_stack([points.real, points.imag, abs(points - points[168]) / 9])
            )
            meshes.append({} if opening is None else {0: face})
            pictures.append(picture)
        options["times"] = np.arange(len(pictures)) / 25
        write_video(tmp_path / name, np.rot90(pictures, options.pop("turns", 0), (1, 2)), **options)
        return tmp_path / name

    monkeypatch.setattr(tracked_takes, "follow_faces", following)
    monkeypatch.setattr(dubber, "load_face_models", lambda reporter: None)
    monkeypatch.setattr(dubber, "FaceFinder", lambda models: None)
    return make


def talking(count):
    return list((7 * (0.8 - np.cos(np.arange(count) * 0.55))).clip(0))


def opening_of(animation, count):
    """Return the generated opening, scaled to the synthetic mouth."""
    layout = LipLayout.of(animation.motion.columns)
    lips = mouth_of(animation.motion).at(np.arange(count) / 25).values
    return 40 * layout.opening(lips) / layout.width(lips).mean()


def test_the_mouth_and_jaw_follow_the_line_and_nothing_else_changes(film):
    take = film("take.mp4", talking(40))
    pictures = np.array(list(visemic.Dubber(take).pictures(utterance())))
    wanted = opening_of(utterance(), len(pictures))
    assert len(pictures) == 35 and np.ptp(wanted) > 8
    assert np.abs([darkness(picture) for picture in pictures] - wanted).mean() < 0.8
    assert np.abs([chin_row(picture) - CHIN_ROW for picture in pictures] - wanted).max() < 2
    filmed = np.array([frame.exact_picture() for frame in read_frames(take)])[:35]
    is_changed = (pictures != filmed).any(axis=(0, 3))
    assert not is_changed[:62].any() and not is_changed[:, :12].any()


def test_wide_pixels_do_not_lessen_the_opening(film, tmp_path):
    pictures = (f.exact_picture() for f in read_frames(film("take.mp4", talking(40))))
    narrow = (cv2.resize(picture, (120, SIZE)) for picture in pictures)
    video = Film(narrow, 40, (120, SIZE), 25, None, 10, {"sample_aspect_ratio": Fraction(4, 3)})
    (tmp_path / "dv.mp4").write_bytes(b"".join(encoded(video, SILENT)))
    dubbed = visemic.Dubber(tmp_path / "dv.mp4").pictures(utterance())
    found = [darkness(cv2.resize(picture, (SIZE, SIZE))) for picture in dubbed]
    assert np.abs(found - opening_of(utterance(), 35)).mean() < 0.8


def test_the_video_that_holds_the_line_is_not_replaced(film, tmp_path):
    (line := tmp_path / "line.mp4").write_bytes(b"mine")
    with pytest.raises(VisemicError, match="would replace"):
        visemic.Dubber(film("take.mp4", talking(8))).save(utterance()._replace(sound=line), line)
    assert line.read_bytes() == b"mine"


def test_a_further_take_gives_a_silent_one_its_mouths(film):
    silent = film("silent.mp4", [0] * 8)
    with pytest.raises(VisemicError, match="never opens"):
        visemic.Dubber(silent)
    pictures = list(visemic.Dubber([silent, film("more.mp4", talking(24))]).pictures(utterance()))
    assert np.corrcoef([*map(darkness, pictures)], opening_of(utterance(), 35))[0, 1] > 0.98
    filmed = [frame.exact_picture()[:50] for frame in read_frames(silent)]
    order = [*range(7), *range(7, 0, -1)] * 3
    assert all((p[:50] == filmed[n]).all() for p, n in zip(pictures, order, strict=False))


def test_a_long_take_is_tracked_only_as_far_as_it_is_needed(film, monkeypatch):
    monkeypatch.setattr(dubber, "STORED_SECONDS", 0.5)
    monkeypatch.setattr(tracked_takes, "STORED_SECONDS", 0.5)
    take = film("take.mp4", talking(50))
    footage = visemic.Dubber(take)
    assert len(footage._shown.times) == 14
    *_, last = footage.pictures(utterance())
    assert (last[:50] == [*read_frames(take)][34].exact_picture()[:50]).all()
    assert len(footage._shown.times) < 38 and len(footage._store.points) == 13


@pytest.mark.parametrize(
    ("shots", "frames"),
    [
        ([0] * 16, [0, 5, 10, 15, 10, 5, 10, 15]),
        ([0] * 5 + [1] * 6, [0, 5, 10, 5, 10, 5, 10, 5]),
        ([0] * 11 + [-1] * 6, [0, 5, 10, 5, 0, 5, 10, 5]),
        ([0], [0] * 8),
    ],
)
def test_the_last_seconds_of_the_last_shot_with_a_face_run_back_and_forth(shots, frames):
    times = np.arange(len(shots), dtype=float)
    take = tracked_takes.TrackedTake(None, times, np.array(shots), None, None, [], None, True)
    assert take.frames_at(np.arange(0.0, 40, 5)).tolist() == frames


def test_frames_without_a_face_are_left_and_named(film):
    take, heard = film("take.mp4", [*talking(20), *[None] * 10, *talking(10)]), Recorder(False)
    pictures = list(visemic.Dubber(take, heard).pictures(utterance()))
    filmed = [frame.exact_picture() for frame in read_frames(take)]
    assert np.array_equal(pictures[20:30], filmed[20:30])
    assert [text[-14:] for _, text in heard.messages] == ["0.80 to 1.20 s"]
    with pytest.raises(VisemicError, match="no face with"):
        visemic.Dubber(film("empty.mp4", [None] * 3))
    with pytest.raises(VisemicError, match=r"not seen in the first 1\.4 s"):
        visemic.Dubber(film("late.mp4", [None] * 36 + talking(9))).pictures(utterance())


def test_a_covered_mouth_is_neither_stored_nor_painted_over(film):
    take = film("take.mp4", [0] * 35 + talking(30), covered=range(17, 21))
    footage, line = visemic.Dubber(take), lazy_utterance()
    assert not {mouth.frame for mouth in footage._shown.mouths} & {*range(17, 21)}
    pictures, filmed = [*footage.pictures(line)], [f.exact_picture() for f in read_frames(take)]
    assert np.array_equal(pictures[17:21], filmed[17:21])
    fading = [darkness(picture) for picture in pictures[11:16]]
    assert fading[0] > 3 and fading[-1] < 1 and (np.diff(fading) < -0.1).all()


def test_the_mouth_keeps_its_place_on_both_sides_of_a_cut(film):
    def middle(picture):
        red, green, blue = picture[75:110].T
        return np.nonzero((green < 110) & (red > blue))[0].mean()

    take = film("take.mp4", talking(40), cut=16)
    dubbed = [middle(picture) for picture in visemic.Dubber(take).pictures(utterance())]
    filmed = [middle(frame.exact_picture()) for frame in read_frames(take)]
    assert filmed[16] - filmed[15] > 12 and dubbed == pytest.approx(filmed[:35], abs=1.5)


def test_lips_with_any_number_of_points_will_do_but_other_channels_not(film):
    footage, motion = visemic.Dubber(film("take.mp4", talking(20))), utterance().motion
    points = motion.values.reshape(len(motion.times), -1, 2)[:, ::5] * 0.01
    coarse = Motion(LipLayout(4, 4).columns, motion.times, points.reshape(len(points), -1))
    found = [darkness(picture) for picture in footage.pictures(utterance(motion=coarse))]
    assert np.abs(found - opening_of(utterance(), 35)).mean() < 0.8
    with pytest.raises(VisemicError, match="needs lip contours"):
        footage.pictures(channel_utterance(jawOpen=[0, 1, 0]))


@pytest.mark.parametrize("shift", [0, 55 + 50j, -70 - 80j])
def test_a_mouth_from_other_light_leaves_no_seam_even_at_the_pictures_edge(shift):
    filmed, wanted, stored = face_points(2, shift), face_points(8, shift), face_points(7)
    layer = Layer(drawn(stored, light=0.75), stored[vertices.KEPT], 1.0)
    result = composite(drawn(filmed), filmed[vertices.KEPT], wanted[vertices.KEPT], [layer])
    error = np.abs(result - drawn(wanted).astype(float)).max(axis=2)
    is_skin = cv2.erode((drawn(wanted) == SKIN).all(axis=2).astype(np.uint8), np.ones((5, 5))) > 0
    assert error[is_skin].max() <= 4 and error.mean() < 1


def test_the_search_finds_the_cheapest_path():
    random = np.random.default_rng(0)
    features, looks, targets = (random.normal(size=(n, 2)).astype("f") for n in (5, 5, 4))
    units = selection.Units(features, looks, np.array([False, True, True, False, True]))
    following, scaled = [1, 2, 2, 4, 4], units._scaled_thumbnails()

    def cost(path):
        total = np.square(features[list(path)] - targets).sum()
        for before, after in pairwise(path):
            change = np.square(scaled[following[before]] - scaled[after]).sum()
            total += selection._CHANGE_COST * change
            total += selection._JUMP_COST * (after != following[before] or after == before)
        return total

    assert tuple(units.best_path(targets)) == min(product(range(5), repeat=4), key=cost)


def test_jumps_are_cross_faded_and_filmed_runs_are_not():
    features = np.float32([[0], [10], [20], [30], [20.5], [30.5], [40], [50]])
    units = selection.Units(features, features, np.arange(8) % 4 > 0)
    mixtures = units.mixtures(np.float32([[0], [10], [20], [30.5], [40], [50]]), 25)
    assert [sorted(mixture) for mixture in mixtures] == [[0], [1], [2, 4], [3, 5], [6], [7]]
    assert all(sum(mixture.values()) == pytest.approx(1) for mixture in mixtures)


def test_the_command_writes_an_upright_video_with_sound_that_says_it_is_synthetic(film, cli):
    take = film("take.mp4", talking(20), turns=-1, rotation=90)
    soundfile.write("line.wav", 0.1 * np.sin(np.arange(16_000) * 0.1), 16_000)
    result = cli("animate", "line.wav", "--on", take, "--fps", "10", "-o", "line.mp4")
    assert result.status == 0, result.err
    with av.open("line.mp4") as file:
        assert "Synthetic" in file.metadata["comment"]
        assert [stream.type for stream in file.streams] == ["video", "audio"]
    made, filmed = list(read_frames("line.mp4")), next(read_frames(take)).exact_picture()
    assert np.diff([frame.time for frame in made]) == pytest.approx([0.1] * 9)
    error = made[0].exact_picture()[:50] - filmed[:50].astype(float)
    assert np.abs(error).mean() < 4 and abs(error.mean()) < 1


def test_a_folder_of_lines_gives_a_folder_of_videos(film, cli, tmp_path):
    film("take.mp4", talking(20))
    (tmp_path / "lines").mkdir()
    for tenths in (2, 3, 4):
        soundfile.write(f"lines/{tenths}.wav", np.zeros(1600 * tenths), 16_000)
    assert cli("animate", "lines", "--on", "take.mp4", "-o", "out").status == 0
    assert [len([*read_frames(f"out/{tenths}.mp4")]) for tenths in (2, 3, 4)] == [5, 8, 10]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o take.mp4", "would replace this input"),
        ("-o line.csv", "contradicts the format mp4"),
        ("-o out --format csv", "--on makes an MP4, and has no use for --format"),
        ("-o line.mp4 --plain", "no use for --plain"),
        ("-o line.mp4 --on gone.mp4", "gone.mp4"),
        ("-o line.mp4 --on line.wav", "no pictures"),
    ],
)
def test_mistakes_are_refused(film, cli, tmp_path, options, message):
    before = film("take.mp4", talking(4)).read_bytes()
    soundfile.write("line.wav", np.zeros(1600), 16_000)
    result = cli("animate", "line.wav", "--on", "take.mp4", *options.split())
    assert result.status == 1 and message in result.err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["line.wav", "take.mp4"]
    assert (tmp_path / "take.mp4").read_bytes() == before


def test_a_real_face_is_tracked_saying_the_new_line(shared, tmp_path):
    corpus = shared / "data/grid-s1"
    first, second, *_ = sorted((corpus / "video").iterdir())
    animation = visemic.load().animate(corpus / "audio" / f"{second.stem}.flac")
    visemic.Dubber(first).save(animation, tmp_path / "line.mp4")
    seen = follow_faces(FaceFinder(load_face_models()), read_frames(tmp_path / "line.mp4"))
    lips = np.array([as_values(sighting.faces[0].points(mesh.LIPS)) for sighting in seen])
    found = LAYOUT.opening(LAYOUT.without_pose(lips))
    assert np.corrcoef(found, opening_of(animation, len(found)))[0, 1] > 0.95
