import tarfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

TREES = """QS 'L<a>&' { "a-*" }
QS Rb { "*+b","*+\\247" }
x[2]
{
   0 'L<a>&' "one" -1
  -1 Rb "<script>" "one"
}
y[2] "only"
"""


@pytest.fixture(autouse=True)
def files(cli):
    Path("trees").write_text(TREES)
    Path("stats").write_text('1 "a-x+b" 1 10\n2 "a-x+a" 1 200\n3 "b-x+a" 1 3000\n4 "y" 1 7\n')


def boxes(path, style=""):
    groups = ElementTree.parse(path).findall(".//{*}g[@class]")
    return ["".join(g.find("{*}text").itertext()) for g in groups if style in g.get("class")]


def test_merged_leaves_have_their_own_occupancies(cli):
    assert cli("tree", "trees", "--stats", "stats").status == 0
    assert boxes("trees.svg") == [
        "L<a>&? 3,210 / 3",
        "one 3,000 / 1",
        "Rb? 210 / 2",
        "one 10 / 1",
        "<script> 200 / 1",
        "only 7 / 1",
    ]


def test_the_path_of_a_context(cli):
    result = cli("tree", "trees", "--context", "a-x+q", "-o", "x.svg")
    assert result.out.splitlines()[0] == "x[2]: L<a>&? yes -> Rb? no -> <script>"
    assert "no question names q" in result.err
    assert boxes("x.svg", "taken") == ["L<a>&?", "Rb?", "<script>"]


def test_choosing_trees(cli):
    cli("tree", "trees", "--select", "y[*")
    assert boxes("trees.svg") == ["only"]
    assert (
        "no tree for a-z+a. The trees are: x[2], y[2]"
        in cli("tree", "trees", "--context", "a-z+a").err
    )


def test_statistics_of_other_models(cli):
    Path("stats").write_text('1 "z" 1 10\n')
    assert "serve none of the models" in cli("tree", "trees", "--stats", "stats").err
    Path("stats").write_text('1 "a-x+b" 1 10\n2 "b-x+a" 1 30\n')
    assert "no model reaches some leaves of x[2]" in cli("tree", "trees", "--stats", "stats").err


def test_a_name_that_no_question_knows_has_no_path(cli):
    Path("trees").write_text(TREES.replace("x[2]", "{*}[2]"))
    result = cli("tree", "trees", "--context", "hello")
    assert result.status == 1 and "no question is true of this" in result.err
    assert cli("tree", "trees", "--context", "a-hello").status == 0


def test_only_svg_is_written(cli):
    assert "only as SVG" in cli("tree", "trees", "-o", "x.png").err and not Path("x.png").exists()
    assert cli("tree", "trees", "-o", "X.SVG").status == 0


def test_a_talkers_trees(cli):
    with tarfile.open(Path(__file__).parents[1] / "stored/0.1.0.tar.xz") as archive:
        archive.extractall(filter="data")
    assert cli("tree", "triseme", "--stats", "triseme/statistics").status == 0
    assert cli("tree", "hmm/", "--stats", "hmm/statistics", "--context", "g-aa+z").status == 0
    assert {leaf.split("_")[0] for leaf in boxes("hmm.svg", "leaf")} == {"lips", "audio"}
    Path("other").write_text(Path("hmm/statistics").read_text().replace("2.000000", "9.000000"))
    for arguments, message in {
        "hmm/lips.trees --context hello": "has no model of hello",
        "hmm --context g-aaa+z": "has no model of aaa (nearest: aa)",
        "hmm/lips.trees --stats other": "not the statistics that the trees were built from",
        "deep": "this deep talker has no trees",
        "sums": "this is not a talker",
    }.items():
        assert message in cli("tree", *arguments.split()).err


def test_a_deep_tree_needs_no_recursion(cli):
    rows = "".join(f'{-n} Rb "leaf" {-n - 1}\n' for n in range(1500))
    Path("trees").write_text(f'QS Rb {{*+b}}\nx[2] {{ {rows} -1500 Rb "leaf" "end" }}')
    assert "yes -> end" in cli("tree", "trees", "--context", "x+b").out
