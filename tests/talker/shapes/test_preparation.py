import numpy as np
import pytest

from visemic.errors import VisemicError
from visemic.mouth.motion import Motion, frame_times
from visemic.talker.corpus import Corpus
from visemic.talker.corpus.cleaning import clean
from visemic.talker.corpus.clips import Clips
from visemic.talker.shapes.preparation import PAPER, Preparation, Preparing, outliers
from visemic.talker.shapes.preparation import prepare as prepare_stored


@pytest.fixture(scope="module")
def clips(synthetic_corpus):
    corpus = Corpus(synthetic_corpus)
    return clean(corpus, corpus.names()).clips


def prepare(clips, *others):
    return prepare_stored(Clips.of(clips), *others)


def changed(clip, values, columns=None):
    motion = Motion(columns or clip.mouth.columns, clip.mouth.times, values)
    return clip._replace(mouth=motion, points=motion)


def with_moving_head(clip, random, turn):
    """Give a clip two rigid landmarks, and move it about."""
    count = len(clip.mouth.times)
    flat = np.column_stack([clip.mouth.values, np.tile([-30.0, -60, 30, -60], (count, 1))])
    shift = random.normal(0, [40, 25], (count, 2)).view(complex)
    moved = flat.copy().view(complex) * np.exp(1j * random.normal(0, turn, (count, 1))) + shift
    columns = (*clip.mouth.columns, "eye_l_x", "eye_l_y", "eye_r_x", "eye_r_y")
    return clip._replace(points=Motion(columns, clip.mouth.times, moved.view(float)))


@pytest.mark.parametrize(("way", "turn"), [("corners", 0.2), ("pca", 0), ("landmarks", 0.2)])
def test_weights_lead_back_to_the_mouth(clips, tmp_path, way, turn):
    random = np.random.default_rng(0)
    moved = [with_moving_head(clip, random, turn) for clip in clips]
    preparation, targets = prepare(moved, Preparing(head_movement=way, components=4))
    preparation.save(tmp_path)
    rebuilt = Preparation.load(tmp_path, clips[0].mouth.columns).mouth(targets[0])
    assert np.sqrt(np.mean((rebuilt - clips[0].frames(200)) ** 2)) < 0.15


def test_the_papers_weights_are_four_at_200_hz_scaled_by_four_deviations(clips):
    settings = Preparing(**PAPER)
    preparation, targets = prepare(clips, settings)
    assert targets[0].shape == (len(frame_times(clips[0].speech.duration, 200)), 4)
    np.testing.assert_allclose(np.concatenate(targets).mean(axis=0), 0, atol=1e-9)
    np.testing.assert_allclose(np.concatenate(targets).std(axis=0), 0.25)
    np.testing.assert_allclose(preparation.targets(clips, settings)[3], targets[3])


def test_a_grossly_mistracked_clip_is_an_outlier(clips):
    bad = changed(clips[5], clips[5].mouth.values * 1.5)
    found = outliers(Clips.of([*clips[:5], bad, *clips[6:]]), Preparing())
    assert np.flatnonzero(found).tolist() == [5]


def test_slow_drift_is_removed(clips):
    drifting = [changed(clip, clip.mouth.values + i / 4) for i, clip in enumerate(clips)]

    def spread(reach):
        preparation, targets = prepare(drifting[::-1], Preparing(mean_reach=reach))
        return np.std([preparation.shapes.shapes(t * preparation.scale).mean() for t in targets])

    assert spread(2) < spread(0) / 8


def test_named_channels_keep_only_components_that_move(clips):
    columns = ("jawOpen", "mouthPucker", "tongueOut")
    channels = [changed(c, c.mouth.values[:, [0, 31, 0]] * [1, 1, 0], columns) for c in clips]
    preparation, targets = prepare(channels, Preparing(head_movement="pca", cutoff=0, rate=30))
    assert targets[0].shape[1] == 2
    np.testing.assert_allclose(preparation.mouth(targets[0]), channels[0].frames(30), atol=0.02)


def test_impossible_requests_are_explained(clips):
    with pytest.raises(VisemicError, match="two points named eye"):
        prepare(clips, Preparing(head_movement="landmarks"))
    with pytest.raises(VisemicError, match="never moves"):
        prepare([changed(clip, clip.mouth.values * 0 + 3) for clip in clips], Preparing())
