"""The two ends of a recipe that runs HTK's tools itself: a corpus in, trajectories out."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from visemic.errors import StrPath, VisemicError
from visemic.formats.files import read_text
from visemic.formats.ownership import OwnOutputs
from visemic.formats.strings import quote
from visemic.formats.visemes import read_visemes
from visemic.mouth.contours import LipLayout
from visemic.mouth.motion import Motion, without_ripple
from visemic.mouth.phones import SILENCES
from visemic.mouth.visemes import ARB_TABLE, VisemeTable
from visemic.report import SILENT, Reporter
from visemic.talker.corpus import Corpus
from visemic.talker.corpus.cleaning import clean
from visemic.talker.htk.parameter_files import ParameterFiles
from visemic.talker.htk.units import timed_units
from visemic.talker.shapes.coding import CODING, Coding
from visemic.talker.stand_ins import StandIns, nearest_visemes
from visemic.talker.training import announce, nothing_usable

RATE = 100
LEAST_FRAMES = 3


def pack(
    corpus: StrPath,
    folder: Path,
    list_file: StrPath | None = None,
    visemes: StrPath | None = None,
    reporter: Reporter = SILENT,
) -> Coding:
    """Clean clips, and write features/, train.scp, phones.mlf, visemes.led and coding.npz."""
    if folder.exists() and folder.samefile(corpus):
        cause = "a phones.mlf here would replace the corpus's labels"
        remedy = "Choose another `output`."
        raise VisemicError(cause, file=folder, remedy=remedy)
    table, files = read_visemes(visemes or ARB_TABLE), Corpus(corpus, reporter, listens=False)
    cleaned = clean(files, files.names(list_file), ["phones"], reporter=reporter, scratch=folder)
    announce(cleaned.findings, reporter)
    if not (clips := cleaned.clips):
        raise nothing_usable(files, cleaned)
    spoken = {phone.name for speech in clips.speeches for phone in speech.phones}
    known = set(table.visemes(spoken))
    StandIns(table).visemes(table.stand_ins, known, reporter)
    coding = Coding.learn(clips, RATE)
    with OwnOutputs(folder, "pack") as outputs:
        written = ParameterFiles(clips.speeches, RATE, folder, outputs)
        written.write_features(coding.frames(clips), "Measuring lips", reporter)
        written.write_labels("phones", *timed_units(clips.speeches, RATE, LEAST_FRAMES))
        outputs.write(folder / "visemes.led", _replacements(table, spoken, known))
        outputs.write(folder / CODING, coding.archive())
    return coding


def _replacements(table: VisemeTable, spoken: Collection[str], known: Collection[str]) -> str:
    """Return an HLEd script that makes each phone a viseme that has training data.

    It goes by way of marked names, since a viseme may be spelt like a phone: B, S or T.
    """
    groups: dict[str, list[str]] = {viseme: [] for viseme in sorted(known)}
    names = {*table.by_phone, *SILENCES - {""}}
    if not names.issuperset(spoken):  # HLEd must be told every other spelling that the table allows
        stressed = [name + stress for name in names for stress in ("", "0", "1", "2")]
        names = {*spoken, *stressed, *map(str.upper, stressed)}
    nearest = nearest_visemes(table, known)
    for phone in sorted(names):
        if viseme := table.viseme(phone):
            groups[nearest[viseme]].append(quote(phone))
    marking = [f"RE @{viseme} {' '.join(phones)}\n" for viseme, phones in groups.items()]
    return "".join([*marking, *(f"RE {viseme} @{viseme}\n" for viseme in groups)])


def unpack(path: StrPath, coding: Coding, smooth: bool = False) -> Motion:
    """Read a trajectory that HMGenS wrote as text, and return it as the corpus's own columns."""
    rows = [line for line in read_text(path).split("\n") if line.strip()]
    try:
        features = np.loadtxt(rows, comments=None, ndmin=2) if rows else np.empty(0)
    except ValueError:
        features = np.empty(0)
    if features.shape[1:] != (coding.size,) or not np.isfinite(features).all():
        cause, remedy = f"expected lines of {coding.size} numbers", "Give HMGenS's text output."
        raise VisemicError(cause, file=path, remedy=remedy)
    values = coding.mouth(without_ripple(features) if smooth else features)
    if layout := LipLayout.of(coding.columns):
        values = layout.kept_apart(values)
    return Motion(coding.columns, np.arange(len(values)) / coding.rate, values)
