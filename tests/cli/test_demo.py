import json
import re

import numpy as np

from visemic.talker.demo.synthetic import LAYOUT


def test_the_demo_generates_unseen_trisemes_that_follow_the_synthetic_talker(
    cli, tmp_path, no_extras
):
    result = cli("demo")
    assert (result.status, result.err) == (0, "")
    assert all(f"  {tool} " in result.out for tool in ("HCompV", "HERest", "HHEd", "HMGenS"))
    assert int(re.search(r"(\d+) of the sentence's", result.out)[1]) > 10
    page = (tmp_path / "visemic-demo/demo.html").read_text()
    made, true, shipped = json.loads(re.search(r'application/json">(.*?)</script>', page)[1])[
        "mouths"
    ]
    for measure in (LAYOUT.opening, LAYOUT.width):
        series = np.interp(true["times"], made["times"], measure(np.array(made["frames"])))
        assert np.corrcoef(series, measure(np.array(true["frames"])))[0, 1] > 0.85
    series = np.interp(true["times"], shipped["times"], LAYOUT.opening(np.array(shipped["frames"])))
    assert np.corrcoef(series, LAYOUT.opening(np.array(true["frames"])))[0, 1] > 0.6
    assert "Cooke" in page


def test_the_demo_leaves_a_folder_of_other_files_alone(cli, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert "holds other files" in cli("demo", "-o", ".").err
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_page_of_the_same_name_does_not_make_a_folder_the_demos(cli, tmp_path):
    (tmp_path / "demo.html").write_text("mine")
    assert "holds other files" in cli("demo", "-o", ".").err
