"""Pieces of the prototypes and HHEd scripts that the HMM methods write."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from visemic.formats.files import read_text
from visemic.formats.strings import quote


def lines(names: Iterable[str]) -> str:
    return "".join(f"{name}\n" for name in names)


def prototype(kind: str, widths: Sequence[int], weights: Sequence[float], states: int) -> str:
    """Return a left-to-right model with no skips, given each stream's width and weight."""
    state = f"<SWeights> {_counted(weights)}\n" if set(weights) != {1} else ""
    for stream, width in enumerate(widths, 1):
        state += f"<Stream> {stream}\n" * (len(widths) > 1)
        state += f"<Mean> {_counted([0] * width)}\n<Variance> {_counted([1] * width)}\n"
    transitions = 0.6 * np.eye(states + 2) + 0.4 * np.eye(states + 2, k=1)
    transitions[0, :2], transitions[-1] = (0, 1), 0
    return (
        f"~o <VecSize> {sum(widths)} <{kind}> <StreamInfo> {_counted(widths)}\n"
        f"<BeginHMM> <NumStates> {states + 2}\n"
        + "".join(f"<State> {number + 2}\n{state}" for number in range(states))
        + f"<TransP> {states + 2}\n"
        + lines(" ".join(f"{value:g}" for value in row) for row in transitions)
        + "<EndHMM>\n"
    )


def flat_models(folder: Path, names: Iterable[str]) -> str:
    """Return an MMF with a copy for each name of the prototype that HCompV left in `folder`."""
    started, floors = (read_text(folder / name) for name in ("proto", "vFloors"))
    options, _, model = started.partition("~h")
    body = model.partition("\n")[2]
    return options + floors + "".join(f'~h "{name}"\n{body}' for name in names)


def cloning(centres: Iterable[str], model_list: str, folder: str = "") -> str:
    """Clone models for their contexts, with one transition matrix for each centre."""
    ties = (f'TI "T_{centre}" {{{family(centre)}.transP}}' for centre in centres)
    return lines([f"CL {located(folder, model_list)}", *ties])


def completing(trees: Iterable[str], folder: str = "") -> str:
    """Make a model for each name in all.list, and merge those that came out the same."""
    steps = [*(("LT", name) for name in trees), ("AU", "all.list"), ("CO", "tied.list")]
    return lines(f"{command} {located(folder, name)}" for command, name in steps)


def family(centre: str) -> str:
    """Return the patterns of a phone or viseme in every context."""
    return f'("{centre}","*-{centre}+*","{centre}+*","*-{centre}")'


def located(folder: str, name: str) -> str:
    return quote(f"{folder}/{name}" if folder else name, '"')


def _counted(values: Sequence[float]) -> str:
    return " ".join(f"{value:g}" for value in [len(values), *values])
