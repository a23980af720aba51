"""What the two network methods share in training: stored frames, and a share to validate on."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from visemic.mouth.motion import frame_times
from visemic.report import Reporter
from visemic.talker.corpus.clips import Clips
from visemic.talker.neural.records import Records
from visemic.talker.work import Work

_AFFORDABLE = 0.05


class FrameStore(NamedTuple):
    """Keeps frames as a stage of the work, and out of the talker."""

    folder: Path
    work: Work
    reporter: Reporter
    rate: int
    inputs: object
    """The settings on which the frames depend."""

    def kept(
        self,
        stage: str,
        clips: Clips,
        dtype: np.dtype[Any],
        parts: Iterable[Sequence[ArrayLike]],
    ) -> Records:
        """Return a span for each clip. `parts` has their fields, and is read only if need be."""
        lengths = [len(frame_times(speech.duration, self.rate)) for speech in clips.speeches]
        records = Records.consecutive(self.folder / f"{stage}.frames", dtype, lengths)
        inputs = [speech.name for speech in clips.speeches], dtype, self.inputs
        self.work.stage(stage, inputs, lambda _: records.write(parts), self.reporter)
        self.work.private.add(records.path.name)
        return records


def training_shares(
    clips: Clips, valid: Collection[str], share: float, random: np.random.Generator
) -> list[float]:
    """Return how much of each clip, from its start, to train on. The rest is to validate on.

    That is the recordings in `valid`, or failing those `share` of them all, drawn at random. Where
    takes are so few that this would cost far more than `share`, they give up only their ends.
    """
    if valid:
        return [float(recording not in valid) for recording in clips.recordings]
    recordings = sorted(set(clips.recordings))
    drawn = random.permutation(len(recordings))[: int(np.ceil(share * len(recordings)))]
    chosen = {recordings[i] for i in drawn}
    spare = max(1.5 * share, _AFFORDABLE) * sum(speech.duration for speech in clips.speeches)
    shares = []
    for recording, speech in zip(clips.recordings, clips.speeches, strict=True):
        taken = min(speech.duration, spare) if recording in chosen else 0
        shares.append(1 - taken / speech.duration)
        spare -= taken
    return shares


def divided(clips: Records, shares: Sequence[float]) -> tuple[Records, Records]:
    """Cut clips into parts to train and to validate on."""
    starts, stops = clips.spans.T
    cuts = starts + np.rint(clips.lengths * shares).astype(int)
    return (
        clips.over(np.column_stack([starts, cuts])[starts < cuts]),
        clips.over(np.column_stack([cuts, stops])[cuts < stops]),
    )
