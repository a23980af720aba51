"""The tmdn and deep methods, on the synthetic talker."""

import shutil
import tracemalloc
from itertools import product

import numpy as np
import pytest
import soundfile

import visemic
from notices import Notices
from visemic.errors import VisemicError
from visemic.formats.points import read_points, write_points
from visemic.formats.visemes import read_visemes
from visemic.mdn.network import Architecture, Network
from visemic.mouth.contours import mouth_of
from visemic.mouth.motion import Motion
from visemic.mouth.phones import Phone
from visemic.talker.corpus.clips import Clip, Clips
from visemic.talker.deep import training as deep_training
from visemic.talker.deep.phone_features import PhoneFeatures
from visemic.talker.deep.windows import STRIDE, SUBSAMPLING, WINDOW, OutputLayout, gaussians
from visemic.talker.demo.synthetic import LAYOUT, make_corpus
from visemic.talker.neural.examples import divided, training_shares
from visemic.talker.neural.records import Records
from visemic.talker.speech import Speech, speech_of
from visemic.talker.tmdn import training as tmdn_training

SMALL = {
    "tmdn": {"hidden": 30, "components": 3, "iterations": 10, "weight_decay": 5},
    "deep": {"hidden": 24, "dilations": [1, 2, 0], "steps": 150, "components": 3},
}
TINY = {"tmdn": {"warm_up": 1, "iterations": 2}, "deep": {"steps": 4}}
BOTH_METHODS = pytest.mark.parametrize("method", SMALL)


def trained(corpus, folder, method, **changes):
    return visemic.train(corpus, folder / "talker", method=method, **SMALL[method] | changes)


@pytest.fixture(scope="module")
def talkers(synthetic_corpus, tmp_path_factory):
    few = {"tmdn": {}, "deep": {"audio_networks": 1, "phone_networks": 1}}
    return {m: trained(synthetic_corpus, tmp_path_factory.mktemp(m), m, **few[m]) for m in SMALL}


@pytest.fixture(scope="module")
def unseen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unseen")
    make_corpus(folder, count=4, seed=99, sound=True)
    return folder


def agreement(animation, unseen):
    truth = mouth_of(read_points(unseen / "points/s000.csv"))
    made = animation.motion.at(truth.times).values
    return np.corrcoef(LAYOUT.opening(made), LAYOUT.opening(truth.values))[0, 1]


def rewritten(unseen, path, change, rate=16000):
    soundfile.write(path, change(soundfile.read(unseen / "audio/s000.wav")[0]), rate, "FLOAT")
    return path


@BOTH_METHODS
def test_new_speech_is_followed_at_any_gain(talkers, unseen, tmp_path, method):
    animation = talkers[method].animate(unseen / "audio/s000.wav")
    assert agreement(animation, unseen) > 0.85
    quiet = talkers[method].animate(rewritten(unseen, tmp_path / "a.wav", lambda x: x / 10))
    np.testing.assert_allclose(quiet.motion.values, animation.motion.values, atol=0.01)


def test_one_deep_talker_takes_phones_or_both(talkers, unseen):
    sound, labels = unseen / "audio/s000.wav", unseen / "phones/s000.lab"
    animate = talkers["deep"].animate
    heard, read, both = animate(sound), animate(labels), animate(sound, labels=labels)
    assert agreement(read, unseen) > 0.85
    assert agreement(both, unseen) > min(agreement(heard, unseen), agreement(read, unseen))
    assert np.abs(both.motion.values - heard.motion.values).max() > 0.1


@BOTH_METHODS
@pytest.mark.parametrize("samples", [1, 500, 40961])
def test_short_and_silent_audio_gives_finite_motion(talkers, tmp_path, method, samples):
    soundfile.write(tmp_path / "a.wav", np.zeros(samples), 44100)
    assert np.isfinite(talkers[method].animate(tmp_path / "a.wav").motion.values).all()


@BOTH_METHODS
def test_long_audio_has_no_seams_and_needs_little_memory(talkers, unseen, tmp_path, method):
    path = rewritten(unseen, tmp_path / "a.wav", lambda x: np.tile(np.resize(x, 48000), 30))
    tracemalloc.start()
    values = talkers[method].animate(path, fps=50).motion.values
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    repeats = LAYOUT.opening(values)[:4500].reshape(30, -1)[2:-2]
    assert np.ptp(repeats, axis=0).max() < 0.1 * np.ptp(repeats)
    assert peak < 10 * path.stat().st_size


def test_solving_in_blocks_gives_the_whole_trajectory(talkers, unseen, monkeypatch):
    whole = talkers["tmdn"].animate(unseen / "audio/s000.wav").motion.values
    monkeypatch.setattr("visemic.talker.tmdn.inverter._BLOCK", 70)
    parts = talkers["tmdn"].animate(unseen / "audio/s000.wav").motion.values
    np.testing.assert_allclose(parts, whole, atol=1e-6)


@pytest.mark.parametrize("frames", [1, 2, 99, WINDOW - 25, WINDOW, WINDOW + 1, 1501])
def test_windows_put_every_frame_back_in_its_place(frames):
    head, shape = OutputLayout(1), Architecture(STRIDE, STRIDE, OutputLayout(1).size)
    network = Network(shape, np.zeros(shape.size, "f"))
    first, last = shape.filters(network.weights)
    first.taps[0] = np.eye(STRIDE)
    last.taps[0, [0, SUBSAMPLING], [1, 1 + head.density.size]] = 1  # the two frames' means
    inputs = np.random.default_rng(0).normal(size=(frames, 1)).astype("f")
    means, _ = gaussians([network], head, inputs)
    np.testing.assert_allclose(means, np.tanh(inputs[::SUBSAMPLING]), atol=1e-6)


@BOTH_METHODS
def test_the_seed_decides_the_talker_and_threads_do_not(
    synthetic_corpus, tmp_path, monkeypatch, method
):
    def weights(seed, threads):
        monkeypatch.setenv("VISEMIC_THREADS", str(threads))
        talker = trained(synthetic_corpus, tmp_path, method, seed=seed, fresh=True, **TINY[method])
        return [path.read_bytes() for path in sorted(talker.folder.glob("*.npz"))]

    assert weights(1, 1) == weights(1, 3) != weights(2, 3)


def test_the_papers_training_learns_a_mixture(synthetic_corpus, unseen, tmp_path):
    changes = {"preset": "paper", "head_movement": "corners", "mixtures": 2, "weight_decay": 0}
    talker = trained(synthetic_corpus, tmp_path, "tmdn", **changes, iterations=80)
    assert talker.method.inverter.density.components == 2
    assert agreement(talker.animate(unseen / "audio/s000.wav"), unseen) > 0.7


def test_conjugate_gradients_stop_once_the_validation_clips_gain_no_more(unseen, tmp_path):
    (tmp_path / "valid").write_text("s003\n")
    changes = {"valid": tmp_path / "valid", "warm_up": 0, "weight_decay": 0, "patience": 5}
    talker = trained(unseen, tmp_path, "tmdn", **changes, iterations=10**9)
    assert 0 < int((talker.folder / "trials.tsv").read_text().split()[-3]) < 200


def test_a_deep_network_that_got_worse_is_not_kept(unseen, tmp_path, monkeypatch):
    seen = []

    def error(self, network):
        seen.append(network.weights.copy())
        return [5, 1, 1.05, 2][len(seen) - 1]

    monkeypatch.setattr(deep_training.NetworkTrainer, "_error", error)
    talker = trained(unseen, tmp_path, "deep", steps=4, audio_networks=1, phone_networks=0)
    assert talker.method.audio.networks[0].weights.tolist() == seen[2].tolist()


def test_the_search_reports_its_grid_and_keeps_the_best(cli, unseen, tmp_path, monkeypatch):
    grid = {"hidden": (3, 8), "mixtures": (1, 2), "context": (1, 5)}
    monkeypatch.setattr(tmdn_training, "GRID", grid)
    result = cli(
        "train", unseen, "-o", "t", "--method", "tmdn", "--search", "--set", "iterations=2"
    )
    rows = np.loadtxt(tmp_path / "t/trials.tsv", skiprows=1)
    assert len({tuple(row[:3]) for row in rows}) == 8
    assert f"{rows[:, -1].min():.4f}" in result.out.splitlines()[1]
    kept = visemic.load(tmp_path / "t").method.inverter
    shape = kept.network.architecture.hidden, kept.density.components, kept.context
    assert shape == tuple(rows[rows[:, -1].argmin(), :3])


@pytest.mark.parametrize(
    ("lacking", "refused", "usable"),
    [
        ("audio", "audio/s000.wav", "phones/s000.lab"),
        ("phones", "phones/s000.lab", "audio/s000.wav"),
    ],
)
def test_deep_learns_from_whatever_the_corpus_has(unseen, tmp_path, lacking, refused, usable):
    corpus = shutil.copytree(unseen, tmp_path / "corpus", ignore=shutil.ignore_patterns(lacking))
    talker = trained(corpus, tmp_path, "deep", steps=3)
    assert np.isfinite(talker.animate(unseen / usable).motion.values).all()
    with pytest.raises(VisemicError, match=r"learnt from audio|needs audio"):
        talker.animate(unseen / refused, voice="own" if lacking == "audio" else None)
    if lacking == "audio":
        with pytest.raises(VisemicError, match="nothing to learn from"):
            trained(corpus, tmp_path, "deep", phone_networks=0)


def test_unheard_phones_are_played_by_their_visemes(unseen):
    reading = PhoneFeatures.fitted(
        [speech_of("a", [Phone("P", 0, 1), Phone("S~", 1, 2)])], read_visemes()
    )
    assert reading.names == ["S~", "p"]
    frames = reading.frames(speech_of("b", [Phone("p", 0, 1), Phone("m", 1, 2), Phone("S~", 2, 3)]))
    assert frames[50::100, :3].tolist() == [[0, 1, 1], [0, 0, 1], [1, 0, 0]]
    with pytest.raises(VisemicError, match=r"no viseme: x9.*, y9"):
        reading.frames(speech_of("c", [Phone("x9", 0, 1), Phone("y9", 1, 2)]))


def test_unheard_phones_are_announced_once(talkers):
    reporter = Notices()
    for _ in range(2):
        talkers["deep"].animate([("EM", 0, 0.2), ("AA1", 0.2, 0.4)], reporter=reporter)
    assert [text.split(": ")[1] for text in reporter.said] == ["em"]


@pytest.mark.parametrize(
    ("method", "file", "array"),
    [
        ("tmdn", "network.npz", "weights"),
        ("tmdn", "network.npz", "spread"),
        ("deep", "audio-1.npz", "sizes"),
        ("deep", "phones-1.npz", "dilations"),
        ("deep", "deep.npz", "phones"),
    ],
)
def test_damaged_arrays_are_refused(talkers, tmp_path, method, file, array):
    folder = shutil.copytree(talkers[method].folder, tmp_path / "talker")
    with np.load(folder / file) as archive:
        arrays = dict(archive)
    np.savez(folder / file, **arrays | {array: arrays[array][1:]})
    with pytest.raises(VisemicError, match="damaged"):
        visemic.load(folder)


@pytest.mark.parametrize(
    ("count", "valid", "share", "lost"),
    [
        (100, (), 0.02, [1, 1]),
        (2, (), 0.02, [0.1]),
        (1, (), 0.2, [0.3]),
        (9, (), 0, []),
        (3, ["1"], 0.5, [1]),
    ],
)
def test_validation_takes_whole_clips_or_the_end_of_a_long_take(count, valid, share, lost):
    clips = Clips.of(Clip(str(i), Speech(str(i), 60), None, None) for i in range(count))
    shares = training_shares(clips, valid, share, np.random.default_rng(0))
    training, validation = divided(Records.consecutive(None, None, [100] * count), shares)
    assert (validation.lengths / 100).tolist() == lost
    assert not (validation.spans[:, 1] % 100).any() and not (training.spans[:, 0] % 100).any()
    assert training.total + validation.total == 100 * count


@BOTH_METHODS
@pytest.mark.usefixtures("talkers")  # whose training fills the imports and caches
def test_memory_does_not_grow_with_the_clips(synthetic_corpus, tmp_path, monkeypatch, method):
    monkeypatch.setenv("VISEMIC_THREADS", "1")  # so that no work is done in a fork
    few = {"tmdn": {}, "deep": {"audio_networks": 1, "phone_networks": 1}}

    class AfterCleaning(Notices):
        def progress(self, step, done, total):
            if (step, done) == ("Analysing the sound", 1):
                tracemalloc.reset_peak()

    def peak(copies):
        corpus = tmp_path / str(copies)
        for path, copy in product(synthetic_corpus.glob("*/s00*"), range(copies)):
            (corpus / path.parent.name).mkdir(parents=True, exist_ok=True)
            (corpus / path.parent.name / f"{copy}{path.name}").symlink_to(path)
        tracemalloc.start()
        talker = trained(
            corpus, tmp_path, method, reporter=AfterCleaning(), **TINY[method], **few[method]
        )
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert not list(talker.folder.glob("*.frames"))
        return np.array([found, talker.manifest.seconds])

    memory, seconds = peak(6) - peak(2)
    assert memory / seconds < 6000  # names and labels; the frames would be over 30,000


@BOTH_METHODS
def test_one_take_of_named_channels_is_enough(unseen, tmp_path, method):
    corpus = shutil.copytree(
        unseen, tmp_path / "corpus", ignore=shutil.ignore_patterns("s00[1-3]*")
    )
    lips = mouth_of(read_points(corpus / "points/s000.csv"))
    jaw = LAYOUT.opening(lips.values) / 20
    channels = Motion(("jawOpen", "still"), lips.times, np.column_stack([jaw, 0 * jaw]))
    write_points(corpus / "points/s000.csv", channels)
    few = {"tmdn": {}, "deep": {"steps": 40, "audio_networks": 1, "phone_networks": 0}}
    talker = trained(corpus, tmp_path, method, **few[method])
    made = talker.animate(corpus / "audio/s000.wav").motion.at(lips.times).values
    assert np.corrcoef(made[:, 0], jaw)[0, 1] > 0.8
    np.testing.assert_allclose(made[:, 1], 0, atol=1e-9)
