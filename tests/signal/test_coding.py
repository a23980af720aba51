"""The oracles take one frame at a time, in double precision."""

import numpy as np
import pytest
from scipy.fft import dct
from scipy.linalg import solve_toeplitz
from scipy.signal import lfilter

from visemic.errors import VisemicError
from visemic.signal.cepstra import CepstrumSettings
from visemic.signal.coding import CodingSettings, EnergySettings, FrameSettings, code
from visemic.signal.features import Features
from visemic.signal.filterbank import FilterbankSettings, Warp, mel_filters
from visemic.signal.kinds import WAVEFORM, Kind
from visemic.signal.mel_cepstrum import MelCepstrumSettings
from visemic.signal.recoding import recode

NOISE = np.random.default_rng(0).normal(5, 1, 5000) * np.geomspace(1, 2000, 5000)
SAMPLES = lfilter([1], [1, -0.9, 0.5], NOISE).astype(np.float32)
LIFTER = 1 + 11 * np.sin(np.pi * np.arange(1, 13) / 22)


def coded(kind, rate=16000, samples=SAMPLES, **settings):
    waveform = Features(samples[:, None], 1e7 / rate, WAVEFORM)
    return code(waveform, Kind.parse(kind), CodingSettings(**settings))


def raw_frames(length=409, shift=160):
    return [SAMPLES[n : n + length].astype(float) for n in range(0, 5001 - length, shift)]


def shaped(frame):
    return (frame - 0.97 * np.r_[frame[0], frame[:-1]]) * np.hamming(len(frame))


def channels(frame, size=512, period=625, exponent=1):
    mels = 1127 * np.log(1 + np.arange(size // 2 + 1) * 1e7 / period / size / 700)
    triangles = np.maximum(0, 1 - abs(mels / mels[-1] * 21 - np.arange(1, 21)[:, None]))
    return triangles @ abs(np.fft.rfft(frame, size)) ** exponent


def all_pole_cepstrum(lags):
    """Return c[1..12] and the log prediction error, by way of the model's log spectrum."""
    filter_ = np.r_[1, -solve_toeplitz(lags[:12], lags[1:13])]
    cepstrum = np.fft.irfft(-2 * np.log(abs(np.fft.rfft(filter_, 8192))))
    return np.r_[cepstrum[1:13] * LIFTER, np.log(filter_ @ lags[:13])]


@pytest.mark.parametrize(
    ("rate", "length", "shift", "size"),
    [(16000, 409, 160, 512), (11025, 282, 110, 512), (8000, 204, 80, 256), (200, 5, 2, 8)],
)
def test_filterbank(rate, length, shift, size, instruction_set):
    """At 11,025 Hz the window, the shift and the period all lose a fraction."""
    expected = [channels(shaped(f), size, int(1e7 / rate)) for f in raw_frames(length, shift)]
    np.testing.assert_allclose(coded("MELSPEC", rate).frames, expected, rtol=1e-4, atol=1e-2)


def test_mfcc_with_c0_and_energy(instruction_set):
    logs = np.log([np.maximum(channels(shaped(frame)), 1) for frame in raw_frames()])
    cosines = dct(logs) / 2 * np.sqrt(2 / 20)
    energy = np.log([frame @ frame for frame in raw_frames()])
    energy = 1 - 0.1 * np.minimum(energy.max() - energy, 5 * np.log(10))
    expected = np.c_[cosines[:, 1:13] * LIFTER, cosines[:, 0], energy]
    np.testing.assert_allclose(coded("MFCC_E_0").frames, expected, atol=3e-4)
    np.testing.assert_allclose(coded("FBANK").frames, logs, atol=1e-4)


def test_mean_removal_and_windowed_energy(instruction_set):
    frames, energy = FrameSettings(remove_mean=True), EnergySettings(raw=False, normalise=False)
    expected = [np.log((shaped(frame - frame.mean()) ** 2).sum()) for frame in raw_frames()]
    result = coded("FBANK_E", frames=frames, energy=energy).frames
    np.testing.assert_allclose(result[:, -1], expected, atol=1e-4)


def test_plp():
    q = (700 * ((1 + 8000 / 700) ** (np.arange(1, 21) / 21) - 1)) ** 2
    weights = (q / (q + 1.6e5)) ** 2 * (q + 1.44e6) / (q + 9.61e6)
    loudness = [(channels(shaped(f), exponent=2) * weights) ** 0.33 for f in raw_frames()]
    expected = [all_pole_cepstrum(np.fft.irfft(np.pad(row, 1, "edge"))) for row in loudness]
    result = coded("PLP_0", filterbank=FilterbankSettings(power=True)).frames
    np.testing.assert_allclose(result, expected, atol=1e-4)


def test_linear_prediction(instruction_set):
    lags = [np.correlate(shaped(f), shaped(f), "full")[408:] for f in raw_frames()]
    filters = [-solve_toeplitz(r[:12], r[1:13]) for r in lags]
    reflections = [[solve_toeplitz(r[:n], r[1 : n + 1])[-1] for n in range(1, 13)] for r in lags]
    cepstra = [all_pole_cepstrum(r)[:12] for r in lags]
    for kind, expected in [("LPC", filters), ("LPREFC", reflections), ("LPCEPSTRA", cepstra)]:
        np.testing.assert_allclose(coded(kind).frames, expected, atol=3e-4)


def test_there_may_be_more_cepstra_than_the_filter_has_coefficients():
    settings = CepstrumSettings(size=9, lifter=0, order=3)
    filters = np.c_[np.ones(29), coded("LPC", cepstra=settings).frames]
    expected = np.fft.irfft(-2 * np.log(abs(np.fft.rfft(filters, 8192))))[:, 1:10]
    np.testing.assert_allclose(coded("LPCEPSTRA", cepstra=settings).frames, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("MELSPEC_E", "FBANK_E"),
        ("MELSPEC", "MFCC_0"),
        ("FBANK_E", "MFCC"),
        ("LPC_E", "LPREFC_E"),
        ("LPREFC", "LPCEPSTRA"),
        ("LPCEPSTRA", "LPC"),
    ],
)
def test_recoding_agrees_with_coding(source, target):
    result = recode(coded(source), Kind.parse(target), CepstrumSettings())
    assert result.kind == Kind.parse(target)
    np.testing.assert_allclose(result.frames, coded(target).frames, atol=1e-4)


def test_band_limits_and_warping():
    plain = FilterbankSettings(low=100, high=3800)
    weights, centres = mel_filters(plain, 625, 512)
    assert np.flatnonzero(weights.any(axis=0))[[0, -1]].tolist() == [4, 121]
    _, warped = mel_filters(plain._replace(warp=Warp(1.1, 400, 3000)), 625, 512)
    middle = (centres > 420) & (centres < 3140)
    np.testing.assert_allclose(warped[middle], centres[middle] / 1.1)
    assert (warped[~middle] > centres[~middle] / 1.1).all()


@pytest.mark.parametrize("kind", ["MFCC_0", "PLP_0", "LPC", "LPCEPSTRA_E"])
def test_digital_silence_is_finite(kind):
    assert np.isfinite(coded(kind, samples=np.zeros(900, np.float32)).frames).all()


@pytest.mark.parametrize("period", [100000, 900000])
@pytest.mark.parametrize("kind", ["MFCC_0_E", "LPC", "USER"])
def test_blocks_of_any_size_give_the_whole_waveforms_frames(kind, period):
    """The longer period leaves gaps between windows, and one of the blocks lies within a gap."""
    frames = FrameSettings(period=period, dither=2)
    settings = CodingSettings(frames, mel_cepstrum=MelCepstrumSettings())
    first, *more = np.split(SAMPLES[:, None], [100, 700, 900, 1000, 3000, 3000])
    result = code(Features(first, 625, WAVEFORM), Kind.parse(kind), settings, more)
    np.testing.assert_allclose(result.frames, coded(kind, **settings._asdict()).frames, atol=1e-4)


@pytest.mark.parametrize("kind", ["FBANK", "MFCC"])
def test_the_logarithm_does_not_hide_an_overflow(kind, instruction_set):
    assert not np.isfinite(coded(kind, samples=SAMPLES * np.float32(1e20)).frames).any()


def test_dither_repeats_unless_negative():
    def energy(peak):
        settings = {"frames": FrameSettings(dither=peak), "energy": EnergySettings(normalise=False)}
        return coded("MFCC_E", samples=np.zeros(5000, np.float32), **settings).frames[:, -1]

    np.testing.assert_allclose(energy(3), np.log(409 * 3**2 / 3), atol=0.25)
    assert (energy(3) == energy(3)).all()
    assert (energy(-3) != energy(-3)).any()


@pytest.mark.parametrize(
    ("kind", "settings", "number"),
    [
        ("USER", {}, 6322),
        ("LPC_0", {}, 6322),
        ("MFCC", {"samples": SAMPLES[:408]}, 6352),
        ("MFCC", {"frames": FrameSettings(duration=25)}, 6371),
        ("MFCC", {"filterbank": FilterbankSettings(high=9000)}, 6371),
        ("MFCC", {"filterbank": FilterbankSettings(warp=Warp(1.1))}, 6371),
        ("MFCC", {"cepstra": CepstrumSettings(size=21)}, 6371),
    ],
)
def test_refusals(kind, settings, number):
    with pytest.raises(VisemicError) as caught:
        coded(kind, **settings)
    assert caught.value.number == number
