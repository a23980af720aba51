"""Timed phones from HTK and TIMIT label files, MLFs, Praat TextGrids and timing files."""

from pathlib import Path, PurePosixPath

from visemic.errors import StrPath, VisemicError, in_file, listing
from visemic.formats.labels import format_labels, parse_labels, read_label_text
from visemic.formats.mlf import read_mlf
from visemic.formats.points import MAX_SECONDS
from visemic.formats.textgrid import read_interval_tiers
from visemic.formats.timings import TIMING_EXTENSIONS, read_timings
from visemic.labels.label import Label
from visemic.labels.table import LabelTable
from visemic.mouth.phones import SILENCE, Phone
from visemic.report import SILENT, Reporter
from visemic.signal.features import TICKS_PER_SECOND

PHONE_EXTENSIONS = (".lab", ".rec", ".phn", ".textgrid", ".mlf")
_OVERLAP = 0.011  # rounding in aligners' output
_SHORTEST_AVERAGE = 0.005


def read_phones(path: StrPath, reporter: Reporter = SILENT) -> dict[str, list[Phone]]:
    """Return the phones of each utterance by its name. An MLF or a CTM may hold several."""
    name, extension = Path(path).stem, Path(path).suffix.lower()
    with in_file(path):
        if extension == ".textgrid":
            return {name: _checked(name, _read_textgrid(path))}
        if extension in TIMING_EXTENSIONS:
            return {name: _checked(name, labels) for name, labels in read_timings(path).items()}
        if extension == ".mlf":
            entries = [(_stem(p), labels) for p, labels in read_mlf(path, reporter).items()]
        else:
            source_format = "TIMIT" if extension == ".phn" else "HTK"
            table = parse_labels([read_label_text(path)], source_format, reporter)
            entries = [(name, table.transcriptions()[0][0])]
        utterances: dict[str, list[Phone]] = {}
        for name, labels in entries:
            if name in utterances:
                raise VisemicError(f"two entries are named {name}", remedy="Rename one.")
            utterances[name] = _checked(name, _timed(name, labels))
        return utterances


def format_phones(phones: list[Phone]) -> bytes:
    """Return an HTK label file."""
    return b"".join(format_labels(LabelTable.of([[to_labels(phones)]])))


def to_labels(phones: list[Phone]) -> list[Label]:
    return [
        Label(name, round(start * TICKS_PER_SECOND), round(end * TICKS_PER_SECOND))
        for name, start, end in phones
    ]


def _stem(pattern: str) -> str:
    return PurePosixPath(pattern.replace("\\", "/")).stem


def _timed(name: str, labels: list[Label]) -> list[Phone]:
    phones = []
    for label in labels:
        if label.start is None or label.end is None:
            cause, remedy = f"a phone of {name} has no times", "Write START END PHONE on each line."
            raise VisemicError(cause, token=label.name, remedy=remedy)
        phones.append(
            Phone(label.name, label.start / TICKS_PER_SECOND, label.end / TICKS_PER_SECOND)
        )
    return phones


def _checked(name: str, phones: list[Phone]) -> list[Phone]:
    if not phones:
        raise VisemicError(f"{name} has no phones", remedy="Align it again.")
    check_order(name, phones)
    if (end := phones[-1].end) < _SHORTEST_AVERAGE * len(phones):
        cause = f"the {len(phones)} phones of {name} last only {end:g} s"
        raise VisemicError(cause, remedy="Give times in units of 100 ns.")
    return phones


def check_order(name: str, phones: list[Phone]) -> None:
    now = 0.0
    for phone in phones:
        if not now - _OVERLAP <= phone.start <= phone.end <= MAX_SECONDS:
            cause = f"the phone of {name} at {phone.start:g} s is out of order, or ends after a day"
            raise VisemicError(cause, token=phone.name, remedy="Correct its times.")
        now = phone.end


def _read_textgrid(path: StrPath) -> list[Phone]:
    tiers = read_interval_tiers(path)
    named = [tier for tier in tiers if "phon" in tier.name.lower()] or tiers
    if len(named) != 1:
        cause = f"cannot tell which tier holds the phones: {listing([tier.name for tier in tiers])}"
        raise VisemicError(cause, remedy="Name one interval tier phones.")
    return [Phone(label.strip() or SILENCE, start, end) for start, end, label in named[0].intervals]
