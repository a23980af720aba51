"""The VMC protocol: blend shapes as OSC bundles over UDP, for avatar programs."""

import socket
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, Self
from urllib.parse import urlsplit

from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import build_msg

from visemic.errors import VisemicError
from visemic.present.characters.shapes import VRM_0_VOWELS
from visemic.present.live.frames import Frames
from visemic.present.options import Options

PORT = 39539


class VmcSender:
    """Sends each frame as one datagram, and closes the avatar's mouth when its block ends."""

    def __init__(self, address: str, resting: Frames, options: Options) -> None:
        self._mapping = options.mapping_or("vrm")
        # The protocol keeps the names of VRM 0.x, which receivers translate for newer avatars.
        self._names = [VRM_0_VOWELS.get(name, name) for name in self._mapping.shapes]
        self._names = list(self._mapping.shapes) if options.mapping else self._names
        self._reporter, self._time, self._has_failed = options.reporter, 0.0, False
        self._rest = resting.weights(self._mapping).values[0].tolist()
        family, self._address = _resolved(address)
        self._socket = socket.socket(family, socket.SOCK_DGRAM)

    def __call__(self, frames: Frames) -> None:
        weights = frames.weights(self._mapping)
        for self._time, row in zip(weights.times.tolist(), weights.values.tolist(), strict=True):
            try:
                self._send(row)
            except OSError as error:  # a network that drops for a moment must not end the show
                if not self._has_failed:
                    self._reporter.notice(f"cannot send to `vmc`: {error.strerror}. Still trying.")
                self._has_failed = True

    def _send(self, weights: Iterable[float]) -> None:
        bundle = OscBundleBuilder(IMMEDIATELY)
        bundle.add_content(build_msg("/VMC/Ext/OK", 1))
        bundle.add_content(build_msg("/VMC/Ext/T", [self._time]))
        for name, weight in zip(self._names, weights, strict=True):
            bundle.add_content(build_msg("/VMC/Ext/Blend/Val", [name, weight]))
        bundle.add_content(build_msg("/VMC/Ext/Blend/Apply", []))
        self._socket.sendto(bundle.build().dgram, self._address)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._socket, suppress(OSError):
            self._send(self._rest)


def _resolved(address: str) -> tuple[int, Any]:
    """Look up `HOST`, `HOST:PORT` or a port of this computer."""
    remedy = f"Write it like 127.0.0.1:{PORT}."
    try:
        parts = urlsplit(f"//127.0.0.1:{address}" if address.isdigit() else f"//{address}")
        if not parts.hostname or parts.path or parts.port == 0:
            raise ValueError(address)
        found = socket.getaddrinfo(parts.hostname, parts.port or PORT, type=socket.SOCK_DGRAM)
    except ValueError:
        raise VisemicError("`vmc` is not an address", token=address, remedy=remedy) from None
    except OSError:
        raise VisemicError("there is no such computer", token=address, remedy=remedy) from None
    family, *_, place = min(found, key=lambda one: one[0])  # most receivers listen only on IPv4
    return family, place
