"""HHEd's commands for regression trees and transforms."""

from __future__ import annotations

import os
from collections.abc import Callable

from visemic.errors import HtkError
from visemic.formats.transform_writer import format_base_classes, format_regression_tree
from visemic.hmm.adaptation.applying import for_saving
from visemic.hmm.adaptation.regression import convert_decision_trees, grow_regression_tree
from visemic.hmm.adaptation.semi_tied import projected
from visemic.hmm.adaptation.transforms import RegressionTree
from visemic.hmm.editing.items import ItemList
from visemic.hmm.model_set import ModelSet
from visemic.jobs.editing.session import Session
from visemic.jobs.speakers import Speakers, TransformFiles, check_identifier


def grow_classes(session: Session, leaves: int, name: str, silence: ItemList | None) -> None:
    models, gaussians = session.models, None
    if silence and (
        items := session.items(
            [s._replace(kind="m", components=s.components or ((1, 32767),)) for s in silence]
        )
    ):
        gaussians = items.rows(models)
    _save(session, grow_regression_tree(models, session.class_occupancies, leaves, name, gaussians))


def convert_trees(session: Session, name: str) -> None:
    models, least = session.models, session.settings.least_class_frames
    if len(least) not in (0, models.streams):
        cause = f"SHRINKOCCTHRESH has {len(least)} values, and there are {models.streams} streams"
        raise HtkError(2661, cause, remedy="Give one for each stream.")
    trees, least = session.forest.trees, least or [0.0] * models.streams
    _save(
        session,
        convert_decision_trees(
            models, session.occupancies, session.class_occupancies, trees, least, name
        ),
    )


def _save(session: Session, tree: RegressionTree) -> None:
    folder = session.settings.folder or ""
    session.write(os.path.join(folder, tree.base.name or ""), format_base_classes(tree.base))
    session.write(os.path.join(folder, tree.name or ""), format_regression_tree(tree))


def _speakers(session: Session, path: str = "") -> Speakers:
    """Look for macros beside the file and the models too, since HHEd has no -J."""
    folders = map(os.path.dirname, [path, *session.models.sources])
    return Speakers(session.models, TransformFiles(list(folders)))


def _become(session: Session, models: ModelSet) -> None:
    vars(session.models).update(vars(models))


def apply_transform(session: Session, path: str) -> None:
    speakers = _speakers(session, path)
    _, models = speakers.under(speakers.library.find("a", path, [""]))
    _become(session, for_saving(models, full=session.settings.full_covariance))


def set_parent(session: Session, path: str) -> None:
    speakers = _speakers(session, path)
    transform = speakers.library.find("a", path, [""])
    speakers.under(transform)  # refuses one that does not fit
    session.models.parent_transform = transform.name


def set_input(session: Session, path: str) -> None:
    transform = _speakers(session).library.find("j", path, [""])
    check_identifier(session.models, transform.mask, transform.name)
    session.models.input_transform = transform


def project(session: Session) -> None:
    if not (name := session.models.parent_transform):
        remedy = "Use models that HERest -u s made."
        raise HtkError(2640, "the models have no semi-tied transform", remedy=remedy)
    _become(session, projected(session.models, _speakers(session).library.find("a", name)))


COMMANDS: dict[str, Callable[..., None]] = {
    "AX": apply_transform,
    "DR": convert_trees,
    "IX": set_input,
    "PR": project,
    "PX": set_parent,
    "RC": grow_classes,
    "XF": set_input,
}
