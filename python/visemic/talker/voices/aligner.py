"""When each word and phone of a transcript is spoken, and where the transcript does not fit."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from visemic.arrays import Floats, Mask
from visemic.errors import listing
from visemic.mouth.phones import Phone, without_gaps
from visemic.report import Reporter
from visemic.talker.english.lexicon import Word
from visemic.talker.speech import Speech
from visemic.talker.voices.features import FRAME_RATE, loud_frames
from visemic.talker.voices.recogniser import Recognition, Span, analysed, frames_of, recognised
from visemic.talker.voices.text_search import GapCost, PathStep, best_path

_STRICT, _LENIENT = GapCost(edge=10, frame=0.5), GapCost(edge=15, frame=2.5)
_MOST_IN_A_HIGH_VOICE = 0.2
_MOST_BY_CHANCE, _LEAST_FRAME_GAIN = 12, 0.22
"""Right words gain this much a frame over a gap even in noise, and wrong ones hardly ever."""
_LEAST_GAIN = 12
"""About what a quarter of a second of the right words gains over the phone loop."""
_LEAST_SPEECH = 0.15
"""Seconds of loud speech. Less than this between two words is a breath or a click."""
_QUOTED_WORDS = 8


class Misfit(NamedTuple):
    """A stretch, in seconds, where the speech and the transcript differ."""

    start: float
    end: float
    missing: tuple[str, ...]
    """The transcript's words that belong here, but were not found."""
    has_speech: bool
    """Something is said here, and its phones were recognised."""

    def __str__(self) -> str:
        ends = (*self.missing[: _QUOTED_WORDS - 2], "...", *self.missing[-2:])
        text = " ".join(self.missing if len(self.missing) <= _QUOTED_WORDS else ends)
        if not self.has_speech:
            return f'"{text}" is not said at {self.start:.2f} s'
        what = f'is not "{text}"' if text else "is not in the text"
        return f"the speech from {self.start:.2f} to {self.end:.2f} s {what}"


class Alignment(NamedTuple):
    """`phones` and `words` cover the whole audio, with `sil` wherever there is none."""

    phones: list[Phone]
    words: list[Phone]
    misfits: Sequence[Misfit] = ()

    def announce_misfits(self, name: str, reporter: Reporter) -> None:
        if self.misfits:
            spoken = any(misfit.has_speech for misfit in self.misfits)
            outcome = ". The phones of that speech were recognised instead" if spoken else ""
            reporter.notice(f"{name}: {listing(list(map(str, self.misfits)))}{outcome}")

    def with_phones(self, recognised: Sequence[Phone]) -> "Alignment":
        """Add the phones that were recognised in the misfits."""
        both = sorted([*self.phones, *recognised], key=lambda phone: phone.start)
        spoken = [phone for phone in both if not phone.silent]
        return self._replace(phones=without_gaps(spoken, self.phones[-1].end))


class Placement(NamedTuple):
    alignment: Alignment
    """It has only the phones of the words that were placed."""
    heard: Recognition
    """The speech of the misfits."""


def align_words(speech: Speech, words: Sequence[Word]) -> Placement:
    """Place the words that fit, and recognise the speech where none does."""
    streams, is_high = analysed(speech)
    found = _found(speech, streams, words, _STRICT)
    # The model cannot follow shouts and cartoon voices, and then the transcript knows better.
    if is_high and _misfit_share(found.alignment, len(words)) > _MOST_IN_A_HIGH_VOICE:
        return _found(speech, streams, words, _LENIENT)
    return found


def _found(speech: Speech, streams: Floats, words: Sequence[Word], cost: GapCost) -> Placement:
    steps = _without_chance_words(best_path(streams, words, cost), len(words))
    gaps = list(_gaps(steps, [word.spelling for word in words]))
    heard = recognised(streams, speech.duration, [(gap.start, gap.end) for gap in gaps])
    is_speech = heard.is_spoken() & loud_frames(streams[0])
    gaps = [_with_speech(gap, is_speech) for gap in gaps]
    spoken = [(gap.start, gap.end) for gap in gaps if gap.has_speech]
    misfits = [_narrowed(gap, heard) for gap in gaps if gap.has_speech or gap.missing]
    phones, timed = [], []
    for word, run in groupby(steps, lambda step: step.word):
        if word is not None:
            own = list(run)
            phones += [Phone(str(step.phone), *_seconds([step])) for step in own]
            timed.append(Phone(words[word].spelling, *_seconds(own)))
    phones, timed = (without_gaps(labels, speech.duration) for labels in (phones, timed))
    return Placement(Alignment(phones, timed, misfits), heard.only_in(spoken))


def _seconds(steps: Sequence[PathStep]) -> Span:
    return steps[0].start / FRAME_RATE, steps[-1].end / FRAME_RATE


def _gain(steps: Sequence[PathStep], handicap: float) -> float:
    """Return how much better the words among some steps fit than a gap, less so much a frame."""
    return sum(s.gain - handicap * (s.end - s.start) for s in steps if s.word is not None)


def _misfit_share(alignment: Alignment, word_count: int) -> float:
    """Return the share of the words or of the speech that does not fit, whichever is more."""
    placed = sum(word.end - word.start for word in alignment.words if not word.silent)
    unplaced = sum(m.end - m.start for m in alignment.misfits if m.has_speech)
    missing = sum(len(misfit.missing) for misfit in alignment.misfits)
    return max(missing / word_count, unplaced / (placed + unplaced or 1))


def _without_chance_words(steps: list[PathStep], word_count: int) -> list[PathStep]:
    """Turn into a gap each short run of words that fits weakly, as some of any text will."""
    placed = sorted({-1, word_count, *(step.word for step in steps if step.word is not None)})
    ranks = {word: rank for rank, word in enumerate(placed)}
    kept = list[PathStep]()
    for _, group in groupby(steps, lambda step: step.phone is None):
        run = list(group)
        if own := sorted({ranks[step.word] for step in run if step.word is not None}):
            missing = placed[own[-1] + 1] - placed[own[0] - 1] - 1 - len(own)
            is_weak = 2 * missing > len(own) and _gain(run, _STRICT.frame) < _LEAST_GAIN
            if len(own) <= _MOST_BY_CHANCE and (is_weak or _gain(run, _LEAST_FRAME_GAIN) < 0):
                run = [PathStep(run[0].start, run[-1].end, None, None, 0)]
        kept += run
    return kept


def _gaps(steps: Sequence[PathStep], spellings: Sequence[str]) -> Iterator[Misfit]:
    """Yield each stretch between two placed words that is more than a pause."""
    last, start, is_gap = -1, 0, False
    for step in [*steps, PathStep(steps[-1].end, steps[-1].end, "", len(spellings), 0)]:
        is_gap |= step.phone is None
        if step.word is not None:
            if is_gap:
                missing = tuple(spellings[last + 1 : step.word])
                yield Misfit(start / FRAME_RATE, step.start / FRAME_RATE, missing, False)
            last, start, is_gap = step.word, step.end, False


def _with_speech(gap: Misfit, is_speech: Mask) -> Misfit:
    frames = is_speech[frames_of((gap.start, gap.end))]
    return gap._replace(has_speech=bool(frames.sum() >= _LEAST_SPEECH * FRAME_RATE))


def _narrowed(gap: Misfit, heard: Recognition) -> Misfit:
    """Leave out the pauses around a gap's speech."""
    if not gap.has_speech:
        return gap
    frames = frames_of((gap.start, gap.end))
    first, *_, last = (frames.start + np.flatnonzero(heard.is_spoken(frames))).tolist()
    return gap._replace(start=first / FRAME_RATE, end=(last + 1) / FRAME_RATE)
