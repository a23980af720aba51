"""Where live sound comes from. Each source yields pieces of 16-bit mono PCM."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader

from visemic.errors import VisemicError, listing
from visemic.present.live.frames import PERIOD

_CONTAINERS = (b"RIFF", b"RF64", b"OggS", b"fLaC", b"FORM", b".snd", b"\x1aE\xdf\xa3")
_LARGEST_PIECE = 1 << 16


def piped(file: BufferedReader) -> Iterator[bytes]:
    """Yield whatever has arrived, without waiting for more."""
    start = file.read(8)
    if start.startswith((*_CONTAINERS, b"ID3\3", b"ID3\4")) or start[4:] == b"ftyp":
        remedy = "Send bare samples, as from: ffmpeg -re -i FILE -f s16le -ac 1 -ar 16000 -"
        raise VisemicError("the input is a sound file, with a header", remedy=remedy)
    yield start
    yield from iter(lambda: file.read1(_LARGEST_PIECE), b"")


def in_real_time(pieces: Iterator[bytes], rate: int) -> Iterator[bytes]:
    """Yield recorded sound no faster than it would be heard."""
    start, size, sent = time.monotonic(), 2 * round(PERIOD * rate), 0
    for piece in pieces:
        for first in range(0, len(piece), size):
            sent += len(part := piece[first : first + size])
            time.sleep(max(start + sent / (2 * rate) - time.monotonic(), 0))
            yield part


class Microphone:
    def __init__(self, device: str | None, rate: int | None) -> None:
        """`device` is a number or part of a name. The rate is by default the device's own."""
        try:
            import sounddevice
        except ImportError:
            remedy = "Install it with: pip install 'visemic[microphone]'. Or use `page`."
            raise VisemicError("a microphone needs sounddevice", remedy=remedy) from None
        except OSError:
            remedy = "Install it, on Debian as libportaudio2. Or use `page`."
            raise VisemicError("a microphone needs the PortAudio library", remedy=remedy) from None
        self._library = sounddevice
        with self._reporting_errors():
            wanted = int(device) if device and device.isdecimal() else device
            found = sounddevice.query_devices(wanted, "input")
        self.name: str = found["name"]
        self.rate = round(found["default_samplerate"]) if rate is None else rate
        self._number = found["index"]

    def pieces(self) -> Iterator[bytes]:
        """Yield sound for ever. Any that the device lost becomes silence, to keep the time."""
        size, received = round(PERIOD * self.rate), 0
        settings = {"device": self._number, "channels": 1, "dtype": "int16"}
        with (
            self._reporting_errors(),
            self._library.RawInputStream(self.rate, size, **settings) as stream,
        ):
            start = time.monotonic()
            while True:
                data, has_lost = stream.read(size)
                received += size
                lost = (time.monotonic() - start) * self.rate - received if has_lost else 0
                for _ in range(int(lost // size)):
                    received += size
                    yield bytes(2 * size)
                yield bytes(data)

    @contextmanager
    def _reporting_errors(self) -> Iterator[None]:
        try:
            yield
        except (self._library.PortAudioError, ValueError, OverflowError) as error:
            inputs = [d for d in self._library.query_devices() if d["max_input_channels"]]
            names = listing([f"{device['index']} ({device['name']})" for device in inputs])
            remedy = f"Choose a `device` from {names}." if inputs else "Plug one in."
            cause = f"cannot use the microphone: {error}" if inputs else "there is no microphone"
            raise VisemicError(cause, remedy=remedy) from None
