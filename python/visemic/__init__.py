"""Lip motion from speech, on a reimplementation of HTK and HTS."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

# Each name is imported on first use, so that tools which need no NumPy never load it.
_MODULES = {"mlpg": "visemic.hmm.mlpg"}
__all__ = ["mlpg"]

if TYPE_CHECKING:
    from visemic.hmm.mlpg import mlpg
else:

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module 'visemic' has no attribute '{name}'")
        globals()[name] = getattr(import_module(_MODULES[name]), name)
        return globals()[name]

    def __dir__():
        return sorted({*globals(), *_MODULES})
