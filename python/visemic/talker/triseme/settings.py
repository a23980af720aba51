"""The settings of the triseme method. The defaults were tuned on GRID's validation list."""

from typing import Literal

from pydantic import Field

from visemic.talker.settings import Section

STAGES = ("1-flat", "2-visemes", "3-cloned", "4-trisemes", "5-tied", "6-retrained", "7-complete")
TABLE, SEEN = "visemes.txt", "seen.list"

WINDOWS: list[list[float]] = [[1], [-0.5, 0, 0.5], [0.25, 0, -0.5, 0, 0.25]]
"""The static window, then HTK's regression windows with a half-width of 1."""


class TrisemeSettings(Section):
    visemes: str = ""
    """A viseme table to use instead of Arb's. The talker keeps its table as visemes.txt."""
    questions: str = ""
    """A file of QS commands to use instead of those made from the table, kept as questions.hed."""
    components: int = Field(default=0, ge=0)
    """How many principal components of the shape to model; with 0, Arb's distances."""
    upsampling: int = Field(default=0, ge=0, le=20)
    """The models' frame rate, as a multiple of the footage's; with 0, that nearest to 100 Hz."""
    accelerations: bool = False
    """Whether second differences are modelled as well as deltas."""
    states: int = Field(default=3, ge=1, le=10)
    """The emitting states of each model."""
    follow_labels: bool = True
    """Whether triseme models keep within their labels' times in training, as viseme models do."""
    alignment_weight: float = Field(default=0.005, ge=0, le=1)
    """The stream weight in training. Under 1, states divide a viseme more by time than by shape."""
    silence_edge: float = Field(default=0.2, ge=0)
    """The seconds of a pause, next to speech, that get a model of their own."""
    passes: int = Field(default=2, ge=1, le=100)
    """The passes of re-estimation at each stage."""
    variance_floor: float = Field(default=0.01, gt=0, le=1)
    """As a share of each feature's overall variance."""
    threshold: float = Field(default=100.0, ge=0)
    """The least gain in log likelihood for which a tree node is split."""
    least_occupancy: float = Field(default=10.0, ge=0)
    """The fewest frames that a leaf may have."""
    smooth: bool = True
    """Whether to remove the zigzag between odd and even frames that deltas cannot see."""
    fill: Literal["search", "anchored"] = "anchored"
    """How gaps in a recording are filled: by Arb's search of all state sequences, or by bending the
    whole sentence's trajectory to meet the recorded frames."""

    @property
    def windows(self) -> list[list[float]]:
        return WINDOWS[: 2 + self.accelerations]


AFTER_FEATURES = (
    "questions accelerations follow_labels alignment_weight passes variance_floor threshold"
    " least_occupancy smooth fill"
).split()
"""The settings on which features and labels do not depend."""

PAPER = {
    "components": 0,
    "upsampling": 3,
    "accelerations": False,
    "states": 3,
    "follow_labels": False,
    "alignment_weight": 1.0,
    "silence_edge": 0.0,
    "passes": 4,
    "threshold": 100.0,
    "least_occupancy": 0.0,
    "smooth": False,
    "fill": "search",
}
