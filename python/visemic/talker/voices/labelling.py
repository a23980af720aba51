"""Label files for a corpus's audio, or for any audio files."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from visemic.errors import StrPath, VisemicError, listing
from visemic.formats.files import Outputs, make_folder, read_text
from visemic.formats.labels import format_labels
from visemic.formats.phones import to_labels
from visemic.labels.table import LabelTable
from visemic.parallel.passes import mapping
from visemic.report import SILENT, Reporter
from visemic.talker.corpus import audio_files, phone_files
from visemic.talker.english.lexicon import Word
from visemic.talker.hmm.layout import DICTIONARY
from visemic.talker.inputs import read_inputs, with_prompts, with_text
from visemic.talker.speech import Speech
from visemic.talker.voices.aligner import Alignment, MisfitError
from visemic.talker.voices.recogniser import hear
from visemic.talker.voices.transcriber import Transcriber

PROMPTS = "prompts.txt"


def align(
    source: StrPath | Sequence[StrPath],
    output: StrPath | None = None,
    *,
    text: str | None = None,
    prompts: StrPath | None = None,
    dictionary: StrPath | None = None,
    recognise: bool = False,
    reporter: Reporter = SILENT,
) -> dict[str, Alignment]:
    """Time the phones and words of audio files, or of a corpus's clips that have no phones yet.

    The words are `text`, those in the file `prompts`, or those in NAME.txt beside the audio;
    `recognise` does without. A corpus's own prompts.txt and dict are the defaults. `output`, which
    is by default the corpus, gets phones/NAME.lab and words/NAME.lab. If some clips cannot be
    aligned, the others are written before the error that names them.

    Returns each clip's `phones` and `words` by its name. Both are lists of (name, start, end) in
    seconds that cover the whole audio, with `sil` for pauses.

    >>> found = visemic.align("speech.wav", text="What is said in it")["speech"]
    >>> [word.name for word in found.words if not word.silent]
    ['what', 'is', 'said', 'in', 'it']
    """
    if recognise and (text is not None or prompts or dictionary):
        raise VisemicError("`recognise` uses no words", remedy="Give it, or them.")
    paths = [Path(path) for path in ([source] if isinstance(source, str | PathLike) else source)]
    if len(paths) == 1 and (corpus := paths[0]).is_dir():
        paths, output = _unlabelled(corpus, Path(output or corpus), reporter), output or corpus
        prompts = prompts or (_present(corpus / PROMPTS) if text is None else None)
        dictionary = dictionary or (None if recognise else _present(corpus / DICTIONARY))
    speeches = read_inputs(paths, None, reporter)
    if labels := [speech.name for speech in speeches if not speech.sound]:
        remedy = "Give the words with `text` or `prompts`."
        raise VisemicError(f"only audio can be aligned, not {listing(labels)}", remedy=remedy)
    if speeches and not recognise:
        speeches = _with_words(speeches, text, prompts)
    return _label(speeches, Transcriber(dictionary), Path(output) if output else None, reporter)


def _present(path: Path) -> Path | None:
    return path if path.is_file() else None


def _unlabelled(corpus: Path, output: Path, reporter: Reporter) -> list[Path]:
    """Labels that exist may have been corrected by hand, so they stay."""
    if not (sounds := audio_files(corpus)):
        remedy = "A corpus has audio/NAME.wav; for loose files, name them."
        raise VisemicError("there are no audio files", file=corpus / "audio", remedy=remedy)
    labelled = phone_files(output, reporter).paths
    if kept := [name for name in sounds if name in labelled]:
        reporter.notice(f"kept, as they have phones already: {listing(kept, 10)}")
    if len(kept) < len(sounds) and (output / "phones.mlf").is_file():
        cause, remedy = "it would hide the new labels", "Move it into phones/."
        raise VisemicError(cause, file=output / "phones.mlf", remedy=remedy)
    return [path for name, path in sounds.items() if name not in labelled]


def _with_words(speeches: list[Speech], text: str | None, prompts: StrPath | None) -> list[Speech]:
    if text is not None or prompts:
        return with_text(speeches, text, prompts)
    beside = {s.name: s.sound.with_suffix(".txt") for s in speeches if isinstance(s.sound, Path)}
    if missing := [name for name, path in beside.items() if not path.is_file()]:
        remedy = "Put each one's words in NAME.txt beside it, or give `prompts` or `recognise`."
        raise VisemicError(f"there is no transcript for {listing(missing)}", remedy=remedy)
    return with_prompts(speeches, {name: read_text(path) for name, path in beside.items()})


def _label(
    speeches: list[Speech], transcriber: Transcriber, output: Path | None, reporter: Reporter
) -> dict[str, Alignment]:
    def attempt(task: tuple[Speech, list[Word]]) -> Alignment | str:
        speech, words = task
        try:
            return (
                transcriber.aligner.align(*task)
                if words
                else Alignment(hear(speech).phones(closure_odds=1), [])
            )
        except MisfitError as error:
            return f"{speech.name} ({error.cause})"

    tasks = [(s, [] if s.text is None else transcriber.words(s, reporter)) for s in speeches]
    found, failures = {}, []
    with mapping(attempt, tasks) as results:
        for done, (speech, result) in enumerate(zip(speeches, results, strict=True), 1):
            if isinstance(result, str):
                failures.append(result)
            else:
                found[speech.name] = result
                result.announce_doubt(speech.name, reporter)
                if output:
                    _write(speech.name, result, output)
            reporter.progress("Aligning", done, len(speeches))
    if failures:
        cause = f"{len(failures)} of {len(speeches)} could not be aligned: {listing(failures)}"
        raise VisemicError(cause, remedy="Correct their transcripts, or use `recognise`.")
    return found


def _write(name: str, alignment: Alignment, output: Path) -> None:
    """The phones come last, since a clip that has them counts as done."""
    with Outputs() as outputs:
        for kind, labels in [("words", alignment.words), ("phones", alignment.phones)]:
            if labels:
                make_folder(output / kind)
                text = format_labels(LabelTable.of([[to_labels(labels)]]))
                outputs.write(output / kind / f"{name}.lab", text)
