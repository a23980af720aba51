from pathlib import Path

import numpy as np
import pytest

import visemic
from visemic.errors import VisemicError
from visemic.formats.points import read_points
from visemic.mouth.contours import LipLayout, mouth_of

FACE = np.arange(136.0).reshape(68, 2)


def imported(tmp_path, text, **options):
    (tmp_path / "a.csv").write_bytes(text.encode())
    return visemic.import_points(tmp_path / "a.csv", **options)["a"]


def pts(points):
    return "version: 1\nn_points: 68\n{\n" + "".join(f"{x} {y}\n" for x, y in points) + "}"


def openface(rows, first="frame, face_id, timestamp, confidence, success"):
    names = [f"{axis}_{point}" for axis in "xyX" for point in range(68)]
    values = ", ".join(map(str, [*FACE.T.ravel(), *[-1] * 68]))
    return f"{first}, {', '.join(names)}, AU25_r\n" + "".join(f"{r}, {values}, 2\n" for r in rows)


def test_openface(tmp_path):
    rows = ["1, 0, 0.0, .9, 1", "2, 0, 0.04, .9, 0", "3, 0, 0.09, .1, 1", "3, 1, 0.09, .9, 1"]
    with pytest.raises(VisemicError, match=r"numbered 0, 1\. Choose one with `face`"):
        imported(tmp_path, openface(rows))
    motion = imported(tmp_path, openface(rows), face=0)
    assert motion.times.tolist() == [0, 0.04, 0.09]
    assert motion.tracked.tolist() == [True, False, False]
    kept = motion.select(["outer00_x", "outer06_y", "inner07_x", "chin_y"]).values[0]
    assert kept.tolist() == [FACE[48, 0], FACE[54, 1], FACE[67, 0], FACE[8, 1]]
    assert imported(tmp_path, openface(rows), face=1, channels=["au*"]).values.tolist() == [[2]]


def test_implausible_timestamps_are_noticed_and_can_be_replaced(cli):
    text = openface(["1, 0, .9, 1", "2, 0.001, .9, 1"], "frame, timestamp, confidence, success")
    Path("a.csv").write_text(text)
    assert "a.csv: the times imply 1000 frames a second" in cli("import", "a.csv", "-o", "c").err
    assert not cli("import", "a.csv", "--fps", 25, "--offset", 1, "-o", "c").err
    assert read_points("c/points/a.csv").times.tolist() == [1, 1.04]
    assert "would replace this input" in cli("import", "a.csv", "-o", "a.csv").err


def test_a_folder_of_pts_files_is_one_clip(cli):
    Path("take2").mkdir()
    for number in (9, 10, 12):
        Path(f"take2/take2_{number}.pts").write_text(pts(FACE + number))
    assert "Give --fps" in cli("import", "take2", "-o", "c").err
    assert "frame 9 is taken as time 0" in cli("import", "take2", "--fps", 10, "-o", "c").err
    cli("import", "take2", "--fps", 10, "--first-frame", 1, "-o", "b.csv")
    motion = read_points("b.csv")
    assert motion.times.tolist() == [0.8, 0.9, 1.1]
    assert motion.values[:, 0].tolist() == [105, 106, 108]
    Path("take2/take2_13.pts").write_text(pts(FACE[:5]))
    assert "_13.pts: there are 5 points" in cli("import", "take2", "--fps", 10, "-o", "d").err
    assert not Path("d").exists()


def test_live_link_face_over_midnight_with_a_repeat_and_a_lost_face(tmp_path):
    rows = ["23:59:59:56.500,2,.1,0", "23:59:59:58.500,2,.2,0", "23:59:59:58.500,2,.2,0"]
    rows += ["00:00:00:00.500,0", "00:00:00:03.100,2,.3,1"]
    motion = imported(tmp_path, "\n".join(["Timecode,BlendshapeCount,JawOpen,HeadYaw", *rows]))
    assert motion.columns == ("JawOpen", "HeadYaw")
    np.testing.assert_allclose(motion.times * 60, [0, 2, 4, 6.6])
    np.testing.assert_array_equal(motion.values[:, 0], [0.1, 0.2, np.nan, 0.3])


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Time (ms),jaw\n0,1\n40,2\n120,3", {}),
        ("\ufeffTimestamp;jaw;note\r\n0;1;hello\r\n0,04;2;\r\n\r\n0,12;3;", {}),
        ("time,Blend Shape Count,jaw,unused\n0,2,1,\n0.04,2,2,\n0.12,2,3,", {}),
        (",time,jaw\n0,0,1\n1,0.04,2\n2,0.12,3", {}),
        (
            "jaw\tclock\n1\t1700000000000\n2\t1700000000040\n3\t1700000000120",
            {"time_column": "clock", "time_unit": "ms"},
        ),
        ("Frame,jaw\n1,1\n2,2\n4,3", {"fps": 25}),
        ("frame_id,frame,jaw\n1,1,1\n2,2,2\n3,4,3", {"fps": 25, "time_column": "frame"}),
        ("timecode,jaw\n01:00:00:23,1\n01:00:00:24,2\n01:00:01:01,3", {}),
        ("time,jaw\n10:00:59.96,1\n10:01:00.000,2\n10:01:00.08,3", {}),
    ],
)
def test_other_tables(tmp_path, text, options):
    motion = imported(tmp_path, text, **options)
    assert motion.columns == ("jaw",) and motion.values.ravel().tolist() == [1, 2, 3]
    np.testing.assert_allclose(motion.times, [0, 0.04, 0.12])


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("time,jaw\n0,1\n33,2", {}, "33 seconds apart. Give `time_unit`"),
        ("jaw,lip\n0,1\n1,2", {}, "no column is called time"),
        ("0,1\n1,2\n2,3", {"fps": 30}, "line 1.*not the header"),
        ("time,jaw\n0,1\n0.2,2\n0.1,3", {}, "line 4.*out of order"),
        ("timecode,jaw\n01:00:00:03,1\n01:00:00:04,2", {}, "leaves its rate in doubt"),
        ("timecode,jaw\n01:00:00:58,1\n01:00:01:00,2", {"fps": 30}, "up to frame 58"),
        ("time,jaw\n10:00:59.96,1", {"time_unit": "ms"}, "Leave out `time_unit`"),
        ("timecode,jaw\n01:00:00:03,1", {"fps": 25, "first_frame": 1}, "holds timecodes"),
        ("time,frame,jaw\n0,1,1\n0.1,2,2", {"time_column": "frame"}, "`fps` if these count"),
        ("timecode,jaw\n01:00:00;03,1", {}, "line 2.*not a time"),
        ("time,JawOpen\n0,1", {"channels": ["jawopn"]}, r"jawopn \(nearest: JawOpen\)"),
        ("time,jaw\n0,1", {"time_column": "tim"}, r"tim \(nearest: time\)"),
    ],
)
def test_ambiguous_or_bad_tables(tmp_path, text, options, message):
    with pytest.raises(VisemicError, match=f"a.csv.*{message}"):
        imported(tmp_path, text, **options)


@pytest.mark.parametrize(
    ("name", "frames", "last"),
    [
        ("openface1_test.csv", 100, 0.099),
        ("openface2_demo.csv", 60, 2.36),
        ("einstein.pts", 1, 0),
        ("takeo.pts", 1, 0),
    ],
)
def test_real_landmarks_make_mouths(shared, name, frames, last):
    (motion,) = visemic.import_points(shared / "data/trackers" / name).values()
    assert len(motion.times) == frames and motion.times[-1] == pytest.approx(last)
    lips = mouth_of(motion).values
    upper, lower = np.array(LipLayout(12, 8).arcs()[:2])
    assert (np.diff(lips[:, 2 * upper]) > 0).all() and (np.diff(lips[:, 2 * lower]) > 0).all()
    assert (lips[:, 2 * upper[1:-1] + 1] < lips[:, 2 * lower[1:-1] + 1]).all()


def test_a_real_live_link_take(shared):
    (motion,) = visemic.import_points(shared / "data/trackers/livelinkface_rom.csv").values()
    assert motion.values.shape == (600, 61) and 1 / motion.period == pytest.approx(30, abs=0.05)
    assert motion.select(["JawOpen"]).values[0, 0] == 0.0318495780


def test_an_option_that_would_do_nothing_is_refused(cli):
    Path("a.pts").write_text("{\n" + "1 2\n" * 68 + "}")
    for option in ("--face", "--first-frame"):
        assert option in cli("import", "a.pts", option, 1, "-o", "out").err


def test_one_pattern_of_channels_needs_no_list(tmp_path):
    (tmp_path / "a.csv").write_text("time,jawOpen,blink\n0,1,2\n0.04,3,4\n")
    assert visemic.import_points(tmp_path / "a.csv", channels="jaw*")["a"].columns == ("jawOpen",)


def test_importing_again_keeps_points_that_were_corrected(cli):
    for name in "ab":
        Path(f"{name}.csv").write_text("time,-X,+Y\n0,0.1,0.2\n0.04,0.2,0.3\n")
    assert cli("import", "a.csv", "-o", "c").status == 0
    assert read_points("c/points/a.csv").columns == ("-X", "+Y")
    corrected = Path("c/points/a.csv").read_text().replace("0.3", "0.9")
    Path("c/points/a.csv").write_text(corrected)
    for inputs, status in [("a.csv b.csv -o c", 0), ("a.csv -o c/points/a.csv", 1)]:
        result = cli("import", *inputs.split())
        assert result.status == status and "nobody changed: points/a.csv" in result.err
    assert Path("c/points/a.csv").read_text() == corrected and Path("c/points/b.csv").is_file()


def test_openfaces_blink_brow_gaze_and_pose_columns_are_held_at_0(cli):
    eyes = "AU01_r AU02_r AU04_r AU05_r AU06_r AU07_r AU45_r AU01_c AU45_c".split()
    eyes += "gaze_0_x gaze_angle_y eye_lmk_x_12 eye_lmk_Z_0 pose_Tx pose_Rz".split()
    mouth = "AU09_r AU10_r AU12_r AU14_r AU15_r AU17_r AU20_r AU23_r AU25_r AU26_r AU28_c".split()
    header = ", ".join(["frame", "face_id", "timestamp", "confidence", "success", *eyes, *mouth])
    rows = [f"{n + 1}, 0, {n / 25}, 0.98, 1" + ", 1.5" * len(eyes + mouth) for n in range(3)]
    Path("a.csv").write_text("\n".join([header, *rows]))
    for channels in ((), "*"):
        found = mouth_of(visemic.import_points("a.csv", channels=channels)["a"])
        moving = [name for name, value in zip(found.columns, found.values[0], strict=True) if value]
        assert "AU45_r" in found.columns and moving == (mouth if channels else mouth[:-1])
