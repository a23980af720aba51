import numpy as np
import pytest

from visemic.talker.deep.audio_features import AudioFeatures
from visemic.talker.deep.batches import Sampler, TrainingSet, frame_type
from visemic.talker.neural.records import Records


@pytest.fixture
def numbered(tmp_path):
    dtype = np.dtype([("number", "i4"), ("pair", "f8", (2,))])
    records = Records.consecutive(tmp_path / "frames", dtype, [1, 7, 12])
    records.write((np.arange(start, stop), [0.5, start]) for start, stop in records.spans)
    return records


def test_each_span_is_read_as_it_was_written(numbered):
    assert [rows["number"].tolist() for rows in numbered[:2]] == [[0], [1, 2, 3, 4, 5, 6, 7]]
    assert numbered[2]["pair"].tolist() == [[0.5, 8]] * 12


def test_spans_are_read_as_if_joined(numbered):
    some, expected = numbered.over([[9, 12], [0, 1], [4, 9]]), np.r_[9:12, 0, 4:9]
    for start, stop in zip(*np.triu_indices(some.total + 1, 1), strict=True):
        assert some.joined(start, stop)["number"].tolist() == expected[start:stop].tolist()
    order = np.random.default_rng(0).permutation(some.total).astype(np.uint32)
    assert some.take(order)["number"].tolist() == expected[order].tolist()


@pytest.mark.parametrize("length", [1, 30, 900])
def test_a_window_holds_the_frames_of_its_own_clip_in_step(tmp_path, length):
    """Cues and targets count the frames, and those of the clips on each side are NaN."""
    clips = Records.consecutive(tmp_path / "frames", frame_type(1, 2), [5, length, 5])
    counts = np.arange(length)[:, None]
    clips.write((values, values, 0.5, -1) for values in (np.nan, counts, np.nan))
    sampler = Sampler(TrainingSet(clips[1:2], clips[:0], AudioFeatures(0), 0), stretch=0.3)
    random = np.random.default_rng(0)
    for _ in range(50):
        cues, targets, shares, _ = sampler._window(clips[1:2], random)
        np.testing.assert_allclose(cues[::2, 0], targets[:, 0], atol=0.501, equal_nan=False)
        assert set(cues[shares == 0, 0]) <= {0, length - 1}
