"""Every answer here is synthetic: no person took part."""

import json
import re
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from itertools import permutations
from math import comb
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

import visemic
from visemic.errors import VisemicError
from visemic.formats.points import read_points, write_points
from visemic.present.study import store
from visemic.present.study.design import ORIGINAL, Design, create
from visemic.present.study.results import report
from visemic.present.study.server import application
from visemic.talker.demo.synthetic import make_corpus

VERSIONS = ["secretone", "secrettwo", ORIGINAL]
SECONDS = 0.7


@pytest.fixture(scope="module")
def material(tmp_path_factory):
    """Two talkers, and three clips cut short, of which s009 has a lost frame."""
    folder = tmp_path_factory.mktemp("study")
    corpus, held_out = folder / "corpus", folder / "list"
    make_corpus(corpus, count=10, sound=True)
    held_out.write_text("s007 s008 s009")
    talkers = [
        visemic.train(corpus, folder / name, method="triseme", preset=preset, valid=held_out).folder
        for name, preset in zip(VERSIONS, ["default", "paper"], strict=False)
    ]
    for path in (corpus / "audio").iterdir():
        samples, rate = soundfile.read(path)
        soundfile.write(path, samples[: int(SECONDS * rate)], rate)
    points = read_points(corpus / "points/s009.csv")
    points.values[5] = np.nan
    write_points(corpus / "points/s009.csv", points)
    return talkers, Design(corpus, held_out, sentences=2)


@pytest.fixture
def study(material, tmp_path):
    create(*material, tmp_path / "lips.study")
    return tmp_path / "lips.study"


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, time=lambda: clock.now)
    monkeypatch.setattr(store, "time", clock)
    return clock


def query(study, text):
    with closing(sqlite3.connect(study)) as database, database:
        return database.execute(text).fetchall()


class Viewer:
    def __init__(self, study, clock):
        self.client, self.clock = application(study).test_client(), clock
        self.home = self.client.post("/viewers").location

    def trial(self):
        return self.client.get(self.home + "trial").json

    def post(self, step):
        return self.client.post(self.home + step).status_code

    def watch(self, position, side, seconds=SECONDS):
        self.post(f"{position}/start/{side}")
        self.clock.now += seconds
        return self.post(f"{position}/finish/{side}")

    def answer(self, position, side):
        assert self.watch(position, "left") == self.watch(position, "right") == 200
        assert self.post(f"{position}/choose/{side}") == 200


def answer_synthetically(study, choose, trials=12):
    """Add a viewer for whom `choose(left, right)` gives the side."""
    with store.opened(study, writing=True) as opened:
        token = opened.add_viewer()
    pairs = "SELECT left_version, right_version FROM showings JOIN trials ON id = trial"
    dealt = query(study, f"{pairs} ORDER BY viewer DESC, position")[:trials]
    with store.opened(study, writing=True) as opened:
        for pair in dealt:
            showing = opened.showing(token)
            showing.watched = {"left": True, "right": True}
            showing.choose(choose(*pair))


def test_each_viewer_gets_every_pair_in_both_orders_shuffled(study, clock):
    viewers = [Viewer(study, clock) for _ in range(2)]
    for viewer in viewers:
        for position in range(1, 13):
            viewer.answer(position, "left")
        assert viewer.trial() == {"position": None}
    first, second = (
        query(study, f"SELECT sentence, left_version, right_version FROM answers WHERE viewer={i}")
        for i in (1, 2)
    )
    expected = [(name, *pair) for name in ("s007", "s008") for pair in permutations(VERSIONS, 2)]
    assert sorted(first) == sorted(second) == sorted(expected)
    dealt = [row[0] for row in query(study, "SELECT trial FROM showings ORDER BY viewer, position")]
    assert dealt[:12] != dealt[12:]


def test_viewers_see_the_right_mouths_and_nothing_that_names_them(study, clock):
    viewer = Viewer(study, clock)
    clips = {(s, v): json.loads(mouth) for s, v, mouth in query(study, "SELECT * FROM clips")}
    for position in range(1, 13):
        trial = viewer.trial()
        viewer.answer(position, "right")
        ((*_, name, left, right, _),) = query(study, f"SELECT * FROM answers WHERE {position=}")
        assert [trial["left"], trial["right"]] == [clips[name, left], clips[name, right]]
        assert set(trial) == {"position", "watched", "sound", "left", "right"}
        assert trial["left"].pop("frames") != trial["right"].pop("frames")
        assert trial["left"] == trial["right"]
    for path in ["/", viewer.home, "/study.js", "/study.css", "/mouth.js"]:
        with viewer.client.get(path) as response:
            assert response.status_code == 200
            assert not re.search("secret|original|triseme|s00|lips.study", response.text)


def test_a_choice_needs_both_clips_in_full_and_is_final(study, clock):
    viewer = Viewer(study, clock)
    assert viewer.post("1/finish/left") == viewer.post("1/choose/left") == 409
    assert viewer.watch(1, "left", SECONDS / 2) == 409
    viewer.post("1/start/right")
    assert viewer.watch(1, "left") == 200
    assert viewer.post("1/finish/right") == viewer.post("1/choose/left") == 409
    assert viewer.watch(2, "right") == 409 and viewer.watch(1, "right") == 200
    assert [viewer.post("1/choose/left"), viewer.post("1/choose/right")] == [200, 409]
    assert viewer.post("2/choose/left") == 409 and viewer.post("2/choose/middle") == 404
    assert query(study, "SELECT position, choice FROM answers") == [(1, "left")]


def test_strangers_are_turned_away(study):
    client = application(study).test_client()
    assert client.get("/viewers/guess/trial").status_code == 404
    assert client.get("/evaluation.html").status_code == 404
    assert client.get("/", headers={"Host": "other.test"}).status_code == 400
    shared = application(study, local=False).test_client()
    assert shared.get("/", headers={"Host": "other.test"}).status_code == 200


def test_the_report_of_synthetic_answers(cli, study, tmp_path):
    def by_rank(left, right):
        return "left" if VERSIONS.index(left) > VERSIONS.index(right) else "right"

    for _ in range(3):
        answer_synthetically(study, by_rank)
    answer_synthetically(study, lambda left, right: "left")
    answer_synthetically(study, by_rank, trials=0)
    result = cli("study", "report", study, "-o", "r")
    figures = json.loads((tmp_path / "r/figures.json").read_text())
    assert (figures["viewers"], figures["finished"], len(figures["answers"])) == (4, 4, 48)
    assert figures["left"]["share"] == 30 / 48 and len(figures["pairs"]) == 3
    for pair in figures["pairs"]:
        assert (pair["for_first"], pair["answers"], pair["changed"], pair["swaps"]) == (2, 16, 2, 8)
        assert pair["p"] == pytest.approx(2 * sum(comb(16, k) for k in range(3)) / 2**16)
        assert pair["p_by_viewer"] == pytest.approx(2 / 2**3)
    assert result.out.count("2 of 16 (12%)") == result.out.count("2 of 8 (25%)") == 3
    page = (tmp_path / "r/report.html").read_text()
    assert "0.00418" in page and "data:image/svg+xml" in page and "http" not in page


def test_a_report_of_one_answer_or_none(study, tmp_path):
    with pytest.raises(VisemicError, match="nobody has answered"):
        report(study)
    answer_synthetically(study, lambda left, right: "left", trials=1)
    for _ in range(2):  # a report beside the study must not replace it
        (pair,) = report(study, tmp_path).preferences
    assert (pair.answers, pair.p, pair.changed_share) == (1, 1, None)
    assert "Unfinished viewers" in (tmp_path / "report.html").read_text()


def test_a_changed_report_is_kept_and_the_other_kind_goes_beside_it(cli, material, study, tmp_path):
    talkers, design = material
    answer_synthetically(study, lambda left, right: "left", trials=1)
    assert "r/report.html" in cli("study", "report", study, "-o", "r").out
    (page := tmp_path / "r/report.html").write_text("my notes")
    assert "nobody changed: report.html" in cli("study", "report", study, "-o", "r").err
    (tmp_path / "one").write_text("s007")
    evaluate = ["evaluate", talkers[0], "--corpus", design.corpus, "--list", "one", "-o", "r"]
    assert "r/evaluation.html" in cli(*evaluate).out
    (tmp_path / "r/evaluation.json").write_text("{}")
    assert "nobody changed: evaluation.json" in cli(*evaluate).err
    assert page.read_text() == "my notes"


def test_creating_from_the_command_line(cli, material, tmp_path):
    talkers, design = material
    command = ["study", "create", *talkers, "--corpus", design.corpus, "--list", design.list_file]
    assert "but 2 have no lost frames" in cli(*command, "-o", "s").err
    assert "at least one sentence" in cli(*command, "-o", "s", "--sentences", 0).err
    assert "6 trials" in cli(*command, "-o", "s", "--sentences", 1).out
    before = (tmp_path / "s").read_bytes()
    assert "never replaced" in cli(*command, "-o", "s", "--sentences", 2).err
    assert (tmp_path / "s").read_bytes() == before
    assert cli("study", "run").status == 2 and "serve" in cli("study", "--help").out


@pytest.mark.parametrize("step", ["serve", "report"])
def test_other_files_and_schemas_are_refused(cli, study, tmp_path, step):
    (tmp_path / "text").write_text("no database" * 20)
    (tmp_path / "empty").touch()
    query(study, "PRAGMA user_version = 2")
    assert "unable to open" in cli("study", step, "absent").err
    assert "not a database" in cli("study", step, "text").err
    assert "this is not a study" in cli("study", step, "empty").err
    assert "has schema 2, and this version reads 1" in cli("study", step, study).err
    assert not (tmp_path / "absent").exists()


def test_a_port_in_use(cli, study):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("study", "serve", study, "--port", taken.getsockname()[1])
    assert result.status == 1 and "Choose another --port" in result.err


@contextmanager
def served(study, port=0):
    """Run the real command, and kill it without warning."""
    command = [sys.executable, "-m", "visemic", "study", "serve", study, "--port", str(port)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield int(re.search(r"http://127\.0\.0\.1:(\d+)/", server.stderr.readline())[1])
        finally:
            server.kill()


def test_a_synthetic_viewer_in_a_browser_outlasts_a_reload_and_a_crash(material, page, tmp_path):
    talkers, design = material
    study, errors = tmp_path / "lips.study", []
    create(talkers[:1], design._replace(sentences=1), study)
    page.on("pageerror", lambda error: errors.append(error))

    def can_choose():
        page.wait_for_selector("#left .play:enabled")
        return page.locator(".choose:enabled").count() == 2

    with served(study) as port:
        page.goto(f"http://127.0.0.1:{port}/")
        page.click("text=Begin")
        assert not can_choose()
        assert page.evaluate(PLAY_LEFT) == {"moved": True, "locked": True}
        assert not can_choose()
        page.evaluate(HIDE_WHILE_RIGHT_PLAYS)
        assert not can_choose() and "interrupted" in page.inner_text("#message")
        page.reload()
        page.click("#right .play")
        assert can_choose(), page.inner_text("#message")
        page.click("#right .choose")
        assert not can_choose() and page.inner_text("#position") == "2"
    page.click("#left .play")
    assert not can_choose() and "did not answer" in page.inner_text("#message")
    with served(study, port):
        page.goto(f"http://127.0.0.1:{port}/")
        page.click("text=Carry on")
        for button in ["#left .play", "#right .play", "#left .choose"]:
            page.click(button)
        page.wait_for_selector("#done")
    assert query(study, "SELECT viewer, choice FROM answers") == [(1, "right"), (1, "left")]
    assert not errors


PLAY_LEFT = """() => new Promise((resolve) => {
  const figure = document.getElementById("left"), draw = Mouth.prototype.draw, shapes = new Set();
  let locked = true;
  Mouth.prototype.draw = function (time) {
    draw.call(this, time);
    shapes.add(String(this.pointsAt(time)));
    locked &&= !document.querySelector("#clips button:enabled");
    const moved = this.canvas === figure.children[0];
    if (time === 0 && shapes.size > 1) resolve({ moved, locked });
  };
  figure.querySelector(".play").click();
})"""

HIDE_WHILE_RIGHT_PLAYS = """() => {
  const figure = document.getElementById("right");
  new MutationObserver(() => document.dispatchEvent(new Event("visibilitychange")))
    .observe(figure, { attributeFilter: ["class"] });
  figure.querySelector(".play").click();
}"""


def test_a_clip_that_is_out_of_step_is_never_shown(material, tmp_path):
    corpus, names = tmp_path / "corpus", tmp_path / "list"
    make_corpus(corpus, count=12, sound=True)
    points = read_points(corpus / "points/s007.csv")
    late = points.at(points.times - 0.15)._replace(times=points.times)
    write_points(corpus / "points/s007.csv", late)
    names.write_text("s007 s008 s009")
    stimuli = create(material[0], Design(corpus, names, sentences=2), tmp_path / "a.study")
    assert sorted(stimulus[0] for stimulus in stimuli) == ["s008", "s009"]
    with pytest.raises(VisemicError, match="but 2 have no lost frames or other faults"):
        create(material[0], Design(corpus, names, sentences=3), tmp_path / "b.study")
