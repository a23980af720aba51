import numpy as np
import pytest
import soundfile
import soxr

from visemic.errors import VisemicError
from visemic.formats import audio
from visemic.formats.audio import read_audio, read_blocks, read_channels


def tone(rate):
    return 0.25 * np.sin(2 * np.pi * 440 * np.arange(rate // 4) / rate)


@pytest.mark.parametrize(
    ("name", "subtype", "rate"),
    [
        ("a.wav", "PCM_16", 16000),
        ("a.wav", "FLOAT", 44100),
        ("a.flac", "PCM_24", 48000),
        ("a.nist", "PCM_16", 8000),
    ],
)
def test_any_file_becomes_mono_at_16_bit_scale(tmp_path, name, subtype, rate):
    soundfile.write(tmp_path / name, np.c_[tone(rate), 3 * tone(rate)], rate, subtype)
    samples = read_audio(tmp_path / name, 16000)
    assert (samples.dtype, samples.shape) == (np.float32, (4000,))
    np.testing.assert_allclose(samples[200:-200], 65536 * tone(16000)[200:-200], atol=3)


@pytest.mark.parametrize("name", ["a.wav", "a.nist", "a.aiff", "a.flac"])
def test_a_file_cut_short_is_refused(tmp_path, name):
    path = tmp_path / name
    soundfile.write(path, tone(48000), 48000, "PCM_16")
    path.write_bytes(path.read_bytes()[:-1000])
    with pytest.raises(VisemicError, match=name):
        read_audio(path)


def test_a_wav_written_to_a_pipe_is_read(tmp_path):
    path = tmp_path / "a.wav"
    soundfile.write(path, tone(16000), 16000, "PCM_16")
    data = path.read_bytes()
    path.write_bytes(data[:4] + b"\xff" * 4 + data[8:40] + b"\xff" * 4 + data[44:])
    assert len(read_audio(path)) == 4000


@pytest.mark.parametrize("length", [1, 999, 1000, 2500])
@pytest.mark.parametrize(
    ("name", "subtype"), [("a.wav", "PCM_16"), ("a.wav", "PCM_24"), ("a.flac", "PCM_16")]
)
def test_blocks_join_up(tmp_path, monkeypatch, name, subtype, length):
    monkeypatch.setattr(audio, "_BLOCK_SAMPLES", 1000)
    samples = np.random.default_rng(0).integers(-32768, 32768, (length, 1), np.int16)
    soundfile.write(tmp_path / name, samples, 11025, subtype)
    assert max(map(len, read_blocks(tmp_path / name)[0])) == min(length, 1000)
    whole, rate = read_channels(tmp_path / name)
    assert (whole.dtype, rate, whole.tolist()) == (np.float32, 11025, samples.tolist())


def test_a_chunk_after_the_samples_is_not_taken_for_sound(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", tone(16000), 16000, "PCM_16")
    data = path.read_bytes() + b"LIST\4\0\0\0INFO"
    path.write_bytes(data[:4] + (len(data) - 8).to_bytes(4, "little") + data[8:])
    assert len(read_audio(path)) == 4000


def test_other_bad_files(tmp_path):
    soundfile.write(tmp_path / "nan.wav", [0, np.nan], 16000, "FLOAT")
    soundfile.write(tmp_path / "slow.wav", [0.0, 0.0], 1)
    (tmp_path / "text.wav").write_text("not audio at all")
    for name, cause in [
        ("nan", "sample 1 is nan"),
        ("slow", "rate is 1 Hz"),
        ("text", "cannot decode"),
        ("absent", "cannot read"),
    ]:
        with pytest.raises(VisemicError, match=rf"{name}\.wav: .*{cause}"):
            read_audio(tmp_path / f"{name}.wav")


def test_resampling_by_the_block_gives_what_the_whole_file_would(tmp_path, monkeypatch):
    monkeypatch.setattr("visemic.formats.audio._BLOCK_SAMPLES", 1000)
    channels = np.random.default_rng(0).integers(-9000, 9000, (4500, 2), np.int16)
    soundfile.write(tmp_path / "a.wav", channels, 44100)
    whole = soxr.resample(channels.mean(axis=1, dtype=np.float32), 44100, 16000)
    np.testing.assert_array_equal(read_audio(tmp_path / "a.wav", 16000), whole)
