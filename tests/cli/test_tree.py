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
    groups = ElementTree.parse(path).findall("{*}g")
    return ["".join(g.find("{*}text").itertext()) for g in groups if style in g.get("class")]


def test_merged_leaves_have_their_own_occupancies(cli):
    assert cli("tree", "trees", "--stats", "stats").status == 0
    assert boxes("trees.svg") == [
        "L<a>&? 3,210 / 3",
        "Rb? 210 / 2",
        "one 10 / 1",
        "<script> 200 / 1",
        "one 3,000 / 1",
        "only 7 / 1",
    ]


def test_the_path_of_a_context(cli):
    result = cli("tree", "trees", "--context", "a-x+q", "-o", "x.svg")
    assert result.out.splitlines()[0] == "x[2]: L<a>&? yes -> Rb? no -> <script>"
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


def test_a_deep_tree_needs_no_recursion(cli):
    rows = "".join(f'{-n} Rb "leaf" {-n - 1}\n' for n in range(1500))
    Path("trees").write_text(f'QS Rb {{*+b}}\nx[2] {{ {rows} -1500 Rb "leaf" "end" }}')
    assert "yes -> end" in cli("tree", "trees", "--context", "x+b", "--stats", "stats").out
