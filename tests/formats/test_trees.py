import pytest

from visemic.errors import VisemicError
from visemic.formats.trees import format_trees, read_trees

TREES = """QS 'L a' { "a-*","\\247-*" }
QS R<=1 { "*+1" }

{(*-a+*,"b.*")}[2].stream[1,3-4]
{
   0 'L a' "x_1" -5
  -5 R<=1 "x_2" "x_1"
}
"QS"[3] "y_1"
\\247
{ 0 R<=1 "h1" "h2" }
"""


@pytest.fixture
def parse(tmp_path):
    def read(text):
        (tmp_path / "trees").write_text(text)
        return read_trees(tmp_path / "trees")

    return read


def plain(forest):
    return [(*tree[:4], tree.branches.tolist(), tree.leaves) for tree in forest.trees]


def test_reading(parse):
    assert plain(parse(TREES)) == [
        (("*-a+*", "b.*"), 2, (1, 3, 4), ["L a", "R<=1"], [[1, -1], [2, 1]], ["x_1", "x_2"]),
        ("QS", 3, (), [], [], ["y_1"]),
        ("\udca7", None, (), ["R<=1"], [[1, 2]], ["h1", "h2"]),
    ]


@pytest.mark.parametrize("hts", [False, True])
def test_what_is_written_reads_back(parse, hts):
    again = parse(format_trees(parse(TREES), hts=hts))
    assert plain(again) == plain(parse(TREES))
    assert again.questions["L a"].patterns == ("\udca7-*", "a-*")


@pytest.mark.parametrize(
    ("body", "number"),
    [
        ('a[2] { 0 q "x" 0 }', 2660),
        ('a[2] { 0 q "x" -1 }', 2660),
        ('a[2] { 0 q -1 -1 -1 q "x" "y" }', 2660),
        ('a[2] { 0 q "x" "y" -1 q -1 "y" }', 2660),
        ('a[2] { 0 q "x" "y"', 2660),
        ("a[2] { }", 2660),
        ('a[1] "x"', 2660),
        ('a[2].stream[1-999999999] "x"', 2660),
        ('a[2] { 0 r "x" "y" }', 2661),
    ],
)
def test_broken_trees(parse, body, number):
    with pytest.raises(VisemicError, match="trees, line 2") as raised:
        parse(f"QS q {{a}}\n{body}")
    assert raised.value.number == number


def test_a_users_file_is_written_back_line_for_line(shared, parse):
    path = shared / "data/user-files/trees/french.trees"
    once = format_trees(read_trees(path), hts=False)  # reverses the patterns, as HTK does
    assert format_trees(parse(once), hts=False).split() == path.read_text().split()
