import io

import numpy as np
import pytest
import soundfile

from synthetic_video import write_video
from visemic.errors import VisemicError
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
    for name, message in [("a.mp4", "cannot read the video"), ("b.wav", "there are no pictures")]:
        with pytest.raises(VisemicError, match=f"{name}: {message}"):
            list(read_frames(tmp_path / name))
