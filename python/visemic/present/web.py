"""What the study's server and the live page's have in common."""

import socket
from collections.abc import Callable

from flask import Flask
from flask.wrappers import Response
from waitress.server import create_server

from visemic.errors import VisemicError
from visemic.present.study import LOOPBACK as LOOPBACK

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; media-src data:; img-src data:; "
    "frame-ancestors 'self'",
    "Referrer-Policy": "same-origin",
}


def guarded_application(local: bool) -> Flask:
    """Return an empty application. A local one answers only to the loopback's own names."""
    app = Flask(__name__, static_folder=None)
    app.config["TRUSTED_HOSTS"] = [LOOPBACK, "localhost"] if local else None
    app.after_request(_with_headers)
    return app


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def serve_until_interrupted(
    app: Flask, address: tuple[str, int], largest_request: int, announce: Callable[[str], None]
) -> None:
    """Listen at a host and port, and give `announce` the URL. Port 0 takes any that is free."""
    host, port = address
    if not 0 <= port < 2**16:
        raise VisemicError("the port must be from 0 to 65535", token=str(port))
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server(address, family=family)
    except OSError as error:
        cause = f"cannot listen on {host}, port {port}: {error.strerror}"
        remedy = f"Choose another {'' if host == LOOPBACK else '`host` or '}`port`."
        raise VisemicError(cause, remedy=remedy) from None
    name = f"[{host}]" if ":" in host else host
    with listener:
        server = create_server(app, sockets=[listener], max_request_body_size=largest_request)
        announce(f"http://{name}:{listener.getsockname()[1]}/")
        server.run()
