"""HHEd on synthetic models of many shapes: reading, writing, and the commands that recipes use."""

import random
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

from agreement import same_models
from bench_labels import PHONES
from harness import Bench, Job, Result
from synthetic import Shape, random_models
from visemic.formats.files import write_file
from visemic.formats.mmf_writer import MmfWriter, Style

EVERY_TRIPHONE = [f"{a}-{b}+{c}" for a, b, c in product(PHONES, repeat=3)]
SHAPES = {
    "wide": Shape(phones=400, width=200, mixtures=32),
    "full": Shape(phones=1500, mixtures=4, full=True),
    "triphones": Shape(phones=6000, binary=True),
    "phones": Shape(phones=len(PHONES), mixtures=5, binary=True),
    "untied": Shape(phones=64_000, binary=True),
    "mixed": Shape(phones=16_000, mixtures=20, binary=True),
    "full-binary": Shape(phones=3000, mixtures=2, full=True, binary=True),
    "scalar": Shape(phones=64_000, width=1, states=5),
}


def _hhed(title: str, models: str, script: str) -> Job:
    flags = f"-H sets/{models}.mmf -w {{out}}/out.mmf" + " -B" * SHAPES[models].binary
    command = f"HHEd {flags} sets/{script}.hed sets/{models}.list"
    return Job(f"HHEd, {title}", command, 3, None, same_models, ("htk",))


JOBS = [
    _hhed("text, 200 dimensions, 32 mixtures", "wide", "nothing"),
    _hhed("text, full covariance", "full", "nothing"),
    _hhed("CL to 64,000 models", "phones", "clone"),
    _hhed("MU 6 on 64,000 models", "untied", "split"),
    _hhed("MU 6, full covariance", "full-binary", "split"),
    _hhed("binary, 960,000 Gaussians", "mixed", "nothing"),
    _hhed("text, 64,000 models of one dimension", "scalar", "nothing"),
    _hhed("TB, AU and CO to 8,000 models", "triphones", "trees"),
    _hhed("TC on 6,000 models", "triphones", "groups"),
    _hhed("6,000 commands of TI and AT", "triphones", "ties"),
]


def _write_models(folder: Path, name: str, names: list[str]) -> None:
    shape = SHAPES[name]
    models = random_models(shape, np.random.default_rng(0))
    models.macros["h"] = dict(zip(names, models.macros["h"].values(), strict=False))
    write_file(folder / f"{name}.mmf", MmfWriter(models, Style(shape.binary)).file())
    write_file(folder / f"{name}.list", "\n".join([*models.macros["h"], ""]))


def _scripts(seen: list[str], draw: random.Random) -> dict[str, list[str]]:
    classes = [[p] for p in PHONES] + [draw.sample(PHONES, draw.randint(2, 15)) for _ in range(60)]
    questions = [
        f"QS {side}{number} {{{','.join(map(form.format, members))}}}"
        for number, members in enumerate(classes)
        for side, form in (("L", "{}-*"), ("R", "*+{}"))
    ]
    transitions = [f"TI T_{phone} {{*-{phone}+*.transP}}" for phone in PHONES]
    states = [f"{p}_{n}_ {{*-{p}+*.state[{n}]}}" for p in PHONES for n in (2, 3, 4)]
    trees = [*questions, *(f"TB 100 {state}" for state in states)]
    fours = [",".join(seen[first : first + 4]) for first in range(0, 4000, 4)]
    ties = [f"TI s{k}_{n} {{({four}).state[{n}]}}" for k, four in enumerate(fours) for n in (2, 3)]
    return {
        "clone": ["CL sets/every.list", *transitions],
        "split": ["MU 6 {*.state[2-4].mix}"],
        "trees": ["RO 100 sets/stats", *transitions, *trees, "AU sets/more.list", "CO sets/tied"],
        "groups": [
            "RO 100 sets/stats",
            *(f"TC 1.2 {c}_ {{*-{c}?+*.state[2]}}" for c in "abdefgkl"),
        ],
        "ties": [*ties, *(f"AT 2 4 0.2 {{{name}.transP}}" for name in seen[:4000])],
        "nothing": [],
    }


def _prepare(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    draw = random.Random(3)
    more = draw.sample(EVERY_TRIPHONE, 8000)
    seen = more[: SHAPES["triphones"].phones]
    for name in SHAPES:
        _write_models(folder, name, {"phones": PHONES, "triphones": seen}.get(name, EVERY_TRIPHONE))
    frames = (1 + np.random.default_rng(0).gamma(1, 60, (len(seen), 3))).round(3).tolist()
    statistics = [f'{n + 1} "{seen[n]}" 10 {a} {b} {c}' for n, (a, b, c) in enumerate(frames)]
    files = {"every.list": EVERY_TRIPHONE, "more.list": more, "stats": statistics}
    files |= {f"{name}.hed": lines for name, lines in _scripts(seen, draw).items()}
    for name, lines in files.items():
        write_file(folder / name, "\n".join([*lines, ""]))
    (folder / "ready").touch()


def results(bench: Bench) -> Iterator[Result | None]:
    for job in JOBS:
        if bench.only in job.title and not (bench.work / "sets/ready").exists():
            _prepare(bench.work / "sets")
        yield bench.measure(job)
