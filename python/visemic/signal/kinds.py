"""Parameter kinds, such as MFCC_0_D_A: a base kind and a set of one-letter qualifiers."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from visemic.errors import HtkError

BASE_KINDS = (
    "WAVEFORM LPC LPREFC LPCEPSTRA LPDELCEP IREFC MFCC FBANK MELSPEC USER DISCRETE PLP ANON".split()
)
"""In the order of their codes. ANON stands for whatever the source has."""

_BASE_BITS = 0o77
# In the order in which HTK spells them.
_QUALIFIER_BITS = {
    "E": 0o100,
    "D": 0o400,
    "N": 0o200,
    "A": 0o1000,
    "T": 0o100000,
    "C": 0o2000,
    "K": 0o10000,
    "Z": 0o4000,
    "0": 0o20000,
    "V": 0o40000,
}


class Kind(NamedTuple):
    """Kinds are equal whatever order their qualifiers were written in; `str` gives HTK's order."""

    base: str
    qualifiers: frozenset[str] = frozenset()

    @staticmethod
    def parse(text: str) -> Kind:
        base, *qualifiers = text.upper().split("_")
        if base not in BASE_KINDS:
            remedy = f"Start it with one of {', '.join(BASE_KINDS)}."
            raise HtkError(6370, "this is not a parameter kind", token=text, remedy=remedy)
        for letter in qualifiers:
            if letter not in _QUALIFIER_BITS:
                remedy = f"Use {' '.join(f'_{known}' for known in _QUALIFIER_BITS)}."
                raise HtkError(6370, f"_{letter} is not a qualifier", token=text, remedy=remedy)
        return Kind(base, frozenset(qualifiers))

    @staticmethod
    @cache
    def from_code(code: int) -> Kind | None:
        """Return the kind that a file header's 16 bits stand for, if they stand for one."""
        if code & _BASE_BITS >= BASE_KINDS.index("ANON"):
            return None
        qualifiers = frozenset(letter for letter, bit in _QUALIFIER_BITS.items() if code & bit)
        return Kind(BASE_KINDS[code & _BASE_BITS], qualifiers)

    @property
    @cache  # noqa: B019 (kinds are few, and asked about for every file)
    def code(self) -> int:
        return BASE_KINDS.index(self.base) + sum(map(_QUALIFIER_BITS.__getitem__, self.qualifiers))

    def __str__(self) -> str:
        return "_".join([self.base, *filter(self.has, _QUALIFIER_BITS)])

    def has(self, letter: str) -> bool:
        return letter in self.qualifiers

    @cache  # noqa: B019
    def plus(self, letters: str) -> Kind:
        return Kind(self.base, self.qualifiers.union(letters))

    @cache  # noqa: B019
    def without(self, letters: str) -> Kind:
        return Kind(self.base, self.qualifiers.difference(letters))

    @property
    def orders(self) -> int:
        """How many blocks a vector has: the statics, and one for each of _D, _A and _T."""
        return 1 + len(self.qualifiers.intersection("DAT"))

    @property
    def energies(self) -> str:
        """Which of C0 ("0") and log energy ("E") end each block, in that order."""
        return "".join(filter(self.has, "0E"))

    def block_width(self, width: int) -> int:
        """Return the width of each block of a vector, counting an energy that _N has removed."""
        block, spare = divmod(width + self.has("N"), self.orders)
        if spare or block < len(self.energies):
            remedy = "Check the kind in the file's header."
            raise HtkError(6371, f"a {self} vector cannot have {width} values", remedy=remedy)
        return block


WAVEFORM = Kind("WAVEFORM")
ANON = Kind("ANON")
