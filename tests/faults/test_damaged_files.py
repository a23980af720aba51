"""Each tool reads each of its files after random damage, and succeeds soundly or says why not."""

import re
import shutil
import struct
from pathlib import Path

import pytest

from workshop import COMMANDS, results

WORDS = [b"", b"0", b"-1", b"1", b"3", b"1e-38", b"1e30", b"1e999", b"nan", b"-inf", b"99999999999"]
WORDS += [b"9" * 5000, b"\\000", b'""', b'"', b"\xff", b"\xc2\xb2", b"*", b"{", b"(", b"\n", b".."]
FLOATS = [float("nan"), float("inf"), 0, -1, 3e38, 1e-42, 1e19]
NOT_FINITE = re.compile(rb"(?<![^\s,=])-?(nan|inf)(?![^\s,]| for a lost)", re.IGNORECASE)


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
        for name in ("points/export.csv", "points/face.csv", "doubtful.csv"):
            made.pop(f"out/{name}", None)  # where nan and inf mark a lost frame
        texts = [text for text in made.values() if b"\0" not in text]
        assert not any(map(NOT_FINITE.search, [result.out.encode(errors="replace"), *texts]))
    shutil.rmtree("out")
    Path("out").mkdir()


@pytest.mark.parametrize("command", COMMANDS)
def test_random_damage(tool, command, chance, effort):
    result = tool(command)
    assert result.status == 0
    assert_sound(result, b"")
    for path in map(Path, COMMANDS[command].split()):
        whole = path.read_bytes()
        for damage in [b"", *(damaged(whole, chance) for _ in range(3 * effort))]:
            path.write_bytes(damage)  # left in the test's folder if it fails
            assert_sound(tool(command), damage)
        path.write_bytes(whole)
