import struct

import numpy as np
import pytest

import visemic
from utterances import channel_utterance, utterance
from visemic.errors import VisemicError
from visemic.mouth.phones import Phone
from visemic.present.exports import FORMATS
from visemic.signal.waveform import Waveform
from visemic.talker.demo.synthetic import make_corpus


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    make_corpus(folder / "corpus", count=12)
    visemic.train(folder / "corpus", folder / "talker", method="triseme")
    for name in "ab":
        (folder / f"{name}.lab").write_text(
            "0 1000000 sil\n1000000 2000000 p\n2000000 4000000 aa\n"
        )
    return folder


@pytest.fixture
def animate(cli, trained):
    return lambda *words: cli("animate", trained / "a.lab", "--talker", trained / "talker", *words)


@pytest.mark.parametrize("animation", [utterance(), channel_utterance(a=[0, 1, 0], b=[2, 3, 4])])
def test_points_as_numpy_and_htk(tmp_path, animation):
    for extension in ("npy", "npz", "htk"):
        visemic.save(animation, tmp_path / f"a.{extension}")
    columns, times, values = animation.motion
    np.testing.assert_array_equal(np.load(tmp_path / "a.npy"), values)
    with np.load(tmp_path / "a.npz") as archive:
        np.testing.assert_equal(
            dict(archive), {"columns": columns, "times": times, "values": values}
        )
    content = (tmp_path / "a.htk").read_bytes()
    header = (len(times), round(1e7 * times[1]), 4 * len(columns), 9)
    assert struct.unpack_from(">iihh", content) == header
    np.testing.assert_array_equal(np.frombuffer(content[12:], ">f4"), values.astype("f4").ravel())


@pytest.mark.parametrize("name", FORMATS)
def test_the_command_writes_what_python_does(animate, cli, trained, tmp_path, name):
    extension = FORMATS[name].extension
    inputs = [trained / "a.lab", trained / "b.lab", "--talker", trained / "talker"]
    assert cli("animate", *inputs, "-o", "out", "--format", name).status == 0
    assert sorted(p.name for p in (tmp_path / "out").iterdir()) == [
        f"a{extension}",
        f"b{extension}",
    ]
    by_name = ["--format", name] * (name in ("oculus", "arkit"))
    assert animate("-o", f"one{extension.upper()}", *by_name).status == 0
    visemic.save(visemic.load(trained / "talker").animate(trained / "a.lab"), "python", name)
    paths = ["python", f"one{extension.upper()}", f"out/a{extension}"]
    assert len({(tmp_path / path).read_bytes() for path in paths}) == 1


def test_a_copied_mapping_can_be_edited(animate, cli, tmp_path):
    assert cli("mapping", "rhubarb", "-o", "mine.txt").status == 0
    (tmp_path / "mine.txt").write_text(cli("mapping", "rhubarb").out.replace("\nA ", "\nlips "))
    assert animate("-o", "a.tsv", "--mapping", "mine.txt", "--hold", "0.05").status == 0
    assert "\tlips\n" in (tmp_path / "a.tsv").read_text()
    assert "arkit, gltf, moho" in cli("mapping", "other").err


def test_plain_leaves_the_lips_alone(animate, tmp_path):
    assert animate("-o", "a.html").status == animate("-o", "b.html", "--plain").status == 0
    assert (tmp_path / "a.html").read_text() != (tmp_path / "b.html").read_text()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("-o a.avi", "no such format"),
        ("-o a.csv --hold 0", "no use for --hold"),
        ("-o out --mapping m.txt", "no use for --mapping"),
        ("-o a.glb --plain", "no use for --plain"),
        ("-o a.tsv --hold 80", "from 0 to 1 seconds"),
        ("-o a.dat --fps 0", "frame rate"),
        ("-o out --format moho --mapping m.txt", "m.txt: cannot read"),
    ],
)
def test_bad_options_write_nothing(animate, tmp_path, words, cause):
    result = animate(*words.split())
    assert result.status == 1 and cause in result.err and not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", sorted(FORMATS.keys() - {"csv", "npy", "npz", "htk"}))
def test_formats_that_need_contours_say_so(tmp_path, name):
    with pytest.raises(VisemicError, match=r"lip contours.*csv, npz or htk"):
        visemic.save(channel_utterance(gape=[0, 1, 0]), tmp_path / "a", name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("phones", [(), [Phone("p", 0, 0.004)]])
def test_a_single_frame(tmp_path, name, phones):
    animation = utterance([Phone("p", 0, 0.004)])._replace(phones=phones)
    visemic.save(animation, tmp_path / "a", name)
    assert (tmp_path / "a").stat().st_size


def test_saving_replaces_neither_the_sound_nor_the_mapping(tmp_path):
    video, mapping = tmp_path / "take.mp4", tmp_path / "shapes.txt"
    video.write_text("mine"), mapping.write_text("open @open")
    for sound in (video, Waveform([np.zeros(9, "f")], 8000, str(video))):
        with pytest.raises(VisemicError, match="would replace"):
            visemic.save(utterance()._replace(sound=sound), video)
    with pytest.raises(VisemicError, match="would replace"):
        visemic.save(utterance(), mapping, "oculus", mapping=mapping)
    assert (video.read_text(), mapping.read_text()) == ("mine", "open @open")
