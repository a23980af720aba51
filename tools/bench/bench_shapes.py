"""The training tools and HVite on synthetic inputs of many shapes, which synthetic.py makes.

HTK is the faster peer on all of these but the HSMMs, which it lacks.
"""

import random
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path

from agreement import same_label_files, same_labels, same_models
from harness import Bench, Job, Result
from synthetic import Shape, make
from visemic.formats.mlf import read_mlf

HTK, HTS = ("htk",), ("hts",)
DATA = "-S data.scp -H {models}/models.mmf"
HSMM = "-I phones.mlf -N {models}/durations.mmf"
NO_TARGET = {"reach": 0, "aim": None}
"""For jobs that take the peer under a second."""
OTHER_ENTRIES = 200_000
"""What the huge MLF and dictionary hold besides the entries that are used."""

SHAPES = {
    "narrow": Shape(files=1800, width=1),
    "wide": Shape(files=550, width=200),
    "mixtures": Shape(files=100, mixtures=32),
    "full": Shape(files=350, full=True, phones=20),
    "tee": Shape(files=550, length=39, mixtures=2, pauses=True),
    "tiny": Shape(files=20_000, length=3, mixtures=4),
    "long": Shape(files=1, length=1200, mixtures=4),
    "text": Shape(files=250, phones=5000, mixtures=4),
    "binary": Shape(files=350, phones=5000, mixtures=4, binary=True),
    "words": Shape(files=50, length=39, pauses=True),
    "few": Shape(files=100),
    "single": Shape(files=400, phones=2, mixtures=8),
    "single-full": Shape(files=400, phones=2, width=75, full=True),
}


def _herest(title: str, flags: str = "-I phones.mlf") -> Job:
    command = f"HERest -v 0.01 {flags} {DATA} -M {{out}} phones.list"
    return Job(f"HERest, {title}", command, 3, 10, same_models, HTK)


def _hvite(title: str, flags: str = "-a -m -I phones.mlf", words: str = "phones") -> Job:
    command = f"HVite {flags} {DATA} -i {{out}}/out.mlf {words}.dict phones.list"
    return Job(f"HVite, {title}", command, 3, 10, same_labels, HTK)


def _hsmm(title: str, command: str, agree: Callable[[Path, Path], bool]) -> Job:
    return Job(title, f"{command} {HSMM} {DATA} phones.list phones.list", 3, 10, agree, HTS)


def _one_model(title: str, flags: str = "-i 10 -l p0 -I phones.mlf") -> Job:
    command = f"{title.partition(',')[0]} {flags} {DATA} -M {{out}} p0"
    return Job(title, command, 3, 10, same_models, HTK)


JOBS = [
    ("narrow", _herest("1 dimension")),
    ("wide", _herest("200 dimensions")),
    ("mixtures", _herest("32 mixtures")),
    ("full", _herest("full covariance")),
    ("tee", _herest("tee models")),
    ("tiny", _herest("20,000 tiny files")),
    ("long", _herest("one long file")),
    ("text", _herest("5,000 models as text")),
    ("binary", _herest("5,000 models in binary", "-B -I phones.mlf")),
    ("few", _herest("an MLF of 200,000 files", "-I huge.mlf")._replace(**NO_TARGET)),
    (
        "few",
        _hsmm(
            "HERest, synthetic HSMMs", "HERest -v 0.01 -u tmvwdmv -M {out} -R {out}", same_models
        ),
    ),
    ("wide", _hsmm("HSMMAlign, beam 100", "HSMMAlign -t 100 -m {out}", same_label_files)),
    ("single-full", _one_model("HCompV, full covariance", "-m")._replace(**NO_TARGET)),
    ("single-full", _one_model("HInit, full covariance")),
    ("single", _one_model("HRest, 8 mixtures")),
    ("narrow", _hvite("1 dimension, phone loop", "-w loop.net")),
    ("wide", _hvite("200 dimensions")),
    ("full", _hvite("full covariance")),
    ("tiny", _hvite("20,000 tiny files")),
    ("long", _hvite("one long file")),
    ("words", _hvite("tee models, 264,000 words", "-a -m -I words.mlf", "words")),
]


def _write_huge_mlf(folder: Path) -> None:
    lines = "".join(f"{n}00000 {n + 1}00000 p{n}\n" for n in range(1, 21))
    with (folder / "huge.mlf").open("w") as mlf:
        mlf.write((folder / "phones.mlf").read_text())
        mlf.writelines(f'"*/other{n}.lab"\n{lines}.\n' for n in range(OTHER_ENTRIES))


def _write_words(folder: Path) -> None:
    """Any three phones are a word that ends in a tee model."""
    phones, draw = (folder / "phones.list").read_text().split()[:-1], random.Random(0)
    words = {"".join(three): three for three in product(phones, repeat=3)}
    words |= {f"w{n}": draw.choices(phones, k=draw.randint(2, 9)) for n in range(OTHER_ENTRIES)}
    (folder / "words.dict").write_text(
        "".join(f"{word} {' '.join(words[word])} sp\n" for word in sorted(words))
    )
    with (folder / "words.mlf").open("w") as mlf:
        mlf.write("#!MLF!#\n")
        for name, labels in read_mlf(folder / "phones.mlf").items():
            said = "".join(label.name for label in labels).replace("sp", "\n")
            mlf.write(f'"{name}"\n{said}\n.\n')


EXTRAS = {"huge.mlf": _write_huge_mlf, "words.mlf": _write_words}


def results(bench: Bench) -> Iterator[Result | None]:
    for shape, job in JOBS:
        if bench.only not in job.title:
            continue
        folder = bench.work / "shapes" / shape
        make(folder, SHAPES[shape])
        for name, write in EXTRAS.items():
            if name in job.command and not (folder / name).exists():
                write(folder)
        yield bench._replace(work=folder).measure(job)
