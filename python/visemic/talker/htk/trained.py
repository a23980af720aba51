"""Opening the models that a recipe left in a talker.

People may make them again with edited scripts, so damage shows as files that disagree with each
other, and not as a changed checksum.
"""

from pathlib import Path

from visemic.formats.files import read_text
from visemic.formats.trees import read_trees
from visemic.hmm.model_set import ModelSet
from visemic.hmm.names import base_phone
from visemic.hmm.trees import Forest
from visemic.jobs.models import ModelFiles, load_models
from visemic.talker.folder import damaged, reading

MMF, TIED_LIST, FULL_LIST = "models.mmf", "tied.list", "all.list"


def read_names(path: Path) -> list[str]:
    """Read a list that training wrote. The caller checks that it is whole."""
    with reading(path.parent):
        names = read_text(path).split()
    if not names:
        raise damaged(path)
    return names


def _may_end_within_a_name(tied_list: str) -> bool:
    """Tell whether a cut could have left the last model tied to another of its phone's."""
    last_line = tied_list.rpartition("\n")[2]
    if len(last_line.split()) != 2 or last_line[-1].isspace():
        return False
    logical, physical = last_line.split()
    others = {line.split()[-1] for line in tied_list.splitlines() if line.strip()} - {physical}
    phone = base_phone(logical)
    return any(name.startswith(physical) and base_phone(name) == phone for name in others)


def load_tied_models(folder: Path, stage: str) -> ModelSet:
    """Load the last stage's models, which must include every name in the full list."""
    with reading(folder):
        if _may_end_within_a_name(read_text(folder / TIED_LIST)):
            raise damaged(folder / TIED_LIST)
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
