"""Label files for a corpus's audio, or for any audio files."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

from visemic.errors import StrPath, VisemicError, listing
from visemic.formats.files import make_folder, read_text
from visemic.formats.ownership import OwnOutputs, Record
from visemic.formats.phones import format_phones
from visemic.formats.prompts import read_prompts
from visemic.parallel.passes import mapping
from visemic.report import SILENT, Reporter
from visemic.talker.animation.inputs import read_inputs
from visemic.talker.corpus import DICTIONARY, PROMPTS, audio_files, phone_files
from visemic.talker.english.lexicon import Lexicon, Word
from visemic.talker.speech import Speech
from visemic.talker.voices.aligner import Alignment, align_words
from visemic.talker.voices.phone_loop import english_loop
from visemic.talker.voices.provenance import Provenance, phones_file
from visemic.talker.voices.recogniser import analysed, recognised

_COMMAND = "align"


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
    is by default the corpus, gets phones/NAME.lab and words/NAME.lab. Labels that someone has
    changed are kept, and a corpus's others are made again if their sound or words have changed.
    Speech that the words do not fit is recognised and named.

    Returns each clip's `phones`, `words` and `misfits` by its name. The first two are lists of
    (name, start, end) in seconds that cover the whole audio, with `sil` for pauses.

    >>> found = visemic.align("speech.wav", text="What is said in it")["speech"]
    >>> [word.name for word in found.words if not word.silent]
    ['what', 'is', 'said', 'in', 'it']
    """
    if recognise and (text is not None or prompts or dictionary):
        raise VisemicError("`recognise` uses no words", remedy="Give it, or them.")
    paths = [Path(path) for path in ([source] if isinstance(source, str | PathLike) else source)]
    if len(paths) == 1 and (corpus := paths[0]).is_dir():
        prompts = prompts or (_present(corpus / PROMPTS) if text is None else None)
        dictionary = dictionary or (None if recognise else _present(corpus / DICTIONARY))
        output = Path(output or corpus)
        sounds = _sounds(corpus)
        texts = {} if recognise or text is not None else _texts(sounds, prompts)
        words = {name: Lexicon(dictionary).words(texts[name]) for name in texts.keys() & sounds}
        paths = _to_label(sounds, words, output, reporter)
    speeches = read_inputs(paths, reporter)
    if labels := [speech.name for speech in speeches if not speech.sound]:
        remedy = "Give the words with `text` or `prompts`."
        raise VisemicError(f"only audio can be aligned, not {listing(labels)}", remedy=remedy)
    if speeches and not recognise:
        speeches = _with_words(speeches, text, prompts)
    return label(speeches, Lexicon(dictionary), Path(output) if output else None, reporter)


def _present(path: Path) -> Path | None:
    return path if path.is_file() else None


def _sounds(corpus: Path) -> Mapping[str, Path]:
    if not (sounds := audio_files(corpus)):
        remedy = "A corpus has audio/NAME.wav; for loose files, name them."
        raise VisemicError("there are no audio files", file=corpus / "audio", remedy=remedy)
    return sounds


def _texts(sounds: Mapping[str, Path], prompts: StrPath | None) -> dict[str, str]:
    """Return the prompts, or else the NAME.txt beside each sound that has one."""
    if prompts:
        return read_prompts(prompts)
    beside = (
        (name, path.with_suffix(e)) for name, path in sounds.items() for e in (".TXT", ".txt")
    )
    return {name: read_text(path) for name, path in beside if path.is_file()}


def _to_label(
    sounds: Mapping[str, Path], words: dict[str, list[Word]], output: Path, reporter: Reporter
) -> list[Path]:
    """Find the clips whose labels are missing or stale. Any that a person corrected stay."""
    labelled, is_stale = phone_files(output, reporter).paths, Provenance(output).is_stale
    kept = [n for n in sounds if n in labelled and not is_stale(n, sounds[n], words.get(n))]
    if kept:
        reporter.notice(f"kept, as they have phones already: {listing(kept, 10)}")
    if len(kept) < len(sounds) and (output / "phones.mlf").is_file():
        cause, remedy = "it would hide the new labels", "Move it into phones/."
        raise VisemicError(cause, file=output / "phones.mlf", remedy=remedy)
    skipped = set(kept)
    return [path for name, path in sounds.items() if name not in skipped]


def _with_words(speeches: list[Speech], text: str | None, prompts: StrPath | None) -> list[Speech]:
    if text is not None:
        if len(speeches) > 1 or prompts:
            raise VisemicError("`text` goes with one input", remedy="Use `prompts` for more.")
        return [speeches[0]._replace(text=text)]
    texts = _texts({s.name: s.sound for s in speeches if isinstance(s.sound, Path)}, prompts)
    if missing := listing([speech.name for speech in speeches if speech.name not in texts]):
        if prompts:
            remedy = "Give each a line: its name, then its words."
            raise VisemicError(f"there is no prompt for {missing}", remedy=remedy)
        remedy = "Put each one's words in NAME.txt beside it, or give `prompts` or `recognise`."
        raise VisemicError(f"there is no transcript for {missing}", remedy=remedy)
    return [speech._replace(text=texts[speech.name]) for speech in speeches]


def label(
    speeches: list[Speech], lexicon: Lexicon, output: Path | None, reporter: Reporter
) -> dict[str, Alignment]:
    """Align each speech with its text, or recognise its phones if it has none."""
    tasks = [(speech, _words(speech, lexicon, reporter)) for speech in speeches]
    if tasks:
        english_loop()  # loaded once, for the forked processes to share
    found = {}
    with mapping(lambda task: _labels(*task), tasks) as results:
        for done, ((speech, words), alignment) in enumerate(zip(tasks, results, strict=True), 1):
            found[speech.name] = alignment
            alignment.announce_misfits(speech.name, reporter)
            if output:
                _write(speech, words, alignment, output, reporter)
            reporter.progress("Aligning", done, len(speeches))
    return found


def _words(speech: Speech, lexicon: Lexicon, reporter: Reporter) -> list[Word]:
    if not (words := lexicon.words(speech.text or "", reporter)) and speech.text is not None:
        reporter.notice(f"{speech.name}: its text has no words, so its phones were recognised")
    return words


def _labels(speech: Speech, words: list[Word]) -> Alignment:
    """Find the likeliest phones, without favouring closures as animating does."""
    if not words:
        heard = recognised(analysed(speech).streams, speech.duration)
        return Alignment(heard.phones(), [])
    alignment, heard = align_words(speech, words)
    return alignment.with_phones(heard.phones())


def _write(
    speech: Speech, words: list[Word], alignment: Alignment, output: Path, reporter: Reporter
) -> None:
    """Write the phones last, since a clip that has them counts as done."""
    labels = {"words": alignment.words, "phones": alignment.phones}
    files = {output / kind / f"{speech.name}.lab": own for kind, own in labels.items() if own}
    outputs = OwnOutputs(output, _COMMAND, reporter)
    if len(kept := outputs.protected(files)) == len(files):
        reporter.notice(str(Record(output, _COMMAND).refusal(kept)))
        return
    with outputs:
        for path, own in files.items():
            make_folder(path.parent)
            outputs.write(path, format_phones(own))
    if isinstance(speech.sound, Path) and phones_file(speech.name) not in kept:
        Provenance(output).add(speech.name, speech.sound, words)
