"""Random damage to a file, and what a command that reads it must still get right."""

import re
import shutil
import struct
from pathlib import Path

from workshop import results

WORDS = [b"", b"0", b"-1", b"1", b"3", b"1e-38", b"1e30", b"1e999", b"nan", b"-inf", b"99999999999"]
WORDS += [b"9" * 5000, b"\\000", b'""', b'"', b"\xff", b"\xc2\xb2", b"*", b"{", b"(", b"\n", b".."]
FLOATS = [float("nan"), float("inf"), 0, -1, 3e38, 1e-42, 1e19]
NOT_FINITE = re.compile(rb"(?<![^\s,=])-?(nan|inf)(?![^\s,]| for a lost)", re.IGNORECASE)
TRACKED = ("/points/export.csv", "/points/face.csv", "/points/take.csv", "/doubtful.csv")
"""Where nan and inf mark a lost frame."""


def damaged(data, chance):
    start = chance.randrange(len(data))
    end = start + chance.choice([1, 2, 4, 40])
    lines, kind = data.splitlines(keepends=True), chance.random()
    if kind < 0.55 and b"\0" not in data:
        pattern = rb"-?\d[\d.e+-]*" if kind < 0.35 and re.search(rb"\d", data) else rb"\w+|\S"
        start, end = chance.choice(list(re.finditer(pattern, data))).span()
        return data[:start] + chance.choice(WORDS) + data[end:]
    if kind < 0.3:
        start = chance.choice([start, start // 4 * 4])
        return data[:start] + struct.pack(">f", chance.choice(FLOATS)) + data[start + 4 :]
    if kind < 0.7:
        start = chance.choice([start, start % 48])
        return data[:start] + chance.randbytes(1) + data[start + 1 :]
    if kind < 0.85:
        lines[chance.randrange(len(lines))] = chance.choice([b"", chance.choice(lines)])
        return b"".join(lines)
    return data[:start] + chance.choice([b"", data[end:], data[start:end] * 2 + data[end:]])


def assert_sound(result, damage):
    made = results()
    if result.status:
        assert result.err and not made
    elif b"nan" not in damage and b"inf" not in damage:  # it may have become a name
        texts = [t for name, t in made.items() if b"\0" not in t and not name.endswith(TRACKED)]
        assert not any(map(NOT_FINITE.search, [result.out.encode(errors="replace"), *texts]))
    shutil.rmtree("out")
    Path("out").mkdir()
