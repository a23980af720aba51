"""Lip motion from speech, on a reimplementation of HTK and HTS.

`train` makes a talker from videos or a corpus, and `load` opens one. A talker's `animate`
generates motion, which `save` writes. The examples here assume `import visemic`, a corpus in the
folder `corpus`, and a talker in `anna`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.5.1"

# Each name is imported on first use, so that tools which need no NumPy never load it.
_MODULES = {
    "Animation": "visemic.mouth.motion",
    "Dubber": "visemic.footage.dubbing.dubber",
    "Motion": "visemic.mouth.motion",
    "Phone": "visemic.mouth.phones",
    "Reporter": "visemic.report",
    "Talker": "visemic.talker.talker",
    "VisemicError": "visemic.errors",
    "align": "visemic.talker.voices.labelling",
    "check": "visemic.talker.corpus.survey",
    "evaluate": "visemic.present.evaluation",
    "import_points": "visemic.footage.importing",
    "load": "visemic.talker.talker",
    "mlpg": "visemic.hmm.mlpg",
    "save": "visemic.present.saving",
    "track": "visemic.footage.tracked_corpus",
    "train": "visemic.footage.training",
}

if TYPE_CHECKING:  # `as` tells a type checker that the name is exported
    from visemic.errors import VisemicError as VisemicError
    from visemic.footage.dubbing.dubber import Dubber as Dubber
    from visemic.footage.importing import import_points as import_points
    from visemic.footage.tracked_corpus import track as track
    from visemic.footage.training import train as train
    from visemic.hmm.mlpg import mlpg as mlpg
    from visemic.mouth.motion import Animation as Animation
    from visemic.mouth.motion import Motion as Motion
    from visemic.mouth.phones import Phone as Phone
    from visemic.present.evaluation import evaluate as evaluate
    from visemic.present.saving import save as save
    from visemic.report import Reporter as Reporter
    from visemic.talker.corpus.survey import check as check
    from visemic.talker.talker import Talker as Talker
    from visemic.talker.talker import load as load
    from visemic.talker.voices.labelling import align as align
else:
    __all__ = list(_MODULES)

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module 'visemic' has no attribute '{name}'")
        globals()[name] = getattr(import_module(_MODULES[name]), name)
        return globals()[name]

    def __dir__():
        return sorted({*globals(), *_MODULES})
