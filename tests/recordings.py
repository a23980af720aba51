"""Runs the scripts in tests/recorded/, and compares their results with the recorded ones.

The comparison uses none of visemic's readers, so that a fault in one cannot hide itself.
"""

import math
import os
import re
import subprocess
from itertools import zip_longest
from pathlib import Path

import numpy as np

RECORDED = Path(__file__).parent / "recorded"
CASES = sorted(script.stem for script in RECORDED.glob("*.sh"))
TOLERANCE = 1e-3
"""Relative or absolute, for numbers that are not whole. All else must be equal."""

_TOKEN = re.compile(r"<\w+>|[*=,\[\]]|[^\s<*=,\[\]]+")
_NUMBER = re.compile(r"[-+]?\d+(\.\d*)?([eE][-+]?\d+)?")
_HEADER_BYTES = 12


def run_case(name, tools, folder, **environment):
    """Run a script in an empty folder, with the programs in `tools`. Return its out/."""
    (folder / "out").mkdir(parents=True)
    (folder / "recorded").symlink_to(RECORDED.resolve())
    (folder / "data").symlink_to(RECORDED.resolve() / "data")
    environment = os.environ | environment | {"PATH": f"{tools}:{os.defpath}"}
    environment.pop("HCONFIG", None)
    command = ["sh", "-e", f"recorded/{name}.sh"]
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, f"{name}: {result.stdout}{result.stderr}"
    return folder / "out"


def assert_same_results(found, expected):
    names = _file_names(expected)
    assert names, f"{expected} holds no recording"
    assert _file_names(found) == names
    for name in names:
        compare = _compare_parameters if name.suffix == ".fea" else _compare_texts
        compare((found / name).read_bytes(), (expected / name).read_bytes(), name)


def _file_names(folder):
    return sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())


def _compare_parameters(found, expected, name):
    assert found[:_HEADER_BYTES] == expected[:_HEADER_BYTES], f"{name}: the headers differ"
    values = [np.frombuffer(data[_HEADER_BYTES:], ">f4") for data in (found, expected)]
    np.testing.assert_allclose(*values, rtol=0, atol=TOLERANCE, err_msg=str(name))


def _compare_texts(found, expected, name):
    for (_, ours), (line, theirs) in zip_longest(
        _tokens(found), _tokens(expected), fillvalue=("end", "")
    ):
        assert _agree(ours, theirs), f"{name}, line {line}: {ours!r} instead of {theirs!r}"


def _tokens(data):
    lines = enumerate(data.decode("latin-1").split("\n"), 1)
    return [(number, token) for number, line in lines for token in _TOKEN.findall(line)]


def _agree(ours, theirs):
    if theirs.lstrip("-").isdigit() or not (_NUMBER.fullmatch(ours) and _NUMBER.fullmatch(theirs)):
        return ours == theirs
    return math.isclose(float(ours), float(theirs), rel_tol=TOLERANCE, abs_tol=TOLERANCE)
