from fractions import Fraction
from itertools import islice

import cv2
import numpy as np
import pytest

from visemic.errors import VisemicError
from visemic.footage.faces import models
from visemic.footage.faces.finder import FaceFinder
from visemic.footage.faces.following import follow_faces
from visemic.footage.faces.mesh import COLUMNS, FaceMesh
from visemic.footage.takes.observing import observing
from visemic.formats import downloads
from visemic.formats.points import read_points
from visemic.formats.video import read_frames
from visemic.present.video import Film, encoded
from visemic.report import SILENT


@pytest.fixture(scope="module")
def finder():
    return FaceFinder(models.load_face_models())


@pytest.fixture(scope="module")
def video(shared):
    return min((shared / "data/grid-s1/video").iterdir())


def test_the_points_are_mediapipes(finder, video):
    wanted = read_points(video.parents[1] / "points" / f"{video.stem}.csv")
    seen = list(follow_faces(finder, islice(read_frames(video), 30)))
    assert all(list(sighting.faces) == [0] for sighting in seen) and wanted.columns == COLUMNS
    faces = FaceMesh(np.array([sighting.faces[0].mesh for sighting in seen]))
    assert np.abs(faces.values - wanted.values[:30]).mean() < 0.1
    assert np.abs(faces.angles).max() < 12


def test_small_and_tilted_faces_are_found_beside_a_large_one(finder, video):
    face = next(read_frames(video)).picture(288)
    picture = np.zeros((720, 1280, 3), np.uint8)
    picture[:576, :720] = face.repeat(2, 0).repeat(2, 1)
    clockwise = cv2.getRotationMatrix2D((160, 180), -20, 0.8)
    picture[400:688, 900:1260] = cv2.warpAffine(face, clockwise, (360, 288))
    large, small = finder.detect(picture, [], small=True)
    assert large.size / small.size == pytest.approx(2.5, rel=0.05)
    assert small.angles - large.angles == pytest.approx([0, 0, 20], abs=4)
    assert finder.detect(picture, [large, small], small=True) == []
    assert finder.follow(np.zeros_like(picture), large) is None


def test_narrow_pixels_do_not_squeeze_the_mouth(video, tmp_path):
    paths = [tmp_path / "square.mp4", tmp_path / "anamorphic.mp4"]
    for path, width in zip(paths, (360, 270), strict=True):
        pictures = (cv2.resize(f.picture(288), (width, 288)) for f in islice(read_frames(video), 4))
        display = {"sample_aspect_ratio": Fraction(360, width)}
        film = Film(pictures, 4, (width, 288), 25, None, 10, display)
        path.write_bytes(b"".join(encoded(film, SILENT)))
    with observing(lambda _, observe: observe(), paths, SILENT) as results:
        square, anamorphic = results
    assert np.abs(anamorphic.frontal - square.frontal).mean() < 0.01
    assert np.abs(anamorphic.points - square.points * np.tile([0.75, 1], 45)).mean() < 0.5


def test_a_named_folder_must_hold_sound_copies(finder, tmp_path, monkeypatch):
    whole = models.load_face_models()
    monkeypatch.setenv(models.FOLDER_VARIABLE, str(tmp_path))
    for name, content in zip(models._SHA256, whole, strict=True):
        (tmp_path / name).write_bytes(content)
    assert models.load_face_models() == whole
    (tmp_path / name).write_bytes(content[:-1])
    with pytest.raises(VisemicError, match="no whole copy"):
        models.load_face_models()


def test_a_failed_download_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.delenv(models.FOLDER_VARIABLE, raising=False)
    monkeypatch.setattr(downloads, "user_cache_path", lambda name: tmp_path / name)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    with pytest.raises(VisemicError, match=r"No matching distribution.*VISEMIC_FACE_MODEL"):
        models.load_face_models()
    assert not list(tmp_path.iterdir())
