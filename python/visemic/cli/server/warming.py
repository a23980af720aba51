"""Work that every call would otherwise begin with."""

import gc
import os
import pkgutil
from importlib import import_module

from visemic.cli.main import HTK_TOOLS, limit_blas, run
from visemic.cli.server.caller import Context

_LOADED_ON_DEMAND = ("visemic.jobs", "visemic.hmm", "visemic.hmm.editing", "visemic.labels")


def load_tools() -> None:
    """Import every tool, and fill the caches of codecs, patterns and NumPy's interface."""
    limit_blas()
    gc.disable()
    for tool in HTK_TOOLS:
        getattr(import_module(f"visemic.cli.htk.{tool.lower()}"), tool).command_line()
    for package in _LOADED_ON_DEMAND:
        for module in pkgutil.iter_modules(import_module(package).__path__, f"{package}."):
            import_module(module.name)
    from visemic.formats import files, hints
    from visemic.signal.features import empty_frames

    files.decode(b"x")
    for signs in (hints.LABEL_SIGNS, hints.LIST_SIGNS, hints.DICTIONARY_SIGNS):
        hints.hint(b"x", "", signs)
    empty_frames(1, 1)


def rehearse() -> None:
    """Go through the start of a call, since a forked process copies each page on first use."""
    Context.of(os.getpid())
    run(["HList", "-V"])
