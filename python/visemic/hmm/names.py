"""Model names: the order that HTK keeps them in, and their contexts."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from visemic.arrays import Indices


def name_order(names: Iterable[str]) -> Indices:
    """Return the positions of the names in HTK's order: that of a hash of their bytes.

    Of names with one hash, the one given last comes first.
    """
    from visemic._kernels.mmf import name_keys  # label tools use this module without NumPy

    keys = name_keys(list(names))
    keys.sort()
    return (len(keys) - 1 - (keys & 0xFFFFFFFF)).astype("int32")


def in_name_order(names: Iterable[str]) -> list[str]:
    given = list(names)
    return [given[position] for position in name_order(given).tolist()]


def with_ties_reversed(listed: Mapping[str, str]) -> dict[str, str]:
    """Return a model list in which names of one hash have changed places, and no others have.

    HTK reverses such names when CL or AU makes a list the model set's own.
    """
    names = list(listed)
    places, sources = name_order(names), len(names) - 1 - name_order(names[::-1])
    moved = places != sources
    given = names.copy()
    for place, source in zip(places[moved].tolist(), sources[moved].tolist(), strict=True):
        names[place] = given[source]
    return dict(zip(names, map(listed.__getitem__, names), strict=True))


class Context(NamedTuple):
    """The parts of `left-centre+right`; a missing side is empty."""

    left: str
    centre: str
    right: str

    @staticmethod
    def of(name: str) -> Context:
        left, minus, rest = name.partition("-")
        if not minus:
            left, rest = "", name
        centre, _, right = rest.partition("+")
        return Context(left, centre, right)

    def __str__(self) -> str:
        left, centre, right = self
        return (f"{left}-" if left else "") + centre + (f"+{right}" if right else "")


def base_phone(name: str) -> str:
    """Return what lies after the first "-" and before the next "+"."""
    return name[name.find("-") + 1 :].partition("+")[0]
