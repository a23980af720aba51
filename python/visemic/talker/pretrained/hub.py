"""Getting the encoder's weights: from the cache, the Hugging Face hub or the user's folder."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from visemic.formats.downloads import Contents, Download
from visemic.report import Reporter
from visemic.talker.pretrained.whisper import Encoder

REPOSITORY, REVISION = "openai/whisper-tiny", "169d4a4341b33bc18d8881c4b69c2e104e1cc0af"
PUBLISHED, CACHED = "model.safetensors", "whisper-tiny-encoder.bin"
FOLDER_VARIABLE = "VISEMIC_ENCODER"

WIDTH, _LAYERS = 384, 2
FEATURES = WIDTH * _LAYERS
_START, _SIZE = 118_228_136, 18_640_896
"""The stretch of the published file that holds the tensors of `_shapes`, in that order."""
_SHA256 = "2a0ea1f778b0c67be5e22e15853d06f1eef4341eedd4cff750d993bc901483ac"
_TIMEOUT = 10


def load_encoder(reporter: Reporter) -> Encoder | None:
    """Read the encoder from the folder that VISEMIC_ENCODER names, the cache or the hub.

    Return None if the variable is `none`.
    """
    if os.environ.get(FOLDER_VARIABLE) == "none":
        return None
    original = f"{PUBLISHED} from {REPOSITORY} on the Hugging Face hub"
    source = Download(
        "the speech encoder", FOLDER_VARIABLE, {CACHED: _SHA256}, original, _unpacked, _fetched
    )
    return _encoder(source.contents(reporter)[0])


def _unpacked(folder: Path) -> Contents:
    with open(folder / PUBLISHED, "rb") as file:
        file.seek(_START)
        return [memoryview(file.read(_SIZE))]


def _fetched(reporter: Reporter) -> Contents:
    from huggingface_hub import get_session, hf_hub_url

    url, data = hf_hub_url(REPOSITORY, PUBLISHED, revision=REVISION), bytearray()
    headers = {"Range": f"bytes={_START}-{_START + _SIZE - 1}"}
    try:
        with get_session().stream("GET", url, headers=headers, timeout=_TIMEOUT) as response:
            if response.raise_for_status().status_code != 206:
                raise OSError("the server would send the whole model")
            for piece in response.iter_bytes(1 << 18):
                data += piece
                reporter.progress("Downloading the speech encoder", len(data), _SIZE)
    except Exception as error:  # the hub's releases use different HTTP libraries
        raise OSError(str(error).partition("\n")[0] or type(error).__name__) from None
    return [memoryview(data)]


def _encoder(data: memoryview) -> Encoder:
    values, weights = np.frombuffer(data, "<f4"), {}
    for name, shape in sorted(_shapes()):
        weights[name] = values[: math.prod(shape)].reshape(shape)
        values = values[math.prod(shape) :]
    return Encoder(weights, _LAYERS)


def _shapes() -> Iterator[tuple[str, tuple[int, ...]]]:
    parts = {"conv1": (WIDTH, 80, 3), "conv2": (WIDTH, WIDTH, 3), "layer_norm": (WIDTH,)}
    for layer in (f"layers.{number}." for number in range(_LAYERS)):
        parts |= {f"{layer}fc1": (4 * WIDTH, WIDTH), f"{layer}fc2": (WIDTH, 4 * WIDTH)}
        parts |= {f"{layer}{name}_layer_norm": (WIDTH,) for name in ("final", "self_attn")}
        parts |= {f"{layer}self_attn.{p}_proj": (WIDTH, WIDTH) for p in ("q", "k", "v", "out")}
    yield "embed_positions.weight", (1500, WIDTH)
    for name, shape in parts.items():
        yield f"{name}.weight", shape
        if not name.endswith("k_proj"):
            yield f"{name}.bias", shape[:1]
