"""Writing lattices in HTK's standard lattice format, as text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Indices, Ragged, indices, starts_of
from visemic.formats.columns import Chosen, Texts, escaped, packed, printed, unpacked
from visemic.formats.files import encode
from visemic.hmm.lattice import NULL, Lattice, Scales
from visemic.hmm.network import NULL_WORD
from visemic.labels.table import LabelTable
from visemic.signal.features import TICKS_PER_SECOND

LATTICE_LETTERS = "Atvaldmnr"
"""A puts words on arcs. The others ask for times, pronunciation numbers, acoustic and language
scores, alignments with their durations and scores, and pronunciation scores."""

_Field = tuple[str, Chosen | Indices | Doubles]


class Heading(NamedTuple):
    utterance: str = ""
    language_model: str = ""
    dictionary: str = ""
    scales: Scales = Scales()
    acoustic_scale: float = 1.0


def format_lattice(lattice: Lattice, heading: Heading, letters: str) -> Iterator[bytes]:
    """`letters` chooses from LATTICE_LETTERS."""
    nodes, arcs = (np.arange(len(n), dtype=np.int32) for n in (lattice.words, lattice.sources))
    yield encode(f"{_heading(heading, letters)}N={len(nodes):<4} L={len(arcs):<5}\n")
    node_fields: list[_Field] = [("I=%-4d ", nodes)]
    arc_fields: list[_Field] = [("J=%-5d ", arcs)]
    arc_fields += [("S=%-4d ", lattice.sources), ("E=%-4d ", lattice.targets)]
    if "t" in letters:
        node_fields.append(("t=%-5.2f ", lattice.times))
    if "A" in letters:
        arc_fields += _word_fields(lattice, lattice.targets, letters)
    else:
        node_fields += _word_fields(lattice, nodes, letters)
    scores = [("a=%-9.2f ", lattice.acoustic), ("l=%-7.3f ", lattice.language)]
    scores.append(("r=%-6.2f ", lattice.pronunciation))
    arc_fields += [field for field in scores if field[0][0] in letters]
    if "d" in letters and lattice.alignments:
        present = indices(lattice.alignments.lengths > 0)
        arc_fields.append(("%s", Chosen(packed(["", "d="]), present)))
        arc_fields.append(("%s", Chosen.every(_with_only(lattice.alignments, letters))))
    for fields in node_fields, arc_fields:
        yield from printed("".join(f for f, _ in fields) + "\n", *(column for _, column in fields))


def _heading(heading: Heading, letters: str) -> str:
    utterance, model, dictionary = (re.sub(r"\s", "_", name) for name in heading[:3])
    grammar, pronunciation, penalty = heading.scales
    return (
        "VERSION=1.0\n"
        + f"UTTERANCE={utterance}\n" * bool(utterance)
        + f"lmname={model}\nlmscale={grammar:<6.2f} wdpenalty={penalty:<6.2f}\n" * bool(model)
        + f"prscale={pronunciation:<6.2f}\n" * ("r" in letters)
        + f"acscale={heading.acoustic_scale:<6.2f}\n" * ("a" in letters)
        + f"vocab={dictionary}\n" * bool(dictionary)
    )


def _word_fields(lattice: Lattice, nodes: Indices, letters: str) -> list[_Field]:
    names = escaped(packed([NULL_WORD, *lattice.names]))
    words: _Field = ("W=%-19s ", Chosen(names, lattice.words[nodes] - NULL))
    if "v" not in letters:
        return [words]
    variants = [f"v={number:<2} " for number in range(lattice.variants.max() + 1)]
    variants[0] *= "A" in letters
    return [words, ("%s", Chosen(packed(variants), lattice.variants[nodes]))]


def _with_only(alignments: Texts, letters: str) -> Texts:
    """Leave out the durations (m) or scores (n) that were not asked for."""
    if "m" in letters and "n" in letters:
        return alignments
    kept = r"\1" * ("m" in letters) + r"\2" * ("n" in letters)
    texts = unpacked(alignments, np.arange(len(alignments)))
    return packed([re.sub("(,[^,:]*)(,[^,:]*)?(?=:)", kept, text) for text in texts])


def alignment_texts(table: LabelTable) -> Texts:
    """Spell each alternative of a table as an arc's alignment."""
    opens = np.zeros(len(table.ids[0]) + 1, np.int32)
    opens[table.alternative_rows] = 1
    lines = printed(
        "%s%s,%.2f,%.2f:\n",
        Chosen(packed(["", ":"]), opens[:-1]),
        Chosen(escaped(packed(table.names)), table.ids[0]),
        (table.ends - table.starts) / TICKS_PER_SECOND,
        table.scores[0].astype(float),
    )
    text = np.frombuffer(b"".join(lines), np.uint8)
    ends = text == ord("\n")
    starts = starts_of(np.diff(np.flatnonzero(ends), prepend=-1) - 1)
    return Ragged(text[~ends], starts[table.alternative_rows])
