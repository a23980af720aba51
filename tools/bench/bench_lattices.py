"""HLRescore on synthetic lattices and a synthetic trigram, and HSGen on a loop of their words."""

import random
from collections.abc import Iterator
from pathlib import Path

from agreement import same_labels
from harness import Bench, Job, Result
from visemic.formats.slf import write_network
from visemic.hmm.network import word_loop

WORDS = [f"w{number}" for number in range(1000)]
LATTICES, STEPS, WIDTH = 400, 60, 10
"""A lattice has WIDTH words that end at each of STEPS times, each after any of the WIDTH before."""
SENTENCES = 200_000


def _as_many_lines(theirs: Path, ours: Path) -> bool:
    """Compare what two runs printed. The sentences themselves are random."""
    counts = {folder.with_suffix(".log").read_bytes().count(b"\n") for folder in (theirs, ours)}
    return len(counts) == 1


def _hlrescore(title: str, flags: str) -> Job:
    files = "-C lattices.cfg -f -i {out}/out.mlf -S lattices.scp lattices.dict"
    return Job(f"HLRescore, {title}", f"HLRescore -s 10.0 {flags} {files}", 3, 5, same_labels)


JOBS = [
    _hlrescore(f"best paths of {LATTICES} lattices", ""),
    _hlrescore("pruning and writing them", "-t 100.0 -w -l {out}"),
    _hlrescore("rescoring them with a trigram", "-n lattices.trigram"),
    Job(
        f"HSGen, {SENTENCES} sentences",
        f"HSGen -n {SENTENCES} lattices.net lattices.dict",
        3,
        5,
        _as_many_lines,
    ),
]


def _lattice(draw: random.Random) -> str:
    """Return a lattice that is laid out as HVite's are."""
    steps = [["!NULL"], ["<s>"], *(draw.sample(WORDS, WIDTH) for _ in range(STEPS)), ["</s>"]]
    nodes, arcs, before = list[str](), list[str](), range(0)
    for step, words in enumerate(steps):
        own = range(len(nodes), len(nodes) + len(words))
        nodes += [f"t={step / 5:<5.2f} W={word:19} v=1  " for word in words]
        arcs += [
            f"S={source:<4} E={target:<4} a={-draw.uniform(1000, 1200):<9.2f} "
            f"l={-draw.uniform(1, 8):<7.3f} "
            for target in own
            for source in before
        ]
        before = own
    lines = [f"I={n:<4} {node}" for n, node in enumerate(nodes)]
    lines += [f"J={n:<5} {arc}" for n, arc in enumerate(arcs)]
    return "\n".join(["VERSION=1.0", f"N={len(nodes)} L={len(arcs)}", *lines, ""])


def _trigram(draw: random.Random) -> str:
    orders = [["</s>", "<s>", *WORDS]]
    for followers in (100, 2):
        orders.append([f"{a} {b}" for a in orders[-1][2:] for b in draw.sample(WORDS, followers)])
    lines = ["\\data\\", *(f"ngram {n}={len(grams)}" for n, grams in enumerate(orders, 1))]
    for order, grams in enumerate(orders, 1):
        lines.append(f"\n\\{order}-grams:")
        backoff = " -0.3" * (order < 3)
        lines += [f"{-draw.uniform(1, 4):.4f} {gram}{backoff}" for gram in grams]
    return "\n".join([*lines, "\n\\end\\\n"])


def results(bench: Bench) -> Iterator[Result | None]:
    draw, names = random.Random(1), [f"lattice{number}.lat" for number in range(LATTICES)]
    files = {name: _lattice(draw) for name in names} | {
        "lattices.scp": "".join(f"{name}\n" for name in names),
        "lattices.dict": "".join(f"{word} a\n" for word in sorted(["</s>", "<s>", *WORDS])),
        "lattices.cfg": "STARTWORD = <s>\nENDWORD = </s>\n",
        "lattices.trigram": _trigram(draw),
    }
    for name, text in files.items():
        (bench.work / name).write_text(text)
    write_network(bench.work / "lattices.net", word_loop(WORDS))
    for job in JOBS:
        yield bench.measure(job)
