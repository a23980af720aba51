"""What earlier releases stored still opens whole, and gives what it gave then.

Each archive here was written by the release that it is named after, from synthetic data, and is
never made again. It holds stored things, inputs for them, and under recorded/ what COMMANDS wrote.
A release that changes a format adds an archive.
"""

import json
import re
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest

from visemic.formats.folders import CONTENTS, publishing
from visemic.formats.ownership import RECORD
from visemic.present.study.server import application
from visemic.talker.first_release import unlisted_files
from visemic.talker.folder import FINDINGS, MANIFEST, SETTINGS, TALKER

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"))
COMMANDS = {
    "triseme.csv": "animate say.lab --talker triseme -o {}",
    "hmm-phones.csv": "animate say.lab --talker hmm -o {}",
    "hmm-audio.csv": "animate say.wav --talker hmm -o {}",
    "hmm-words.csv": "animate say.wav --prompts say.txt --talker hmm -o {}",
    "tmdn.csv": "animate say.wav --talker tmdn -o {}",
    "deep-phones.csv": "animate say.lab --talker deep -o {}",
    "deep-audio.csv": "animate say.wav --talker deep -o {}",
    "channels.csv": "animate say.lab --talker channels -o {}",
    "tracked/points/face.csv": "track face.mp4 --tracker tracker.npz -o tracked",
    "study/figures.json": "study report lips.study -o study",
    "merged/hmm": "HERest -H sums/hmm -p 0 -M merged sums/list sums/HER1.acc sums/HER2.acc",
    "timed/dur": "HERest -H sums/hmm -N sums/dur -u mvwdmv -p 0 -M timed -R timed"
    " sums/list sums/list sums/HER1.hmm.acc sums/HER1.dur.acc",
}
NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:e[-+]\d+)?)")


@pytest.fixture(scope="module", params=ARCHIVES, ids=lambda path: path.name)
def release(request, tmp_path_factory):
    with tarfile.open(request.param) as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("stored"), filter="data")
    return folder


@pytest.fixture
def unpacked(release, cli):
    shutil.copytree(release, ".", dirs_exist_ok=True)


@pytest.mark.parametrize("name", COMMANDS)
def test_the_recorded_result(unpacked, cli, name):
    if "track" in name:
        pytest.importorskip("av")
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    result = cli(*COMMANDS[name].format(name).split())
    assert result.status == 0, result.err
    found, recorded = (
        NUMBER.split(path.read_text()) for path in (Path(name), "recorded" / Path(name))
    )
    assert found[::2] == recorded[::2]
    rounding = 0.05 if "track" in name else 0.002 if name.endswith("csv") else 1e-5
    found, recorded = (np.array(parts[1::2], float) for parts in (found, recorded))
    np.testing.assert_allclose(found, recorded, rtol=1e-5, atol=rounding)


@pytest.mark.parametrize("talker", ["triseme", "hmm"])
def test_the_htk_tools_open_a_talkers_models(unpacked, cli, talker):
    (models,) = Path(talker).glob("*-complete/models.mmf")
    Path("nothing.hed").touch()
    assert cli("HHEd", "-H", models, "-w", "copy", "nothing.hed", f"{talker}/tied.list").status == 0
    assert Path("copy").read_bytes().count(b'~h "') == models.read_bytes().count(b'~h "') > 0


def test_a_viewer_goes_on_where_they_stopped(unpacked):
    recorded = json.loads(Path("recorded/viewer.json").read_text())
    client = application("lips.study").test_client()
    assert client.get(recorded["address"] + "trial").json == recorded["trial"]
    step = f"{recorded['address']}{recorded['trial']['position']}/choose/right"
    assert client.post(step).status_code == 200
    assert client.post("/viewers").status_code == 303


@pytest.mark.parametrize("talker", ["triseme", "hmm", "tmdn", "deep"])
def test_training_again_leaves_the_users_files_and_none_of_the_old_talkers(
    release, unpacked, talker
):
    """An old `dict` would be read as part of the new talker."""
    folder, mine = Path(talker), ["8-mine/models.mmf", "my.hed", "stand-ins.txt"]
    (folder / "8-mine").mkdir()
    for name in mine:
        (folder / name).touch()
    with publishing(folder, TALKER, unlisted=unlisted_files(folder)) as draft:
        for name in (MANIFEST, SETTINGS, FINDINGS):
            (draft / name).touch()
    left = {str(path.relative_to(folder)) for path in folder.rglob("*")}
    assert left == {*mine, "8-mine", MANIFEST, SETTINGS, FINDINGS, CONTENTS, RECORD}
    for old in (release / talker).rglob("*.*"):
        kept = f"{talker}.earlier" / old.relative_to(release / talker)
        assert kept.read_bytes() == old.read_bytes()


def test_the_sums_of_a_semi_tied_pass(cli):
    """They have blocks of outer products, which the archives' sums lack."""
    shutil.copytree(Path(__file__).with_name("semi-tied"), ".", dirs_exist_ok=True)
    result = cli(*"HERest -C config -u stw -p 0 -H hmm -K . list HER1.acc".split())
    assert result.status == 0, result.err
    found, recorded = (NUMBER.findall(Path(name).read_text()) for name in ("SEMITIED", "recorded"))
    np.testing.assert_allclose(np.array(found, float), np.array(recorded, float), atol=1e-5)
