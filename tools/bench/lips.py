#!/usr/bin/env python3
"""Train every method and preset, score the test list, and print the lip-motion table.

    tools/bench/lips.py CORPUS WORK [--only TEXT] [--names]

The scores come from visemic evaluate. Times are those of whole processes. The exit status is 1 if a
row fails or misses a target.
"""

import json
import math
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Annotated, Any, NamedTuple

import typer

from visemic.talker.corpus import Corpus
from visemic.talker.speech import sound_duration

Targets = Mapping[str, tuple[float, float]]
"""The lowest and highest value that each figure may have."""

FIGURES = {
    **dict.fromkeys(["rmse_px", "open_r", "width_r", "range", "closure", "roughness"], "{:.3f}"),
    "training": "{:.1f} s",
    "real time": "{:.0f}x",
}
GAP_FIGURES = dict.fromkeys(["feature_mse", "straight lines"], "{:.3f}") | {"trisemes": "{:d}"}
NETWORKS = ("tmdn", "deep")
NETWORK_BUDGET = {"training": (0, 300)}
LIFELIKE = {"range": (0.9, 1.1), "roughness": (0, 1.1), **NETWORK_BUDGET}


def reach(rmse_px: float, open_r: float, closure: float) -> dict[str, tuple[float, float]]:
    speed = {"real time": (100, math.inf)}
    return {"rmse_px": (0, rmse_px), "open_r": (open_r, 1), "closure": (closure, 1), **speed}


class Row(NamedTuple):
    input: str
    """phones, audio, or gaps for the unseen trisemes between recorded neighbours."""
    training_list: str
    method: str
    preset: str
    targets: Targets = MappingProxyType({})

    @property
    def name(self) -> str:
        return "/".join(self[:4])


ROWS = [
    Row("phones", "train-small", "triseme", "paper"),
    Row("phones", "train-small", "triseme", "default", reach(1.00, 0.83, 0.85)),
    Row("phones", "train-small", "deep", "default"),
    Row("phones", "train", "triseme", "paper"),
    Row("phones", "train", "triseme", "default"),
    Row("phones", "train", "hmm", "default"),
    Row("phones", "train", "deep", "default", reach(0.83, 0.91, 0.95) | LIFELIKE),
    Row("audio", "train", "hmm", "paper"),
    Row("audio", "train", "hmm", "default", reach(0.90, 0.88, 0.85)),
    Row("audio", "train", "tmdn", "paper"),
    Row("audio", "train", "tmdn", "default", reach(0.93, 0.85, 0.55) | NETWORK_BUDGET),
    Row("audio", "train", "deep", "default", reach(0.69, 0.92, 0.95) | LIFELIKE),
    Row("audio", "train-small", "hmm", "paper"),
    Row("audio", "train-small", "hmm", "default"),
    Row("audio", "train-small", "tmdn", "paper"),
    Row("audio", "train-small", "tmdn", "default"),
    Row("audio", "train-small", "deep", "default", reach(0.88, 0.86, 0.85) | LIFELIKE),
    Row("gaps", "train-small", "triseme", "paper"),
    Row("gaps", "train-small", "triseme", "default", {"feature_mse": (0, 1.0)}),
]


class Run:
    """Talkers, generated motion and logs stay in `work`. Rows share a talker where they can."""

    def __init__(self, corpus: Path, work: Path, test_list: str) -> None:
        self.corpus, self.work = corpus, work
        self.test_list = self.list_file(test_list)
        self.training_seconds: dict[Path, float] = {}

    def list_file(self, name: str) -> Path:
        return self.corpus / "lists" / f"{name}.txt"

    def visemic(self, command: str, output: Path, *arguments: object) -> float:
        """Return the seconds that a command took."""
        words = [sys.executable, "-m", "visemic", command, *map(str, arguments), "-o", str(output)]
        with open(f"{output}.log", "wb") as log:
            start = time.perf_counter()
            status = subprocess.run(words, stdout=log, stderr=log).returncode
        if status:
            raise RuntimeError(f"visemic {command} failed: see {log.name}")
        return time.perf_counter() - start

    def talker(self, row: Row) -> Path:
        folder = self.work / f"{row.method}-{row.preset}-{row.training_list}"
        if folder not in self.training_seconds:
            options = ["--method", row.method, "--preset", row.preset, "--fresh"]
            options += ["--list", self.list_file(row.training_list)]
            options += ["--valid", self.list_file("valid")] if row.method in NETWORKS else []
            self.training_seconds[folder] = self.visemic("train", folder, self.corpus, *options)
        return folder

    def figures(self, row: Row) -> dict[str, float]:
        talker = self.talker(row)
        output = Path(f"{talker}-{row.input}")
        shutil.rmtree(output, ignore_errors=True)
        if row.input == "gaps":
            return self._gaps(talker, output)
        corpus = Corpus(self.corpus)
        names = corpus.names(self.test_list)
        inputs = [corpus.paths[row.input][name] for name in names]
        seconds = self.visemic("animate", output, *inputs, "--talker", talker, "--format", "csv")
        speech = sum(sound_duration(corpus.paths["audio"][name]) for name in names)
        found = self._evaluated(talker, Path(f"{output}-report"), "--input", row.input)
        scores = {name: each["value"] for name, each in found["results"][0]["measures"].items()}
        return scores | {"training": self.training_seconds[talker], "real time": speech / seconds}

    def _evaluated(self, talker: Path, output: Path, *options: str) -> dict[str, Any]:
        shutil.rmtree(output, ignore_errors=True)
        clips = ["--corpus", self.corpus, "--list", self.test_list]
        self.visemic("evaluate", output, talker, *clips, *options)
        return dict(json.loads((output / "figures.json").read_text()))

    def _gaps(self, talker: Path, output: Path) -> dict[str, float]:
        found = self._evaluated(talker, output, "--fill-unseen")
        errors = [result["measures"]["feature_mse"]["value"] for result in found["results"]]
        return dict(zip(GAP_FIGURES, [*errors, len(found["segments"])], strict=True))


def print_cells(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_table(run: Run, rows: list[Row], styles: Mapping[str, str]) -> bool:
    """Return whether every row ran and reached its targets."""
    titles = ["input", "training list", "method", "preset", *styles, "targets"]
    print_cells(*titles)
    print_cells(*["---"] * len(titles))
    passed = True
    for row in rows:
        try:
            found = run.figures(row)
        except RuntimeError as error:
            print_cells(*row[:4], *[""] * len(styles), f"**{error}**")
            passed = False
            continue
        misses = [
            f"{name} {low:g} to {high:g}"
            for name, (low, high) in row.targets.items()
            if not low <= found[name] <= high
        ]
        verdict = f"**missed: {', '.join(misses)}**" if misses else "reached" * bool(row.targets)
        print_cells(*row[:4], *(style.format(found[n]) for n, style in styles.items()), verdict)
        passed &= not misses
    print()
    return passed


def main(
    corpus: Annotated[Path, typer.Argument(help="Has lists/ train, train-small, valid and test.")],
    work: Annotated[Path, typer.Argument(help="Where talkers and their output are kept.")],
    only: Annotated[
        list[str] | None, typer.Option(help="Run the rows whose names hold this; may be repeated.")
    ] = None,
    names: Annotated[bool, typer.Option("--names", help="Only list the rows' names.")] = False,
    test_list: Annotated[str, typer.Option(help="The list to score: valid, to tune.")] = "test",
) -> None:
    rows = [row for row in ROWS if any(text in row.name for text in only or [""])]
    if not rows:
        raise typer.BadParameter("no row's name holds that; --names lists them")
    if names:
        print("\n".join(row.name for row in rows))
        return
    work.mkdir(parents=True, exist_ok=True)
    run = Run(corpus, work, test_list)
    tables = [
        ([row for row in rows if row.input != "gaps"], FIGURES),
        ([row for row in rows if row.input == "gaps"], GAP_FIGURES),
    ]
    passed = [print_table(run, chosen, styles) for chosen, styles in tables if chosen]
    raise typer.Exit(not all(passed))


if __name__ == "__main__":
    typer.run(main)
