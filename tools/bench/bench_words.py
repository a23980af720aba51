"""HDMan, HLStats, HBuild, HParse and HLEd on large synthetic dictionaries, texts and labels.

Rows without a target take the peer under a second, or are bound by the file system. HTS has the
same five tools at about the same speed, so only HTK is timed.
"""

import random
import string
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

import numpy as np

from bench_labels import PHONES, write_mlf
from harness import Bench, Job, Result
from visemic.formats.bigram import read_arpa
from visemic.formats.slf import read_network
from workload import run

WORDS, SPOKEN_WORDS, UTTERANCES, SMALL_FILES = 600_000, 60_000, 200_000, 20_000
FULL_CONTEXT_FILES, PAIRED_WORDS = 20_000, 7000


def _same_files(theirs: Path, ours: Path) -> bool:
    paths = list(theirs.iterdir())
    return bool(paths) and all(p.read_bytes() == (ours / p.name).read_bytes() for p in paths)


def _same_bigrams(theirs: Path, ours: Path) -> bool:
    want, got = read_arpa(theirs / "bigram"), read_arpa(ours / "bigram")
    return want.words == got.words and all(
        np.shape(a) == np.shape(b) and np.allclose(np.array(a), np.array(b), rtol=0, atol=1e-3)
        for a, b in zip(want[1:], got[1:], strict=True)
    )


def _word_pairs(path: Path) -> tuple[list[str], np.ndarray]:
    """Return the arcs as words, with any null node as the empty one, and their scores."""
    network = read_network(path)
    words, ids = np.unique([word or "" for word in network.words], return_inverse=True)
    arcs = np.column_stack([ids[network.sources], ids[network.targets], network.log_probabilities])
    return words.tolist(), arcs[np.lexsort(arcs.T[::-1])]


def _same_networks(theirs: Path, ours: Path) -> bool:
    (words, want), (our_words, got) = _word_pairs(theirs / "net"), _word_pairs(ours / "net")
    return words == our_words and want.shape == got.shape and np.abs(want - got).max() < 0.011


def _same_phrases(theirs: Path, ours: Path) -> bool:
    want, got = (_word_pairs(folder / "net")[1] for folder in (theirs, ours))
    return np.array_equal(*(arcs[arcs[:, :2].all(axis=1)] for arcs in (want, got)))


JOBS = [
    Job(title, command.replace("@", "words/"), reach, None, agree, ("htk",))
    for title, command, reach, agree in [
        ("HDMan, 600,000 words, triphones", "HDMan -b sp -g @tc.ded {out}/d @big", 3, _same_files),
        ("HDMan, 130,000 words", "HDMan -g @as.ded -n {out}/p {out}/d @usual", 0, _same_files),
        ("HLStats, back-off bigram", "HLStats -o -b {out}/bigram @list @mlf", 3, _same_bigrams),
        ("HBuild, back-off bigram", "HBuild -n @bigram @ended {out}/net", 3, _same_networks),
        ("HParse, 20,000 phrases", "HParse @grammar {out}/net", 0, _same_phrases),
        ("HParse, 30,000 phrases in 3 variables", "HParse @variables {out}/net", 3, _same_phrases),
        ("HBuild, word pairs", "HBuild -w @pairs @list {out}/net", 3, _same_phrases),
        ("HLEd, one file of 1,500,000 labels", "HLEd -l {out} @tc.led @long.lab", 3, _same_files),
        ("HLEd, 20,000 small files", "HLEd -l {out} -S @small.scp @tc.led", 0, _same_files),
        ("HLEd, full-context labels", "HLEd -n {out}/n -i {out}/i @none.led @full", 3, _same_files),
    ]
]


def _dictionary(words: list[str], draw: random.Random) -> str:
    stressed = [phone + mark for phone in PHONES for mark in ("", "", "0", "1")]
    lines = (
        " ".join([word, *draw.choices(stressed, k=draw.randint(3, 9))]) + "\n"
        for word in sorted(words)
        for _ in range(1 + (draw.random() < 0.1))
    )
    return "".join(lines)


def _timed(count: int, draw: random.Random) -> str:
    times = [0, *accumulate(50_000 * draw.randint(3, 20) for _ in range(count))]
    rows = zip(times, times[1:], draw.choices(PHONES, k=count), strict=False)
    return "".join(f"{start} {end} {phone}\n" for start, end, phone in rows)


def _full_context(draw: random.Random) -> list[str]:
    """Return an utterance's lines as in HTS: almost every name is new, and 150 bytes long."""
    sentence = "".join(f"/{part}:{draw.randrange(9)}_{draw.randrange(9)}" for part in "ABCDEFGHIJ")
    phones = draw.choices(PHONES, k=44)
    quinphones = ("{}^{}-{}+{}={}".format(*phones[n : n + 5]) for n in range(40))
    return [f"{n}00000 {n + 1}00000 {q}@{n}{sentence * 2}" for n, q in enumerate(quinphones, 1)]


def _choice(phrases: list[list[str]]) -> str:
    return " |\n".join(" ".join(phrase[:8]) for phrase in phrases)


def _pairs(words: list[str], draw: random.Random) -> str:
    edge = "SENTENCE-END"
    entries = [[edge, *words], *([word, *draw.sample(words, 200), edge] for word in words)]
    return "/* synthetic */\n" + "".join(">" + "\n ".join(entry) + "\n" for entry in entries)


def _prepare(folder: Path) -> None:
    (folder / "small").mkdir(parents=True, exist_ok=True)
    draw = random.Random(2)
    spellings = (draw.choices(string.ascii_uppercase, k=draw.randint(5, 12)) for _ in range(WORDS))
    words = list(dict.fromkeys(map("".join, spellings)))
    spoken, zipf = words[:SPOKEN_WORDS], list(accumulate(1 / n for n in range(1, SPOKEN_WORDS + 1)))
    said = [draw.choices(spoken, cum_weights=zipf, k=15) for _ in range(UTTERANCES)]
    write_mlf(folder / "words.lab", said)
    (folder / "words.lab").rename(folder / "mlf")
    write_mlf(folder / "full.lab", [_full_context(draw) for _ in range(FULL_CONTEXT_FILES)])
    (folder / "full.lab").rename(folder / "full")
    texts = {
        "none.led": "",
        "big": _dictionary(words, draw),
        "usual": _dictionary(words[:130_000], draw),
        "as.ded": "RS cmu\nAS sp\nMP sil sil sp\n",
        "tc.ded": "RS cmu\nAS sp\nTC\n",
        "tc.led": "TC\n",
        "grammar": f"( {_choice(said[:20_000])} )\n",
        "variables": "".join(f"$p{n} = {_choice(said[n:30_000:3])};\n" for n in range(3))
        + "( $p0 | $p1 | $p2 )\n",
        "long.lab": _timed(1_500_000, draw),
        **{f"small/{n}.lab": _timed(12, draw) for n in range(SMALL_FILES)},
        "small.scp": "".join(f"words/small/{n}.lab\n" for n in range(SMALL_FILES)),
        "list": "\n".join([*sorted(spoken), ""]),
        "ended": "\n".join(["!ENTER", "!EXIT", *sorted(spoken), ""]),
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    run(folder, "HLStats -o -b bigram list mlf")
    (folder / "pairs").write_text(_pairs(spoken[:PAIRED_WORDS], draw))


def results(bench: Bench) -> Iterator[Result | None]:
    for job in JOBS:
        if bench.only in job.title and not (bench.work / "words/pairs").exists():
            _prepare(bench.work / "words")
        yield bench.measure(job)
