"""A page on this computer, where the mouth follows the browser's microphone."""

import secrets
import threading
from collections.abc import Sequence
from contextlib import closing

from flask import Flask, abort, request, send_from_directory
from flask.typing import ResponseReturnValue

from visemic.errors import VisemicError
from visemic.present.live.frames import Output, Performer, Session
from visemic.present.pages import ASSETS
from visemic.present.player import drawn_lips, mouth_data
from visemic.present.web import LOOPBACK, guarded_application, serve_until_interrupted
from visemic.report import Reporter

_LARGEST_REQUEST = 1 << 20


class Streams:
    """There is one stream at a time, since the outputs are one. A new page takes over."""

    def __init__(self, performer: Performer, outputs: Sequence[Output]) -> None:
        self._performer, self._outputs = performer, outputs
        rest = performer.resting.motion
        self._mouth, (self._layout, drawn) = mouth_data(rest), drawn_lips(rest)
        self._scale = self._layout.width(drawn) / self._layout.width(rest.values)
        self._sessions: dict[str, Session] = {}
        self._lock = threading.Lock()

    def mouth(self) -> ResponseReturnValue:
        return self._mouth

    def begin(self, rate: int) -> ResponseReturnValue:
        token, session = secrets.token_urlsafe(), Session(self._performer, rate, self._outputs)
        with self._lock:
            self._sessions = {token: session}
        return {"address": f"/streams/{token}"}

    def feed(self, token: str) -> ResponseReturnValue:
        sound = request.get_data()
        with self._lock:
            if token not in self._sessions:
                return {"error": "Another page has taken over."}, 409
            frames = self._sessions[token].feed(sound)
        if not frames:
            return {"times": [], "frames": []}
        lips = self._scale * self._layout.without_pose(frames.motion.values)
        return {"times": frames.motion.times.tolist(), "frames": lips.round().astype(int).tolist()}

    def end(self, token: str) -> ResponseReturnValue:
        with self._lock:
            if session := self._sessions.pop(token, None):
                session.come_to_rest()
        return {}

    def close(self) -> None:
        with self._lock:
            self._sessions = {}


def _refuse_other_sites() -> None:
    """Refuse a POST from another site's page, which a browser names and which cannot lie."""
    if request.method == "POST" and request.origin != request.host_url.rstrip("/"):
        abort(403)


def _asset(name: str = "live.html") -> ResponseReturnValue:
    return send_from_directory(ASSETS, name)


def application(streams: Streams) -> Flask:
    app = guarded_application(local=True)
    app.before_request(_refuse_other_sites)
    app.get("/")(_asset)
    app.get("/<any('live.js', 'live.css', 'microphone.js', 'mouth.js'):name>")(_asset)
    app.get("/mouth")(streams.mouth)
    app.post("/rates/<int:rate>")(streams.begin)
    app.post("/streams/<token>")(streams.feed)
    app.post("/streams/<token>/end")(streams.end)
    app.register_error_handler(VisemicError, lambda error: ({"error": str(error)}, 400))
    return app


def serve(performer: Performer, outputs: Sequence[Output], port: int, reporter: Reporter) -> None:
    """Serve until interrupted. Port 0 takes any that is free."""
    with closing(Streams(performer, outputs)) as streams:
        serve_until_interrupted(
            application(streams),
            (LOOPBACK, port),
            _LARGEST_REQUEST,
            lambda address: reporter.notice(f"open {address} (Ctrl-C stops)"),
        )
