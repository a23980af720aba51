"""WAV files in memory."""

import io
import wave

import numpy as np
from numpy.typing import ArrayLike


def wav_bytes(samples: ArrayLike, rate: int) -> bytes:
    """Store one channel of 16-bit samples.

    soundfile reaches memory through callbacks, in which a Ctrl-C is lost and spoils the file.
    """
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(np.asarray(samples, np.int16).tobytes())
    return content.getvalue()
