"""From talkers and recorded sentences to a study."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from visemic.errors import StrPath, VisemicError, listing
from visemic.formats.files import make_folder, write_file
from visemic.mouth.contours import LipLayout
from visemic.present.player import mouth_data, sound_uri
from visemic.present.study.store import Stimulus, study_file
from visemic.report import SILENT, Reporter
from visemic.talker.corpus import Corpus
from visemic.talker.corpus.cleaning import clean
from visemic.talker.evaluation.sentences import (
    Sentence,
    System,
    read_sentences,
    systems_of,
    trained_on,
)
from visemic.talker.talker import Talker

ORIGINAL = "tracked/original"
"""No folder has this name, so no talker does."""
_VISIBLE_FAULTS = ("out of step", "mismatch", "tracking jumps")


class Design(NamedTuple):
    corpus: StrPath
    list_file: StrPath | None = None
    inputs: Sequence[str] = ()
    sentences: int = 4
    """How many are drawn from the list; the paper used four."""
    seed: int = 0


def create(
    talkers: Sequence[StrPath | Talker], design: Design, path: StrPath, reporter: Reporter = SILENT
) -> list[Stimulus]:
    """Write a study that compares the talkers with each other and with the tracked motion.

    >>> len(create(["anna"], Design("corpus", "test.txt", sentences=2), "lips.study"))
    2
    """
    if Path(path).exists():
        remedy = "Choose another name: a study holds its answers, so it is never replaced."
        raise VisemicError("this exists already", file=path, remedy=remedy)
    if design.sentences < 1:
        raise VisemicError("a study needs at least one sentence", token=str(design.sentences))
    corpus = Corpus(design.corpus, reporter)
    systems = systems_of(talkers, design.inputs, corpus)
    make_folder(Path(path).parent)
    sentences = _drawn(corpus, design, systems, reporter)
    for warning in trained_on(systems, sentences):
        reporter.notice(warning)
    stimuli = [_stimulus(sentence, systems, reporter) for sentence in sentences]
    write_file(path, study_file(stimuli))
    return stimuli


def _drawn(
    corpus: Corpus, design: Design, systems: Sequence[System], reporter: Reporter
) -> list[Sentence]:
    """Pass over faulty clips, in which the original would give itself away."""
    names = corpus.names(design.list_file)
    listed = read_sentences(corpus, names, systems, reporter, also_needed=["audio"])
    if LipLayout.of(listed[0].tracked.columns) is None:
        cause, remedy = "the corpus has no lip contours to draw", "Use visemic evaluate."
        raise VisemicError(cause, file=corpus.folder, remedy=remedy)
    faulty = _faulty(corpus, names, reporter)
    whole = [s for s in listed if s.tracked.tracked.all() and s.name not in faulty]
    if len(whole) < design.sentences:
        cause = f"{design.sentences} sentences are wanted, but {len(whole)} have no lost frames"
        cause += " or other faults"
        remedy = "List more clips, or lower `sentences`."
        raise VisemicError(cause, file=design.list_file or corpus.folder, remedy=remedy)
    return random.Random(design.seed).sample(whole, design.sentences)


def _faulty(corpus: Corpus, names: Sequence[str], reporter: Reporter) -> set[str]:
    """Check the whole corpus, since a clip is judged by comparing it with the others."""
    findings = clean(corpus, corpus.names()).findings
    faulty = {finding.name for finding in findings if finding.kind in _VISIBLE_FAULTS}
    if passed_over := [name for name in names if name in faulty]:
        reporter.notice(
            f"passed over, as they are out of step or badly tracked: {listing(passed_over)}"
        )
    if "(all)" in faulty:
        reporter.notice("all the clips are out of step, which counts against the tracked original.")
    return faulty


def _stimulus(sentence: Sentence, systems: Sequence[System], reporter: Reporter) -> Stimulus:
    """Make every version at the original's frame times, so that only their shapes differ."""
    motions = {system.label: system.motion(sentence, reporter) for system in systems}
    motions[ORIGINAL] = sentence.tracked
    sound, seconds = sentence.recording.sound, sentence.recording.sound_duration
    assert sound and seconds
    mouths = {label: mouth_data(motion) for label, motion in motions.items()}
    return Stimulus(sentence.name, seconds, sound_uri(sound), mouths)
