"""From the files named on a command line to utterances."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from visemic.errors import StrPath, VisemicError, listing
from visemic.formats.audio import open_sound
from visemic.formats.phones import PHONE_EXTENSIONS, read_phones
from visemic.formats.prompts import read_prompts
from visemic.formats.timings import TIMING_EXTENSIONS
from visemic.mouth.phones import Phone, without_gaps
from visemic.report import SILENT, Reporter
from visemic.signal.waveform import Sound
from visemic.talker.corpus import PhoneFiles
from visemic.talker.speech import Speech, sound_duration

_LABELS = PHONE_EXTENSIONS + TIMING_EXTENSIONS


def read_inputs(
    paths: Sequence[StrPath], labels: StrPath | None = None, reporter: Reporter = SILENT
) -> list[Speech]:
    """Read audio and label files. `labels` is a folder or file with the audio files' phones."""
    files = [Path(path) for path in paths]
    if folder := next(filter(Path.is_dir, files), None):
        remedy = "Name the files in it. A talker goes after `talker`, and labels after `labels`."
        raise VisemicError("a folder is not an input", file=folder, remedy=remedy)
    sounds = [path for path in files if path.suffix.lower() not in _LABELS]
    if labels and not sounds:
        raise VisemicError("`labels` goes with audio inputs", remedy="Leave it out.")
    opened = {path: open_sound(path) for path in sounds}
    labelled = _labels_of(sounds, Path(labels), reporter) if labels else {}
    speeches = []
    for path in files:
        if path in opened:
            source, phones = labelled.get(path, (path, []))
            found = [speech_of(path.stem, phones, opened[path], sound_duration(opened[path]))]
        else:
            source, found = path, [speech_of(*e) for e in read_phones(path, reporter).items()]
        from_timings = source.suffix.lower() in TIMING_EXTENSIONS
        speeches += [speech._replace(from_timings=from_timings) for speech in found]
    if repeated := [name for name, n in Counter(s.name for s in speeches).items() if n > 1]:
        remedy = "Give each once; to pair audio with its phones, use `labels`."
        raise VisemicError(f"several inputs are named {listing(repeated)}", remedy=remedy)
    return speeches


def speech_of(
    name: str, phones: Sequence[Phone], sound: Sound | None = None, duration: float = 0
) -> Speech:
    phones = without_gaps(phones, duration) if phones else ()
    return Speech(name, phones[-1].end if phones else duration, phones, sound)


def with_prompts(speeches: Sequence[Speech], prompts: Mapping[str, str]) -> list[Speech]:
    if missing := [speech.name for speech in speeches if speech.name not in prompts]:
        remedy = "Give each a line: its name, then its words."
        raise VisemicError(f"there is no prompt for {listing(missing)}", remedy=remedy)
    return [speech._replace(text=prompts[speech.name]) for speech in speeches]


def with_text(speeches: list[Speech], text: str | None, prompts: StrPath | None) -> list[Speech]:
    """Add the words of `text` or `prompts`. Without inputs, they are the utterances."""
    if text is not None and (len(speeches) > 1 or prompts):
        raise VisemicError("`text` goes with one input", remedy="Use `prompts` for more.")
    if text is not None:
        return [(speeches[0] if speeches else Speech("speech", 0))._replace(text=text)]
    if not prompts:
        return speeches
    words = read_prompts(prompts)
    return with_prompts(speeches or [Speech(name, 0) for name in words], words)


def _labels_of(
    sounds: list[Path], labels: Path, reporter: Reporter
) -> dict[Path, tuple[Path, list[Phone]]]:
    """Return each sound's label file and its phones."""
    found = PhoneFiles(labels, reporter)
    if not found.paths:
        found = PhoneFiles(labels, reporter, TIMING_EXTENSIONS)
    if labels.is_file() and len(sounds) == len(found.paths) == 1:
        return {sounds[0]: (labels, found.read(*found.paths))}
    if missing := [path.stem for path in sounds if path.stem not in found.paths]:
        cause, remedy = f"there are no labels for {listing(missing)}", "Name them like the audio."
        raise VisemicError(cause, file=labels, remedy=remedy)
    return {path: (found.paths[path.stem], found.read(path.stem)) for path in sounds}
