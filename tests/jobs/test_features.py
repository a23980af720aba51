import numpy as np
import pytest

from visemic.errors import VisemicError
from visemic.formats.config import Config
from visemic.formats.files import write_file
from visemic.formats.parameters import encode_parameters
from visemic.formats.script import DataFile
from visemic.jobs.features import FeatureLoader
from visemic.signal.features import Features
from visemic.signal.kinds import Kind


@pytest.fixture
def files(tmp_path):
    """File n has ten frames (n, t, 100 t)."""
    made = []
    for n in range(7):
        frames = np.float32([[n, t, 100 * t] for t in range(10)])
        path = str(tmp_path / f"{n}.mfc")
        write_file(path, encode_parameters(Features(frames, 100000, Kind.parse("MFCC_E"))))
        made.append(DataFile.parse(path))
    return made


def test_a_segment_is_cut_before_its_deltas_are_taken(files):
    loader = FeatureLoader(Config.of(TARGETKIND="ANON_D", DELTAWINDOW=1))
    features = loader.load(f"x={files[2].path}[4,6]")
    assert str(features.kind) == "MFCC_D"
    assert features.frames.tolist() == [[2, 4, 0, 0.5], [2, 5, 0, 1], [2, 6, 0, 0.5]]


def test_energy_moves_to_its_own_stream(files):
    loader = FeatureLoader(Config.of(TARGETKIND="MFCC_E_D")).for_models("MFCC_D_E", [4, 2], 7350)
    np.testing.assert_allclose(loader.load(files[3]).frames[5], [3, 5, 0, 1, 500, 100], rtol=1e-6)


@pytest.mark.parametrize(("kind", "widths"), [("MFCC_0", [3]), ("MFCC_E", [2, 2])])
def test_a_mismatch_has_the_callers_number(files, kind, widths):
    with pytest.raises(VisemicError, match=r"0\.mfc: the data is MFCC_E with 3") as caught:
        FeatureLoader().for_models(kind, widths, 7350).load(files[0])
    assert caught.value.number == 7350


def test_batches_keep_order_and_size(files):
    batches = list(FeatureLoader().batches(files, batch_bytes=300))
    assert [[int(f.frames[0, 0]) for _, f in b] for b in batches] == [[0, 1, 2], [3, 4, 5], [6]]
    assert [file for batch in batches for file, _ in batch] == files
    assert list(FeatureLoader().batches([])) == []


@pytest.mark.parametrize(("threads", "lengths"), [(1, [1] * 7), (3, [3, 3, 1])])
def test_each_thread_gets_a_file_however_large(files, monkeypatch, threads, lengths):
    monkeypatch.setattr("visemic.jobs.features.THREAD_BYTES", 1)
    monkeypatch.setenv("VISEMIC_THREADS", str(threads))
    assert list(map(len, FeatureLoader().batches_for_threads(files))) == lengths


def test_batches_read_only_one_ahead(files):
    pending = iter(files)
    batches = FeatureLoader().batches(pending, batch_bytes=1)
    next(batches)
    batches.close()
    assert list(pending) == files[2:]


def test_every_missing_file_is_named_from_the_reading_thread(files):
    files[3], files[6] = DataFile.parse("absent"), DataFile.parse("gone")
    with pytest.raises(VisemicError, match="cannot find absent, gone") as caught:
        list(FeatureLoader().batches(files, batch_bytes=1))
    assert caught.value.number == 6310


@pytest.mark.parametrize(
    ("kind", "target", "cause"),
    [("USER", "USER_D", "value 2 of frame 0 is -inf"), ("USER_E", "USER", "no value")],
)
def test_a_conversion_must_leave_usable_values(tmp_path, kind, target, cause):
    features = Features(np.float32([[3e38], [-3e38]]), 100000, Kind.parse(kind))
    write_file(tmp_path / "a", encode_parameters(features))
    with pytest.raises(VisemicError, match=cause):
        FeatureLoader(Config.of(TARGETKIND=target)).load(str(tmp_path / "a"))


@pytest.fixture
def norms(tmp_path):
    """Settings under which the speaker of `3.mfc` is `3`."""
    for folder, text in [
        ("means", "<CEPSNORM> <MFCC_E>\r\n<Mean> 3\r\n 1 2 3"),
        ("variances", "<CEPSNORM> <MFCC_E_D_Z>\n<VARIANCE> 6\n 4 4 4 1 1 1\n"),
    ]:
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "3").write_text(text)
    (tmp_path / "target").write_text("<VARSCALE> 6\n 1 4 16 1 9 1\n")
    return {
        "TARGETKIND": "MFCC_E_D_Z",
        "CMEANDIR": tmp_path / "means",
        "CMEANMASK": "*/%.mfc",
        "VARSCALEDIR": tmp_path,
        "VARSCALEPATHMASK": "%%%%%%%%%/*",
        "VARSCALEMASK": "*/%.mfc",
        "VARSCALEFN": tmp_path / "target",
    }


def test_normalisation_by_speaker(files, norms):
    features = FeatureLoader(Config.of(**norms)).load(f"variances/3.mfc={files[3].path}")
    assert features.kind == Kind.parse("MFCC_E_D_Z")
    np.testing.assert_allclose(features.frames[5], [1, 3, 994, 0, 3, 100], rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("variances/4.mfc", {}, "cannot read"),
        ("variances/33.mfc", {}, "CMEANMASK finds no speaker"),
        ("variances/3.mfc", {"TARGETKIND": "MFCC_E_Z"}, "6 values of MFCC_E_D_Z, not 3"),
    ],
)
def test_normalisers_that_do_not_fit(files, norms, name, change, cause):
    with pytest.raises(VisemicError, match=cause) as caught:
        FeatureLoader(Config.of(**norms | change)).load(f"{name}={files[3].path}")
    assert caught.value.number == 6376


@pytest.mark.parametrize(
    ("settings", "number"),
    [
        ({"TARGETKIND": "MFCC_A"}, 6322),
        ({"TARGETKIND": "USER"}, 6322),
        ({"TARGETKIND": "MFFC"}, 6370),
        ({"SOURCEKIND": "USER"}, 6320),
        ({"DELTAWINDOW": 0}, 5072),
        ({"VQTABLE": "table"}, 1),
    ],
)
def test_bad_settings(files, settings, number):
    with pytest.raises(VisemicError) as caught:
        FeatureLoader(Config.of(**settings)).load(files[0])
    assert caught.value.number == number
