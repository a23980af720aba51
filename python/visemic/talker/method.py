"""What a training method implements, and the table of methods."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeVar

from visemic.arrays import Doubles
from visemic.errors import VisemicError, check_choice
from visemic.mouth.motion import Motion
from visemic.mouth.phones import Phone
from visemic.report import Reporter
from visemic.talker.corpus.clips import Clips
from visemic.talker.settings import Section
from visemic.talker.speech import Speech
from visemic.talker.work import Work

if TYPE_CHECKING:
    from visemic.talker.pretrained.stream import Stream

METHODS = {
    "triseme": "visemic.talker.triseme.method:Triseme",
    "hmm": "visemic.talker.hmm.method:Hmm",
    "tmdn": "visemic.talker.tmdn.method:Tmdn",
    "deep": "visemic.talker.deep.method:Deep",
}
"""Each is a subclass of `Method`, imported only when it is used."""

DEFAULT_METHOD = "deep"

S = TypeVar("S", bound=Section)


class TrainingCorpus(NamedTuple):
    read: Callable[[bool], Clips]
    """Gives the held-out clips, or the others. The first call reads and cleans the corpus."""
    columns: tuple[str, ...]
    """Those of each `clip.mouth`. `LipLayout.of(columns)` is None unless they are contours."""
    frame_rate: float
    """That of the footage."""
    seed: int
    corpus: Path
    work: Work
    """Remembers finished stages. The corpus is read only if `clips` or `valid` is used."""

    @property
    def clips(self) -> Clips:
        return self.read(False)

    @property
    def valid(self) -> Clips:
        """The clips of `valid`, cleaned likewise; often none."""
        return self.read(True)


class Generated(NamedTuple):
    values: Doubles
    """Shape (frames, columns); frame i is at i / rate seconds."""
    rate: float
    phones: Sequence[Phone] = ()
    """Those that the method found, if it was given none."""
    articulation: Motion | None = None
    """In the columns `ARTICULATION`, at any times, from a method that predicts them."""


class Method(ABC, Generic[S]):
    """A way to learn motion from speech.

    The frame around it reads and cleans the corpus, saves the settings and publishes the folder.
    It shortens long pauses before `generate`, and afterwards resamples and corrects the motion.
    """

    settings_type: type[S]
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """By name, the settings that differ from the defaults. `paper` is the published system."""
    trains_on: ClassVar[frozenset[str]]
    """Which of "audio" and "phones" every training clip must have."""
    drops_outliers: ClassVar[bool] = True
    """Whether clips whose mean shape is far from the usual one are left out of training."""
    animates: ClassVar[frozenset[str]]
    """Which of "audio", "phones" and "text" it can use. `generate` gets at least one."""

    def __init__(self, folder: Path, settings: S, columns: tuple[str, ...]) -> None:
        """Subclasses load here, or lazily, what `train` wrote."""
        self.folder = folder
        self.settings = settings
        self.columns = columns

    @property
    def takes(self) -> frozenset[str]:
        """Those of `animates` that this talker has learnt to use."""
        return self.animates

    @property
    def any_voice(self) -> bool:
        """Whether its models follow everyone's audio through `generate_for_any_voice`."""
        return False

    def knows(self, speech: Speech) -> bool:
        """Tell whether the audio is in the voice, and from the microphone, that it learnt."""
        return False

    @property
    def press(self) -> float:
        """The share of the mouth's width within which generated lips are to be closed."""
        return 0

    @classmethod
    @abstractmethod
    def train(cls, data: TrainingCorpus, settings: S, folder: Path, reporter: Reporter) -> None:
        """Write the models into `folder`, without pickles. It is copied afterwards."""

    @abstractmethod
    def generate(self, speech: Speech, reporter: Reporter) -> Generated: ...

    def generate_for_any_voice(self, speech: Speech, reporter: Reporter) -> Generated:
        """Follow the audio of a voice that it does not know. This needs `any_voice`."""
        raise NotImplementedError

    def stream(self, rate: int) -> Stream:
        """Start to animate sound that comes in pieces, at `rate` Hz."""
        remedy = "Use the built-in talker, or train a deep talker on a corpus with audio."
        raise VisemicError("this talker cannot animate live sound", remedy=remedy)


def method_named(name: str) -> type[Method[Any]]:
    check_choice("method", name, METHODS)
    module, _, attribute = METHODS[name].partition(":")
    found: type[Method[Any]] = getattr(import_module(module), attribute)
    return found
