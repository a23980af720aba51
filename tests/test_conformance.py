"""The recorded runs of HTK and HTS, through the installed commands."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from visemic.cli.main import HTK_TOOLS

CASES = Path(__file__).resolve().parents[2] / "shared/conformance/cases"
FAMILIES = sorted({case.name.partition("-")[0] for case in CASES.glob("*-*")}) or ["none"]


def check(shared, folder, patterns, launcher="", **environment):
    """Run the cases with tools that start this interpreter, perhaps under an emulator."""
    for tool in HTK_TOOLS:
        script = folder / tool
        script.write_text(f'#!/bin/sh\nexec {launcher} "{sys.executable}" -m visemic {tool} "$@"\n')
        script.chmod(0o755)
    command = [sys.executable, shared / "conformance/check.py", "--bin", folder, *patterns]
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("family", FAMILIES)
def test_cases(shared, tmp_path, family):
    check(shared, tmp_path, [f"{family}-*"])


EVERY_KERNEL = [
    "herest-4mix",
    "herest-full-covariance",
    "hts-hsmm-msd",
    "hhed-tree",
    "hmgens-em-c1",
    "hcopy-plp-0-d-a",
    "hvite-phone-bigram",
]


@pytest.mark.parametrize("instructions", ["baseline", "avx2"])
def test_cases_with_older_instructions(shared, tmp_path, instructions):
    check(shared, tmp_path, EVERY_KERNEL, VISEMIC_SIMD=instructions, VISEMIC_THREADS="3")


@pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"), reason="needs qemu-user"
)
def test_cases_on_a_processor_without_avx(shared, tmp_path):
    kernel = {"OPENBLAS_CORETYPE": "Nehalem"}  # in case the host's setting names a newer one
    check(shared, tmp_path, EVERY_KERNEL, "qemu-x86_64 -cpu Nehalem", **kernel)
