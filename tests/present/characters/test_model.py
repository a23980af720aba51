import json
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest

import visemic
from synthetic_characters import TRIANGLE, Saved, model, png, vrm, write_model
from utterances import MIDDLE, utterance
from visemic.errors import VisemicError
from visemic.formats.wav import wav_bytes
from visemic.report import Recorder

AT = {phone: round(60 * time) for phone, time in MIDDLE.items()}
OCULUS = "sil PP FF TH DD kk CH SS nn RR aa E I O U".split()
SAY = "0 2000000 sil\n2000000 3500000 m\n3500000 6000000 aa\n6000000 8000000 sil\n"


@pytest.fixture
def speak(tmp_path):
    def call(tree, source="hero.glb", output="out.glb", mapping=None):
        if mapping:
            (tmp_path / "mapping").write_text(mapping)
        character, reporter = write_model(tmp_path / source, tree), Recorder(False)
        options = {"mapping": mapping and tmp_path / "mapping", "reporter": reporter}
        (tmp_path / output).parent.mkdir(exist_ok=True)
        visemic.save(utterance(), tmp_path / output, character=character, **options)
        saved = Saved(tmp_path / output)
        saved.said = " ".join(text for _, text in reporter.messages)
        return saved

    return call


@pytest.mark.parametrize("source", ["hero.glb", "hero.gltf"])
@pytest.mark.parametrize("output", ["out.glb", "out.gltf", "far/out.gltf"])
def test_all_else_is_left_as_it_was(speak, tmp_path, source, output):
    tree = model(face="blink jawOpen", hat="tilt")
    tree["meshes"][0]["weights"] = [0.25, 0]
    tree["extensions"], tree["extensionsUsed"] = {"X_own": {"é": [None, {}, 1e-7]}}, ["X_own"]
    tree["animations"] = [{"name": "a", "channels": [], "samplers": [], "extras": 1}]
    tree["images"] = [{"uri": "skin.png"}, {"uri": "https://example.invalid/a.png"}]
    (tmp_path / "skin.png").write_bytes(png())
    before, saved = deepcopy(tree), speak(tree, source, output)
    for key in before.keys() - {"buffers", "images"}:
        is_list = isinstance(before[key], list)
        assert (saved.tree[key][: len(before[key])] if is_list else saved.tree[key]) == before[key]
    skin, remote = saved.tree["images"]
    assert saved.view(0) == TRIANGLE and remote == before["images"][1]
    if output == "out.gltf":
        assert skin == {"uri": "skin.png"}
        assert source == "hero.glb" or saved.tree["buffers"][0] == tree["buffers"][0]
    else:
        assert saved.view(skin["bufferView"]) == png() and skin["mimeType"] == "image/png"
    ((name, weights),) = saved.curves().items()
    assert name == "face" and set(weights[:, 0]) == {0.25}
    assert weights[AT["aa"], 1] > 0.3 and weights[AT["p"], 1] == weights[-1, 1] == 0
    assert saved.tree["animations"][1]["name"] == "a_2" and "the line is a_2" in saved.said


@pytest.mark.parametrize(
    "title, names",
    [
        ("ARKit", "jawOpen mouthPucker mouthPressLeft"),
        ("ARKit", "blendShape1.JawOpen blendShape1.mouthPucker blendShape1.mouthPress_L"),
        ("ARKit", "A25_Jaw_Open A30_Mouth_Pucker.001 mouthPress.L"),
        ("Oculus", "viseme_aa viseme_U viseme_PP viseme_FF"),
        ("Oculus", "vrc.v_aa vrc.v_ou vrc.v_pp vrc.v_ff"),
        ("Oculus", "aa ou PP FF"),
        ("VRM", "Face.M_F00_000_00_Fcl_MTH_A Fcl_MTH_U Fcl_MTH_O"),
        ("VRM", "あ う お"),
        ("VRM", "A U O"),
        ("Rhubarb", "D F A B C E"),
        ("Preston Blair", "AI U MBP O"),
    ],
)
def test_usual_spellings(speak, title, names):
    saved = speak(model(face=names))
    weights = saved.curves()["face"]
    assert f"hero.glb has {title} shapes on face" in saved.said
    assert weights[AT["aa"], 0] > 0.3 and weights[AT["uw"], 1] > 0.3 and weights[AT["p"], 0] == 0
    assert title == "VRM" or weights[AT["p"], 2] > 0.3


def test_each_mesh_follows_one_standard(speak):
    both = "jawOpen " + " ".join(f"viseme_{name}" for name in OCULUS) + " vrc.v_aa"
    curves = speak(model(face=both, beard="viseme_aa")).curves()
    assert not curves["face"][:, [0, -1]].any()
    np.testing.assert_array_equal(curves["face"][:, 11], curves["beard"][:, 0])
    curves = speak(model(face=both, teeth="jawOpen")).curves()
    assert curves["teeth"].any() and not curves["face"][:, 1:].any()
    np.testing.assert_array_equal(curves["face"][:, 0], curves["teeth"][:, 0])


def test_a_mapping_does_the_rest(speak):
    tree = model(face="jawOpen Kiss Gape", teeth="jawOpen")
    moving = speak(tree, mapping="Kiss @round").curves()["face"].any(axis=0)
    assert moving.tolist() == [True, True, False]
    saved = speak(tree, mapping="gape @jaw\nKis @round")
    assert saved.curves()["face"].any(axis=0).tolist() == [False, False, True]
    assert saved.curves()["teeth"].any() and "It lacks Kis" in saved.said
    with pytest.raises(VisemicError, match=r"Gap \(nearest: Gape\)"):
        speak(tree, mapping="Gap @jaw")
    del tree["meshes"][0]["extras"]
    assert speak(tree, mapping="2 @jaw").curves()["face"][:, 2].any()


@pytest.mark.parametrize("version", [0, 1])
def test_vrm_expressions(speak, version):
    baked = speak(vrm(version, hat="tilt"), "hero.vrm", "out.vrm").curves()["face"]
    saved = speak(vrm(version, hat="tilt"), "hero.vrm", "out.vrma")
    presets = saved.tree["extensions"]["VRMC_vrm_animation"]["expressions"]["preset"]
    assert [saved.tree["nodes"][preset["node"]]["name"] for preset in presets.values()] == [
        *presets
    ]
    weights = np.array([saved.curves()[name][:, 0] for name in "aa ih ou ee oh".split()]).T
    np.testing.assert_allclose(baked, weights / 2, atol=1e-6)
    assert [weights[AT[phone]].argmax() for phone in ("aa", "uw")] == [0, 2]
    assert not weights[[AT["p"], -1]].any()


def test_lines_become_clips_and_a_bad_one_costs_only_itself(cli):
    write_model(Path("hero.glb"), model(face="jawOpen"))
    for name, text in {"anna/1.lab": SAY, "anna/2.lab": "0 x\n5 4 3", "ben/1.lab": SAY}.items():
        Path("vo", name).parent.mkdir(parents=True, exist_ok=True)
        Path("vo", name).write_text(text)
    result = cli("animate", "vo", "--character", "hero.glb", "-o", "all.glb")
    assert result.status == 1 and "anna/2" in result.err and result.err.count("ARKit") == 1
    saved = Saved(Path("all.glb"))
    assert [clip["name"] for clip in saved.tree["animations"]] == ["anna/1", "ben/1"]
    cli("animate", "vo", "--character", "hero.glb", "-o", "each")
    np.testing.assert_array_equal(Saved(Path("each/ben/1.glb")).floats(2), saved.floats(4))


@pytest.mark.parametrize(
    "words, cause",
    [
        ("hero.glb -o hero.glb", "would replace this input"),
        ("hero.glb -o out.csv", "no such format for this --character"),
        ("hero.glb -o out.vrm", "not a VRM model"),
        ("hero.glb -o out.vrma", "no VRM expressions"),
        ("hero.glb -o out.glb --hold 0.1", "no use for --hold"),
        ("hat.glb -o out.glb", "it has tilt. Say what each shape does in a --mapping"),
        ("cut.glb -o out.glb", "cut short"),
        ("say.lab -o out.glb", "not a whole glTF"),
        ("prying.gltf -o out.glb", "not one of the model's images"),
        ("listening.gltf -o out.glb", "not one of the model's images"),
    ],
)
def test_refusals(cli, words, cause):
    Path("say.lab").write_text(SAY)
    whole = write_model(Path("hero.glb"), model(face="jawOpen")).read_bytes()
    write_model(Path("hat.glb"), model(hat="tilt"))
    write_model(Path("prying.gltf"), model(face="jawOpen") | {"images": [{"uri": "say.lab"}]})
    write_model(Path("listening.gltf"), model(face="jawOpen") | {"images": [{"uri": "a.wav"}]})
    Path("a.wav").write_bytes(wav_bytes([0], 8000))
    Path("cut.glb").write_bytes(whole[:-8])
    result = cli("animate", "say.lab", "--character", *words.split())
    assert result.status == 1 and cause in result.err and not list(Path().glob("out*"))
    assert Path("hero.glb").read_bytes() == whole


def places(tree):
    for key, value in enumerate(tree) if isinstance(tree, list) else tree.items():
        yield tree, key
        if isinstance(value, dict | list):
            yield from places(value)


@pytest.mark.parametrize("version", [0, 1])
def test_a_wrong_value_anywhere_gives_a_message_or_a_file(tmp_path, version):
    tree, line = vrm(version), utterance()
    path = write_model(tmp_path / "hero.gltf", tree)
    for number, (parent, key) in enumerate(list(places(tree))):
        right, parent[key] = parent[key], [None, "x", -7, [], {}, 1.5, [3]][number % 7]
        path.write_text(json.dumps(tree))
        parent[key] = right
        try:
            visemic.save(line, tmp_path / "out.glb", character=path, fps=2)
        except VisemicError as error:
            assert error.file == path
        else:
            assert np.isfinite(Saved(tmp_path / "out.glb").floats(-1)).all()
