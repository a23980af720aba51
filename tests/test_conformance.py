"""The tools agree with recorded runs of HTK and HTS: ours in recorded/, and those in ../shared."""

import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from recordings import CASES, RECORDED, assert_same_results, run_case
from visemic.cli.main import HTK_TOOLS

SHARED_CASES = Path(__file__).resolve().parents[2] / "shared/conformance/cases"
FAMILIES = sorted({case.name.partition("-")[0] for case in SHARED_CASES.glob("*-*")}) or ["none"]
EVERY_KERNEL = [
    "hbuild",
    "hcopy",
    "herest-full",
    "herest-mixtures",
    "hhed-trees",
    "hts-hmgens",
    "hts-multi-space",
]


def tools_in(folder, launcher=""):
    """Write commands that start this interpreter, perhaps under an emulator."""
    for tool in HTK_TOOLS:
        script = folder / tool
        script.write_text(f'#!/bin/sh\nexec {launcher} "{sys.executable}" -m visemic {tool} "$@"\n')
        script.chmod(0o755)
    return folder


def check(name, folder, launcher="", **environment):
    results = run_case(name, tools_in(folder, launcher), folder / "work", **environment)
    assert_same_results(results, RECORDED / name)


@pytest.mark.parametrize("name", CASES)
def test_recorded_case(tmp_path, name):
    check(name, tmp_path)


@pytest.mark.parametrize("name", EVERY_KERNEL)
@pytest.mark.parametrize("instruction_set", ["baseline", "avx2"], indirect=True)
def test_with_older_instructions(tmp_path, name, instruction_set):
    check(name, tmp_path, VISEMIC_THREADS="3")


@pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"), reason="needs qemu-user"
)
@pytest.mark.parametrize("name", EVERY_KERNEL)
def test_on_a_processor_without_avx(tmp_path, name):
    kernel = {"OPENBLAS_CORETYPE": "Nehalem"}  # in case the host's setting names a newer one
    check(name, tmp_path, f"{shutil.which('qemu-x86_64')} -cpu Nehalem", **kernel)


def test_the_cases_reach_every_tool():
    scripts = "".join((RECORDED / f"{name}.sh").read_text() for name in CASES)
    assert set(HTK_TOOLS) <= set(re.findall(r"^ *(H\w+) ", scripts, re.MULTILINE))


@pytest.mark.parametrize(
    "wrong", ["a 2000000 1.503", "a 2000001 1.5", "b 2000000 1.5", "a 2000000"]
)
def test_the_comparison_sees_a_difference(tmp_path, wrong):
    for name, text in {
        "right": "a 2000000 1.5",
        "close": "a  2000000 1.5001",
        "wrong": wrong,
    }.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "file").write_text(text)
    assert_same_results(tmp_path / "close", tmp_path / "right")
    with pytest.raises(AssertionError, match="instead of"):
        assert_same_results(tmp_path / "wrong", tmp_path / "right")


@pytest.mark.parametrize("family", FAMILIES)
def test_shared_cases(shared, tmp_path, family):
    command = [shared / "conformance/check.py", "--bin", tools_in(tmp_path), f"{family}-*"]
    result = subprocess.run([sys.executable, *command], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
