"""Driving PocketSphinx's decoder."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from visemic.arrays import Floats
from visemic.formats.sphinx import model_folder, read_cepstra
from visemic.mouth.phones import SILENCE
from visemic.signal.loudness import at_usual_loudness
from visemic.talker.speech import Speech

SAMPLE_RATE, FRAME_RATE = 16000, 100
HOP = SAMPLE_RATE // FRAME_RATE

_NOISE = 8.0
"""48 dB under the speech. The models never met the exact zeros of a synthesiser's pauses."""


def new_decoder(**settings: Any) -> Any:
    """Return a decoder that knows no words yet."""
    models = str(model_folder() / "en-us")
    from pocketsphinx import Decoder

    return Decoder(hmm=models, lm=None, dict=None, bestpath=False, loglevel="FATAL", **settings)


def prepared(speech: Speech) -> Floats:
    """Return the samples at a usual level, over a faint noise."""
    samples = at_usual_loudness(speech.samples(SAMPLE_RATE), SAMPLE_RATE)
    noise = np.random.default_rng(0).standard_normal(len(samples), np.float32)
    return np.asarray(samples + _NOISE * noise)


def decode(decoder: Any, samples: Floats) -> None:
    with decoding(decoder, samples):
        pass


@contextmanager
def decoding(decoder: Any, samples: Floats) -> Iterator[None]:
    """Within the block, the decoder's result is its best path, which need not be complete."""
    decoder.reinit_feat()  # or its estimate of the noise would carry over from other audio
    decoder.start_utt()
    decoder.process_raw(samples.clip(-32768, 32767).astype(np.int16).tobytes(), full_utt=True)
    try:
        yield
    finally:
        decoder.end_utt()


@contextmanager
def front_end() -> Iterator[Callable[[Floats, float], Floats]]:
    """Give a function from samples and a warp of the filters' frequencies to cepstra.

    The decoder gives its features out only through a log.
    """
    with tempfile.TemporaryDirectory() as folder:
        decoder = new_decoder(mfclogdir=folder, ds=100)  # it must search, but may skip frames
        decoder.set_align_text("<sil>")
        edges = {name: decoder.config[name] for name in ("lowerf", "upperf")}

        def cepstra(samples: Floats, warp: float) -> Floats:
            for name, hertz in edges.items():  # its own warp_params leave these where they are
                decoder.config[name] = hertz * warp
            decode(decoder, samples)
            return read_cepstra(max(Path(folder).iterdir()))

        yield cepstra


def phone_name(name: str) -> str:
    """Noises, such as +NSN+, count as silence."""
    return SILENCE if name.startswith("+") else name.lower()
