"""The examples in docstrings run."""

import doctest
import inspect
import shutil
import subprocess
from importlib import import_module
from pathlib import Path

import pytest

import visemic
from manual_pages import PROJECT

PACKAGE = Path(visemic.__file__).parent
MODULES = [
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
    for path in sorted(PACKAGE.rglob("*.py"))
    if ">>> " in path.read_text()
]


def speak(text, path):
    if not shutil.which("espeak-ng"):
        pytest.skip("espeak-ng is not installed")
    subprocess.run(["espeak-ng", "-v", "en-us", "-s", "130", "-w", path, text], check=True)


@pytest.mark.parametrize("module", MODULES)
def test_a_modules_examples_run(desk, module):
    if module == visemic.align.__module__:  # it rightly finds no words in the desk's buzzing
        speak("What is said in it", "speech.wav")
    failed, tried = doctest.testmod(import_module(module), extraglobs={"visemic": visemic})
    assert tried
    assert not failed


def test_every_public_function_has_an_example_and_a_place_in_the_reference():
    public = {name: getattr(visemic, name) for name in visemic.__all__}
    functions = [*filter(inspect.isfunction, public.values()), visemic.Talker.animate]
    assert [function.__name__ for function in functions if ">>> " not in function.__doc__] == []
    page = (PROJECT / "docs/python.md").read_text()
    assert [name for name in public if f"| `{name}" not in page] == []
