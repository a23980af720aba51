import base64
import json
import shutil
import struct
import subprocess

import numpy as np
import pytest

import visemic
from utterances import MIDDLE, utterance

VALIDATE = """require("gltf-validator")
  .validateBytes(new Uint8Array(require("fs").readFileSync(process.argv[1])))
  .then((report) => console.log(JSON.stringify(report.issues.messages)))"""


class Reader:
    """Reads either container by the specification, without pygltflib."""

    def __init__(self, path):
        content = path.read_bytes()
        if path.suffix == ".glb":
            *header, size, kind = struct.unpack_from("<4sIII4s", content)
            assert (*header, kind) == (b"glTF", 2, len(content), b"JSON")
            self.tree, self.data = json.loads(content[20 : 20 + size]), content[28 + size :]
        else:
            self.tree = json.loads(content)
            self.data = base64.b64decode(self.tree["buffers"][0]["uri"].split(",")[1])

    def array(self, number):
        accessor = self.tree["accessors"][number]
        start = self.tree["bufferViews"][accessor["bufferView"]].get("byteOffset", 0)
        width = {"SCALAR": 1, "VEC3": 3}[accessor["type"]]
        kind = {5126: "<f4", 5123: "<u2"}[accessor["componentType"]]
        return np.frombuffer(self.data, kind, accessor["count"] * width, start).reshape(-1, width)


@pytest.fixture(scope="module", params=["glb", "gltf"])
def path(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("head") / f"a.{request.param}"
    visemic.save(utterance(), path)
    return path


def seen_from_the_front(points, triangles, colours, x, y):
    """Return the colour of the nearest triangle on a ray."""
    corners = points[triangles, :2] - (x, y)
    following = np.roll(corners, -1, axis=1)
    turns = corners[..., 0] * following[..., 1] - corners[..., 1] * following[..., 0]
    hit = triangles[(turns > 0).all(axis=1)]
    return colours[hit[points[hit, 2].mean(axis=1).argmax()]].mean(axis=0)


def test_the_animated_mouth(path):
    file = Reader(path)
    ((channel,), (sampler,)) = (file.tree["animations"][0][key] for key in ("channels", "samplers"))
    mesh = file.tree["meshes"][file.tree["nodes"][channel["target"]["node"]]["mesh"]]
    assert channel["target"]["path"] == "weights"
    assert mesh["extras"]["targetNames"][:2] == ["open", "pucker"]
    times, part = file.array(sampler["input"]), mesh["primitives"][0]
    weights = file.array(sampler["output"]).reshape(len(times), -1)
    assert times[-1, 0] == pytest.approx(1.4) and not weights[-1].any()
    rest, colours = (file.array(part["attributes"][key]) for key in ("POSITION", "COLOR_0"))
    moves = np.array([file.array(target["POSITION"]) for target in part["targets"]])
    triangles, seen = file.array(part["indices"]).reshape(-1, 3), {}
    is_lip = (colours[:, 0] > 0.5) & (colours[:, 1] < 0.15)
    for phone, time in MIDDLE.items():
        points = rest + np.tensordot(weights[round(60 * time)], moves, 1)
        heights = np.linspace(-0.09, -0.05, 60)
        line = np.array(
            [seen_from_the_front(points, triangles, colours, 0.003, y) for y in heights]
        )
        seen[phone] = (sum(line[:, 0] < 0.1), sum(line[:, 2] > 0.7), np.ptp(points[is_lip, 0]))
    dark, teeth, width = (
        dict(zip(seen, each, strict=True)) for each in zip(*seen.values(), strict=True)
    )
    assert dark["aa"] > dark["uw"] > 3 and dark["p"] == dark["f"] == 0
    assert teeth["f"] > 2 and teeth["p"] == teeth["uw"] == 0
    assert width["uw"] < 0.75 * width["p"]


def test_the_khronos_validator_has_nothing_to_say(path):
    probe = ["node", "-e", 'require("gltf-validator")']
    if not shutil.which("node") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("the npm package gltf-validator is not on NODE_PATH")
    report = subprocess.run(["node", "-e", VALIDATE, path], capture_output=True, check=True)
    assert json.loads(report.stdout) == []
