"""The 39 phones of the CMU dictionary: how long they last, and other ways to write them."""

import re
from collections.abc import Sequence

from visemic.mouth.phones import Phone, plain_name

_MILLISECONDS = {
    55: "dh",
    65: "ah d n ng",
    75: "ih uh b g t l r v hh",
    85: "m w y z zh",
    100: "eh k p th jh",
    110: "er iy uw f s",
    125: "aa ae ao ch sh",
    145: "ey ow",
    170: "aw ay oy",
}
SECONDS = {phone: ms / 1000 for ms, phones in _MILLISECONDS.items() for phone in phones.split()}
"""Each phone's usual length in a clearly read sentence."""

_IPA_TABLE = """
aa ɑ ɒ; ae æ a; ah ə ʌ ɐ; ao ɔ; aw aʊ; ay aɪ; eh ɛ e; er ɜ ɝ ɚ; ey eɪ; ih ɪ ɨ ᵻ; iy i; ow oʊ əʊ o
oy ɔɪ; uh ʊ; uw u ʉ; ch tʃ ʧ; jh dʒ ʤ; dh ð; th θ; sh ʃ; zh ʒ; ng ŋ; hh h; y j; r ɹ r; g ɡ g; l ɫ l
d ɾ d; t ʔ t; k x k; w ʍ w; b b; f f; m m; n n; p p; s s; v v; z z
"""  # noqa: RUF001
_IPA = {
    symbol: row.split()[0] for row in re.split("[;\n]", _IPA_TABLE) for symbol in row.split()[1:]
}
_IPA_SYMBOL = re.compile("|".join(sorted(_IPA, key=len, reverse=True)))
_IPA_MARKS = re.compile("[\u02b0-\u036f]")
"""Stress, length, aspiration and tie bars."""
_FULL_CONTEXT = re.compile(r"[^-]+-([^+]+)\+.+")
_TIMIT = frozenset("ax axr ax-h ix ux el em en eng nx dx hv q bcl dcl gcl pcl tcl kcl".split())


def centre(label: str) -> str:
    """Return the phone of a label with context, such as HTS's `sil^hh-ah+l=ow@2_1`."""
    found = _FULL_CONTEXT.fullmatch(label)
    return found[1] if found else label


def is_arpabet(label: str) -> bool:
    name = plain_name(label)
    return name in SECONDS or name in _TIMIT


def from_ipa(label: str) -> list[str] | None:
    """Return the phones of one or two IPA sounds, none for a mark, and None for anything else."""
    bare = _IPA_MARKS.sub("", label)
    symbols = _IPA_SYMBOL.findall(bare)
    return [_IPA[s] for s in symbols] if "".join(symbols) == bare and len(symbols) < 3 else None


def spread(names: Sequence[str], start: float, end: float) -> list[Phone]:
    """Share a stretch of time among phones, in proportion to their usual lengths."""
    lengths = [SECONDS.get(name, 0.08) for name in names]
    scale, phones = (end - start) / (sum(lengths) or 1), []
    for name, length in zip(names, lengths, strict=True):
        phones.append(Phone(name, start, start := start + scale * length))
    return phones
