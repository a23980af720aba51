"""From timed phones to visemes that last whole frames."""

from collections.abc import Collection, Sequence

import numpy as np

from visemic.arrays import Offsets
from visemic.mouth.phones import Phone
from visemic.mouth.visemes import VisemeTable
from visemic.report import Reporter


def with_silence_edges(phones: Sequence[Phone], edge: float) -> list[Phone]:
    """Make a separate silence of the `edge` seconds next to speech.

    The lips prepare and relax in about the same time however long a pause is, whereas a model's
    states stretch with it.
    """
    result: list[Phone] = []
    for number, (name, start, end) in enumerate(phones):
        cuts = [start + edge] * (number > 0) + [end - edge] * (number < len(phones) - 1)
        is_long = edge > 0 and phones[number].silent and end - start > (len(cuts) + 0.5) * edge
        edges = [start, *cuts, end] if is_long else [start, end]
        result += map(Phone, [name] * 3, edges, edges[1:])
    return result


def frame_ends(phones: Sequence[Phone], rate: float, frames: int, least: int) -> Offsets:
    """Return the frame at which each phone ends, the last at `frames`.

    A phone with fewer than `least` frames borrows from both neighbours, if there are enough.
    """
    reserved = min(least, frames // len(phones)) * np.arange(1, len(phones) + 1)
    spare = np.array([phone.end * rate for phone in phones]) - reserved
    spare = (np.maximum.accumulate(spare) + np.minimum.accumulate(spare[::-1])[::-1]) / 2
    ends: Offsets = np.floor(spare + 0.5).clip(0, frames - reserved[-1]).astype(np.int64) + reserved
    ends[-1] = frames
    return ends


def announce_stand_ins(
    table: VisemeTable, wanted: Collection[str], known: Collection[str], reporter: Reporter
) -> None:
    pairs = [
        f"{table.described(viseme)} by {table.described(table.stand_in(viseme, known))}"
        for viseme in sorted(wanted)
        if viseme not in known
    ]
    if pairs:
        reporter.notice(f"never seen in training, so played by a stand-in: {', '.join(pairs)}")
