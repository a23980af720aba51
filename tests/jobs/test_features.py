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


def test_batches_read_only_one_ahead(files):
    pending = iter(files)
    batches = FeatureLoader().batches(pending, batch_bytes=1)
    next(batches)
    batches.close()
    assert list(pending) == files[2:]


def test_an_error_on_the_reading_thread_reaches_the_caller(files):
    with pytest.raises(VisemicError, match="absent: cannot read"):
        list(FeatureLoader().batches([*files, DataFile.parse("absent")], batch_bytes=1))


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
