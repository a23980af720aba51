"""Broken files are named, and degenerate data gives a sound result or a clear error."""

import re
import struct
from pathlib import Path

import numpy as np
import pytest
import soundfile

from visemic.formats.mmf import read_mmf
from visemic.formats.parameters import read_parameters
from visemic.formats.points import read_points, write_points
from workshop import COMMANDS, results, write_frames

NAN = struct.pack(">f", np.nan)
MODEL_FAULTS = [
    lambda data: b"",
    lambda data: data[: len(data) * 3 // 5],
    lambda data: re.sub(rb"(?i)(<MEAN> \d+\s+)\S+", rb"\1nan", data, count=1),
    lambda data: re.sub(rb"(?i)(<VARIANCE> \d+\s+)\S+", rb"\g<1>1e999", data, count=1),
    lambda data: re.sub(rb"(?i)<MEAN> \d+", b"<MEAN> 2000000000", data, count=1),
]
FAULTS = {
    "hmm": MODEL_FAULTS,
    "proto": MODEL_FAULTS,
    "dur": MODEL_FAULTS,
    "0.fea": [
        lambda data: b"",
        lambda data: data[:-5],
        lambda data: data + bytes(16),
        lambda data: b"\x7f" + data[1:],
        lambda data: data[:-4] + NAN,
    ],
    "sound.wav": [lambda data: b"", lambda data: data[:30], lambda data: data[:-501]],
    "train.scp": [lambda data: b"", lambda data: bytes(100), lambda data: data + b'"4.f'],
    "HER1.acc": [lambda data: b"", lambda data: data[:-8], lambda data: data[:-4] + NAN],
    "talker/talker.json": [lambda data: b"", lambda data: data[:-9]],
    "talker/coding.npz": [lambda data: b"", lambda data: data[:-9]],
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_broken_file_stops_every_tool_with_its_name(tool, name):
    whole = Path(name).read_bytes()
    commands = [command for command, files in COMMANDS.items() if name in files.split()]
    assert commands
    for number, fault in enumerate(FAULTS[name]):
        Path(name).write_bytes(fault(whole))
        for command in commands:
            result = tool(command)
            assert result.status and re.search(rf"\b{name}\b", result.err), (
                number,
                command,
                result,
            )
            assert not results()
    Path(name).write_bytes(whole)
    assert [command for command in commands if tool(command).status] == []


RNG = np.random.default_rng(0)
DATA = {
    "a constant dimension": lambda frames: frames * [1, 0, 1, 1] + 3,
    "every frame alike": lambda frames: 0 * frames,
    "one frame": lambda frames: frames[:1],
    "no frames": lambda frames: frames[:0],
    "two dimensions alike": lambda frames: frames[:, [0, 0, 2, 3]],
    "far from the models": lambda frames: frames + 1e6,
    "tiny": lambda frames: frames * 1e-25,
    "huge": lambda frames: frames * 1e25,
    "one wild frame": lambda frames: np.r_[frames[:7], [[3e38] * 4], frames[8:]],
}
# The commands that may answer each kind with an error. All the others must give a result.
MAY_REFUSE = {
    "a constant dimension": "^HCompV",
    "every frame alike": "^HCompV",
    "tiny": "^HCompV",
    "one frame": "^(?!HCompV)",
    "far from the models": "-N dur",
    **dict.fromkeys(["no frames", "huge", "one wild frame"], ""),
}


@pytest.mark.parametrize("kind", DATA)
def test_degenerate_features(tool, kind):
    for path in Path().glob("?.fea"):
        write_frames(path, DATA[kind](read_parameters(path).frames))
    for command in (command for command in COMMANDS if "train.scp" in command):
        result = tool(command)
        if result.status:
            assert "ERROR" in result.err
            assert re.search(MAY_REFUSE.get(kind, "^$"), command), result.err
        for path, content in results().items():
            assert b"\0" in content or not re.search(rb"(?i)\b(nan|inf)\b", content), command
            if Path(path).name in ("proto", "hmm", "full", "dur"):
                read_mmf(path)  # which refuses values that are not finite, or not positive
            Path(path).unlink()


def test_starved_mixtures_train_and_generate(tool):
    Path("split.hed").write_text("MU 64 {*.state[2-3].mix}\n")
    assert tool("HHEd -H hmm split.hed list").status == 0
    for _ in range(5):
        assert tool("HERest -S train.scp -I phones.mlf -H hmm list").status == 0
        assert (read_mmf("hmm").variances.values > 0).all()
    assert tool("HMGenS -C gen.cfg -H hmm -c 1 -m -M out list 0.lab").status == 0
    assert np.isfinite(np.loadtxt("out/0.lip")).all()


@pytest.mark.parametrize("samples", [np.zeros(2000), np.ones(2000) * 0.99, np.zeros(400)])
def test_silent_audio_gives_finite_features(tool, samples):
    soundfile.write("sound.wav", samples, 16000)
    for kind in ["LPC", "LPREFC", "LPCEPSTRA_E", "MFCC_0_E_D_A_Z", "FBANK", "MELSPEC", "PLP_0"]:
        Path("cfg").write_text(f"TARGETKIND = {kind}\nWINDOWSIZE = 250000\nZMEANSOURCE = T\n")
        assert tool("HCopy -C mfcc.cfg -C cfg sound.wav out/a").status == 0
        assert np.isfinite(read_parameters("out/a").frames).all()
    soundfile.write("sound.wav", np.resize(samples, 2000), 16000)
    assert tool("HCopy -C mcep.cfg sound.wav out/a").status == 0
    assert np.isfinite(read_parameters("out/a").frames).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda motion: motion._replace(values=0 * motion.values), "move|left"),
        (lambda motion: motion._replace(values=np.nan * motion.values), "no clip is left"),
        (lambda m: m._replace(times=m.times[:1], values=m.values[:1]), "no clip is left"),
        (lambda motion: motion._replace(times=1000 * motion.times), "no clip is left"),
    ],
)
def test_degenerate_points(tool, change, message):
    for path in Path("corpus/points").iterdir():
        write_points(path, change(read_points(path)))
    result = tool("train corpus --method triseme -o out/talker")
    assert result.status and re.search(message, result.err), result.err
    assert not results()
