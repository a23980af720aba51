"""Lip motion from speech, on a reimplementation of HTK and HTS."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

# Each name is imported on first use, so that tools which need no NumPy never load it.
_MODULES = {
    "align": "visemic.talker.voices.labelling",
    "check": "visemic.talker.survey",
    "evaluate": "visemic.present.evaluation",
    "import_points": "visemic.talker.footage.importing",
    "load": "visemic.talker.talker",
    "mlpg": "visemic.hmm.mlpg",
    "save": "visemic.present.exports",
    "track": "visemic.present.tracked_corpus",
    "train": "visemic.talker.training",
}
__all__ = ["align", "check", "evaluate", "import_points", "load", "mlpg", "save", "track", "train"]

if TYPE_CHECKING:
    from visemic.hmm.mlpg import mlpg
    from visemic.present.evaluation import evaluate
    from visemic.present.exports import save
    from visemic.present.tracked_corpus import track
    from visemic.talker.footage.importing import import_points
    from visemic.talker.survey import check
    from visemic.talker.talker import load
    from visemic.talker.training import train
    from visemic.talker.voices.labelling import align
else:

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module 'visemic' has no attribute '{name}'")
        globals()[name] = getattr(import_module(_MODULES[name]), name)
        return globals()[name]

    def __dir__():
        return sorted({*globals(), *_MODULES})
