"""WAV files in memory."""

import io
import wave

import numpy as np
from numpy.typing import ArrayLike


def wav_bytes(samples: ArrayLike, rate: int) -> bytes:
    """Store one channel, rounded and clipped to 16 bits.

    soundfile reaches memory through callbacks, in which a Ctrl-C is lost and spoils the file.
    """
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(np.rint(samples).clip(-32768, 32767).astype(np.int16).tobytes())
    return content.getvalue()
