import numpy as np
import pytest
import soundfile

import visemic
from visemic.mouth.motion import Animation
from visemic.mouth.phones import Phone
from visemic.present.demo import explained
from visemic.talker.demo.synthetic import speak

PHONES = [Phone(name, i / 25, (i + 1) / 25) for i, name in enumerate(["sil", "aw", "zh", "m"] * 9)]
WORDS = "Don't <b>stop</b>, Zoë: 42 & $more!"


@pytest.fixture
def show(tmp_path):
    def show(page, name="take", motion=None, **parts):
        animation = Animation(name, motion or speak(PHONES), PHONES, **parts)
        visemic.save(animation, tmp_path / "a.html")
        page.goto(f"{(tmp_path / 'a.html').as_uri()}#t=0")

    return show


@pytest.fixture
def sound(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(12_000), 8000)
    return tmp_path / "a.wav"


def time_of(page):
    return float(page.input_value("#scrub"))


def clipped(page, selector):
    return page.locator(selector).evaluate_all(
        "all => all.filter(one => one.scrollWidth > one.clientWidth).length"
    )


def test_the_words_phones_and_scrubber_fit(show, screen):
    show(screen, name="a_long_name_" * 9, text=WORDS)
    assert screen.inner_text("#words") == WORDS
    assert screen.locator("#scrub").bounding_box()["width"] > 350
    assert screen.locator("#phones span").count() == len(PHONES)
    assert not clipped(screen, "html, h1, #phones span")
    screen.locator("#scrub").fill("1.06")
    now = screen.locator(".now")
    assert now.inner_text() == "zh" and 0 < now.bounding_box()["x"] < screen.viewport_size["width"]


def test_five_minutes_go_by_single_frames(show, screen):
    show(screen, motion=speak(PHONES).at(np.arange(1500) / 5))
    screen.click("#forward")
    assert time_of(screen) == pytest.approx(0.2)
    for key, time in [("ArrowRight", 0.4), ("Shift+ArrowRight", 1.4), ("End", 299.8)]:
        screen.locator("#scrub").press(key)
        assert time_of(screen) == pytest.approx(time)
    screen.locator("body").press("ArrowLeft")
    assert screen.inner_text("#clock").endswith("frame 1498")
    assert "arrow keys step one frame" in screen.text_content("#keys")


def test_the_lips_follow_the_sound_when_something_else_pauses_it(show, screen, sound):
    show(screen, sound=sound)
    screen.select_option("#speed", "0.25")
    screen.click("#play")
    screen.wait_for_function("document.querySelector('audio').currentTime > 0")
    screen.evaluate("document.querySelector('audio').pause()")
    screen.wait_for_selector("#play:text('Play')")
    heard = screen.evaluate("document.querySelector('audio').currentTime")
    assert time_of(screen) == pytest.approx(heard, abs=0.001)
    screen.evaluate("document.querySelector('audio').play()")
    screen.wait_for_selector("#play:text('Pause')")

    screen.goto("about:blank")
    screen.go_back()
    screen.click("#play")
    rate = screen.evaluate("document.querySelector('audio').playbackRate")
    assert rate == float(screen.input_value("#speed"))


def test_the_demo_explains_its_mouths(screen, tmp_path):
    path = tmp_path / "demo.html"
    path.write_text(explained([Animation("a", speak(PHONES), PHONES)] * 3, ""))
    screen.goto(f"{path.as_uri()}#t=0")
    text = screen.inner_text("body")
    assert "The first two should match" in text and "GRID, a corpus of" in text
    assert "HMM" not in text and screen.locator("figcaption small").count() == 3
    assert all(canvas.bounding_box()["width"] > 140 for canvas in screen.locator("canvas").all())
    assert not clipped(screen, "html, figcaption")
