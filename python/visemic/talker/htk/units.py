"""From timed phones to visemes that last whole frames."""

from collections.abc import Sequence

import numpy as np

from visemic.arrays import Offsets
from visemic.mouth.motion import frame_times
from visemic.mouth.phones import Phone
from visemic.talker.speech import Speech


def with_silence_edges(phones: Sequence[Phone], edge: float) -> list[Phone]:
    """Make a separate silence of the `edge` seconds next to speech.

    The lips prepare and relax in about the same time however long a pause is, whereas a model's
    states stretch with it.
    """
    result: list[Phone] = []
    for number, phone in enumerate(phones):
        if edge > 0 and phone.silent:
            name, start, end = phone
            cuts = [start + edge] * (number > 0) + [end - edge] * (number < len(phones) - 1)
            edges = [start, *cuts, end] if end - start > (len(cuts) + 0.5) * edge else [start, end]
            result += map(Phone, [name] * 3, edges, edges[1:])
        else:
            result.append(phone)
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


def timed_units(
    speeches: Sequence[Speech], rate: float, least: int, edge: float = 0
) -> tuple[list[list[str]], list[Offsets]]:
    """Return each clip's phones `with_silence_edges`, and their `frame_ends`."""
    sentences, ends = [], []
    for speech in speeches:
        phones = with_silence_edges(speech.phones, edge)
        sentences.append([phone.name for phone in phones])
        ends.append(frame_ends(phones, rate, len(frame_times(speech.duration, rate)), least))
    return sentences, ends
