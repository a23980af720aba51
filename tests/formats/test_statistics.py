import numpy as np
import pytest

from visemic.arrays import Ragged
from visemic.errors import VisemicError
from visemic.formats.statistics import Statistics, format_statistics, read_statistics


def test_written_in_name_order_and_read_back(tmp_path):
    rows = Ragged.from_rows([[1.5, 2], [30]], np.float64)
    text = format_statistics(Statistics(["a b", "z"], np.array([3, 4]), rows))
    assert text.split("\n") == [
        '   1            "z"    4   30.000000',
        '   2          "a b"    3    1.500000   2.000000',
        "",
    ]
    (tmp_path / "stats").write_text(text)
    names, counts, occupancies = read_statistics(tmp_path / "stats")
    assert (names, counts.tolist()) == (["z", "a b"], [4, 3])
    assert [row.tolist() for row in (occupancies[0], occupancies[1])] == [[30], [1.5, 2]]


@pytest.mark.parametrize("line", ['2 "b" 1', '2 "b" 1 nan', '2 "b" 1 -3', '"b" 1 2 3', "2"])
def test_faults_are_located(tmp_path, line):
    (tmp_path / "stats").write_text(f'1 "a" 1 2.0\n{line}\n')
    with pytest.raises(VisemicError) as caught:
        read_statistics(tmp_path / "stats")
    assert caught.value.line == 2


def test_users_file(shared):
    path = shared / "data/user-files/stats/french.stats"
    statistics = read_statistics(path)
    assert len(statistics.names) == len(path.read_text().splitlines())
    assert (statistics.names[1], statistics.counts[1]) == ("E", 20)
    assert statistics.occupancies[1].tolist() == [42.167534, 74.524239, 106.798752]
