"""What release 0.1.0, which kept no list of contents, wrote in a talker's folder."""

import re
from pathlib import Path

from visemic.errors import VisemicError
from visemic.formats.files import read_text
from visemic.talker.folder import Manifest

_OF_HMMS = """features features/*.htk train.scp config proto recipe.sh statistics
    all.list tied.list questions.hed clone.hed complete.hed"""
_BY_METHOD = {
    "triseme": f"""{_OF_HMMS} coding.npz seen.list tie.hed trees visemes.txt
        visemes.list visemes.mlf trisemes.list trisemes.mlf""",
    "hmm": f"""{_OF_HMMS} preparation.npz bigram dict audio.hed audio.trees lips.hed lips.trees
        split-[0-9]*.hed phones.list phones.mlf triphones.list triphones.mlf""",
    "tmdn": "preparation.npz network.npz trials.tsv",
    "deep": "preparation.npz deep.npz audio-[0-9]*.npz phones-[0-9]*.npz visemes.txt",
}
_OF_A_STAGE = (".", "models.mmf", "proto", "vFloors")


def unlisted_files(folder: Path) -> list[str]:
    """Return patterns for them, besides those that every talker has. If in doubt, none."""
    try:
        patterns = _BY_METHOD.get(Manifest.read(folder).method, "").split()
        recipe = read_text(folder / "recipe.sh") if "recipe.sh" in patterns else ""
    except VisemicError:
        return []
    made = re.search(r"^mkdir -p ([\w -]+)$", recipe, re.MULTILINE)
    stages = made[1].split() if made else []
    return patterns + [str(Path(stage, name)) for stage in stages for name in _OF_A_STAGE]
