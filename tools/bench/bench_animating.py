"""Animating and aligning, beside the length of the speech: one sentence, tiny files, a long take.

The talkers learn briefly from lists/train-small.txt, and have the usual sizes of network. A row's
results count as right if every input got an output, and a long take needed under 1 GB.
"""

import os
import shlex
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import soundfile

import scale
import visemic
from harness import ONE_THREAD, Bench, Result
from visemic.formats.audio import read_audio
from visemic.formats.labels import write_labels
from visemic.formats.phones import to_labels
from visemic.formats.prompts import read_prompts
from visemic.mouth.phones import Phone
from visemic.talker.corpus import Corpus

RATE, TINY_FILES, LONG_SECONDS = 16000, 200, 600
ANIMATING, ALIGNING, ONE_LINE, LIVE = 100, 15, 3 / 0.43, 1 / 0.15
"""The speeds to reach, in times real time."""
METHODS: dict[str, dict[str, Any]] = {"deep": {"steps": 4}, "tmdn": {}, "hmm": {}, "triseme": {}}


class Inputs(NamedTuple):
    """A folder with NAME.wav and NAME.lab for each utterance, and prompts.txt."""

    title: str
    folder: Path
    seconds: float

    def files(self, kind: str) -> list[Path]:
        return sorted(self.folder.glob(f"*.{kind}"))


class Said(NamedTuple):
    samples: np.ndarray
    phones: list[Phone]
    text: str


def results(bench: Bench) -> Iterator[Result]:
    home = bench.work / "animating"
    sentence, tiny, long = _inputs(bench.corpus, home)
    talker = cache(partial(_trained, bench.corpus, home))
    for inputs in sentence, tiny, long:
        is_batch = inputs is not sentence  # otherwise start-up decides
        run = partial(_long if inputs is long else _short, bench, inputs)
        sounds, prompts = inputs.files("wav"), ["--prompts", inputs.folder / "prompts.txt"]
        cues = ["animate", *sounds, "--format", "rhubarb-tsv"]
        rows = {
            "animate, built-in, to cues": (cues, ANIMATING if is_batch else ONE_LINE),
            "animate, built-in, to a page": (["animate", *sounds, "--format", "html"], 0),
        }
        if inputs is sentence:
            rows["animate, built-in, with the words"] = ["animate", *sounds, *prompts], 0
        if inputs is not tiny:  # those are cut in the middle of words
            rows["align"] = ["align", *sounds, *prompts], ALIGNING * is_batch
        for job, (words, reach) in rows.items():
            if bench.only in (title := f"visemic {job}, {inputs.title}"):
                yield run(title, words, reach)
        for method in METHODS:
            if bench.only in (title := f"visemic animate, {method}, {inputs.title}"):
                files = inputs.files("lab") if method == "triseme" else sounds
                words = ["animate", *files, "--talker", talker(method)]
                yield run(title, words, ANIMATING * is_batch)
    yield from _from_python(bench, sentence, talker)


def _from_python(bench: Bench, inputs: Inputs, talker: Callable[[str], Path]) -> Iterator[Result]:
    """Each call is made once before it is timed, so nothing remains to be imported."""
    (sound,), (labels,) = inputs.files("wav"), inputs.files("lab")

    def row(title: str, call: Callable[[], object], reach: float) -> Result:
        is_made = bool(call())
        with patch.dict(os.environ, ONE_THREAD):
            alone = bench.best_of(partial(_seconds, call))
        ours = bench.best_of(partial(_seconds, call))
        return Result(title, "real time", inputs.seconds, ours, alone, reach, None, is_made)

    for method in ("built-in", *METHODS):
        if bench.only in (title := f"Talker.animate, {method}, {inputs.title}"):
            loaded = visemic.load(talker(method) if method in METHODS else None)
            call = partial(loaded.animate, labels if method == "triseme" else sound)
            yield row(title, call, ANIMATING)
    if bench.only in (title := f"Talker.stream, pieces of 20 ms, {inputs.title}"):
        yield row(title, partial(_streamed, visemic.load(), read_audio(sound, RATE) / 32768), LIVE)
    if bench.only in (title := f"visemic.align, {inputs.title}"):
        call = partial(visemic.align, sound, prompts=inputs.folder / "prompts.txt")
        yield row(title, call, ALIGNING)


def _streamed(talker: visemic.Talker, samples: np.ndarray) -> list[object]:
    stream = talker.stream(RATE)
    return [stream.feed(piece) for piece in np.array_split(samples, len(samples) * 50 // RATE)]


def _short(bench: Bench, inputs: Inputs, title: str, words: list[Any], reach: float) -> Result:
    command = _command(words) + " -o {out}"
    alone, ours = (bench.best_time(command, "visemic", env=env) for env in (ONE_THREAD, {}))
    complete = _is_complete(inputs, bench.work / "out/visemic")
    return Result(title, "real time", inputs.seconds, ours, alone, reach, None, complete)


def _long(bench: Bench, inputs: Inputs, title: str, words: list[Any], reach: float) -> Result:
    peaks = []

    def once() -> None:
        usage = scale.measure(_command(words) + " -o out", "", inputs.folder)
        peaks.append(usage.megabytes if usage else np.inf)

    with patch.dict(os.environ, ONE_THREAD):
        alone = _seconds(once)
    ours = _seconds(once)
    fits = max(peaks) < scale.MOST_MEGABYTES_FOR_TEN_MINUTES
    title, right = (
        f"{title} ({max(peaks):.0f} MB)",
        fits and _is_complete(inputs, inputs.folder / "out"),
    )
    return Result(title, "real time", inputs.seconds, ours, alone, reach, None, right)


def _command(words: list[Any]) -> str:
    return shlex.join(map(str, ["visemic", *words]))


def _seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def _is_complete(inputs: Inputs, output: Path) -> bool:
    results = output.rglob("[!.]*.*")  # align also keeps a hidden record of what it wrote
    return {p.stem for p in results} == {p.stem for p in inputs.files("wav")}


def _trained(corpus: Path, home: Path, method: str) -> Path:
    clips = corpus / "lists/train-small.txt"
    return visemic.train(
        corpus, home / method, list_file=clips, method=method, **METHODS[method]
    ).folder


def _inputs(folder: Path, home: Path) -> list[Inputs]:
    corpus, prompts, said = Corpus(folder), read_prompts(folder / "prompts.txt"), []
    for name in corpus.names(folder / "lists/train.txt"):
        samples = read_audio(corpus.paths["audio"][name], RATE)
        said.append(Said(samples.astype(np.int16), corpus.phones.read(name), prompts[name]))
        if sum(len(each.samples) for each in said) >= LONG_SECONDS * RATE:
            break
    tiny = [_second_second(each) for each in said[:TINY_FILES]]
    return [
        _write("one sentence", home / "sentence", said[:1]),
        _write(f"{len(tiny)} files of a second", home / "tiny", tiny),
        _write("ten minutes", home / "long", [_joined(said)]),
    ]


def _second_second(said: Said) -> Said:
    phones = [
        Phone(name, max(a - 1, 0), min(b - 1, 1)) for name, a, b in said.phones if b > 1 and a < 2
    ]
    return Said(said.samples[RATE : 2 * RATE], phones, "")


def _joined(parts: list[Said]) -> Said:
    phones, start = [], 0.0
    for part in parts:
        end = start + len(part.samples) / RATE
        phones += [Phone(name, start + a, min(start + b, end)) for name, a, b in part.phones]
        start = end
    samples = np.concatenate([part.samples for part in parts])
    return Said(samples, phones, " ".join(part.text for part in parts))


def _write(title: str, folder: Path, utterances: list[Said]) -> Inputs:
    folder.mkdir(parents=True, exist_ok=True)
    for number, said in enumerate(utterances):
        soundfile.write(folder / f"{number}.wav", said.samples, RATE)
        write_labels(folder / f"{number}.lab", to_labels(said.phones))
    (folder / "prompts.txt").write_text(
        "".join(f"{n} {s.text}\n" for n, s in enumerate(utterances))
    )
    return Inputs(title, folder, sum(len(said.samples) for said in utterances) / RATE)
