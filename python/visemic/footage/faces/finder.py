"""Finding faces in one picture: BlazeFace detects them, and Attention Mesh places the vertices."""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np

from visemic.arrays import Doubles, Floats
from visemic.footage.faces.crops import Crop
from visemic.footage.faces.mesh import EYES, FaceMesh
from visemic.footage.faces.models import FaceModels
from visemic.footage.faces.networks import TfliteModel, custom_options
from visemic.mouth.pictures import Pixels, as_points, as_values

_DETECTOR_SIZE, _MESH_SIZE, _REGION_SIZE = 128, 192, 16
_REGION_PIXELS = 64  # a cell of the features is four pixels wide
_MARGIN = 1.5
"""How much larger than a face, a mouth or an eye the networks expect its crop to be."""

# The numbers of tensors and operators in the two models, which are fixed by their checksums.
_PICTURE, _BOXES, _SCORES = 0, 175, 174
_FEATURES, _MESH, _PRESENCE = 35, 186, 710
_REGIONS = ((192, 199, 684), (193, 200, 687), (194, 201, 693))
"""For the lips and each eye: the operator that crops it, the crop, and the refined vertices."""

_ANCHORS = np.concatenate(
    [
        (np.indices((cells, cells))[::-1].reshape(2, -1).T.repeat(count, axis=0) + 0.5) / cells
        for cells, count in ((16, 2), (8, 6))
    ]
)


class FaceFinder:
    """Takes RGB pictures of any size. One finder serves one thread."""

    def __init__(self, models: FaceModels) -> None:
        self._detector = TfliteModel(models.detector, _PICTURE, [_BOXES, _SCORES])
        self._mesh = TfliteModel(models.mesh, _PICTURE, [_FEATURES, _MESH, _PRESENCE])
        self._regions = [_Region(models.mesh, *numbers) for numbers in _REGIONS]

    def detect(
        self, picture: Pixels, known: list[FaceMesh], *, small: bool = False
    ) -> list[FaceMesh]:
        """Return the faces besides those known. `small` also searches parts of the picture."""
        faces = list(known)
        for window in _windows(picture, small):
            for crop in self._candidates(picture, window):
                if any(covers(face, crop.centre) for face in faces):
                    continue
                face = self._settled(picture, crop)
                if face and not any(covers(other, face.points().mean()) for other in faces):
                    faces.append(face)
        return faces[len(known) :]

    def follow(self, picture: Pixels, before: FaceMesh) -> FaceMesh | None:
        """Find a face again near where it was."""
        return self._settled(picture, _crop_of(before))

    def _candidates(self, picture: Pixels, window: Crop) -> Iterator[Crop]:
        pixels = window.pixels(picture, _DETECTOR_SIZE, cv2.BORDER_CONSTANT)
        boxes, logits = self._detector(2 * _planes(pixels) - 1)
        # Each row has the box's centre and its size, and then the eyes and other key points.
        shares = boxes.reshape(len(_ANCHORS), -1, 2) / _DETECTOR_SIZE
        places = window.placed(shares + _ANCHORS[:, None])
        sides, logits = shares[:, 1].max(axis=1) * abs(window.across), logits.ravel()
        while logits[best := logits.argmax()] > 0:
            is_near = np.abs(places[:, 0] - places[best, 0]) <= abs(sides[best]) / 2
            centre, _, left, right = places[is_near & (logits > 0), :4].mean(axis=0)
            yield Crop.square(centre, _MARGIN * sides[best] * np.exp(1j * np.angle(right - left)))
            logits[is_near] = 0

    def _settled(self, picture: Pixels, crop: Crop) -> FaceMesh | None:
        """Fit the mesh, and again while the crop is far from the one that the result asks for."""
        for _ in range(3):
            if not (face := self._fitted(picture, crop)):
                return None
            used, crop = crop, _crop_of(face)
            if (
                abs(crop.centre - used.centre) + abs(crop.across - used.across)
                < abs(used.down) / 12
            ):
                break
        return face

    def _fitted(self, picture: Pixels, crop: Crop) -> FaceMesh | None:
        features, values, presence = self._mesh(_planes(crop.pixels(picture, _MESH_SIZE)))
        if presence.item() < 0:
            return None
        shares = values.reshape(-1, 3).astype(float) / _MESH_SIZE
        for region in self._regions:
            region.refine(shares, features)
        flat = as_values(crop.placed(shares)).reshape(-1, 2)
        return FaceMesh(np.column_stack([flat, shares[:, 2] * abs(crop.across)]))


class _Region:
    """The lips or an eye, whose vertices a small network refines from a crop of the features."""

    def __init__(self, model: bytes, operator: int, source: int, result: int) -> None:
        options = custom_options(model, operator)
        self._vertices = options["subset_idxs"]
        self._corners = [options["left_rotation_idx"], options["right_rotation_idx"]]
        self._network = TfliteModel(model, source, [result])

    def refine(self, shares: Doubles, features: Floats) -> None:
        cells = features.shape[-1]
        points = as_points(shares[:, :2]).ravel() * cells
        left, right = points[self._corners]
        crop = Crop.around(points[self._vertices], right - left).enlarged(_MARGIN)
        (refined,) = self._network(_resampled(features, crop))
        placed = crop.placed(refined.reshape(-1, 2) / _REGION_PIXELS) / cells
        shares[self._vertices, :2] = as_values(placed).reshape(-1, 2)


def _resampled(planes: Floats, crop: Crop) -> Floats:
    """Interpolate bilinearly. OpenCV would round the places to a 32nd of these coarse cells."""
    rows, columns = np.indices((_REGION_SIZE, _REGION_SIZE)).reshape(2, -1)
    places = crop.matrix(_REGION_SIZE) @ [columns, rows, np.ones_like(rows)]
    x, y = places.clip(0, planes.shape[-1] - 1.001).astype(np.float32)
    left, top = x.astype(int), y.astype(int)
    upper, lower = (
        planes[:, row, left] * (1 - x % 1) + planes[:, row, left + 1] * (x % 1)
        for row in (top, top + 1)
    )
    return np.asarray(upper + (lower - upper) * (y % 1)).reshape(-1, _REGION_SIZE, _REGION_SIZE)


def covers(face: FaceMesh, place: complex) -> bool:
    """Tell whether a place in the picture is on a face."""
    return bool(abs(face.points().mean() - place) < 0.7 * face.size)


def _planes(pixels: Pixels) -> Floats:
    return np.ascontiguousarray(pixels.transpose(2, 0, 1)).astype(np.float32) / np.float32(255)


def _crop_of(face: FaceMesh) -> Crop:
    box, (left, right) = Crop.around(face.points(), 1), face.points([EYES[0], EYES[-1]])
    side = _MARGIN * max(abs(box.across), abs(box.down))
    return Crop.square(box.centre, side * (right - left) / abs(right - left))


def _windows(picture: Pixels, small: bool) -> Iterator[Crop]:
    """Yield the whole picture, then overlapping squares: the detector needs a face to be large."""
    height, width = picture.shape[:2]
    yield Crop.square(complex(width, height) / 2, max(height, width))
    for side in (min(height, width), min(height, width) / 2) if small else ():
        xs, ys = (
            np.linspace(side / 2, length - side / 2, int(np.ceil(1.5 * (length / side - 1))) + 1)
            for length in (width, height)
        )
        yield from (Crop.square(complex(x, y), side) for y in ys for x in xs)
