"""Makes the benchmarks' inputs from a corpus's `train` list, with visemic's own tools.

Frames are at 200 Hz, in two streams: 25 mel-cepstra and 4 lip shape weights, each with deltas and
accelerations. Models have five emitting states.

    train.scp, features/          the data
    LEVEL.mlf, LEVEL.list         timed labels; LEVEL is mono, tri or full (five phones and a place)
    labels/ID.lab                 the monophone labels, one file each
    tied.list, full.stats         the tied triphones' list; the untied models' occupancies
    questions.hed, cluster.hed    1,005 questions; ten trees over the untied models
    htk/, hts/                    the models in each dialect: mono1, mono4, mono8, tied4, full
                                  (binary), mono1-dur and tied4-dur
"""

import os
import shlex
import subprocess
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline

from visemic.formats.audio import read_audio
from visemic.formats.files import write_file
from visemic.formats.mmf import read_mmf
from visemic.formats.mmf_writer import MmfWriter, Style
from visemic.formats.parameters import Storage, encode_parameters
from visemic.formats.points import read_points
from visemic.mouth.contours import mouth_of
from visemic.mouth.shapes import Covariance
from visemic.signal.features import Features
from visemic.signal.kinds import Kind
from visemic.signal.mel_cepstrum import mel_cepstra
from visemic.signal.qualifiers import differences

RATE = 200
WIDTHS = (75, 12)
STATES = range(2, 7)
QUESTIONS = 1005
PLACES = ("{}^*", "*^{}-*", "*-{}+*", "*+{}=*", "*={}@*")


def prepare(corpus: Path, work: Path) -> None:
    """Fill `work`, unless an earlier run did."""
    if (work / "ready").exists():
        return
    for folder in ("features", "labels", "htk", "hts", "stage"):
        (work / folder).mkdir(parents=True, exist_ok=True)
    names = (corpus / "lists/train.txt").read_text().split()
    _write_features(corpus, names, work)
    phones = _write_labels(corpus, names, work)
    _train_monophones(work, phones)
    _train_triphones(work, phones)
    _train_full_contexts(work, phones)
    (work / "ready").touch()


def run(work: Path, command: str) -> None:
    subprocess.run(shlex.split(command), cwd=work, check=True, stdout=subprocess.DEVNULL)


def _with_dynamics(static: np.ndarray) -> np.ndarray:
    deltas = differences(np.ascontiguousarray(static, np.float32), 1)
    return np.hstack([static, deltas, differences(deltas, 1)])


def _write_features(corpus: Path, names: list[str], work: Path) -> None:
    mouths = [mouth_of(read_points(corpus / f"points/{name}.csv")) for name in names]
    tracked = [np.isfinite(mouth.values).all(axis=1) for mouth in mouths]
    shapes = np.concatenate([m.values[ok] for m, ok in zip(mouths, tracked, strict=True)])
    model = Covariance.of(shapes).principal(WIDTHS[1] // 3)
    for name, mouth, ok in zip(names, mouths, tracked, strict=True):
        audio = mel_cepstra(read_audio(corpus / f"audio/{name}.flac"))
        spline = CubicSpline(mouth.times[ok], (mouth.values[ok] - model.mean) @ model.basis.T)
        lips = spline(np.clip(np.arange(len(audio)) / RATE, *mouth.times[ok][[0, -1]]))
        frames = np.hstack([_with_dynamics(audio), _with_dynamics(lips)]).astype(np.float32)
        features = Features(frames, 1e7 / RATE, Kind.parse("USER"))
        write_file(work / f"features/{name}.cmp", encode_parameters(features, Storage()))
    (work / "train.scp").write_text("".join(f"features/{name}.cmp\n" for name in names))


def _contexts(phones: list[str], sentence: int) -> dict[str, list[str]]:
    padded = ["x", "x", *phones, "x", "x"]
    windows = [padded[i : i + 5] for i in range(len(phones))]
    return {
        "mono": phones,
        "tri": [c if c == "sil" else f"{b}-{c}+{d}" for _, b, c, d, _ in windows],
        "full": [
            f"{a}^{b}-{c}+{d}={e}@{i}_{len(phones) - i}/S:{sentence % 50}"
            for i, (a, b, c, d, e) in enumerate(windows, 1)
        ],
    }


def _write_labels(corpus: Path, names: list[str], work: Path) -> list[str]:
    texts = {level: ["#!MLF!#\n"] for level in ("mono", "tri", "full")}
    used: dict[str, set[str]] = {level: set() for level in texts}
    for sentence, name in enumerate(names):
        text = (corpus / f"phones/{name}.lab").read_text()
        (work / f"labels/{name}.lab").write_text(text)
        rows = [line.split() for line in text.splitlines()]
        for level, labels in _contexts([row[2] for row in rows], sentence).items():
            lines = [f"{a} {b} {label}\n" for (a, b, _), label in zip(rows, labels, strict=True)]
            texts[level] += [f'"*/{name}.lab"\n', *lines, ".\n"]
            used[level].update(labels)
    for level, lines in texts.items():
        (work / f"{level}.mlf").write_text("".join(lines))
        (work / f"{level}.list").write_text("".join(f"{name}\n" for name in sorted(used[level])))
    return sorted(used["mono"])


def _prototype() -> str:
    streams = "".join(
        f"<STREAM> {s}\n<MEAN> {n}\n{' 0' * n}\n<VARIANCE> {n}\n{' 1' * n}\n"
        for s, n in enumerate(WIDTHS, 1)
    )
    matrix = 0.6 * np.diag([0, *[1] * len(STATES), 0]) + 0.4 * np.eye(len(STATES) + 2, k=1)
    matrix[0, 1] = 1
    return (
        f"~o <STREAMINFO> 2 {WIDTHS[0]} {WIDTHS[1]} <VECSIZE> {sum(WIDTHS)} <USER>\n"
        f"<BEGINHMM> <NUMSTATES> {len(matrix)}\n"
        + "".join(f"<STATE> {state}\n{streams}" for state in STATES)
        + f"<TRANSP> {len(matrix)}\n{' '.join(map(str, matrix.ravel()))}\n<ENDHMM>\n"
    )


def _edit(work: Path, script: str, models: str) -> None:
    (work / "stage/edit.hed").write_text(script)
    run(work, f"HHEd -B -H stage/set.mmf -w stage/set.mmf stage/edit.hed {models}.list")


def _train(work: Path, labels: str, models: str, passes: int, flags: str = "") -> None:
    data = f"-I {labels}.mlf -S train.scp -H stage/set.mmf"
    for _ in range(passes):
        run(work, f"HERest -B -m 1 -w 3 {flags} {data} -M stage {models}.list")


def _publish(work: Path, name: str, source: str = "set", binary: bool = False) -> None:
    models = read_mmf(work / f"stage/{source}.mmf")
    models.hts_dialect = False
    for dialect in ("htk", "hts"):
        style = Style(binary, hts=dialect == "hts")
        write_file(work / f"{dialect}/{name}.mmf", MmfWriter(models, style).file())


def _mix_up(count: int) -> str:
    return f"MU {count} {{*.state[2-6].stream[1-2].mix}}\n"


def _train_monophones(work: Path, phones: list[str]) -> None:
    (work / "proto").write_text(_prototype())
    run(work, "HCompV -f 0.01 -m -S train.scp -M stage proto")
    options, body = (work / "stage/proto").read_text().split('~h "proto"')
    floors = (work / "stage/vFloors").read_text()
    models = "".join(f'~h "{phone}"{body}' for phone in phones)
    (work / "stage/set.mmf").write_text(options + floors + models)
    _train(work, "mono", "mono", 2, "-e")
    _train(work, "mono", "mono", 2, "-v 1e-6")
    _train(work, "mono", "mono", 1, "-v 1e-6 -g stage/dur.mmf")
    _publish(work, "mono1")
    _publish(work, "mono1-dur", "dur")
    for count in (2, 4, 8):
        _edit(work, _mix_up(count), "mono")
        _train(work, "mono", "mono", 2)
        _publish(work, f"mono{count}")


def _clone(work: Path, phones: list[str], level: str) -> None:
    (work / "stage/set.mmf").write_bytes((work / "htk/mono1.mmf").read_bytes())
    ties = "".join(f"MM T_{phone} {{{phone}.transP}}\n" for phone in phones)
    _edit(work, f"{ties}CL {level}.list\n", "mono")
    _train(work, level, level, 1, f"-s {level}.stats")


def _train_triphones(work: Path, phones: list[str]) -> None:
    _clone(work, phones, "tri")
    script = ["RO 100 tri.stats"]
    script += [f'QS "L_{p}" {{{p}-*}}\nQS "R_{p}" {{*+{p}}}' for p in phones]
    script += [f"TB 800 {p}_{s}_ {{({p},*-{p}+*).state[{s}]}}" for p in phones for s in STATES]
    _edit(work, "\n".join([*script, "CO tied.list\n"]), "tri")
    for count in (2, 4):
        _edit(work, _mix_up(count), "tied")
        _train(work, "tri", "tied", 2, "-v 1e-6 -g stage/dur.mmf")
    _publish(work, "tied4")
    _publish(work, "tied4-dur", "dur")


def _questions(phones: list[str]) -> str:
    """Ask about each phone and about seeded random classes of them, at each of five places."""
    rng = np.random.default_rng(0)
    classes = [[phone] for phone in phones]
    while len(classes) < QUESTIONS // len(PLACES):
        classes.append(rng.choice(phones, rng.integers(2, 12), replace=False).tolist())
    return "".join(
        f'QS "P{place}_{number}" {{{",".join(map(pattern.format, members))}}}\n'
        for place, pattern in enumerate(PLACES)
        for number, members in enumerate(classes)
    )


def _train_full_contexts(work: Path, phones: list[str]) -> None:
    _clone(work, phones, "full")
    _publish(work, "full", binary=True)
    os.remove(work / "stage/set.mmf")
    questions = _questions(phones)
    (work / "questions.hed").write_text(questions)
    trees = "".join(
        f"TB 0 s{state}_{stream}_ {{*.state[{state}].stream[{stream}-{stream}]}}\n"
        for stream in (1, 2)
        for state in STATES
    )
    (work / "cluster.hed").write_text(f"RO 0 full.stats\n{questions}{trees}")
