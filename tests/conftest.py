import os
import shutil
import signal
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from visemic._kernels import hmm as kernels
from visemic.cli.main import run

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")
os.environ["VISEMIC_ENCODER"] = "none"  # only the tests of the encoder itself need the hub
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs ignore it


@pytest.fixture(scope="session")
def shared():
    """Reference material beside the project. Without it tests skip, but in CI fail."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("../shared is absent")
    return folder


@pytest.fixture(params=["baseline", "avx2", "avx512"])
def instruction_set(request, monkeypatch):
    """Run a test with each instruction set that this processor has."""
    monkeypatch.setenv("VISEMIC_SIMD", request.param)
    if kernels.instruction_set() != request.param:
        pytest.skip(f"this processor lacks {request.param}")
    return request.param


@pytest.fixture
def no_extras(monkeypatch):
    from visemic.talker.english.lexicon import _cmu_lines
    from visemic.talker.voices.phone_loop import english_loop

    monkeypatch.setitem(sys.modules, "pocketsphinx", None)
    for loaded_earlier in _cmu_lines, english_loop:
        loaded_earlier.cache_clear()


@pytest.fixture
def installed(monkeypatch):
    """Put the commands on the PATH of child processes."""
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    if not shutil.which("visemic"):
        pytest.skip("the commands are not installed")


@dataclass
class Result:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run `cli("HList", "-h", path)` in this process, inside the test's own folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("HCONFIG", raising=False)

    def call(*arguments):
        status = run([str(argument) for argument in arguments])
        return Result(status, *capsys.readouterr())

    return call


def pytest_collection_modifyitems(items):
    """Run the browser's tests last, since its event loop and thread stay until the session ends."""
    items.sort(key=lambda item: "browser" in item.fixturenames)


@pytest.fixture(scope="session")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium,
            args=["--disable-background-networking", "--disable-gpu"],
            chromium_sandbox=os.geteuid() != 0,
        )
        yield browser
        browser.close()


def _page_in(browser, **device):
    errors = []
    with browser.new_context(**device) as context:
        context.on("weberror", lambda event: errors.append(event.error))
        yield context.new_page()
    assert not errors


@pytest.fixture
def page(browser):
    """A page in headless Chromium, with its own storage. An error in a script fails the test."""
    yield from _page_in(browser, viewport={"width": 1000, "height": 600})


@pytest.fixture
def phone(browser):
    """The same on a small touch screen."""
    size = {"width": 390, "height": 750}
    yield from _page_in(browser, viewport=size, is_mobile=True, has_touch=True)


@pytest.fixture(params=["page", "phone"])
def screen(browser, request):
    """Each of the two in turn."""
    return request.getfixturevalue(request.param)
