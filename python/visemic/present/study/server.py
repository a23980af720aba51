"""The web site that viewers use."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from flask import Flask, abort, redirect, request, send_from_directory
from flask.typing import ResponseReturnValue
from flask.wrappers import Response

from visemic.errors import StrPath
from visemic.present.pages import ASSETS, render
from visemic.present.study import LOOPBACK, PORT
from visemic.present.study.store import SIDES, OutOfTurnError, Showing, Store, opened
from visemic.present.web import guarded_application, serve_until_interrupted
from visemic.report import SILENT, Reporter

_STEPS = {"start": Showing.start, "finish": Showing.finish, "choose": Showing.choose}
_COOKIE, _COOKIE_SECONDS = "visemic-viewer", 30 * 24 * 3600


def _own_cookies(store: Store) -> dict[str, str]:
    """Find this study's cookie by its token. All studies on one host share the same cookies."""
    cookies = request.cookies.items()
    return {
        name: token for name, token in cookies if name.startswith(_COOKIE) and store.knows(token)
    }


class _Pages:
    """Nothing is kept in memory, so the server can be stopped at any moment."""

    def __init__(self, path: StrPath) -> None:
        self._path = path
        with opened(path, writing=True) as store:
            self._total = len(store.trials())

    @contextmanager
    def _store_of(self, token: str, writing: bool = False) -> Iterator[Store]:
        with opened(self._path, writing) as store:
            if not store.knows(token):
                abort(404)
            yield store

    def welcome(self) -> ResponseReturnValue:
        with opened(self._path) as store:
            token = next(iter(_own_cookies(store).values()), None)
            view = "finished" if token and not store.showing(token) else "welcome"
        return render("study.html", view=view, total=self._total, token=token)

    def begin(self) -> ResponseReturnValue:
        """Add a viewer, unless a known one pressed Begin on a first page that was left open."""
        with opened(self._path, writing=True) as store:
            known = _own_cookies(store)
            if known and "resume" in request.args:
                return redirect(f"/viewers/{next(iter(known.values()))}/", 303)
            token = store.add_viewer()
        response = redirect(f"/viewers/{token}/", 303)
        name = next(iter(known), f"{_COOKIE}-{secrets.token_hex(4)}")
        response.set_cookie(name, token, _COOKIE_SECONDS, httponly=True, samesite="Lax")
        return response

    def page(self, token: str) -> ResponseReturnValue:
        with self._store_of(token):
            return render("study.html", view="trials", total=self._total)

    def trial(self, token: str) -> ResponseReturnValue:
        with self._store_of(token) as store:
            showing = store.showing(token)
            return showing.content() if showing else {"position": None}

    def step(self, token: str, position: int, step: str, side: str) -> ResponseReturnValue:
        with self._store_of(token, writing=True) as store:
            showing = store.showing(token)
            if showing is None or showing.position != position:
                raise OutOfTurnError("That pair was already answered. This is where you are now.")
            _STEPS[step](showing, side)
        return {}


def application(path: StrPath, local: bool = True) -> Flask:
    """Return the WSGI application. A local one answers only to the loopback's own names."""
    pages, app = _Pages(path), guarded_application(local)
    step = f"<int:position>/<any({','.join(_STEPS)}):step>/<any({','.join(SIDES)}):side>"
    app.get("/")(pages.welcome)
    app.post("/viewers")(pages.begin)
    app.get("/viewers/<token>/")(pages.page)
    app.get("/viewers/<token>/trial")(pages.trial)
    app.post(f"/viewers/<token>/{step}")(pages.step)
    app.get("/<any('mouth.js', 'study.js', 'study.css'):name>")(_asset)
    app.register_error_handler(OutOfTurnError, lambda error: ({"error": str(error)}, 409))
    app.register_error_handler(404, lambda _: (render("study.html", view="unknown"), 404))
    return app


def _asset(name: str) -> Response:
    return send_from_directory(ASSETS, name)


def serve(
    path: StrPath, host: str = LOOPBACK, port: int = PORT, reporter: Reporter = SILENT
) -> None:
    """Serve until interrupted. Port 0 takes any that is free."""

    def announce(address: str) -> None:
        reporter.notice(f"viewers go to {address} (Ctrl-C stops; answers are saved as they come)")

    app = application(path, local=host in (LOOPBACK, "localhost"))
    serve_until_interrupted(app, (host, port), 1024, announce)
