import numpy as np
import pytest

from visemic.errors import VisemicError
from visemic.formats.points import format_points, read_points, write_points
from visemic.mouth.motion import Motion


def read(tmp_path, text):
    (tmp_path / "a.csv").write_bytes(text.encode())
    return read_points(tmp_path / "a.csv")


@pytest.mark.parametrize(
    "text",
    [
        "time,jaw,Smile\n0,1.5,2\n0.04,nan,-3\n",
        "\ufeffTime, jaw, Smile\r\n\r\n0, 1.5, 2\r\n0.04, NaN, -3\r\n,,\r\n",
        "time,jaw,note,Smile\n0,1.5,checked,2\n0.04,nan,,-3\n",
        "Anna's take 3,,\n# made with a tracker\n\ntime,jaw,Smile\n0,1.5,2\n0.04,nan,-3\n",
        "sep=;\ntime;jaw;Smile\n0;1,5;2\n0,04;;-3",
        "time\tjaw\tSmile\n0\t1,5\t2\n0,04\t\t-3",
        'time,jaw,Smile\n0,"1,5",2\n"0,04",,-3',
        "time;jaw;Smile\n0;1,5;2\n0,04;;-3",
        "jaw;Smile;time\n1.5;2;0\n;-3;0.04",
        "jaw\ttime\tSmile\n1.5\t0\t2\nNA\t0.04\t-3\n",
        '"time","jaw","Smile",\n"0","1.5","2",\n"0.04","","-3",\n',
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    motion = read(tmp_path, text)
    assert motion.columns == ("jaw", "Smile")
    np.testing.assert_array_equal(motion.times, [0, 0.04])
    np.testing.assert_array_equal(motion.values, [[1.5, 2], [np.nan, -3]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,a\n", "no frames"),
        ("seconds,a\n0,1", "line 1.*not the header"),
        ("time,a,a\n0,1,2", "two columns share a name"),
        ("time,a\n0,1\n\n1,2,5", "line 4: the row has 3 cells"),
        ("time,a\n0,1\n1,2px", "line 3, at '2px': not a number"),
        ('time,a,b\n0,"1,210.5",1\n1,"1,211.5",2', "line 2, at '1,210.5': not a number"),
        ("time;a;b\n0;1 210,5;1\n1;1 211,5;2", "line 2, at '1 210,5': not a number"),
        ("time,a,b\n0,5%,1\n1,6%,2", "line 2, at '5%': not a number"),
        ("time;a\n0,5;999\n1;1.210", "line 3, at '1.210': line 2 has 0,5.*in doubt"),
        ("time,a\n0,1\n1,3.4e38", "line 3.*a value is over"),
        ("time,a\n0,1\n0,2", "line 3.*out of order"),
        ("time,outer00_x\n0,1", "outer00_y is missing"),
    ],
)
def test_bad_files(tmp_path, text, message):
    with pytest.raises(VisemicError, match=f"a.csv.*{message}"):
        read(tmp_path, text)


def test_round_trip_keeps_names_as_text(tmp_path):
    values = np.array([[123.456, np.nan], [-1e-9, 0.25]])
    write_points(tmp_path / "a.csv", Motion(("a,b", "=1+1"), np.arange(2) / 30, values))
    motion = read_points(tmp_path / "a.csv")
    assert motion.columns == ("a,b", "=1+1")
    assert (tmp_path / "a.csv").read_text().startswith('time,"a,b",\'=1+1\n')
    np.testing.assert_allclose(motion.values, values, atol=1e-6)


def test_the_period_survives_rounded_times_and_missing_rows():
    times = np.delete((np.arange(300) / 30).round(2), range(100, 130))
    assert 1 / Motion(("a",), times, times[:, None]).period == pytest.approx(30, abs=0.05)


@pytest.mark.parametrize("frames", [0, 1, 5000])
def test_numbers_are_written_as_printf_does(frames):
    random = np.random.default_rng(frames)
    values = random.normal(size=(frames, 3)) * 10.0 ** random.integers(-8, 12, (frames, 3))
    values[-1:] = -np.nan, np.inf, -1e-9
    times = random.uniform(-1, 4000, frames)
    rows = zip(times, values.round(6) + 0.0, strict=True)
    expected = [f"{time:.5f},{a:.6g},{b:.6g},{c:.6g}" for time, (a, b, c) in rows]
    assert format_points(Motion(("a", "b", "c"), times, values)).splitlines()[1:] == expected
