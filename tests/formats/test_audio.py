import os
import pickle
import threading

import av
import numpy as np
import pytest
import soundfile
import soxr

from synthetic_media import beep, beeps_in, write_media
from visemic.errors import VisemicError
from visemic.formats import audio, media, pcm
from visemic.formats.audio import from_samples, open_sound, read_audio, waveform_of
from visemic.formats.pcm import read_blocks
from visemic.signal import waveform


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
    monkeypatch.setattr(pcm, "BLOCK_SAMPLES", 1000)
    samples = np.random.default_rng(0).integers(-32768, 32768, (length, 1), np.int16)
    soundfile.write(tmp_path / name, samples, 11025, subtype)
    assert max(map(len, read_blocks(tmp_path / name)[0])) == min(length, 1000)
    assert read_audio(tmp_path / name, 11025).tolist() == samples[:, 0].tolist()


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
    monkeypatch.setattr("visemic.formats.pcm.BLOCK_SAMPLES", 1000)
    channels = np.random.default_rng(0).integers(-9000, 9000, (4500, 2), np.int16)
    soundfile.write(tmp_path / "a.wav", channels, 44100)
    whole = soxr.resample(channels.mean(axis=1, dtype=np.float32), 44100, 16000)
    np.testing.assert_array_equal(read_audio(tmp_path / "a.wav", 16000), whole)


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [
        ("a.m4a", "aac", 44100),
        ("a.m4a", "alac", 16000),
        ("a.webm", "libopus", 48000),
        ("a.mp3", "libmp3lame", 22050),
        ("a.caf", "pcm_s24le", 8000),
    ],
)
@pytest.mark.parametrize("channels", [1, 2])
def test_what_people_record_is_read_in_step(tmp_path, name, codec, rate, channels):
    write_media(tmp_path / name, codec, beep(rate, channels), rate)
    samples = read_audio(tmp_path / name)
    assert beeps_in(samples) == pytest.approx([0.5], abs=0.005)
    assert len(samples) / 16000 == pytest.approx(1, abs=0.05)


def test_eight_channels_in_separate_planes(tmp_path):
    write_media(tmp_path / "a.wv", "wavpack", beep(16000, 8), 16000)
    expected = 32768 * beep(16000)[:, 0]
    np.testing.assert_allclose(read_audio(tmp_path / "a.wv"), expected, atol=128)  # 8-bit samples


def test_an_mp3_without_a_length_is_read_whole(tmp_path):
    sound = np.r_[np.random.default_rng(0).uniform(-0.02, 0.02, (4410, 1)), *[beep(44100)] * 3]
    quality = {"flags": "+qscale", "global_quality": "472"}
    write_media(tmp_path / "a.mp3", "libmp3lame", sound, 44100, {"write_xing": "0"}, quality)
    assert beeps_in(read_audio(tmp_path / "a.mp3")) == pytest.approx([0.6, 1.6, 2.6], abs=0.03)
    assert sum(map(len, read_blocks(tmp_path / "a.mp3")[0])) >= len(sound)  # for HTK's tools


@pytest.mark.parametrize(
    ("extension", "codec", "within"),
    [
        ("wav", "pcm_s16le", 0.001),
        ("flac", "flac", 0.001),
        ("opus", "libopus", 0.001),
        ("mp3", "libmp3lame", 0.1),  # the parts keep their headers and padding, as in any player
        ("aac", "aac", 0.1),
        ("ts", "aac", 0.1),
    ],
)
@pytest.mark.parametrize("parts", [[(48000, 1)] * 3, [(48000, 1), (48000, 2), (24000, 1)]])
def test_joined_files_are_read_whole_despite_changes_of_rate_and_channels(
    tmp_path, extension, codec, within, parts
):
    path, content = tmp_path / f"a.{extension}", b""
    for rate, channels in parts:
        write_media(path, codec, beep(rate, channels), rate)
        content += path.read_bytes()
    path.write_bytes(content)
    assert beeps_in(read_audio(path)) == pytest.approx([0.5, 1.5, 2.5], abs=within)
    assert audio.stated_duration(path) is None


def test_the_tracks_of_one_ogg_file_are_not_taken_for_joined_files(tmp_path):
    write_media(tmp_path / "a.ogg", "libopus", beep(48000), 48000, video="libvpx")
    assert beeps_in(read_audio(tmp_path / "a.ogg")) == pytest.approx([0.5], abs=0.005)


@pytest.mark.parametrize(("name", "length"), [("a.wav", slice(40, 44)), ("a.flac", slice(22, 26))])
def test_a_header_that_gives_no_length(tmp_path, name, length):
    soundfile.write(path := tmp_path / name, tone(16000), 16000, "PCM_16")
    whole, content = read_audio(path), bytearray(path.read_bytes())
    assert audio.stated_duration(path) == 0.25
    content[length] = bytes(4)
    path.write_bytes(content)
    np.testing.assert_array_equal(read_audio(path), whole)


def test_a_wav_that_outgrew_its_header_is_read_whole_but_a_tag_is_not_sound(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", tone(16000), 16000, "PCM_16")
    content, once = path.read_bytes(), read_audio(path).tolist()
    for more, expected in [(content[44:], once * 2), (b"ID3" + content[44:], once)]:
        path.write_bytes(content + more)
        assert read_audio(path).tolist() == expected


@pytest.mark.parametrize("name", ["a.wav", "a.mka"])
@pytest.mark.parametrize("gains", [(1, -1), (1, 1), (-0.8, 1.2), (1, -1, 1, -1, 1, 1, -1, 1)])
def test_channels_of_opposite_polarity_do_not_cancel(tmp_path, name, gains):
    write_media(tmp_path / name, "pcm_s16le", tone(16000)[:, None] * gains, 16000)
    expected = 32768 * np.sign(gains[0]) * tone(16000)
    np.testing.assert_allclose(read_audio(tmp_path / name), expected, atol=1)


@pytest.mark.parametrize(("name", "codec"), [("a.wav", "pcm_s16le"), ("a.m4a", "aac")])
def test_a_pipe_is_read_once_and_its_sound_kept(tmp_path, name, codec):
    write_media(path := tmp_path / name, codec, beep(16000), 16000)
    os.mkfifo(pipe := tmp_path / "pipe")
    (writer := threading.Thread(target=pipe.write_bytes, args=[path.read_bytes()])).start()
    sound = open_sound(pipe)
    writer.join()
    for _ in range(2):
        np.testing.assert_array_equal(waveform_of(sound).samples(16000), read_audio(path))


def test_a_long_sound_waits_on_the_disk(tmp_path, monkeypatch):
    soundfile.write(path := tmp_path / "a.wav", tone(44100), 44100)
    whole = read_audio(path)
    monkeypatch.setattr(pcm, "BLOCK_SAMPLES", 1000)
    monkeypatch.setattr(waveform, "_SAMPLES_IN_MEMORY", 2500)
    decoded = waveform_of(path)
    assert sum(map(len, decoded._held)) == 2000
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(decoded)).samples(16000), whole)


def test_an_m4a_that_is_cut_short_is_refused(tmp_path):
    noise = np.random.default_rng(0).uniform(-0.3, 0.3, (32000, 1))
    write_media(path := tmp_path / "a.m4a", "aac", noise, 16000, {"movflags": "faststart"})
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(VisemicError, match=r"a\.m4a: .*cut short"):
        read_audio(path)


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile other.aac\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nfile:{}/other.aac\n#EXT-X-ENDLIST\n",
    ],
)
@pytest.mark.parametrize("lifted", [False, True])
def test_a_playlist_cannot_open_other_files(tmp_path, monkeypatch, text, lifted):
    monkeypatch.chdir(tmp_path)
    write_media("other.aac", "aac", beep(16000), 16000)
    (tmp_path / "a.m3u8").write_text(text.format(tmp_path))
    with av.open("a.m3u8") as unguarded:
        assert next(unguarded.decode(audio=0)).samples
    if lifted:  # the limit on protocols must hold by itself
        monkeypatch.setattr(media, "_PLAYLISTS", set())
    with pytest.raises(VisemicError, match="not a playlist"):
        read_audio("a.m3u8")


def test_a_name_is_never_taken_for_a_protocol(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_media("a.aac", "aac", beep(16000), 16000)
    with pytest.raises(VisemicError, match="cannot read the file"):
        read_audio("concat:a.aac|a.aac")
    os.rename("a.aac", "take:1 100%d.aac")
    assert len(beeps_in(read_audio("take:1 100%d.aac"))) == 1


@pytest.mark.parametrize(
    "samples",
    [
        np.full(100, 0.5),
        np.full((100, 2), 1 << 14, np.int16),
        np.full((2, 100), 1 << 30, np.int32),
        np.full(100, 192, np.uint8),
    ],
)
def test_samples_in_memory_have_the_full_scale_of_their_type(samples):
    assert from_samples(samples, 8000).samples(8000).tolist() == [16384] * 100


@pytest.mark.parametrize(
    ("samples", "rate", "cause"),
    [
        ([], 8000, "shape"),
        ([1, 2], 8000, "int64"),
        ([0.0, np.nan], 8000, "sample 1 is nan"),
        ([9000.0], 8000, "divide them by 32768"),
        ([0.0], 16, "rate is 16 Hz"),
    ],
)
def test_bad_samples_in_memory(samples, rate, cause):
    with pytest.raises(VisemicError, match=cause):
        from_samples(samples, rate)


def test_a_converted_copy_is_preferred_to_the_recording_beside_it():
    files = ["a.WAV", "a.m4a", "b.MP4", "b.txt", "c.flac", "c.mp3"]
    assert audio.recordings(files) == ["a.WAV", "b.MP4", "c.flac", "c.mp3"]
