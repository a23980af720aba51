import io
import struct
from types import SimpleNamespace

import av
import numpy as np
import pytest
import soundfile

from synthetic_media import beep, beeps_in, write_media
from synthetic_video import write_video
from visemic.errors import VisemicError
from visemic.formats.audio import read_audio
from visemic.formats.video import frames_at, read_frames, sound_as_wav

PICTURES = np.arange(20, 220, 10, dtype=np.uint8)[:, None, None, None] * np.ones((32, 48, 3), "u1")


@pytest.mark.parametrize("extension", ["mp4", "mkv", "avi", "h264", "ts"])
def test_every_container_gives_frames_in_order_from_0(tmp_path, extension):
    write_video(path := tmp_path / f"a.{extension}", PICTURES)
    frames = list(read_frames(path))
    np.testing.assert_allclose([frame.time for frame in frames], np.arange(20) / 30, atol=1e-3)
    np.testing.assert_allclose([frame.picture(32) for frame in frames], PICTURES, atol=3)
    assert sound_as_wav(path) is None


def test_uneven_times_count_from_the_start_of_the_sound(tmp_path):
    times, sound = np.cumsum([0.03, 0.05] * 10), np.arange(-4000, 4000, dtype=np.int16)
    write_video(path := tmp_path / "a.mkv", PICTURES, times, sound, sound_start=0.2)
    np.testing.assert_allclose([frame.time for frame in read_frames(path)], times - 0.2, atol=1e-3)
    nearest = [frame.time for frame in frames_at(path, [0.01, 0.02, 0.61])]
    np.testing.assert_allclose(nearest, [-0.01, 0.04, 0.6], atol=1e-3)
    samples, rate = soundfile.read(io.BytesIO(sound_as_wav(path)), dtype="int16")
    assert rate == 16000 and samples.tolist() == sound.tolist()
    with pytest.raises(VisemicError, match=r"given at 2\.00 s, but the last frame is at 0\.60"):
        list(frames_at(path, [2]))
    with pytest.raises(VisemicError, match=r"at -1\.00 s, but the first frame is at -0\.17"):
        list(frames_at(path, [-1]))


def test_a_phone_held_upright(tmp_path):
    upright = np.zeros((3, 48, 32, 3), np.uint8)
    upright[:, :16, :16] = 200
    write_video(tmp_path / "a.mp4", np.rot90(upright, 1, (1, 2)), rotation=-90)
    frame = next(read_frames(tmp_path / "a.mp4"))
    assert frame.size == (32, 48)
    assert np.abs(frame.picture(24) - upright[0, ::2, ::2].astype(int)).mean() < 3


def test_files_that_are_not_video(tmp_path):
    (tmp_path / "a.mp4").write_text("not a video")
    soundfile.write(tmp_path / "b.wav", np.zeros(800), 8000)
    for name, message in [("a.mp4", "cannot decode the video"), ("b.wav", "there are no pictures")]:
        with pytest.raises(VisemicError, match=f"{name}: {message}"):
            list(read_frames(tmp_path / name))


def flash_and_beep(path):
    flash = next(frame.time for frame in read_frames(path) if frame.picture(16).mean() > 128)
    samples, rate = soundfile.read(io.BytesIO(sound_as_wav(path)), dtype="int16")
    return [flash, *beeps_in(samples, rate)]


@pytest.mark.parametrize(
    ("name", "video", "audio", "lost", "muxer"),
    [
        ("a.avi", "mjpeg", "pcm_s16le", (0, 0), None),
        ("a.mkv", "libx264", "pcm_s16le", (0.1, 0.3), None),
        ("a.mp4", "libx264", "aac", (0.1, 0.3), None),
        ("a.mp4", "libx264", "aac", (0, 0), {"movflags": "frag_keyframe+empty_moov"}),
    ],
)
def test_dropped_frames_and_gaps_in_the_sound_shift_nothing(
    tmp_path, name, video, audio, lost, muxer
):
    write_media(path := tmp_path / name, audio, beep(48000), 48000, muxer, video=video, lost=lost)
    assert flash_and_beep(path) == pytest.approx([0.6, 0.5], abs=0.003)


@pytest.mark.parametrize("codec", ["libx264", "mpeg4"])
def test_an_avi_with_b_frames_and_dropped_frames(tmp_path, codec):
    write_media(path := tmp_path / "a.avi", "pcm_s16le", beep(16000), 16000, video=codec)
    times = [frame.time for frame in read_frames(path)]
    assert len(times) == 20 and times[-1] == pytest.approx(0.96, abs=0.041)
    assert flash_and_beep(path) == pytest.approx([0.6, 0.5], abs=0.041)


def test_a_first_track_without_a_decoder_is_passed_over(tmp_path):
    write_media(path := tmp_path / "a.mov", "alac", beep(16000), 16000, video="libx264", tracks=2)
    content = path.read_bytes()
    second = content.rindex(b"stsd", 0, content.rindex(b"alac"))
    path.write_bytes(content[:second].replace(b"alac", b"apac") + content[second:])
    with av.open(str(path)) as container:
        assert container.streams.audio[0].codec_context is None
    assert flash_and_beep(path) == pytest.approx([0.6, 0.5], abs=0.003)


@pytest.mark.parametrize(("x", "y"), [(1, 1), (1, -1), (-1, 1), (-1, -1)])
@pytest.mark.parametrize("swapped", [False, True])
def test_the_whole_display_matrix_is_applied(tmp_path, x, y, swapped):
    pictures = np.zeros((2, 32, 48, 3), np.uint8)
    pictures[:, :8, :16] = 200
    write_video(path := tmp_path / "a.mp4", pictures)
    content = bytearray(path.read_bytes())
    a, b, c, d = (0, y, x, 0) if swapped else (x, 0, 0, y)
    matrix = [number << 16 for number in (a, b, 0, c, d)]
    struct.pack_into(">5i", content, content.index(b"tkhd") + 44, *matrix)
    path.write_bytes(content)
    frame = next(read_frames(path))
    shown = (pictures[0].swapaxes(0, 1) if swapped else pictures[0])[::y, ::x]
    assert np.abs(frame.picture(frame.size[1]) - shown.astype(int)).mean() < 3


@pytest.mark.parametrize("share", [0.7, 0.95])
@pytest.mark.parametrize("extension", ["mp4", "mov", "mkv", "avi"])
def test_a_video_that_is_cut_short_is_refused(tmp_path, extension, share):
    noise = np.random.default_rng(0).uniform(-0.3, 0.3, (32000, 1))
    muxer = {"movflags": "faststart"} if extension in ("mp4", "mov") else None
    write_media(path := tmp_path / f"a.{extension}", "aac", noise, 16000, muxer, video="mjpeg")
    assert list(read_frames(path))
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    for read in (lambda: next(read_frames(path)), lambda: read_audio(path)):
        with pytest.raises(VisemicError, match=rf"a\.{extension}: .*cut short"):
            read()


@pytest.mark.parametrize("container", ["matroska", "avi"])
def test_a_video_that_was_written_to_a_pipe_is_not_called_cut_short(tmp_path, container):
    with open(path := tmp_path / "piped", "wb") as file:
        pipe = SimpleNamespace(write=file.write)
        with av.open(pipe, "w", container) as output:
            stream = output.add_stream("mpeg4", 25, width=48, height=32)
            frames = [av.VideoFrame.from_ndarray(picture, "rgb24") for picture in PICTURES]
            for frame in [*frames, None]:
                output.mux(stream.encode(frame))
    assert len(list(read_frames(path))) == len(PICTURES)
