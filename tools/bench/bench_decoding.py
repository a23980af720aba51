"""HVite: forced alignment, a phone loop, and a synthetic back-off bigram."""

import random
import subprocess
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from agreement import same_labels
from harness import Bench, Job, Result
from visemic.formats.dictionary import Dictionary, read_dictionary
from visemic.formats.mlf import write_mlf
from visemic.formats.slf import write_network
from visemic.hmm.network import word_loop
from visemic.labels.label import Label

LOOP_SENTENCES = 150
BIGRAM_WORDS, BIGRAM_SENTENCES = 3000, 40


def _hvite(title: str, flags: str, reach: float, aim: float | None, words: str = "phones") -> Job:
    command = f"HVite {flags} -H {{models}}/mono8.mmf -i {{out}}/out.mlf {words}.dict mono.list"
    return Job(f"HVite, {title}", command, reach, aim, same_labels)


JOBS = [
    _hvite("forced alignment", "-a -m -I mono.mlf -S train.scp", 10, 25),
    _hvite("state alignment, beam 1000", "-a -f -m -t 1000 -I mono.mlf -S train.scp", 3, None),
    _hvite(f"phone loop, {LOOP_SENTENCES} sentences", "-w loop.net -S loop.scp", 10, 25),
    _hvite(
        f"{BIGRAM_WORDS}-word bigram, beam 250",
        "-t 250 -s 10 -w words.net -S words.scp",
        3,
        None,
        "words",
    ),
    _hvite("10-best lists from a phone loop", "-n 4 10 -w loop.net -S loop.scp", 10, 25),
    _hvite("lattices from a phone loop", "-n 4 -z lat -l {out} -w loop.net -S loop.scp", 10, 25),
    _hvite(
        f"lattices from the {BIGRAM_WORDS}-word bigram",
        "-n 4 -z lat -l {out} -t 250 -s 10 -w words.net -S words.scp",
        10,
        25,
        "words",
    ),
]


def _write_bigram(work: Path, real: Dictionary, phones: list[str]) -> None:
    """The corpus's own words are the commonest, or HTK would find no path for many files.

    No two words sound alike, since either is right when their scores are equal.
    """
    draw = random.Random(1)
    sounds = dict.fromkeys(" ".join(ways[0].phones) for ways in real.values())
    while len(sounds) < BIGRAM_WORDS:
        sounds[" ".join(draw.choices(phones, k=draw.randint(3, 8)))] = None
    words = {f"w{n:04}": sound for n, sound in enumerate(sounds)}
    entries, ranked = {"!ENTER": "sil", "!EXIT": "sil"} | words, list(words)
    zipf = list(accumulate(1 / n for n in range(1, len(words) + 1)))
    said = {
        f"*/{n}.lab": [*map(Label, draw.choices(ranked, cum_weights=zipf, k=10))]
        for n in range(20_000)
    }
    write_mlf(work / "words.mlf", said)
    (work / "words.dict").write_text("".join(f"{w} {p}\n" for w, p in entries.items()))
    (work / "words.list").write_text("\n".join([*entries, ""]))
    for command in (
        "HLStats -o -b words.bigram words.list words.mlf",
        "HBuild -n words.bigram words.list words.net",
    ):
        subprocess.run(command.split(), cwd=work, check=True)


def results(bench: Bench) -> Iterator[Result | None]:
    phones = (bench.work / "mono.list").read_text().split()
    files = (bench.work / "train.scp").read_text().splitlines(keepends=True)
    (bench.work / "phones.dict").write_text("".join(f"{phone} {phone}\n" for phone in phones))
    (bench.work / "loop.scp").write_text("".join(files[:LOOP_SENTENCES]))
    write_network(bench.work / "loop.net", word_loop(phones))
    (bench.work / "words.scp").write_text("".join(files[:BIGRAM_SENTENCES]))
    real = read_dictionary(bench.corpus / "dict")
    _write_bigram(bench.work, real, [phone for phone in phones if phone != "sil"])
    for job in JOBS:
        yield bench.measure(job)
