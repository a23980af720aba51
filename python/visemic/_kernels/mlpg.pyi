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
