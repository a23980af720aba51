"""From files, samples or phones to utterances."""

import io
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from numbers import Real
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import Any

from numpy.typing import NDArray

from visemic.errors import StrPath, VisemicError, listing
from visemic.formats.audio import decode, from_samples, open_sound, sound_delay, waveform_of
from visemic.formats.phones import PHONE_EXTENSIONS, check_order, read_phones
from visemic.formats.timings import TIMING_EXTENSIONS
from visemic.mouth.phones import Phone
from visemic.report import SILENT, Reporter
from visemic.signal.waveform import Sound
from visemic.talker.corpus import PhoneFiles
from visemic.talker.speech import Speech, sound_duration, speech_of

LABEL_EXTENSIONS = (*PHONE_EXTENSIONS, *TIMING_EXTENSIONS)
UNNAMED = "speech"

Source = (
    StrPath
    | bytes
    | NDArray[Any]
    | tuple[NDArray[Any], float]
    | tuple[float, NDArray[Any]]
    | Sequence[tuple[str, float, float]]
    | Speech
)


class LabelFinder:
    """The phones or timings of recordings: a folder of them, an MLF or one file."""

    def __init__(self, place: StrPath, names: Sequence[str], reporter: Reporter) -> None:
        """`names` are those of all the recordings, such as `001` or `anna/001`."""
        self._place, self._reporter = Path(place), reporter
        self._stems = Counter(PurePosixPath(name).name for name in names)
        self._is_for_one = self._place.is_file() and len(names) == 1
        self._files_in = cache(self._list)
        if not names:
            raise VisemicError("`labels` goes with audio inputs", remedy="Leave it out.")
        if not self._place.exists():
            raise VisemicError("there are no such labels", file=place, remedy="Check the path.")

    def _list(self, place: Path) -> list[PhoneFiles]:
        kinds = [PHONE_EXTENSIONS, *([[e] for e in TIMING_EXTENSIONS] if place.is_dir() else [])]
        return [PhoneFiles(place, self._reporter, extensions) for extensions in kinds]

    def _find(self, name: str) -> tuple[PhoneFiles, str] | None:
        path = PurePosixPath(name)
        places = [self._place / path.parent, *([self._place] * (self._stems[path.name] == 1))]
        for files in (files for place in places for files in self._files_in(place)):
            if self._is_for_one and len(files.paths) == 1:
                return files, next(iter(files.paths))
            if path.name in files.paths:
                return files, path.name
        return None

    def file_of(self, name: str) -> Path | None:
        found = self._find(name)
        return found[0].paths[found[1]] if found else None

    def read(self, name: str, reporter: Reporter) -> tuple[list[Phone], Path]:
        """Return a recording's phones, and the file that they came from."""
        if not (found := self._find(name)):
            cause, remedy = f"there are no labels for {name}", "Name them like the audio."
            raise VisemicError(cause, file=self._place, remedy=remedy)
        files, key = found
        return files.read(key, reporter=reporter), files.paths[key]


def speech_from(
    source: Source | None, rate: float | None, labels: StrPath | None, reporter: Reporter
) -> Speech:
    """Return the one utterance that `Talker.animate` is asked for."""
    if isinstance(source, tuple) and len(source) == 2 and rate is None:
        rate, source = _rate_and_samples(source)
    if rate is not None:
        return _heard(UNNAMED, from_samples(source, rate), labels, reporter)
    if isinstance(source, bytes):
        return _heard(UNNAMED, decode(io.BytesIO(source), UNNAMED), labels, reporter)
    if isinstance(source, str | PathLike):
        return _speech_in(Path(source), labels, reporter)
    if labels:
        raise VisemicError("labels go with an audio file", remedy="Give them as the source.")
    if source is None or isinstance(source, Speech):
        return source or Speech(UNNAMED, 0)
    return speech_of(UNNAMED, _listed_phones(source))


def _rate_and_samples(pair: Any) -> tuple[float | None, Any]:
    """Take samples and their rate in either order. Any other pair is a list of two phones."""
    for rate, samples in (pair, pair[::-1]):
        if isinstance(rate, Real):
            return float(rate), samples
    return None, pair


def _listed_phones(rows: Any) -> list[Phone]:
    try:
        phones = [Phone(str.strip(name), float(start), float(end)) for name, start, end in rows]
    except (TypeError, ValueError):
        cause = "the source is not a path, a file's bytes or a list of (phone, start, end)"
        raise VisemicError(cause, remedy="With samples, give their `rate` in Hz.") from None
    check_order("the list", phones)
    return phones


def _speech_in(path: Path, labels: StrPath | None, reporter: Reporter) -> Speech:
    if not holds_labels(path):
        return _heard(path.stem, open_sound(path), labels, reporter)
    if labels:
        raise VisemicError("`labels` goes with audio inputs", remedy="Leave it out.")
    speeches = read_labelled(path, reporter)
    if len(speeches) != 1:
        remedy = "Animate each of visemic.talker.animation.inputs.read_inputs([path])."
        raise VisemicError(f"it holds {len(speeches)} utterances", file=path, remedy=remedy)
    return speeches[0]


def _heard(name: str, sound: Sound, labels: StrPath | None, reporter: Reporter) -> Speech:
    found = LabelFinder(labels, [name], reporter).read(name, reporter) if labels else ()
    return recorded_speech(name, sound, *found)


def holds_labels(path: Path) -> bool:
    return path.suffix.lower() in LABEL_EXTENSIONS


def recorded_speech(
    name: str, sound: Sound, phones: Sequence[Phone] = (), label_file: Path | None = None
) -> Speech:
    """Return a recording's speech. A video's is timed from its first picture, as players do."""
    waveform = waveform_of(sound)
    if isinstance(sound, Path) and (delay := sound_delay(sound)):
        sound = waveform.after_silence(delay)
        phones = [Phone(phone, start + delay, end + delay) for phone, start, end in phones]
    speech = speech_of(name, phones, sound, sound_duration(sound))
    return speech._replace(from_timings=bool(label_file and _holds_timings(label_file)))


def read_labelled(path: Path, reporter: Reporter) -> list[Speech]:
    """Read the utterances of a label or timing file. An MLF or a CTM may hold several."""
    speeches = (speech_of(*entry) for entry in read_phones(path, reporter).items())
    return [speech._replace(from_timings=_holds_timings(path)) for speech in speeches]


def _holds_timings(path: Path) -> bool:
    return path.suffix.lower() in TIMING_EXTENSIONS


def read_inputs(paths: Sequence[StrPath], reporter: Reporter = SILENT) -> list[Speech]:
    """Read audio and label files, whose names must differ."""
    speeches = []
    for path in map(Path, paths):
        if holds_labels(path):
            speeches += read_labelled(path, reporter)
        else:
            sound = open_sound(path)
            speeches.append(speech_of(path.stem, (), sound, sound_duration(sound)))
    check_distinct(speech.name for speech in speeches)
    return speeches


def check_distinct(names: Iterable[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        remedy = "Give each once; to pair audio with its phones, use `labels`."
        raise VisemicError(f"several inputs are named {listing(repeated)}", remedy=remedy)
