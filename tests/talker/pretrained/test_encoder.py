"""The speech encoder, and how its weights are found. The hub is a server that the tests start."""

import hashlib
import math
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
import soundfile
from huggingface_hub import constants
from scipy.special import erf, softmax

import visemic
from notices import Notices
from visemic.errors import VisemicError
from visemic.formats import downloads
from visemic.talker.pretrained import hub, predictor, spectrogram

START = 1000


@pytest.fixture(scope="module")
def weights():
    return np.random.default_rng(0).standard_normal(hub._SIZE // 4, "f") * np.float32(0.05)


@pytest.fixture
def server(weights, monkeypatch, tmp_path):
    """Serve a published file whose encoder is random. `damage` changes what is sent."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            served.requests.append((self.path, self.headers["Range"]))
            self.send_response(served.status)
            self.send_header("Content-Length", str(weights.nbytes))
            self.end_headers()
            if served.status == 206:
                self.wfile.write(served.damage(weights.tobytes()))

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as served:
        served.requests, served.status, served.damage = [], 206, bytes
        threading.Thread(target=served.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{served.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(hub, "_START", START)
        monkeypatch.setattr(hub, "_SHA256", hashlib.sha256(weights).hexdigest())
        monkeypatch.setattr(downloads, "user_cache_path", lambda name: tmp_path / name)
        monkeypatch.delenv(hub.FOLDER_VARIABLE)
        yield served
        served.shutdown()


def test_only_the_encoder_is_downloaded_and_only_once(server, weights, tmp_path):
    class Progress(Notices):
        def progress(self, step, done, total):
            self.said.append(done / total)

    for _ in range(2):
        first = hub.load_encoder(reporter := Progress()).weights["conv1.bias"]
        np.testing.assert_array_equal(first, weights[:384])
        assert reporter.said[-1:] == [1] * (_ == 0)
    path = f"/openai/whisper-tiny/resolve/{hub.REVISION}/model.safetensors"
    assert server.requests == [(path, f"bytes={START}-{START + weights.nbytes - 1}")]
    (tmp_path / "visemic" / hub.CACHED).write_bytes(b"")
    assert hub.load_encoder(Notices()) and len(server.requests) == 2


@pytest.mark.parametrize(
    ("status", "damage"),
    [(404, bytes), (200, bytes), (206, lambda data: data[:999]), (206, lambda data: data[::-1])],
)
def test_after_a_failed_download_the_small_network_works(server, tmp_path, status, damage):
    server.status, server.damage = status, damage
    talker, notices = visemic.load(), Notices()
    for _ in range(2):
        made = talker.animate(np.sin(np.arange(8000) / 9), rate=16000, reporter=notices)
    assert np.isfinite(made.motion.values).all()
    assert len(notices.said) == len(server.requests) == 1 and "VISEMIC_ENCODER" in notices.said[0]
    assert not (tmp_path / "visemic").exists()


@pytest.mark.parametrize(("name", "start"), [(hub.PUBLISHED, START), (hub.CACHED, 0)])
def test_a_named_folder_is_used_or_refused(server, weights, tmp_path, monkeypatch, name, start):
    monkeypatch.setenv(hub.FOLDER_VARIABLE, str(tmp_path))
    (tmp_path / name).write_bytes(bytes(start) + weights.tobytes())
    assert hub.load_encoder(Notices()).layers == 2
    os.truncate(tmp_path / name, 99_999)
    with pytest.raises(VisemicError, match="no whole copy"):
        visemic.load().animate(np.sin(np.arange(8000) / 9), rate=16000)
    assert not server.requests


@pytest.mark.parametrize("steps", [1, 37])
def test_the_encoder_agrees_with_its_equations(weights, steps, instruction_set):
    encoder = hub._encoder(weights.tobytes())
    w = {name: values.astype(float) for name, values in encoder.weights.items()}
    assert sum(values.size for values in w.values()) == len(weights)

    def gelu(x):
        return x * (1 + erf(x / math.sqrt(2))) / 2

    def linear(x, name):
        return x @ w[f"{name}.weight"].T + w.get(f"{name}.bias", 0)

    def norm(x, name):
        return (x - x.mean(1)[:, None]) / x.std(1)[:, None] * w[f"{name}.weight"] + w[
            f"{name}.bias"
        ]

    def conv(x, name, stride):
        padded, times = np.pad(x, ((1, 1), (0, 0))), range(0, len(x), stride)
        rows = [np.tensordot(w[f"{name}.weight"], padded[t : t + 3].T) for t in times]
        return gelu(rows + w[f"{name}.bias"])

    powers = np.random.default_rng(1).lognormal(0, 3, (2 * steps, 80)).astype("f")
    x = (np.log10(3 * powers / spectrogram.level(powers) + 1e-6) + 4) / 4
    x = conv(conv(x, "conv1", 1), "conv2", 2) + w["embed_positions.weight"][:steps]
    for layer in ("layers.0.", "layers.1."):
        y = norm(x, layer + "self_attn_layer_norm")
        q, k, v = (linear(y, f"{layer}self_attn.{p}_proj").reshape(-1, 6, 64) for p in "qkv")
        mixed = np.einsum("hts,shc->thc", softmax(np.einsum("thc,shc->hts", q, k) / 8, 2), v)
        x += linear(mixed.reshape(steps, -1), layer + "self_attn.out_proj")
        x += linear(gelu(linear(norm(x, layer + "final_layer_norm"), layer + "fc1")), layer + "fc2")
    np.testing.assert_allclose(encoder.features(powers)[:, -384:], x, atol=3e-3)


@pytest.mark.parametrize("steps", [1, 24, 25, 26, 400, 401, 1203])
def test_windows_put_every_step_back_in_its_place(monkeypatch, steps):
    class Copier:
        def features(self, powers):
            assert len(powers) <= 800
            return powers[::2]

        def outputs(self, inputs):
            return inputs[..., : predictor.OUTPUTS]

    monkeypatch.setattr(predictor, "head_inputs", lambda features, _: features)
    powers = np.random.default_rng(0).random((2 * steps, 80), "f")
    found = predictor.head_outputs(Copier(), [Copier()], powers)
    np.testing.assert_allclose(found, powers[::2, : predictor.OUTPUTS], atol=1e-6)


def test_animating_audio_needs_no_heavy_import(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.sin(np.arange(8000) / 9), 16000)
    script = "import sys, visemic; visemic.load().animate('a.wav'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert not {"scipy", "huggingface_hub", "pocketsphinx", "torch"} & {*modules.split()}


def test_the_real_encoder_follows_real_speakers(shared, monkeypatch):
    """This is the only test that needs the hub, or else the encoder in the user's cache."""
    corpus, scores = shared / "data/many-voices", []
    for _ in ("small", "encoder"):
        options = {"list_file": corpus / "lists/valid.txt", "other_faces": True}
        found, _ = visemic.evaluate(visemic.load(), corpus, **options).scores.values()
        scores.append({name: estimate.value for name, estimate in found.items()})
        monkeypatch.delenv(hub.FOLDER_VARIABLE, raising=False)
    assert scores[0]["open_r"] > 0.66
    assert scores[1]["open_r"] > 0.74 and scores[1]["width_r"] > 0.6
    assert scores[1]["closure"] > 0.8 and 0.85 < scores[1]["range"] < 1.15
