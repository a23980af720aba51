"""HLEd and HResults on 100,000 synthetic utterances and a synthetic 130,000-word dictionary."""

import random
import string
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from harness import Bench, Job, Result

UTTERANCES, DICTIONARY_WORDS, SPOKEN_WORDS = 100_000, 130_000, 20_000
PHONES = [first + second for first in "abdefgkl" for second in "ahsyw"]


def _same_labels(theirs: Path, ours: Path) -> bool:
    return (theirs / "out.mlf").read_bytes() == (ours / "out.mlf").read_bytes()


def _same_scores(theirs: Path, ours: Path) -> bool:
    want, got = (out.with_suffix(".log").read_text().split("SENT:")[1] for out in (theirs, ours))
    return want == got


JOBS = [
    Job(title, command, 3, None, _same_labels if command.startswith("HLEd") else _same_scores)
    for title, command in {
        "HLEd, words to phones": "HLEd -d text/dict -i {out}/out.mlf text/ex.led text/words.lab",
        "HLEd, triphones": "HLEd -n {out}/list -i {out}/out.mlf text/tc.led text/phones.lab",
        "HResults, words": "HResults -I text/words.lab text/list text/words.rec",
        "HResults, phones": "HResults -I text/phones.lab text/list text/phones.rec",
    }.items()
]


def write_mlf(path: Path, utterances: list[list[str]]) -> None:
    entries = ("\n".join([f'"*/{n}{path.suffix}"', *u, ".\n"]) for n, u in enumerate(utterances))
    path.write_text("#!MLF!#\n" + "".join(entries))


def _prepare(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    draw = random.Random(1)
    words = ["".join(draw.choices(string.ascii_uppercase, k=8)) for _ in range(DICTIONARY_WORDS)]
    phones = {word: [*draw.choices(PHONES, k=draw.randint(3, 9)), "sp"] for word in sorted(words)}
    spoken, zipf = words[:SPOKEN_WORDS], list(accumulate(1 / n for n in range(1, SPOKEN_WORDS + 1)))
    said = [
        draw.choices(spoken, cum_weights=zipf, k=draw.randint(5, 15)) for _ in range(UTTERANCES)
    ]
    heard = [[w if draw.random() < 0.9 else draw.choice(spoken) for w in u] for u in said]
    for extension, utterances in (("lab", said), ("rec", heard)):
        write_mlf(folder / f"words.{extension}", utterances)
        expanded = [[phone for word in u for phone in phones[word]] for u in utterances]
        write_mlf(folder / f"phones.{extension}", expanded)
    (folder / "dict").write_text("".join(f"{w} {' '.join(p)}\n" for w, p in phones.items()))
    (folder / "ex.led").write_text("EX\nIS sil sil\nDE sp\n")
    (folder / "tc.led").write_text("WB sp\nTC\n")
    (folder / "list").write_text("\n".join([*PHONES, "sp\n"]))


def results(bench: Bench) -> Iterator[Result | None]:
    for job in JOBS:
        if bench.only in job.title and not (bench.work / "text/list").exists():
            _prepare(bench.work / "text")
        yield bench.measure(job)
