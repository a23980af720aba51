"""The inputs of scale.py, made from the workload and its corpus.

one/, ten/, long/    train.scp, mono.mlf and corpus/: the training list; links to it under ten
                     names; and its first sentences joined into one utterance of ten minutes
*/dialogue/          200 lines of mixed kinds in nested folders; 2,000; and the long utterance
untied.*             50,000 models, cloned for the workload's full contexts in several copies
"""

import shutil
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import soundfile

from visemic.formats.files import write_file
from visemic.formats.labels import write_labels
from visemic.formats.mlf import read_mlf, write_mlf
from visemic.formats.parameters import encode_parameters, read_parameters
from visemic.formats.points import read_points
from visemic.formats.prompts import read_prompts
from visemic.labels.label import Label
from visemic.signal.features import TICKS_PER_SECOND
from workload import RATE, run

SIZES = ("one", "ten", "long")
LONG_SECONDS, UNTIED_MODELS = 600, 50_000
DIALOGUE_LINES = 200
_PARTS = {"audio": "flac", "points": "csv", "phones": "lab"}

Labels = dict[str, list[Label]]


def prepare(corpus: Path, workload: Path, scratch: Path) -> None:
    """Fill `scratch`, unless an earlier run did."""
    if (scratch / "ready").exists():
        return
    for size in SIZES:
        for part in ("features", *(f"corpus/{part}" for part in _PARTS)):
            (scratch / size / part).mkdir(parents=True)
    for name in ("hts", "mono.list"):
        (scratch / name).symlink_to(workload / name)
    phones = (workload / "mono.list").read_text().split()
    (scratch / "phones.dict").write_text("".join(f"{phone} {phone}\n" for phone in phones))
    labels = _read_labels(workload / "mono.mlf")
    for size, copies in (("one", 1), ("ten", 10)):
        _link(corpus, workload, scratch / size, labels, copies)
    _join(corpus, workload, scratch / "long", labels)
    _untie(workload, scratch)
    write_dialogue(corpus, scratch / "one/dialogue", DIALOGUE_LINES)
    write_dialogue(corpus, scratch / "ten/dialogue", 10 * DIALOGUE_LINES)
    (scratch / "long/dialogue").symlink_to("corpus/audio")
    (scratch / "ready").touch()


def write_dialogue(corpus: Path, folder: Path, count: int) -> None:
    """Write four audio formats and label files in turn, and words beside a third of the audio."""
    kinds = cycle(["wav", "flac", "mp3", "ogg", "lab"])
    prompts = read_prompts(corpus / "prompts.txt").items()
    names = [(name, words) for name, words in prompts if (corpus / f"phones/{name}.lab").exists()]
    for number, (name, words) in enumerate(islice(cycle(names), count)):
        path = folder / f"scene{number // 50}/{number}.{next(kinds)}"
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".lab":
            shutil.copyfile(corpus / f"phones/{name}.lab", path)
            continue
        soundfile.write(path, *soundfile.read(corpus / f"audio/{name}.flac"))
        if number % 3 == 0:
            path.with_suffix(".txt").write_text(words)


def _read_labels(path: Path) -> Labels:
    return {Path(pattern).stem: labels for pattern, labels in read_mlf(path).items()}


def _write_labels(path: Path, labels: Labels) -> None:
    write_mlf(path, {f"*/{name}.lab": sequence for name, sequence in labels.items()})


def _write_lists(folder: Path, labels: Labels) -> None:
    _write_labels(folder / "mono.mlf", labels)
    script = "".join(f"{folder.name}/features/{name}.cmp\n" for name in labels)
    (folder / "train.scp").write_text(script)


def _link(corpus: Path, workload: Path, folder: Path, labels: Labels, copies: int) -> None:
    sources = {f"{copy}{name}": name for copy in range(copies) for name in labels}
    for alias, name in sources.items():
        (folder / f"features/{alias}.cmp").symlink_to(workload / f"features/{name}.cmp")
        for part, kind in _PARTS.items():
            (folder / f"corpus/{part}/{alias}.{kind}").symlink_to(corpus / f"{part}/{name}.{kind}")
    _write_lists(folder, {alias: labels[name] for alias, name in sources.items()})


def _join(corpus: Path, workload: Path, folder: Path, labels: Labels) -> None:
    frames, sound, rows, phones, start = [], [], [], [], 0.0
    for name, sequence in labels.items():
        features = read_parameters(workload / f"features/{name}.cmp")
        samples, sample_rate = soundfile.read(corpus / f"audio/{name}.flac", dtype="int16")
        points, seconds = read_points(corpus / f"points/{name}.csv"), len(features.frames) / RATE
        frames.append(features.frames)
        sound.append(np.resize(samples, round(seconds * sample_rate)))
        rows.append(np.c_[points.times + start, points.values][points.times < seconds])
        shift = round(start * TICKS_PER_SECOND)
        phones += [Label(each.name, each.start + shift, each.end + shift) for each in sequence]
        if (start := start + seconds) >= LONG_SECONDS:
            break
    joined = features._replace(frames=np.concatenate(frames))
    write_file(folder / "features/long.cmp", encode_parameters(joined))
    _write_lists(folder, {"long": phones})
    write_labels(folder / "corpus/phones/long.lab", phones)
    soundfile.write(folder / "corpus/audio/long.flac", np.concatenate(sound), sample_rate)
    header = ",".join(["time", *points.columns])
    path = folder / "corpus/points/long.csv"
    np.savetxt(path, np.concatenate(rows), "%.3f", ",", header=header, comments="")


def _untie(workload: Path, scratch: Path) -> None:
    """Each copy of the data has its own contexts, until there are enough."""
    known, labels = set[str](), Labels()
    sentences = _read_labels(workload / "full.mlf")

    def in_copy(label: Label, copy: int) -> Label:
        if len(known) < UNTIED_MODELS:
            known.add(f"{label.name}/C:{copy}")
        name = f"{label.name}/C:{copy}"
        return label._replace(name=name if name in known else f"{label.name}/C:0")

    for copy in range(10):
        for name, sequence in sentences.items():
            labels[f"{copy}{name}"] = [in_copy(label, copy) for label in sequence]
    _write_labels(scratch / "untied.mlf", labels)
    (scratch / "untied.list").write_text("".join(f"{name}\n" for name in sorted(known)))
    (scratch / "clone.hed").write_text("CL untied.list\n")
    run(scratch, "HHEd -B -H hts/mono1.mmf -w untied.mmf clone.hed mono.list")
