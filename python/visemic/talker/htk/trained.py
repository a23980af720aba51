"""Opening the models that a recipe left in a talker.

People may make them again with edited scripts, so damage shows as files that disagree with each
other, and not as a changed checksum.
"""

from pathlib import Path

from visemic.formats.files import read_text
from visemic.formats.trees import read_trees
from visemic.hmm.model_set import ModelSet
from visemic.hmm.trees import Forest
from visemic.jobs.models import ModelFiles, load_models
from visemic.talker.folder import damaged, reading

MMF, TIED_LIST, FULL_LIST = "models.mmf", "tied.list", "all.list"


def read_names(path: Path) -> list[str]:
    """Read a list that training wrote. One that was cut in the middle of a line is damaged."""
    with reading(path.parent):
        text = read_text(path)
    if not text.endswith("\n"):
        raise damaged(path)
    return text.split()


def load_tied_models(folder: Path, stage: str) -> ModelSet:
    """Load the last stage's models, which must include every name in the full list."""
    read_names(folder / TIED_LIST)
    with reading(folder):
        models = load_models(ModelFiles(str(folder / TIED_LIST), [str(folder / stage / MMF)]))
    if not models.logical.keys() >= set(read_names(folder / FULL_LIST)):
        raise damaged(folder / TIED_LIST)
    return models


def read_state_trees(path: Path, states: int) -> Forest:
    """Read trees that serve every phone, of which each state needs one."""
    with reading(path.parent):
        forest = read_trees(path)
    if len(forest.trees) < states:
        raise damaged(path)
    return forest
