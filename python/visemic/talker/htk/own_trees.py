"""The decision trees in a talker's folder, and what the talker knows about them."""

from pathlib import Path

from visemic.errors import VisemicError, listing, with_near_matches
from visemic.formats.files import read_text
from visemic.formats.model_list import read_model_list
from visemic.hmm.names import Context
from visemic.report import SILENT
from visemic.talker.folder import MANIFEST, Manifest
from visemic.talker.htk.steps import STATISTICS
from visemic.talker.htk.trained import TIED_LIST

_NAMES = ("trees", "lips.trees", "audio.trees")


def tree_files(source: Path) -> list[Path]:
    """Return a talker's files of trees, or `source` itself if it is no folder."""
    if not source.is_dir():
        return [source]
    method = Manifest.read(source).method
    if not (found := [source / name for name in _NAMES if (source / name).is_file()]):
        remedy = "Only the triseme and hmm methods grow them."
        raise VisemicError(f"this {method} talker has no trees", file=source, remedy=remedy)
    return found


def check_against_talker(trees: Path, context: str | None, statistics: Path | None) -> None:
    """Refuse a context or statistics that are foreign to the talker that holds `trees`, if any."""
    if trees.name not in _NAMES or not trees.with_name(MANIFEST).is_file():
        return
    own = trees.with_name(STATISTICS)
    if statistics and own.is_file() and read_text(statistics).split() != read_text(own).split():
        cause = "these are not the statistics that the trees were built from"
        raise VisemicError(cause, file=statistics, remedy=f"Use {own}.")
    if context:
        models = read_model_list(trees.with_name(TIED_LIST), SILENT)
        known = sorted({part for name in models for part in Context.of(name) if part})
        if unknown := [part for part in Context.of(context) if part and part not in known]:
            cause = f"the talker has no model of {listing(with_near_matches(unknown, known))}"
            remedy = f"Write the context as left-centre+right, from: {' '.join(known)}"
            raise VisemicError(cause, file=trees.parent, remedy=remedy)
