"""When each word and phone of a transcript is spoken."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from visemic.arrays import Floats
from visemic.errors import VisemicError
from visemic.formats.sphinx import STATES
from visemic.mouth.phones import Phone, without_gaps
from visemic.report import Reporter
from visemic.talker.english.lexicon import Word
from visemic.talker.speech import Speech
from visemic.talker.voices.sphinx import (
    FRAME_RATE,
    HOP,
    SAMPLE_RATE,
    decode,
    decoding,
    new_decoder,
    phone_name,
    prepared,
)

_BEAMS = (1e-60, 1e-200)
_DOUBTFUL = 0.35
_PIECE_FRAMES = 15 * FRAME_RATE
"""Timing the phones takes memory for frames x states, so a long take is cut between words."""
_REACH, _UNSURE = 60 * FRAME_RATE, 8 * FRAME_RATE
"""Finding the words takes time for frames x words, so it goes through a long take in windows,
and goes back over the end of each."""
_LAST_WORDS = 12
"""The next window starts in the longest pause among these."""
_SHORTEST_WORD = FRAME_RATE // 6
"""On average, in the fastest speech."""

Span = tuple[int, int]


class Alignment(NamedTuple):
    """Both lists cover the whole audio, with `sil` for each pause."""

    phones: list[Phone]
    words: list[Phone]
    unexplained: float = 0
    """The share of the sound's energy that falls in the pauses."""

    def announce_doubt(self, name: str, reporter: Reporter) -> None:
        if self.unexplained > _DOUBTFUL:
            share = f"{self.unexplained:.0%} of the sound is outside its words"
            reporter.notice(f"{name}: {share}; is the transcript whole?")


class MisfitError(VisemicError):
    """The words cannot be found in the audio."""


class _Piece(NamedTuple):
    words: Sequence[Word]
    start: int
    end: int


class Aligner:
    def __init__(self) -> None:
        self._decoders: dict[float, Any] = {}

    def align(self, speech: Speech, words: Sequence[Word]) -> Alignment:
        needed = STATES * sum(min(map(len, word.ways)) for word in words) / FRAME_RATE
        if needed + 0.1 > speech.duration:
            cause = f"its words need over {needed + 0.1:.2f} s, and it has {speech.duration:.2f} s"
            raise MisfitError(cause, file=speech.sound)
        samples = prepared(speech)
        phones, timed = [], []
        for piece in self._pieces(samples, words):
            found = self._timed(samples[piece.start * HOP : piece.end * HOP], piece)
            phones += found.phones
            timed += found.words
        phones, timed = (without_gaps(labels, speech.duration) for labels in (phones, timed))
        return Alignment(phones, timed, _in_pauses(samples, phones))

    def _pieces(self, samples: Floats, words: Sequence[Word]) -> Iterator[_Piece]:
        frames, first, start = -(-len(samples) // HOP), 0, 0
        if frames > _PIECE_FRAMES:
            spans = self._spans(samples, words)
            while frames - start > _PIECE_FRAMES and first + 1 < len(words):
                cut = _widest_gap(spans, first, start + _PIECE_FRAMES)
                end = _middle(spans, cut)
                yield _Piece(words[first:cut], start, end)
                first, start = cut, end
        yield _Piece(words[first:], start, frames)

    def _spans(self, samples: Floats, words: Sequence[Word]) -> list[Span]:
        """Return the frames of each word. If the windows lead astray, search the take whole."""
        spans, start = self._early_spans(samples, words)
        if spans:
            with suppress(MisfitError):
                rest = self._searches(samples[start * HOP :], words[len(spans) :])
                return spans + _found(next(rest), start)
        return _found(next(self._searches(samples, words)))

    def _early_spans(self, samples: Floats, words: Sequence[Word]) -> tuple[list[Span], int]:
        """Return those of every window but the last, and the frame at which that starts."""
        spans, start, reach = list[Span](), 0, _REACH
        while (start + reach) * HOP < len(samples):
            decoder = self._decoder(_BEAMS[0], words[len(spans) :][: reach // _SHORTEST_WORD])
            with decoding(decoder, samples[start * HOP :][: reach * HOP]):
                sure = [
                    span for span in _found(decoder, start) if span[1] < start + reach - _UNSURE
                ]
            if len(sure) < 2:  # music, or a long pause
                reach *= 2
                continue
            cut = _widest_gap(sure, max(len(sure) - _LAST_WORDS, 0), start + reach)
            spans += sure[:cut]
            start, reach = _middle(sure, cut), _REACH
        return spans, start

    def _timed(self, samples: Floats, piece: _Piece) -> Alignment:
        searches = self._searches(samples, piece.words)
        while True:
            decoder = next(searches)
            try:
                decoder.set_alignment()
                decode(decoder, samples)
            except RuntimeError:
                continue
            return _read(decoder.get_alignment(), piece)

    def _searches(self, samples: Floats, words: Sequence[Word]) -> Iterator[Any]:
        """Yield a decoder that has found the words, with a wider beam each time, and then fail."""
        for beam in _BEAMS:
            decode(decoder := self._decoder(beam, words), samples)
            if len(_found(decoder)) == len(words):
                yield decoder
        raise MisfitError("its words do not fit the sound")

    def _decoder(self, beam: float, words: Sequence[Word]) -> Any:
        if beam not in self._decoders:
            self._decoders[beam] = new_decoder(beam=beam, pbeam=beam, wbeam=beam**0.7)
        decoder = self._decoders[beam]
        decoder.set_align_text(" ".join(_entry(decoder, word) for word in words))
        return decoder


def _in_pauses(samples: Floats, phones: Sequence[Phone]) -> float:
    parts = [samples[round(p.start * SAMPLE_RATE) : round(p.end * SAMPLE_RATE)] for p in phones]
    energies = [len(part) * float(part.var()) if len(part) else 0 for part in parts]
    return sum(e for e, phone in zip(energies, phones, strict=True) if phone.silent) / sum(energies)


def _entry(decoder: Any, word: Word) -> str:
    """Name a word after its pronunciations, which makes any spelling safe in the decoder."""
    name = "w:" + "/".join("_".join(way) for way in word.ways)
    if decoder.lookup_word(name) is None:
        for number, way in enumerate(word.ways, 1):
            decoder.add_word(
                f"{name}({number})" if number > 1 else name, " ".join(way).upper(), False
            )
    return name


def _is_word(entry: str) -> bool:
    return entry.startswith("w:")


def _found(decoder: Any, start: int = 0) -> list[Span]:
    words = (segment for segment in decoder.seg() or () if _is_word(segment.word))
    return [(start + word.start_frame, start + word.end_frame + 1) for word in words]


def _middle(spans: list[Span], word: int) -> int:
    """Return the frame half way through the pause before a word."""
    return (spans[word - 1][1] + spans[word][0]) // 2


def _widest_gap(spans: list[Span], first: int, limit: int) -> int:
    """Return the word after `first` with the longest pause before it, up to the frame `limit`."""
    near = [i for i in range(first + 1, len(spans)) if spans[i - 1][1] <= limit] or [first + 1]
    return max(near, key=lambda i: (spans[i][0] - spans[i - 1][1], i))


def _read(alignment: Any, piece: _Piece) -> Alignment:
    def label(name: str, entry: Any) -> Phone:
        start = piece.start + entry.start
        return Phone(name, start / FRAME_RATE, (start + entry.duration) / FRAME_RATE)

    spellings = (word.spelling for word in piece.words)
    words = [label(next(spellings), word) for word in alignment.words() if _is_word(word.name)]
    return Alignment([label(phone_name(p.name), p) for p in alignment.phones()], words)
