"""The demo's page."""

from collections.abc import Sequence
from pathlib import Path

from visemic.formats.files import read_text
from visemic.formats.labels import read_labels
from visemic.mouth.motion import Animation
from visemic.mouth.phones import Phone
from visemic.mouth.retouching import retouched
from visemic.present.player import player_page
from visemic.talker.demo.recipe import SENTENCE
from visemic.talker.demo.synthetic import speak
from visemic.talker.htk.packing import unpack
from visemic.talker.shapes.coding import CODING, Coding
from visemic.talker.talker import load

TRAJECTORY = "generated/sentence.lip"
_CAPTION = (
    "Three mouths say this sentence, without sound. The first two should match closely:"
    " that shows that the training worked."
)
_NOTES = {
    "1. What was learnt": "Made by the models just trained, which never saw this sentence.",
    "2. The right answer": "The synthetic face that they learnt from, saying the same sentence.",
    "3. The built-in talker": "It learnt from real video, so only its timing should match.",
}
_CREDIT = (
    "The built-in talker's footage includes GRID, a corpus of filmed sentences by Cooke, Barker,"
    " Cunningham and Shao (2006), under CC BY 4.0."
)


def demo_page(folder: Path, phones: Sequence[Phone]) -> str:
    """Show what the demo's commands generated, beside the truth and the built-in talker."""
    generated = unpack(folder / TRAJECTORY, Coding.read(folder / CODING), smooth=True)
    animations = [
        Animation("generated", generated, phones),
        Animation("true", speak(phones)),
        retouched(load().animate(phones, fps=60)),
    ]
    return explained(animations, novelty(folder))


def explained(animations: Sequence[Animation], remark: str) -> str:
    """Return the page for the three mouths, with words that a newcomer can follow."""
    mouths = dict(zip(_NOTES, animations, strict=True))
    return player_page(f"“{SENTENCE}”", mouths, _CAPTION, _NOTES, f"{remark} {_CREDIT}")


def novelty(folder: Path) -> str:
    """Say how much of the sentence was new to the models."""
    names = [label.name for label in read_labels(folder / "generated/sentence.lab")]
    seen = set(read_text(folder / "trisemes.list").split())
    unseen = sum(name not in seen for name in names)
    return (
        f"{unseen} of the sentence's {len(names)} trisemes (mouth shapes, each with the one before"
        " and the one after) never occurred in training."
    )
