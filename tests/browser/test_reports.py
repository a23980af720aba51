import json
import shutil

import numpy as np
import pytest

import visemic
from visemic.hmm.trees import Question, Tree, TreeView
from visemic.present.study import store
from visemic.present.study.design import Design, create
from visemic.present.study.results import report
from visemic.present.tree_drawing import draw_trees
from visemic.talker.demo.synthetic import make_corpus

LONG = "a_rather_long_name_for_an_experiment_with_many_settings_in_it_"


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """An evaluation, then a study with one synthetic answer, of talkers with long, equal names."""
    folder = tmp_path_factory.mktemp("reports")
    corpus, held_out, study = folder / "corpus", folder / "test.txt", folder / "lips.study"
    make_corpus(corpus, count=9, sound=True)
    held_out.write_text("s008")
    talkers = [folder / f"{LONG}{number}" / "talker" for number in (1, 2)]
    visemic.train(corpus, talkers[0], method="triseme", preset="paper", valid=held_out)
    shutil.copytree(*talkers)
    visemic.evaluate(talkers, corpus, folder / "r", list_file=held_out, closed=2.5)
    create(talkers, Design(corpus, held_out, sentences=1), study)
    with store.opened(study, writing=True) as opened:
        showing = opened.showing(opened.add_viewer())
        showing.watched = {"left": True, "right": True}
        showing.choose("left")
    for _ in range(2):
        report(study, folder / "r")
    return folder / "r"


def in_view(page, locator):
    box, size = locator.bounding_box(), page.evaluate("[innerWidth, innerHeight]")
    return 0 <= box["x"] <= size[0] - box["width"] and 0 <= box["y"] <= size[1] - box["height"]


def test_both_reports_survive_and_open_with_their_verdicts(reports, screen):
    assert "results" in json.loads((reports / "figures.json").read_text())
    assert "pairs" in json.loads((reports / "study.json").read_text())
    for name, verdict in {"study": "This is not certain", "report": "cannot be told apart"}.items():
        screen.goto((reports / f"{name}.html").as_uri())
        assert verdict in screen.inner_text("#verdict") and in_view(
            screen, screen.locator("#verdict")
        )
        width = screen.evaluate("document.documentElement.scrollWidth")
        assert width == screen.viewport_size["width"]
    text = screen.inner_text("body")
    assert f"{LONG}1/talker (from phones)" in text and "less than 2.5 px apart" in text
    assert str(reports.parent) not in text
    first_figure = screen.locator("#measures td").nth(2).bounding_box()
    assert first_figure["x"] + first_figure["width"] < width
    assert screen.locator("#measures").bounding_box()["width"] < 1000


def test_a_tree_of_1700_leaves_shows_its_path_and_opens_its_branches(screen, tmp_path):
    nodes = 1699
    below = np.arange(1, 2 * nodes + 1).reshape(-1, 2)
    branches = np.where(below < nodes, -below, below - nodes + 1)
    questions = [Question(f"L_Question_{node}", ("a-*",)) for node in range(nodes)]
    leaves = [f"leaf_{number}" for number in range(nodes + 1)]
    tree = Tree("a", 2, (), [question.name for question in questions], branches, leaves)
    view = TreeView("a[2]", tree, questions, [(2**depth - 1, False) for depth in range(11)])
    (path := tmp_path / "trees.svg").write_text(draw_trees([view], "b-a+b"))
    screen.goto(path.as_uri())
    assert screen.evaluate("visualViewport.scale") == 1
    taken = screen.locator("g.taken").all()
    assert len(taken) == 12 and all(box.bounding_box()["x"] < 30 for box in taken)
    size = screen.locator("svg").bounding_box()
    assert size["width"] < 1000 and size["height"] < 640 and in_view(screen, taken[0])
    assert screen.locator("g.leaf").count() == 1700
    assert screen.locator("g:not([display]) > g.leaf").count() == 2
    screen.locator("g.folded").first.click()
    assert screen.locator("g:target g.question").count() == 13
    assert screen.locator("g:target g.question").first.is_visible()
    screen.locator("g:target .heading").click()
    assert screen.locator("g:target g.taken").count() == 12
    assert 'class="folded"' not in draw_trees([view], unfold=True)
