"""The recorded sentences that talkers are judged on, and the talkers' versions of them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from visemic.arrays import Mask
from visemic.errors import StrPath, VisemicError, check_choice, listing
from visemic.mouth.contours import LipLayout, mouth_of
from visemic.mouth.motion import Motion
from visemic.mouth.phones import speech_span
from visemic.report import Reporter
from visemic.talker.corpus import Corpus, Recording
from visemic.talker.speech import speech_of
from visemic.talker.talker import SHIPPED, Talker, load

INPUTS = {"audio": ("audio",), "phones": ("phones",), "both": ("audio", "phones")}
"""What can drive a talker, in order of preference."""

BUILT_IN = "built-in"
"""Names the talker that comes with visemic, unless a folder has this name."""

MARGIN_SECONDS = 0.1
FEWEST_FRAMES = 3


class Sentence(NamedTuple):
    recording: Recording
    tracked: Motion
    """The mouth without head pose. Lost frames hold NaN."""
    by_size: bool = False
    """Whether `tracked` is only the opening and width, which are scored in the silences too."""

    @property
    def name(self) -> str:
        return self.recording.name

    @property
    def scored(self) -> Mask:
        """The tracked frames in or near the speech, so that long silences flatter nobody."""
        start, end = speech_span(() if self.by_size else self.recording.phones) or (-np.inf, np.inf)
        times = self.tracked.times
        near = (times >= start - MARGIN_SECONDS) & (times <= end + MARGIN_SECONDS)
        return near & self.tracked.tracked


class System(NamedTuple):
    """A talker with one kind of input."""

    label: str
    talker: Talker
    input: str

    def motion(self, sentence: Sentence, reporter: Reporter) -> Motion:
        """Generate a sentence from its input alone, and sample it at the tracked frames."""
        made = self.generated(sentence, reporter)
        return made.select(sentence.tracked.columns).at(sentence.tracked.times)

    def generated(self, sentence: Sentence, reporter: Reporter) -> Motion:
        """Generate the mouth, at the talker's own frame rate."""
        name, _, phones, sound, duration = sentence.recording
        parts = INPUTS[self.input]
        speech = speech_of(name, phones if "phones" in parts else ())
        if "audio" in parts:
            speech = speech_of(name, speech.phones, sound, duration or 0)
        made = mouth_of(self.talker.animate(speech, reporter=reporter).motion)
        if not made.tracked.all():
            cause = f"the motion generated for {name} is not finite"
            raise VisemicError(cause, file=self.talker.folder, remedy="Train the talker again.")
        return made


def systems_of(
    talkers: Sequence[StrPath | Talker], inputs: Sequence[str], corpus: Corpus
) -> list[System]:
    """Give each talker those of `inputs` that it takes, or else the first input that it does."""
    for name in inputs:
        check_choice("input", name, INPUTS)
    loaded = list(map(_loaded, talkers))
    folders = [Path(BUILT_IN) if t.folder == SHIPPED else t.folder for t in loaded]
    present = {part for part, paths in corpus.paths.items() if paths}
    systems = []
    for label, talker in zip(_labels(folders), loaded, strict=True):
        taken = [name for name, parts in INPUTS.items() if talker.method.takes >= set(parts)]
        if "phones" not in present and "audio" in present and "audio" not in taken:
            taken.append("audio")  # its phones are then recognised
        chosen = [name for name in taken if name in inputs]
        chosen = chosen or [max(taken, key=lambda name: present >= set(INPUTS[name]))]
        for name in chosen:
            systems.append(System(f"{label} ({name})" if chosen[1:] else label, talker, name))
    return systems


def _loaded(talker: StrPath | Talker) -> Talker:
    if isinstance(talker, Talker):
        return talker
    return load(None if str(talker) == BUILT_IN and not Path(talker).exists() else talker)


def _labels(folders: list[Path]) -> list[str]:
    """Name each folder by the shortest end of its path that no other has."""
    places = [folder.resolve() for folder in folders]
    if len(set(places)) < len(places) or not places:
        raise VisemicError("name at least one talker, and each only once")
    labels = []
    for parts in (place.parts for place in places):
        size = 1
        while sum(other.parts[-size:] == parts[-size:] for other in places) > 1:
            size += 1
        labels.append(Path(*parts[-size:]).as_posix())
    return labels


def read_sentences(
    corpus: Corpus,
    names: Sequence[str],
    systems: Sequence[System],
    reporter: Reporter,
    also_needed: Collection[str] = (),
    other_faces: bool = False,
) -> list[Sentence]:
    """Read the clips as they are: nothing is mended, since mending could favour a talker."""
    needs = {"points", *also_needed, *(part for c in systems for part in INPUTS[c.input])}
    lacks = {name: sorted(needs.intersection(corpus.lacking(name))) for name in names}
    if missing := [f"{part}/{name}" for name, parts in lacks.items() for part in parts]:
        remedy = "Add the files, or take those clips off the list."
        raise VisemicError(f"there is no {listing(missing)}", file=corpus.folder, remedy=remedy)
    columns = systems[0].talker.manifest.columns
    sentences = []
    for done, name in enumerate(names, 1):
        recording = corpus.read(name)
        mouth = mouth_of(recording.points)
        for system in systems:
            _check_columns(system.talker, mouth, corpus.paths["points"][name], other_faces)
        sentences.append(Sentence(recording, mouth if other_faces else mouth.select(columns)))
        reporter.progress("Reading clips", done, len(names))
    return sentences


def _check_columns(talker: Talker, mouth: Motion, path: Path, other_faces: bool) -> None:
    if other_faces:
        if not (LipLayout.of(talker.manifest.columns) and LipLayout.of(mouth.columns)):
            cause = "faces can be compared only if the file and the talker have lip contours"
            raise VisemicError(cause, file=path, remedy="Leave out `other_faces`.")
    elif odd := sorted(set(talker.manifest.columns) ^ set(mouth.columns)):
        cause = f"the file and the talker {talker.folder} differ in the columns {listing(odd, 6)}"
        raise VisemicError(
            cause, file=path, remedy="Use a corpus from the same tracker, or give `other_faces`."
        )


def trained_on(systems: Sequence[System], sentences: Sequence[Sentence]) -> list[str]:
    """Return a warning for each talker whose training clips are among the sentences."""
    warnings = []
    for label, talker, _ in {c.talker.folder: c for c in systems}.values():
        clips = {clip.partition("~")[0] for clip in talker.manifest.clips}
        if seen := [sentence.name for sentence in sentences if sentence.name in clips]:
            warnings.append(
                f"{label} was trained on {len(seen)} of the {len(sentences)} sentences,"
                f" which flatters it: {listing(seen, 5)}"
            )
    return warnings
