"""Trajectories from a model set, given the states to pass through and their durations."""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from numpy.typing import ArrayLike

from visemic._kernels import generation as kernels
from visemic.arrays import Doubles, Floats, Indices, Mask, indices
from visemic.hmm.mlpg import Windows
from visemic.hmm.model_set import ModelSet
from visemic.hmm.trellis import TrellisOptions, Utterance
from visemic.parallel.threads import thread_count


class Output(NamedTuple):
    """Consecutive streams that together hold one trajectory's features, window after window."""

    windows: Windows
    streams: range = range(1)


class Hidden(IntEnum):
    """What EM sums over: HMGenS's -c."""

    NOTHING = 0
    MIXTURES = 1
    STATES = 2


class VarianceSearch(NamedTuple):
    """How global variance is restored."""

    iterations: int = 50
    newton: bool = True
    """Whether to divide the gradient by the diagonal of the Hessian."""
    hmm_weight: float = 1.0
    gv_weight: float = 1.0
    start_weight: float = 1.0
    """The starting point's standard deviation, over the one that the model expects."""
    first_step: float = 1.0
    step_increase: float = 1.2
    step_decrease: float = 0.5
    least_change: float = 1e-4
    least_direction: float = 1e-2


class GenerationOptions(NamedTuple):
    hidden: Hidden = Hidden.NOTHING
    iterations: int = 20
    least_change: float = 1e-4
    """EM ends when the log likelihood of a frame changes by less."""
    space_threshold: float = 0.5
    """A multi-space frame is defined if its full-width components weigh more."""
    keep_pdfs: bool = False
    trellis: TrellisOptions = TrellisOptions()
    variance_search: VarianceSearch = VarianceSearch()


class Script(NamedTuple):
    """One utterance to generate."""

    states: Indices
    """Rows of the state table."""
    durations: Indices
    transcription: Utterance | None = None
    """For hidden states, the models to sum over. Its frames are not used."""
    variances: Sequence[Doubles | None] = ()
    """To restore global variance: for each output, its means and variances as (2, dimensions)."""
    in_variance: Mask | None = None
    """Which of the states count in that variance; all, if None."""


class Generated(NamedTuple):
    trajectories: list[Floats]
    """For each output, (frames, dimensions)."""
    pdfs: list[Floats]
    """If kept, for each output and frame: precision times mean, then the precision's diagonal or
    the rows of its upper triangle."""
    log_likelihoods: list[float]
    """For each iteration of EM, the average over frames."""
    is_aligned: bool
    """False if states are hidden and no path fits the frames; the rest then means nothing."""


class Generator:
    """The models must not change while this is in use."""

    def __init__(
        self,
        models: ModelSet,
        outputs: Sequence[Output],
        options: GenerationOptions | None = None,
        threads: int | None = None,
    ) -> None:
        options = options or GenerationOptions()
        self.threads = threads or thread_count()
        self._kernel = kernels.Generators(models, outputs, options, self.threads)
        self.dimensions = [dimensions for dimensions, _ in self._kernel.shapes()]
        self.pdf_rows = [
            [width, *range(width, 0 if is_full else width - 1, -1)]
            for output, (dimensions, is_full) in zip(outputs, self._kernel.shapes(), strict=True)
            for width in [dimensions * len(output.windows)]
        ]
        """For each output, the lengths of the rows that make up one frame's pdf."""

    def run(self, scripts: Sequence[Script]) -> list[Generated]:
        """Generate a batch with all threads. Raises ValueError if there is no one solution."""
        return [
            Generated(
                [a.reshape(frames, n) for a, n in zip(trajectories, self.dimensions, strict=True)],
                [a.reshape(frames, sum(n)) for a, n in zip(pdfs, self.pdf_rows, strict=False)],
                scores,
                is_aligned,
            )
            for frames, trajectories, pdfs, scores, is_aligned in self._kernel.run(list(scripts))
        ]


def generate(
    models: ModelSet,
    states: ArrayLike,
    durations: ArrayLike,
    output: Output,
    hidden: Hidden = Hidden.NOTHING,
) -> Floats:
    """Return one trajectory, as (frames, dimensions). A `Generator` is faster for many.

    `visemic.hmm.timing.state_sequence` gives states and durations for a sequence of phones.

    >>> from visemic.formats.mmf import read_mmf
    >>> generate(read_mmf("hmmdefs"), [0, 1], [4, 6], Output([[1], [-0.5, 0, 0.5]])).shape
    (10, 1)
    """
    generator = Generator(models, [output], GenerationOptions(hidden))
    (generated,) = generator.run([Script(indices(states), indices(durations))])
    return generated.trajectories[0]
