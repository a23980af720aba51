"""Each command that takes a video reads one after random damage, and succeeds or says why not."""

from fractions import Fraction
from itertools import islice
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile

from damage import assert_sound, damaged
from visemic.formats.audio import read_audio
from visemic.formats.video import read_frames

CODECS = {"mp4": ("libx264", "aac"), "webm": ("libvpx", "libopus"), "avi": ("mjpeg", "pcm_s16le")}
COMMANDS = [
    "animate {} -o out/line.csv",
    "track {} --audio -o out/corpus",
    "animate line.wav --on {} -o out/line.mp4",
    "train {} --set audio_networks=0 --set phone_networks=0 -o out/talker",
]


def write_take(path, source):
    picture_codec, sound_codec = CODECS[path.suffix[1:]]
    pictures = [frame.picture(160) for frame in islice(read_frames(source), 60)]
    sound = read_audio(source, 16000)[:38400].astype(np.int16)
    soundfile.write("line.wav", sound[16000:24000], 16000)
    with av.open(str(path), "w") as container:
        video = container.add_stream(picture_codec, 25)
        video.height, video.width = pictures[0].shape[:2]
        video.pix_fmt = "yuvj420p" if picture_codec == "mjpeg" else "yuv420p"
        audio = container.add_stream(sound_codec, 16000, layout="mono")
        block = av.AudioFrame.from_ndarray(sound[None], "s16", "mono")
        block.rate, block.time_base, block.pts = 16000, Fraction(1, 16000), 0
        container.mux(audio.encode(block) + audio.encode())
        for picture in pictures:
            container.mux(video.encode(av.VideoFrame.from_ndarray(picture.copy(), "rgb24")))
        container.mux(video.encode())


def damaged_media(data, chance):
    """Damage the headers at either end as often as the streams."""
    start, end = chance.choice([(0, 1000), (-1500, None), (0, None), (0, None)])
    result = bytearray(data)
    result[start:end] = damaged(data[start:end], chance)
    return result


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("container", CODECS)
def test_random_damage(cli, shared, container, command, chance, effort):
    take = Path(f"take.{container}")
    write_take(take, min((shared / "data/grid-s1/video").iterdir()))
    Path("out").mkdir()
    whole = take.read_bytes()
    for data in [whole, *(damaged_media(whole, chance) for _ in range(effort))]:
        take.write_bytes(data)  # left in the test's folder if it fails
        result = cli(*command.format(take).split())
        assert result.status == 0 or data is not whole, result.err
        assert_sound(result, b"")
