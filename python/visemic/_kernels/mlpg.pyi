from collections.abc import Callable, Iterable

from numpy.typing import ArrayLike

from visemic.arrays import Doubles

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
