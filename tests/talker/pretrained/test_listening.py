"""What the small built-in network makes of sound, whole and live."""

import shutil
import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
import soundfile
import soxr
from scipy.signal import lfilter

import visemic
from visemic.errors import VisemicError
from visemic.mdn.network import Architecture, Network
from visemic.mouth.contours import LipLayout
from visemic.mouth.motion import ARTICULATION, VISEMES
from visemic.talker.pretrained import causal, spectrogram
from visemic.talker.pretrained.predictor import BUILT_IN

RATE, LAYOUT = 16000, LipLayout(20, 20)


@pytest.fixture(scope="module")
def talker():
    return visemic.load()


@pytest.fixture(scope="module")
def line(shared):
    return soundfile.read(shared / "data/many-voices/audio/s019a.flac", 4 * RATE)[0]


def vowel(formants, pitch=180, seconds=1.5):
    """Return a synthetic held note, with 0.5 s of silence on each side."""
    times = np.arange(int(seconds * RATE)) / RATE
    phases = 2 * np.pi * np.cumsum(pitch * (1 + 0.015 * np.sin(35 * times))) / RATE
    sound = sum(np.sin(k * phases) / k**0.5 for k in range(1, 6000 // pitch))
    for hertz in formants:
        sound = lfilter([1], [1, -1.96 * np.cos(2 * np.pi * hertz / RATE), 0.98**2], sound)
    fade = np.minimum(1, np.minimum(times, times[::-1]) / 0.05)
    return np.pad(0.1 * sound / sound.std() * fade, RATE // 2)


def gaps(talker, samples, rate=RATE, **options):
    return LAYOUT.opening(talker.animate(samples, rate=rate, fps=50, **options).motion.values)


def streamed(talker, samples, rate, cuts=()):
    stream = talker.stream(rate)
    pieces = [stream.feed(part) for part in np.split(samples, cuts)] + [stream.finish()]
    rows = ([p.motion.times, p.motion.values, p.articulation.values] for p in pieces)
    return np.vstack(list(map(np.column_stack, rows)))


def test_a_tone_lies_in_its_own_band_and_frames():
    samples = np.zeros(RATE, "f")
    samples[7900:8100] = 9999 * np.sin(2 * np.pi * 2000 / RATE * np.arange(200))
    powers = spectrogram.band_powers(samples, 50)
    frame, band = np.unravel_index(powers.argmax(), powers.shape)
    assert (len(powers), frame) == (100, 50)
    assert spectrogram.band_edges()[band + 1] == pytest.approx(2000, abs=40)


def test_the_powers_are_those_of_a_fourier_transform(instruction_set):
    samples = np.random.default_rng(0).normal(500, 3000, 1500).astype("f")
    windows = np.array([samples[first : first + 400] for first in range(0, 1101, 160)], float)
    tapered = (windows - windows.mean(axis=1)[:, None]) * np.hanning(401)[:-1] / 32768
    expected = np.abs(np.fft.rfft(tapered)) ** 2 @ spectrogram._filters()[::2]
    np.testing.assert_allclose(spectrogram.window_powers(samples), expected, rtol=1e-3)


def test_the_blocks_of_a_long_spectrogram_join(monkeypatch):
    samples = np.random.default_rng(0).normal(0, 3000, 3000).astype("f")
    monkeypatch.setattr(spectrogram, "_BLOCK", 5)
    whole = spectrogram.window_powers(np.pad(samples, (200, 1000)))
    np.testing.assert_array_equal(spectrogram.band_powers(samples, 12), whole[:24])


def test_the_normaliser_removes_the_fading_means_of_level_and_outline():
    powers = np.random.default_rng(0).lognormal(0, 2, (300, 80)).astype("f")
    totals = powers.sum(axis=1, dtype=float) + 1e-6
    weights = np.tril(np.exp(np.subtract.outer(*[np.arange(300)] * 2) / -400)) * totals**0.5
    weights /= weights.sum(axis=1)[:, None]
    logs = np.log10(powers / np.exp(weights @ np.log(totals))[:, None] + 1e-6) + 3
    cosines = np.cos(np.outer(np.arange(8), np.pi * (np.arange(80) + 0.5) / 80))
    outlines = weights @ logs @ np.linalg.pinv(cosines)
    expected = np.hstack([(logs - outlines @ cosines).reshape(-1, 160), 2 * outlines[1::2]])
    np.testing.assert_allclose(causal.Normaliser().inputs(powers), expected, atol=1e-5)


@pytest.mark.parametrize("hidden", [13, 144])
def test_running_in_pieces_gives_the_network_that_was_trained(hidden, instruction_set, monkeypatch):
    random, shape = np.random.default_rng(0), Architecture(causal.INPUTS, hidden, 5, (1, -3, 2, -9))
    network = Network(shape, random.normal(0, 0.1, shape.size).astype("f"))
    powers, run = random.lognormal(0, 2, (400, 80)).astype("f"), causal.CausalRun(network)
    whole = network.outputs(causal.Normaliser().inputs(powers)[:, None])[:, 0]
    parts = np.vstack([run.outputs(powers[a:b]) for a, b in pairwise([0, 0, 2, 4, 10, 90, 400])])
    np.testing.assert_allclose(parts[3:], whole[:-3], atol=1e-4)
    monkeypatch.setattr(causal, "_BLOCK", 130)
    np.testing.assert_array_equal(
        parts[causal.LOOK_AHEAD :], causal.causal_outputs(network, powers)
    )


@pytest.mark.parametrize("pitch", [120, 250, 440])
def test_a_held_vowel_keeps_the_mouth_open(talker, pitch):
    found = gaps(talker, vowel([800, 1250, 2700], pitch))
    assert found[35:90].min() > 4 and found[[0, 4, -3, -1]].max() < 1e-9


def test_vowels_differ_in_jaw_rounding_and_viseme(talker):
    def middle(formants):
        articulation = talker.animate(vowel(formants, 130), rate=RATE).articulation
        assert articulation.columns == ARTICULATION
        np.testing.assert_allclose(articulation.select(VISEMES).values.sum(axis=1), 1, atol=1e-4)
        assert articulation.values.min() >= 0 and articulation.values.max() <= 1
        return dict(zip(ARTICULATION, articulation.at([1.2]).values[0], strict=True))

    aa, iy, uw = map(middle, ([760, 1200, 2600], [290, 2300, 3000], [310, 800, 2300]))
    assert [max(VISEMES, key=said.get) for said in (aa, iy, uw)] == ["aa", "I", "U"]
    assert aa["jaw"] > 1.5 * max(iy["jaw"], uw["jaw"])
    assert uw["rounding"] > 0.7 > 0.2 > max(aa["rounding"], iy["rounding"])


@pytest.mark.parametrize("level", [0, 1e-4, 0.01, 0.2])
def test_silence_and_noise_leave_the_mouth_at_rest(talker, level):
    noise = level * lfilter([0.3], [1, -0.9], np.random.default_rng(0).standard_normal(2 * RATE))
    assert gaps(talker, noise).max() < 1e-9
    assert LAYOUT.opening(streamed(talker, noise, RATE)[:, 1:81]).max() < 0.5


def test_silence_before_a_line_gain_and_a_telephone_change_little(talker, line):
    plain = gaps(talker, line)
    late = gaps(talker, np.pad(line, (20 * RATE, 0)))[1000:]
    for other in late, gaps(talker, line / 30), gaps(talker, soxr.resample(line, RATE, 8000), 8000):
        assert np.corrcoef(plain, other)[0, 1] > 0.9
        assert other.mean() == pytest.approx(plain.mean(), rel=0.15)


def test_louder_speech_in_a_recording_opens_wider(talker, line):
    found = gaps(talker, np.r_[line / 30, line])
    assert 0.5 < found[20:150].mean() / found[220:350].mean() < 0.8


def test_wrong_labels_do_not_spoil_the_lips(talker, line, tmp_path):
    soundfile.write(tmp_path / "a.wav", line, RATE)
    (tmp_path / "a.lab").write_text("0 40000000 m\n")
    alone, labelled = (
        talker.animate(tmp_path / "a.wav", labels=x) for x in (None, tmp_path / "a.lab")
    )
    found = [LAYOUT.opening(made.motion.values) for made in (alone, labelled)]
    assert np.corrcoef(found)[0, 1] > 0.95


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_a_stream_ignores_its_pieces_and_looks_at_most_160_ms_ahead(talker, rate):
    samples = soxr.resample(vowel([700, 1200, 2600], seconds=0.5), RATE, rate)[: rate + 7]
    whole = streamed(talker, samples, rate)
    np.testing.assert_array_equal(whole[:, 0], np.arange(51) / 50)
    cuts = np.sort([0, 1, 2, *np.random.default_rng(0).integers(rate, size=60)])
    np.testing.assert_allclose(streamed(talker, samples, rate, cuts), whole, atol=1e-5)
    samples[int(0.76 * rate) :] = 0
    changed = np.abs(streamed(talker, samples, rate) - whole).max(axis=1) > 1e-3
    assert 0.6 < whole[changed.argmax(), 0] < 0.76


@pytest.mark.parametrize("rate", [16000, 22050, 44100, 48000, 96000])
def test_a_stream_gives_each_frame_within_160_ms(talker, rate):
    stream, given = talker.stream(rate), 0
    for piece in range(1, 31):
        given += len(stream.feed(np.zeros(rate // 50)).motion.times)
        assert given == max(piece - 7, 0)


def test_a_stream_gives_what_the_whole_recording_does(talker, line):
    live = LAYOUT.opening(streamed(talker, (line * 32768).astype("i2"), RATE)[:, 1:81])
    assert np.corrcoef(live, gaps(talker, line)[:200])[0, 1] > 0.95


def test_a_stream_keeps_nothing_that_grows(talker):
    stream, piece = talker.stream(48000), np.random.default_rng(0).normal(0, 0.1, 9601)
    tracemalloc.start()
    held = [(stream.feed(piece), tracemalloc.get_traced_memory()[0])[1] for _ in range(30)]
    tracemalloc.stop()
    assert held[-1] - held[9] < 30_000


def test_a_stream_refuses_what_it_cannot_take(talker):
    stream = talker.stream(RATE)
    for samples in np.zeros((9, 2)), np.zeros(9, "i4"), [np.nan], [1e30]:
        with pytest.raises(VisemicError, match="samples"):
            stream.feed(samples)
    assert stream.finish().motion.values.shape == (0, 80)
    with pytest.raises(VisemicError, match="finished"):
        stream.feed([0.0])
    with pytest.raises(VisemicError, match="whole number"):
        talker.stream(16)


@pytest.mark.parametrize("name", ["pretrained.npz", "encoder-head-2.npz", "face.npz"])
def test_a_missing_or_exchanged_file_is_refused(tmp_path, name):
    folder = shutil.copytree(BUILT_IN, tmp_path / "talker")
    for replace in (lambda path: shutil.copy(folder / "phones-1.npz", path)), type(folder).unlink:
        replace(folder / name)
        with pytest.raises(VisemicError, match="damaged"):
            visemic.load(folder)


def test_a_trained_talker_follows_strangers_with_its_own_face(synthetic_corpus, line, tmp_path):
    few = {"audio_networks": 1, "phone_networks": 0, "steps": 3, "hidden": 8}
    trained = visemic.train(synthetic_corpus, tmp_path / "talker", **few)
    made, live = trained.animate(line, rate=RATE, fps=50), trained.stream(RATE).feed(line)
    layout, built_in = LipLayout.of(made.motion.columns), gaps(visemic.load(), line)
    for motion in made.motion, live.motion:
        assert motion.columns == trained.manifest.columns
        assert np.corrcoef(layout.opening(motion.values)[:190], built_in[:190])[0, 1] > 0.9
