"""Maximum-likelihood parameter generation."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from visemic._kernels.mlpg import solve
from visemic.arrays import Doubles
from visemic.parallel.threads import thread_count

Windows = Sequence[ArrayLike]
"""Each window's taps, earliest frame first, centred on the current frame."""


def mlpg(
    means: ArrayLike,
    variances: ArrayLike,
    windows: Windows,
    *,
    before: ArrayLike | None = None,
    after: ArrayLike | None = None,
) -> Doubles:
    """Return the trajectory whose static and dynamic features are likeliest.

    With W the stacked windows, m the means, P the inverse covariances and -b the share of the
    features that comes from known frames, this is the c that solves

        W' P W c = W' P (m + b).

    A window has no weight on frames where it would reach beyond the utterance and the known
    frames, so the ends do not sag towards zero. Time is linear in the number of frames.

    Args:
        means: (frames, windows x dimensions): all of the first window's values, then the second's.
        variances: the same shape, or (windows x dimensions,) for every frame alike. Infinity means
            no weight. Full covariances are (frames or 1, windows x dimensions, the same again).
        windows: lists of up to 255 taps, the static window `[1]` included. One of even length is
            given a trailing zero.
        before, after: (any number, dimensions): known frames next to the first and last, in time
            order.

    Returns:
        (frames, dimensions), in float64.

    Raises:
        ValueError: the shapes disagree, a value is NaN, a variance is not positive, or the windows
            do not determine the trajectory.

    Example:
        A step in the static means is smoothed by deltas that want to be zero.

        >>> means = [[0, 0], [0, 0], [0, 0], [6, 0], [6, 0], [6, 0]]
        >>> mlpg(means, [1, 0.25], [[1], [-0.5, 0, 0.5]]).ravel().round(2).tolist()
        [0.75, 2.25, 1.5, 4.5, 3.75, 5.25]
    """
    return solve(means, variances, windows, before, after, False, thread_count)
