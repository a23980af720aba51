"""The viewers here are synthetic, and every server is the test's own, on 127.0.0.1."""

import threading

import numpy as np
import pytest
import soundfile
from werkzeug import Response
from werkzeug.serving import make_server

from visemic.mouth.phones import Phone
from visemic.present.player import mouth_data, sound_uri
from visemic.present.study import LOOPBACK, store
from visemic.present.study.server import application
from visemic.talker.demo.synthetic import speak

SECONDS = 0.1


def buffered(path):
    """Werkzeug's server leaves a file open if the browser hangs up while it is being sent."""
    app = application(path)
    return lambda request, start: Response.from_app(app, request, buffered=True)(request, start)


class Study:
    """Two trials, served from a thread."""

    def __init__(self, path):
        soundfile.write(sound := path.with_suffix(".wav"), np.zeros(int(8000 * SECONDS)), 8000)
        mouths = dict.fromkeys("ab", mouth_data(speak([Phone("aa", 0, 0.5)])))
        path.write_bytes(store.study_file([store.Stimulus("s", 0, sound_uri(sound), mouths)]))
        self.path, self.server = path, make_server(LOOPBACK, 0, buffered(path), threaded=True)
        self.address = f"http://{LOOPBACK}:{self.server.port}/"
        threading.Thread(target=self.server.serve_forever, args=[0.05]).start()

    def begin(self, page):
        page.goto(self.address)
        page.click("text=Begin")

    def answers(self):
        with store.opened(self.path) as opened:
            return [(answer.viewer, answer.choice) for answer in opened.answers()]


@pytest.fixture
def studies(tmp_path):
    both = [Study(tmp_path / f"{name}.study") for name in ("one", "two")]
    yield both
    for study in both:
        study.server.shutdown()


def answer(page, side="left"):
    for button in ["#left .play", "#right .play", f"#{side} .choose"]:
        page.click(button)


def says(page, text):
    page.wait_for_selector(f"#message:has-text('{text}')")


def test_each_study_remembers_its_viewer_who_counts_once(studies, screen):
    first, second = studies
    (left_open := screen.context.new_page()).goto(first.address)
    first.begin(screen)
    answer(screen)
    screen.wait_for_selector("#position:text('2')")
    assert screen.evaluate("document.documentElement.scrollWidth") == screen.viewport_size["width"]
    second.begin(screen)
    screen.goto(first.address)
    screen.click("text=Carry on")
    answer(screen, "right")
    screen.wait_for_selector("#done")
    screen.goto(first.address)
    assert "You have finished" in screen.inner_text("body")
    assert screen.locator("button").all_inner_texts() == ["Begin as a different person"]
    screen.goto(second.address)
    assert screen.is_visible("text=Carry on")
    left_open.click("text=Begin")
    left_open.wait_for_selector("#done")
    assert first.answers() == [(1, "left"), (1, "right")]


def test_failures_get_a_true_message_and_a_way_on(studies, screen):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    study = studies[0]
    screen.route("**/trial", lambda route: route.fulfill(status=500), times=1)
    study.begin(screen)
    says(screen, "had an error. The pair could not be loaded")
    screen.click("#retry")

    screen.route("**/choose/*", lose_the_reply, times=1)
    answer(screen)
    says(screen, "may or may not be saved")
    assert not screen.locator("#clips button:enabled").count()
    screen.click("#retry")
    says(screen, "Your choice was saved")

    screen.route("**/choose/*", lambda route: route.abort(), times=1)
    answer(screen, "right")
    screen.click("#retry")
    says(screen, "Your choice was not saved")

    screen.clock.install()
    hung = []
    screen.route("**/choose/*", lambda route: hung.append(route), times=1)
    screen.click("#right .choose")
    screen.clock.fast_forward(2000)
    says(screen, "Waiting for the server")
    screen.clock.fast_forward(8000)
    says(screen, "did not answer")
    hung[0].abort()
    screen.click("#retry")
    screen.click("#right .choose")
    screen.wait_for_selector("#done")
    assert study.answers() == [(1, "left"), (1, "right")]

    screen.goto(f"{study.address}viewers/mistyped/")
    screen.click("text=Go to the first page")
    screen.wait_for_selector("text=You have finished")
