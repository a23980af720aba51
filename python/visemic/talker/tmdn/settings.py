"""The settings of the tmdn method. The defaults were tuned on GRID's validation list."""

from pydantic import Field

from visemic.talker.shapes import preparation

PAPER = preparation.PAPER | {
    "spacing": 1,
    "remove_gain": False,
    "thinning": 8,
    "warm_up": 0,
    "iterations": 1000,
    "patience": 50,
    "weight_decay": 0,
    "dynamics": 1,
    "by_size": False,
}
"""The published system. The paper's best shape of network is already the default."""

GRID = {"hidden": (80, 100, 200), "mixtures": (1, 2, 4), "context": (1, 5, 10)}
"""The networks that the paper compared."""

AFTER_FEATURES = (
    "hidden mixtures context spacing thinning warm_up iterations patience held_out weight_decay"
    " dynamics by_size search"
).split()
"""The settings on which the mel-cepstra do not depend."""


class TmdnSettings(preparation.Preparing):
    hidden: int = Field(default=200, ge=1, le=4096)
    """The tanh units of the one hidden layer."""
    mixtures: int = Field(default=1, ge=1, le=64)
    """The Gaussians of each frame's mixture."""
    context: int = Field(default=10, ge=1, le=100)
    """How many frames of 25 mel-cepstra the network sees at once."""
    spacing: int = Field(default=6, ge=1, le=100)
    """Those frames are this many apart."""
    remove_gain: bool = True
    """Whether each recording is first brought to the same loudness."""
    thinning: int = Field(default=4, ge=1, le=100)
    """Train on one frame in this many. Frames much closer than the footage's add little."""
    warm_up: int = Field(default=20, ge=0)
    """Passes of Adam over the frames, which give conjugate gradients a good start."""
    iterations: int = Field(default=100, ge=0)
    """The most iterations of scaled conjugate gradients."""
    patience: int = Field(default=20, ge=1)
    """They stop after this many with no gain on the validation clips."""
    held_out: float = Field(default=0.05, ge=0, le=0.5)
    """Without a list of validation clips, this share of the clips is set aside to validate on."""
    weight_decay: float = Field(default=120.0, ge=0)
    """The precision of a Gaussian prior on every weight, beside the summed loss of the frames."""
    dynamics: float = Field(default=0.3, ge=0.001, le=1)
    """How much deltas and delta-deltas count beside the statics, in training and in MLPG."""
    by_size: bool = True
    """Whether each shape component counts in training by how far it moves the mouth."""
    search: bool = False
    """Whether to try the paper's grid of hidden, mixtures and context, and keep the best."""
