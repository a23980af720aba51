"""Word networks in HTK's standard lattice format, as text. Sub-networks are expanded on reading."""

import math
import re
from collections.abc import Iterator

import numpy as np

from visemic._kernels import texts as kernel
from visemic.arrays import indices
from visemic.errors import HtkError, StrPath, VisemicError
from visemic.formats.columns import Chosen, escaped, packed, printed
from visemic.formats.files import decode, read_text_bytes, write_file
from visemic.formats.strings import QUOTED, unescape, unquote
from visemic.hmm.network import MAX_NETWORK_SIZE, NULL_WORD, Network

Fields = dict[str, str]

# A quote that is never closed is part of the word, as in HTK's own W='em.
_FIELD = re.compile(rf"(\w+)=((?:{QUOTED})(?!\S)|(?:\\.|\S)+)|(\S+)", re.ASCII)
_USUAL_HEADING = re.compile(
    rb"(?:#.*\n|(?:VERSION|UTTERANCE|lm\w+|wdpenalty)=\S*+|\s)*+"
    rb"N=(\d{1,9})\s+L=([1-9]\d{0,8}) *\n"
)
_USUAL_NODE = re.compile(r"^I=(\d{1,9})[ \t]+W=(\S+)(?<!\\)[ \t]*\n", re.ASCII | re.MULTILINE)
_SHORT_NAMES = {"NODES": "N", "LINKS": "L", "WORD": "W", "START": "S", "END": "E"}
_SHORT_NAMES |= {"SUBLAT": "S", "language": "l", "var": "v"}


def _bad(cause: str, token: str | None = None, number: int = 8250) -> VisemicError:
    return HtkError(number, cause, token=token, remedy="Correct or rebuild the network.")


def _fields(line: str) -> Fields:
    found = _FIELD.findall(line)
    if junk := next((junk for _, _, junk in found if junk), None):
        raise _bad("expected NAME=value (binary fields are not supported)", junk)
    return {_SHORT_NAMES.get(name, name): value for name, value, _ in found}


def _index(text: str | None, count: int, field: str) -> int:
    if text is None or not text.isdecimal() or len(text) > 12 or int(text) >= count:
        raise _bad(f"{field}= must be a whole number below {count}", text, 8251)
    return int(text)


def _number(text: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise _bad("expected a number", text, 8251)


def _word(spelling: str) -> str | None:
    unclosed = spelling[0] in "'\"" and not re.fullmatch(QUOTED, spelling)
    word = unescape(spelling) if unclosed else unquote(spelling)
    return None if word == NULL_WORD else word


class _Reader:
    """Reads one network or sub-network."""

    def __init__(self, parts: dict[str, Network], most_lines: int) -> None:
        self.parts, self.most_lines = parts, most_lines
        self.header: Fields = {}
        self.words: list[str | None] = []
        self.variants: list[int] = []
        self.node_count = self.arc_count = 0
        self.nodes_seen: set[int] = set()
        self.arcs: dict[int, tuple[int, int, float]] = {}
        self.added_arcs: list[tuple[int, int, float]] = []
        self.uses: dict[int, Network] = {}

    def read(self, line: str) -> None:
        fields = _fields(line)
        if "J" in fields:
            self._arc(fields)
        elif "I" in fields:
            self._node(fields)
        elif self.nodes_seen or self.arcs:
            raise _bad("expected a node (I=) or an arc (J=)", line)
        else:
            self.header |= fields
            self.arc_count = _index(self.header.get("L", "0"), self.most_lines, "L")
            self.node_count = _index(self.header.get("N", "0"), self.most_lines + 1, "N")
            self.words, self.variants = [None] * self.node_count, [0] * self.node_count

    def _node(self, fields: Fields) -> None:
        node = _index(fields["I"], self.node_count, "I")
        if node in self.nodes_seen:
            raise _bad("the node is defined twice", fields["I"], 8251)
        self.nodes_seen.add(node)
        self.words[node] = _word(fields.get("W", NULL_WORD))
        self.variants[node] = _index(fields.get("v", "0"), 1 << 16, "v")
        if "L" in fields:
            if fields["L"] not in self.parts:
                raise _bad("no sub-network of this name comes earlier", fields["L"], 8253)
            self.uses[node] = self.parts[fields["L"]]

    def _arc(self, fields: Fields) -> None:
        arc = _index(fields["J"], self.arc_count, "J")
        if arc in self.arcs:
            raise _bad("the arc is defined twice", fields["J"], 8251)
        source, target = (_index(fields.get(end), self.node_count, end) for end in "SE")
        if word := _word(fields.get("W", NULL_WORD)):
            self.added_arcs.append((len(self.words), target, 0.0))
            target = len(self.words)
            self.words.append(word)
            self.variants.append(_index(fields.get("v", "0"), 1 << 16, "v"))
        self.arcs[arc] = source, target, self._log_probability(fields["l"]) if "l" in fields else 0

    def _log_probability(self, text: str) -> float:
        value = _number(text)
        if "base" not in self.header:
            return value
        base = _number(self.header["base"])
        if base < 0 or base == 1 or (base == 0 and value <= 0):
            raise _bad(f"the score has no meaning with base={base:g}", text, 8251)
        return value * math.log(base) if base else math.log(value)

    def finish(self) -> Network:
        if not self.node_count:
            raise _bad("the size line, N=nodes L=arcs, is missing")
        if len(self.arcs) < self.arc_count or 0 < len(self.nodes_seen) < self.node_count:
            found = f"{len(self.nodes_seen)} nodes and {len(self.arcs)} arcs"
            raise _bad(f"N={self.node_count} L={self.arc_count}, but there are {found}")
        listed = [self.arcs[arc] for arc in range(len(self.arcs))] + self.added_arcs
        network = Network.of(self.words, listed)._replace(variants=self.variants)
        _ = network.start, network.end
        return _expanded(network, self.uses) if self.uses else network


def _expanded(network: Network, uses: dict[int, Network]) -> Network:
    """Put a copy of a sub-network after each node that names one; that node stays, as a null."""
    if sum(len(part.words) + len(part.sources) for part in uses.values()) > MAX_NETWORK_SIZE:
        raise _bad(f"the sub-networks expand to over {MAX_NETWORK_SIZE} nodes and arcs", None, 8253)
    words, variants = list(network.words), list(network.variants or ())
    exits = np.arange(len(words))
    sources, targets, scores = [], [network.targets], [network.log_probabilities]
    for node, part in uses.items():
        offset = len(words)
        exits[node] = offset + part.end
        sources.append(np.hstack([part.sources + offset, node]))
        targets.append(np.hstack([part.targets, part.start]) + offset)
        scores.append(np.hstack([part.log_probabilities, 0.0]))
        words += part.words
        variants += part.variants or ()
    all_sources = indices(np.concatenate([exits[network.sources], *sources]))
    all_targets = indices(np.concatenate(targets))
    return Network(words, all_sources, all_targets, np.concatenate(scores), variants)


def _usual_network(data: bytes) -> Network | None:
    """Read, all at once, a network that is laid out as HBuild and HParse write theirs."""
    if not (size := _USUAL_HEADING.match(data)) or not (start := data.find(b"\nJ=") + 1):
        return None
    text, count = decode(data[size.end() : start]), int(size[1])
    nodes = _USUAL_NODE.findall(text)
    if not len(nodes) == text.count("\n") == count:
        return None
    arcs = kernel.read_usual_arcs(data, start, count)
    if len(arcs[0]) != int(size[2]) or [int(number) for number, _ in nodes] != list(range(count)):
        return None
    words = [word if word.isalnum() else _word(word) for _, word in nodes]
    network = Network(words, *arcs, [0] * count)
    _ = network.start, network.end
    return network


def _any_network(text: str) -> Network:
    parts: dict[str, Network] = {}
    reader = _Reader(parts, text.count("\n") + 1)
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        try:
            if line == "." and "S" in reader.header:
                parts[reader.header["S"]] = reader.finish()
                reader = _Reader(parts, reader.most_lines)
            elif line and line != "." and line[0] != "#":
                reader.read(line)
        except VisemicError as error:
            error.line = number
            raise
    return reader.finish()


def read_network(path: StrPath) -> Network:
    data = read_text_bytes(path, 8210)
    try:
        return _usual_network(data) or _any_network(decode(data))
    except VisemicError as error:
        raise error.located(path) from None


def format_network(network: Network, scores: bool = True) -> Iterator[bytes]:
    nodes, arcs = (np.arange(len(n), dtype=np.int32) for n in (network.words, network.sources))
    yield b"VERSION=1.0\nN=%-4d L=%-5d\n" % (len(nodes), len(arcs))
    words = Chosen(escaped(packed([word or NULL_WORD for word in network.words])), nodes)
    used, ids = np.unique(network.variants or 0 * nodes, return_inverse=True)
    variants = Chosen(packed([f" v={v}" if v else "" for v in used.tolist()]), indices(ids))
    yield from printed("I=%-4d W=%-19s%s\n", nodes, words, variants)
    template, columns = "J=%-5d S=%-4d E=%-4d", (arcs, network.sources, network.targets)
    if scores:
        yield from printed(f"{template} l=%.2f\n", *columns, network.log_probabilities)
    else:
        yield from printed(f"{template}\n", *columns)


def write_network(path: StrPath, network: Network, scores: bool = True) -> None:
    """Log probabilities are written to two decimals, as HTK does, unless `scores` is false."""
    write_file(path, format_network(network, scores), 8211)
