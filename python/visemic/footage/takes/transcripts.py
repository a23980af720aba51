"""The phones of takes: aligned with a transcript beside the video, or else recognised."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from visemic.errors import VisemicError, in_file
from visemic.footage.takes.selection import Take
from visemic.formats.files import read_text
from visemic.formats.prompts import read_prompts
from visemic.formats.sphinx import model_folder
from visemic.formats.timings import read_timings
from visemic.report import Reporter
from visemic.talker.corpus import DICTIONARY, PROMPTS
from visemic.talker.english.lexicon import Lexicon
from visemic.talker.speech import Speech, sound_duration
from visemic.talker.voices.aligner import Alignment
from visemic.talker.voices.labelling import label

_EXTENSIONS = (".txt", ".TXT", ".srt", ".SRT", ".vtt", ".VTT")


def read_transcripts(videos: Mapping[str, Path]) -> dict[str, str]:
    """Return the words in NAME.txt, NAME.srt or NAME.vtt beside each video, or in prompts.txt."""
    prompts, texts = cache(read_prompts), {}
    for name, video in videos.items():
        if beside := next(filter(Path.is_file, map(video.with_suffix, _EXTENSIONS)), None):
            texts[name] = _words_in(beside)
        elif (script := video.with_name(PROMPTS)).is_file() and name in prompts(script):
            texts[name] = prompts(script)[name]
    return texts


def _words_in(path: Path) -> str:
    if path.suffix.lower() == ".txt":
        return read_text(path)
    with in_file(path):
        return " ".join(cue.name for cue in read_timings(path)[path.stem] if not cue.silent)


def alignments_of(
    takes: Sequence[Take], texts: Mapping[str, str], for_all: bool, corpus: Path, reporter: Reporter
) -> dict[str, Alignment]:
    """Label the usable takes that have a text, or with `for_all` each of them."""
    chosen = [take for take in takes if take.seconds() and (for_all or take.name in texts)]
    if not chosen:
        return {}
    try:
        model_folder()
    except VisemicError as error:
        reporter.notice(f"the transcripts are not used: {error}")
        return {}
    lexicon = Lexicon(corpus / DICTIONARY if (corpus / DICTIONARY).is_file() else None)
    speeches = []
    for take in chosen:
        text = _pronounceable(take.name, texts.get(take.name), lexicon, reporter)
        if for_all or text is not None:
            speeches.append(Speech(take.name, sound_duration(take.video), (), take.video, text))
    return label(speeches, lexicon, None, reporter)


def _pronounceable(name: str, text: str | None, lexicon: Lexicon, reporter: Reporter) -> str | None:
    """Pass over a text that cannot be read as English, such as subtitles in another script."""
    try:
        lexicon.words(text or "", reporter)
    except VisemicError as error:
        reporter.notice(f"the transcript of {name} is not used: {error.cause} ('{error.token}')")
        return None
    return text
