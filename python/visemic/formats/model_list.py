"""Model lists: on each line a logical name, then its physical model's name if that differs."""

from collections.abc import Mapping

from visemic.errors import HtkError, StrPath
from visemic.formats.commented import parse_lines
from visemic.formats.files import decode, read_text_bytes
from visemic.formats.hints import LIST_SIGNS, note_signs, note_title
from visemic.formats.strings import is_plain, quote, split
from visemic.report import SILENT, Reporter


def read_model_list(path: StrPath, reporter: Reporter = SILENT) -> dict[str, str]:
    """Return the physical name for each logical one, in the order of the file."""
    data = read_text_bytes(path, 7010, "HMMLIST")
    note_signs(data, path, LIST_SIGNS, reporter)
    note_title(data, path, reporter)
    text = decode(data)
    if not any(mark in text for mark in " \t\"'\\"):
        names = split(text)
        if len(listed := dict(zip(names, names, strict=True))) == len(names):
            return listed
    elif is_plain(text.replace(" ", "").replace("\n", "")):  # a tied list can be very long
        rows = list(filter(None, map(str.split, text.split("\n"))))
        if len(listed := {row[0]: row[-1] for row in rows if len(row) <= 2}) == len(rows):
            return listed
    physical: dict[str, str] = {}
    parse_lines(text, path, lambda line: _add(physical, split(line)), comment=None)
    return physical


def _add(physical: dict[str, str], names: list[str]) -> None:
    if len(names) > 2:
        remedy = "Write one model on each line, then the model it is tied to, if any, and no title."
        raise HtkError(7060, "a line has too many names", token=names[2], remedy=remedy)
    if names and names[0] in physical:
        remedy = "Remove one of the two lines."
        raise HtkError(7036, "a model is listed twice", token=names[0], remedy=remedy)
    if names:
        physical[names[0]] = names[-1]


def format_model_list(physical: Mapping[str, str]) -> str:
    """Return the lines of a list, in the order given."""
    spelt = (
        str if is_plain("".join([*physical, *physical.values()])) and "" not in physical else quote
    )
    return "".join(
        [
            f"{spelt(name)}\n" if name == model else f"{spelt(name)} {spelt(model)}\n"
            for name, model in physical.items()
        ]
    )
