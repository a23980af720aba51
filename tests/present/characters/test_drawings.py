from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
from PIL import Image

import visemic
from synthetic_characters import colour_of, write_mouths
from utterances import MIDDLE, PHONES, utterance
from visemic.errors import VisemicError

RHUBARB = "A B C D E F G H X"
FRAMES = [0, *(int(24 * time) for time in MIDDLE.values()), -1]


def shape_at(picture, names, x=16, y=12):
    colours = np.array([colour_of(number)[:3] for number in range(len(names.split()))])
    distances = abs(colours - np.asarray(picture)[y, x, :3]).max(axis=1)
    assert distances.min() < 8
    return names.split()[distances.argmin()]


def frames(folder):
    return [np.array(Image.open(path)) for path in sorted(folder.iterdir())]


@pytest.mark.parametrize(
    "names, pattern, shown",
    [
        (RHUBARB, "{}.png", "X A D G F X"),
        ("a b c d e f", "lisa-{}.PNG", "a a d b f a"),
        ("AI E O U etc MBP FV L WQ rest", "mouth{}.tga", "rest MBP AI FV U rest"),
    ],
)
def test_a_sequence_shows_each_phones_drawing(tmp_path, names, pattern, shown):
    mouths = write_mouths(tmp_path / "mouths", names, pattern)
    visemic.save(utterance(), tmp_path / "out/line.png", character=mouths)
    pictures = frames(tmp_path / "out")
    assert len(pictures) == 35 and (tmp_path / "out/line_0001.png").exists()
    assert [shape_at(pictures[frame], names) for frame in FRAMES] == shown.split()
    assert pictures[0][0, 0, 3] == 0


@pytest.mark.parametrize("kind", ["mp4", "mov", "webm"])
def test_videos(tmp_path, kind):
    sound = tmp_path / "a.wav"
    soundfile.write(sound, np.zeros(22400), 16000)
    path = tmp_path / f"a.{kind}"
    visemic.save(utterance(sound=sound), path, character=write_mouths(tmp_path / "mouths"))
    with av.open(str(path)) as container:
        assert container.streams.audio and container.streams.video[0].guessed_rate == 24
        if kind == "webm":  # FFmpeg's own decoder leaves out the transparency
            decoder = av.CodecContext.create("libvpx-vp9", "r")
            decoded = [f for packet in container.demux(video=0) for f in decoder.decode(packet)]
        else:
            decoded = list(container.decode(video=0))
    pictures = [frame.reformat(format="rgba", threads=1).to_ndarray() for frame in decoded]
    assert len(pictures) == 35 and pictures[0].shape == (26, 34, 4)
    assert [shape_at(pictures[frame], RHUBARB) for frame in FRAMES] == "X A D G F X".split()
    corner = pictures[0][0, 0]
    assert corner.min() > 245 if kind == "mp4" else corner[3] < 8 < 247 < pictures[0][12, 16, 3]


def test_a_mappings_drawings_over_a_body(cli):
    write_mouths(Path("mouths"), "shut open wide_open")
    Image.new("RGB", (100, 80), "blue").save("mouths/open body.jpg")
    Path("own").write_text("shut sil p f\nwide_open aa @wide\nopen @ajar @half @oval @pursed")
    Path("a.tsv").write_text("".join(f"{p.start}\t{p.end}\t{p.name}\n" for p in PHONES))
    words = ["animate", "a.tsv", "--character", "mouths", "--body", "mouths/open body.jpg"]
    words += ["--mapping", "own", "-o", "out", "--format", "png"]
    assert "Give the --position" in cli(*words).err
    assert "outside the body's 100 x 80" in cli(*words, "--position", "100,5").err
    assert cli(*words, "--position", "5,70").status == 0
    pictures = frames(Path("out"))
    shown = [shape_at(pictures[frame], "shut open wide_open", 5, 70) for frame in FRAMES]
    assert shown == "shut shut wide_open shut open shut".split()
    assert pictures[0].shape == (80, 100, 4) and pictures[0][70, 15, 2] > 250


def test_a_shorter_take_leaves_only_frames_that_were_changed(tmp_path):
    mouths, path = write_mouths(tmp_path / "mouths"), tmp_path / "out/a.png"
    for fps in (10, 5):
        visemic.save(utterance(), path, character=mouths, fps=fps)
    assert len(frames(path.parent)) == 8
    Image.new("RGB", (3, 3)).save(tmp_path / "out/a_0008.png")
    visemic.save(utterance(), path, character=mouths, fps=2)
    assert frames(path.parent)[-1].shape == (3, 3, 3)


@pytest.mark.parametrize(
    "name, content, cause",
    [
        ("D.png", None, "of Rhubarb's shapes, there is no drawing for D"),
        ("old-D.png", b"", "D.png, old-D.png are all named after D"),
        ("D.png", b"\x89PNG\r\n\x1a\n", "D.png: this is not a whole picture"),
    ],
)
def test_refusals(tmp_path, name, content, cause):
    path = write_mouths(tmp_path / "mouths") / name
    path.unlink() if content is None else path.write_bytes(content)
    with pytest.raises(VisemicError, match=cause):
        visemic.save(utterance(), tmp_path / "a.mp4", character=path.parent)


def test_the_page(tmp_path, page):
    visemic.save(utterance(), tmp_path / "a.html", character=write_mouths(tmp_path / "mouths"))
    page.goto((tmp_path / "a.html").as_uri() + "#t=0.6")
    pixel = "[...document.querySelector('canvas').getContext('2d').getImageData(16,12,1,1).data]"
    assert tuple(page.evaluate(pixel)) == colour_of(3)
    page.keyboard.press("End")
    assert tuple(page.evaluate(pixel)) == colour_of(8)
