import base64
import io
import json
import re
import struct

import av
import numpy as np
import pytest
import soundfile

import visemic
from utterances import MIDDLE, utterance
from visemic.mouth.motion import Motion
from visemic.present.drawing import HEIGHT, WIDTH, MouthPainter
from visemic.present.player import asset, drawn_lips, mouth_data

DRAW = """
const canvas = Object.assign(document.createElement("canvas"), SIZE);
const mouth = new Mouth(canvas, DATA);
document.body.dataset.pictures = DATA.times.map((time) => {
  mouth.draw(time);
  return canvas.toDataURL();
}).join(" ");"""


def boxes(data):
    found = {}
    while data:
        size, kind = struct.unpack_from(">I4s", data)
        found.setdefault(kind.decode(), []).append(data[8:size])
        data = data[size:]
    return found


def test_pictures_and_sound_are_in_step(tmp_path):
    sound = np.zeros((round(1.4 * 22_050), 2))
    sound[11_025:13_230, 0] = 0.8 * np.sin(np.arange(2205) * 0.2)
    soundfile.write(tmp_path / "a.wav", sound, 22_050)
    visemic.save(utterance(sound=tmp_path / "a.wav"), tmp_path / "a.mp4", fps=10)
    top = boxes((tmp_path / "a.mp4").read_bytes())
    assert list(top).index("moov") < list(top).index("mdat")
    media = [boxes(boxes(track)["mdia"][0]) for track in boxes(top["moov"][0])["trak"]]
    assert [part["hdlr"][0][8:12] for part in media] == [b"vide", b"soun"]
    with av.open(tmp_path / "a.mp4") as file:
        assert file.streams.video[0].format.name == "yuv420p"
        frames = {round(f.time, 3): f.to_ndarray(format="rgb24") for f in file.decode(video=0)}
    assert list(frames) == [number / 10 for number in range(15)]
    dark = {phone: np.sum(frames[time][..., 0] < 50) for phone, time in MIDDLE.items()}
    assert dark["p"] == 0 and dark["aa"] > 2 * dark["uw"] > 2000
    np.testing.assert_allclose(frames[0][0, 0], [0xE2, 0xAD, 0x90], atol=4)
    with av.open(tmp_path / "a.mp4") as file:
        heard = np.hstack([frame.to_ndarray()[0] for frame in file.decode(audio=0)])
    loud = np.flatnonzero(np.abs(heard) > 0.2) / 48_000
    assert (loud[0], loud[-1], heard.max()) == pytest.approx((0.5, 0.6, 0.4), abs=0.015)


def test_no_sound_at_a_broadcast_rate(tmp_path):
    short = utterance().motion.at([0, 0.1])
    visemic.save(utterance(motion=short), tmp_path / "a.mp4", fps=30_000 / 1001)
    with av.open(tmp_path / "a.mp4") as file:
        assert [str(stream.base_rate) for stream in file.streams] == ["30000/1001"]


@pytest.mark.parametrize("teeth", [False, True])
def test_the_video_draws_what_the_player_draws(page, teeth):
    motion = utterance().motion.at(list(MIDDLE.values()))
    if teeth:
        names = [f"teeth_{row}_{axis}" for row in ("upper", "lower") for axis in "xy"]
        values = np.hstack([motion.values, np.tile([0, -1, 0, 6], (4, 1))])
        motion = Motion((*motion.columns, *names), motion.times, values)
    data = f"const SIZE = {{width: {WIDTH}, height: {HEIGHT}}};"
    data += f"const DATA = {json.dumps(mouth_data(motion))};"
    page.set_content(f"<body><script>{asset('mouth.js')}{data}{DRAW}</script>")
    found = re.findall(r"base64,([\w+/=]+)", page.content())
    layout, lips = drawn_lips(motion)
    for text, frame in zip(found, lips, strict=True):
        with av.open(io.BytesIO(base64.b64decode(text))) as png:
            theirs = next(png.decode()).to_ndarray(format="rgb24")
        difference = np.abs(MouthPainter(layout).picture(frame) - 1.0 * theirs)
        assert difference.mean() < 1 and np.mean(difference > 30) < 0.001


def test_motion_that_starts_late_stays_in_step(tmp_path):
    visemic.save(utterance(motion=utterance().motion.at([0.3, 0.4, 0.6])), tmp_path / "a.mp4")
    with av.open(tmp_path / "a.mp4") as file:
        assert [frame.time for frame in file.decode(video=0)][-1] == pytest.approx(0.6)
