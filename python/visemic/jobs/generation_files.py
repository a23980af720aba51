"""The files that HMGenS writes, made a batch of utterances at a time."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from itertools import chain, pairwise, product
from typing import NamedTuple

import numpy as np

from visemic._kernels.frames import print_rows
from visemic._kernels.generation import print_durations
from visemic.arrays import Floats
from visemic.errors import HtkError, listing
from visemic.formats.files import Outputs, encode
from visemic.hmm.generation import Generated, Generator, Script
from visemic.jobs.generation_labels import Sentences, Timed
from visemic.parallel.forking import forked_map
from visemic.parallel.read_ahead import read_ahead
from visemic.report import Reporter
from visemic.signal.features import all_finite

GENERATION_ERROR = 9999
FRAMES_IN_BATCH = 8000
"""For each thread: enough to keep it busy, and few enough for the results to stay in cache."""
_VALUES_AT_ONCE = 1 << 18


class OutputLayout(NamedTuple):
    lines: dict[str, list[int]]
    """By extension, trajectories before pdfs: the lengths of a frame's lines of text."""
    binary: str | None
    """NumPy's name for the values' type, or None for text."""
    has_durations: bool

    def encoded(self, frames: Floats, extension: str) -> memoryview | Iterable[memoryview]:
        """Encode frames. A long utterance comes in pieces, so that it is not held twice."""
        if not all_finite(frames):
            raise ValueError("a generated value is too large for a float")
        if frames.size <= _VALUES_AT_ONCE:
            return self._converted(frames, extension)
        step = max(1, _VALUES_AT_ONCE // frames.shape[1])
        firsts = range(0, len(frames), step)
        return read_ahead(self._converted(frames[t : t + step], extension) for t in firsts)

    def _converted(self, frames: Floats, extension: str) -> memoryview:
        if self.binary:
            return frames.astype(self.binary, copy=False).ravel().data
        return print_rows(frames, self.lines[extension], True)


class GeneratedFiles:
    def __init__(
        self, layout: OutputLayout, sentences: Sentences, timed: Timed, names: list[str]
    ) -> None:
        """`names` are each utterance's path up to and including the dot."""
        self._layout, self._sentences, self._timed, self._names = layout, sentences, timed, names
        spellings = [encode(name) for name in sentences.names]
        self._phones = [spellings[i] for i in sentences.ids.tolist()]
        self._means = timed.means.astype(np.float32)
        self._firsts = timed.frames[timed.visits.utterance_starts]

    def write(
        self,
        generator: Generator,
        scripts: list[Script],
        processes: int,
        outputs: Outputs,
        reporter: Reporter,
    ) -> None:
        """Generate and write. With several processes, names must differ and all must align."""
        numbers = self._firsts[:-1] // (FRAMES_IN_BATCH * generator.threads)
        batches = list(pairwise(np.flatnonzero(np.diff(numbers, prepend=-1, append=-1)).tolist()))
        extensions = [*self._layout.lines, *["dur"] * self._layout.has_durations]
        for name, extension in product(self._names if processes > 1 else [], extensions):
            outputs.reserve(name + extension)
        task = partial(self._write_batch, generator, scripts, outputs)
        with forked_map(task, batches, processes) as scores:
            self._report(chain.from_iterable(scores), reporter)

    def _write_batch(
        self, generator: Generator, scripts: list[Script], outputs: Outputs, batch: tuple[int, int]
    ) -> list[list[float] | None]:
        """Return each utterance's log likelihoods, or None if it failed to align."""
        try:
            results = generator.run(scripts[slice(*batch)])
            for index, result in enumerate(results, batch[0]):
                if result.is_aligned:
                    self._write_one(index, result, outputs)
        except ValueError as error:
            remedy = "Check the windows and the models."
            raise HtkError(GENERATION_ERROR, str(error), remedy=remedy) from None
        return [result.log_likelihoods if result.is_aligned else None for result in results]

    def _write_one(self, index: int, result: Generated, outputs: Outputs) -> None:
        arrays = [*result.trajectories, *result.pdfs]
        for extension, frames in zip(self._layout.lines, arrays, strict=True):
            outputs.write(self._names[index] + extension, self._layout.encoded(frames, extension))
        if self._layout.has_durations:
            outputs.write(self._names[index] + "dur", self._durations(index))

    def _durations(self, index: int) -> bytes:
        first, end = self._sentences.starts[index : index + 2].tolist()
        positions = self._timed.visits.positions
        return print_durations(
            self._phones[first:end],
            positions.starts[first : end + 1],
            positions.values,
            self._timed.durations,
            self._means,
        )

    def _report(self, outcomes: Iterable[list[float] | None], reporter: Reporter) -> None:
        failed = []
        utterances = zip(self._names, np.diff(self._firsts).tolist(), outcomes, strict=True)
        for done, (name, frames, scores) in enumerate(utterances, 1):
            reporter.progress("generating", done, len(self._names))
            if scores is None:
                failed.append(name[:-1])
                continue
            reporter.trace(f" Generating {name[:-1]}\n Total number of frames = {frames}")
            for number, score in enumerate(scores, 1):
                reporter.trace(f"  Iteration {number}: Average LogP = {score:e}")
        cause = f"no path through the states was found for {listing(failed)}"
        if len(failed) == len(self._names):
            remedy = (
                "HMMs need self-loops. With duration models, raise MAXSTDDEVCOEF for long phones, "
                "or add `keep_boundaries` if the utterance is too long for memory."
            )
            raise HtkError(GENERATION_ERROR, cause, remedy=remedy)
        if failed:
            reporter.notice(f"{cause}; they are left out.")
