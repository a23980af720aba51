"""The settings of the hmm method. The defaults were tuned on GRID's validation list."""

from typing import Literal

from pydantic import Field

from visemic.talker.shapes import preparation


class HmmSettings(preparation.Preparing):
    rate: int = Field(default=200, ge=50, le=400)
    """Frames a second in the models."""
    components: int = Field(default=12, ge=1)
    """How many principal components describe a shape."""
    cepstra: Literal["mfcc", "mel-cepstra"] = "mfcc"
    """The audio's features: 13 MFCCs less their mean over the utterance, or 25 mel-cepstra."""
    delta_reach: int = Field(default=5, ge=1, le=10)
    """How many frames to either side the audio's deltas and accelerations reach."""
    questions: str = ""
    """A file of QS commands to use instead of those about English phones; kept as questions.hed."""
    dictionary: str = ""
    """The pronunciations for transcripts, instead of the corpus's file dict; kept as dict."""
    states: int = Field(default=5, ge=1, le=10)
    """The emitting states of each model."""
    audio_mixtures: int = Field(default=4, ge=1, le=64)
    """The Gaussians of each state's audio stream."""
    lip_mixtures: int = Field(default=1, ge=1, le=64)
    """The Gaussians of each state's lip stream. With several, generation iterates by EM."""
    lip_weight: float = Field(default=1.0, gt=0, le=10)
    """The lip stream's weight in training. When low, states lie where the audio alone puts them."""
    follow_labels: bool = True
    """Whether triphones keep within their labels' times in training, as monophones do."""
    silence_edge: float = Field(default=0.25, ge=0)
    """The seconds of a pause, next to speech, that get a model of their own."""
    passes: int = Field(default=2, ge=1, le=100)
    """The passes of re-estimation at each stage."""
    variance_floor: float = Field(default=0.01, gt=0, le=1)
    """As a share of each feature's overall variance."""
    audio_penalty: float = Field(default=1.0, ge=0)
    """Scales the description length that a split must earn in the audio's trees."""
    lip_penalty: float = Field(default=0.5, ge=0)
    """The same for the lips' trees."""
    least_occupancy: float = Field(default=10.0, ge=0)
    """The fewest frames that a leaf may have."""
    keep_features: bool = False
    """Whether the training features stay in the talker, so that recipe.sh can run."""
    grammar_scale: float = Field(default=8.0, ge=0)
    """The bigram's weight in recognition. This and the next two apply without training again."""
    beam: float = Field(default=250.0, ge=0)
    """Recognition drops paths this far below the best; 0 drops none."""
    gain: float = Field(default=1.03, gt=0, le=3)
    """Scales generated motion about the mean shape, to make up for what averaging takes away."""


AFTER_FEATURES = (
    "questions dictionary audio_mixtures lip_mixtures lip_weight follow_labels passes"
    " variance_floor audio_penalty lip_penalty least_occupancy keep_features"
    " grammar_scale beam gain"
).split()
"""The settings on which features and labels do not depend."""

PAPER = preparation.PAPER | {
    "cepstra": "mel-cepstra",
    "delta_reach": 1,
    "states": 5,
    "audio_mixtures": 4,
    "lip_mixtures": 4,
    "lip_weight": 1.0,
    "follow_labels": False,
    "silence_edge": 0.0,
    "audio_penalty": 1.0,
    "lip_penalty": 1.0,
    "grammar_scale": 20.0,
    "gain": 1.0,
}
