import os
import random
import shutil
import sys

import pytest

import workshop


@pytest.fixture(scope="session")
def built_workshop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workshop")
    workshop.build(folder)
    return folder


@pytest.fixture
def tool(cli, built_workshop, tmp_path):
    """Run a command line in a copy of the workshop."""
    shutil.copytree(built_workshop, tmp_path, dirs_exist_ok=True)

    def call(command):
        for stream in (sys.stdout, sys.stderr):  # pytest's own refuse names that are not UTF-8
            stream.reconfigure(errors="backslashreplace")
        return cli(*(command.split() if isinstance(command, str) else command))

    return call


@pytest.fixture
def chance(request):
    return random.Random(f"{request.node.name} {os.environ.get('VISEMIC_FUZZ_SEED', '')}")


@pytest.fixture
def effort():
    return int(os.environ.get("VISEMIC_FUZZ", "1"))
