"""The text files that take HTK's tools from a prototype to tied trisemes."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from visemic.formats.files import read_text
from visemic.formats.strings import quote


def prototype(kind: str, size: int, states: int, stream_weight: float = 1) -> str:
    """Return a left-to-right model with no skips."""
    weight = f"<SWeights> 1 {stream_weight:g}\n" * (stream_weight != 1)
    state = f"{weight}<Mean> {size}\n{' 0' * size}\n<Variance> {size}\n{' 1' * size}\n"
    transitions = 0.6 * np.eye(states + 2) + 0.4 * np.eye(states + 2, k=1)
    transitions[0, :2], transitions[-1] = (0, 1), 0
    return (
        f"~o <VecSize> {size} <{kind}>\n<BeginHMM> <NumStates> {states + 2}\n"
        + "".join(f"<State> {number + 2}\n{state}" for number in range(states))
        + f"<TransP> {states + 2}\n"
        + "".join(" ".join(f"{value:g}" for value in row) + "\n" for row in transitions)
        + "<EndHMM>\n"
    )


def flat_models(folder: Path, visemes: Iterable[str]) -> str:
    """Return an MMF with a copy for each viseme of the prototype that HCompV left in `folder`."""
    started, floors = (read_text(folder / name, 0) for name in ("proto", "vFloors"))
    options, _, model = started.partition("~h")
    body = model.partition("\n")[2]
    return options + floors + "".join(f'~h "{viseme}"\n{body}' for viseme in visemes)


def lines(names: Iterable[str]) -> str:
    return "".join(f"{name}\n" for name in names)


def every_triseme(visemes: Sequence[str]) -> list[str]:
    """List all that could occur, at the ends of an utterance too."""
    lefts, rights = ["", *(f"{v}-" for v in visemes)], ["", *(f"+{v}" for v in visemes)]
    return [left + viseme + right for viseme in visemes for left in lefts for right in rights]


def cloning(visemes: Iterable[str], folder: str = "") -> str:
    """Clone the viseme models, with one transition matrix for each viseme."""
    ties = (f'TI "T_{viseme}" {{{_family(viseme)}.transP}}' for viseme in visemes)
    return lines([f"CL {_path(folder, 'trisemes.list')}", *ties])


def tying(
    visemes: Sequence[str],
    states: int,
    threshold: float,
    least_occupancy: float,
    questions: str,
    folder: str = "",
) -> str:
    """Grow a tree for each state of each viseme, and save the trees."""
    trees = (
        f'TB {threshold:g} "{viseme}_{state}_" {{{_family(viseme)}.state[{state}]}}'
        for viseme in visemes
        for state in range(2, states + 2)
    )
    occupancy = f"RO {least_occupancy:g} {_path(folder, 'statistics')}"
    return lines([questions.rstrip(), occupancy, *trees, f"ST {_path(folder, 'trees')}"])


def completing(folder: str = "") -> str:
    """Make a model for every unseen triseme, and merge those that came out the same."""
    steps = {"LT": "trees", "AU": "all.list", "CO": "tied.list"}
    return lines(f"{command} {_path(folder, name)}" for command, name in steps.items())


def _family(viseme: str) -> str:
    return f'("{viseme}","*-{viseme}+*","{viseme}+*","*-{viseme}")'


def _path(folder: str, name: str) -> str:
    return quote(f"{folder}/{name}" if folder else name, '"')
