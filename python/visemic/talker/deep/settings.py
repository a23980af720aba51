"""The settings of the deep method. The defaults were tuned on GRID's validation list."""

from typing import Annotated

from pydantic import Field

from visemic.talker.settings import Section


class DeepSettings(Section):
    components: int = Field(default=10, ge=1)
    """How many principal components describe a shape."""
    audio_networks: int = Field(default=4, ge=0, le=32)
    """How many networks learn from the sound. Their outputs are averaged."""
    phone_networks: int = Field(default=2, ge=0, le=32)
    """How many learn from the phones."""
    hidden: int = Field(default=96, ge=1, le=2048)
    """The channels of each hidden layer."""
    dilations: list[Annotated[int, Field(ge=0, le=32)]] = Field(
        default=[1, 2, 0, 4, 8, 1, 0, 2, 4, 1], min_length=1, max_length=64
    )
    """One residual layer each: how many steps of 40 ms it looks back and ahead, or 0 for a layer
    that reads the mean of the whole window."""
    steps: int = Field(default=0, ge=0)
    """The batches that an audio network trains on; a phone network takes half as many. With 0,
    the number follows the corpus's length: 360 for three minutes, 2,000 for thirty."""
    learning_rate: float = Field(default=0.01, gt=0, le=1)
    """The rate at its peak. It falls to zero by the last step."""
    orthogonal: bool = True
    """Whether hidden layers are trained by Muon's orthogonal steps, rather than by Adam."""
    weight_decay: float = Field(default=0.4, ge=0, le=1)
    """Each step shrinks the weights by this times the learning rate; a phone network's by a quarter
    as much."""
    dropout: float = Field(default=0.12, ge=0, le=0.9)
    """The share of hidden units that are dropped in training."""
    phone_task: float = Field(default=0.5, ge=0, le=100)
    """The weight of naming the phone, which audio networks learn as well if there are phones."""
    stretch: float = Field(default=0.18, ge=0, le=0.5)
    """Training examples are played faster or slower by up to this share."""
    disturbed: float = Field(default=0.35, ge=0, le=1)
    """The share of audio examples that get another microphone, and perhaps noise or an echo."""
    held_out: float = Field(default=0.02, ge=0, le=0.5)
    """Without a list of validation clips, each network sets aside its own share of the clips."""
    press: float = Field(default=0.017, ge=0, le=0.05)
    """Lips nearer than this share of the mouth's width are closed. A network gives the mean of
    what might happen, which is ajar even where the lips most likely touch."""
    visemes: str = ""
    """A viseme table to use instead of Arb's. The talker keeps its table as visemes.txt."""
