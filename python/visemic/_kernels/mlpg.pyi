from collections.abc import Callable, Iterable

from numpy.typing import ArrayLike

from visemic.arrays import Doubles, Indices

def solve(
    means: ArrayLike,
    variances: ArrayLike,
    windows: Iterable[ArrayLike],
    before: ArrayLike | None,
    after: ArrayLike | None,
    is_natural: bool,
    thread_count: Callable[[], int],
    /,
) -> Doubles: ...
def expect(
    features: Doubles, means: Doubles, precisions: Doubles, constants: Doubles, threads: int, /
) -> tuple[Doubles, Doubles, float]:
    """Return each frame's precision times mean and its precision, and the log likelihood."""

def search(
    states: object,
    frames: int,
    windows: Iterable[ArrayLike],
    before: ArrayLike | None,
    after: ArrayLike | None,
    work_limit: int,
    /,
) -> tuple[Indices, float, float, int]:
    """Return each frame's state, their cost, a lower bound on any cost, and the work done."""
