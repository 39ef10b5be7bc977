"""Serves an open centre over HTTP until SIGTERM or SIGINT, then drains."""

import gc
import resource
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp

from wayside.access.roles import Principal
from wayside.app.centre import Centre
from wayside.app.folder import Address
from wayside.app.jobs import Jobs
from wayside.model.errors import InvalidInputError, WaysideError
from wayside.web import admin, api, console, live, monitoring
from wayside.web.ingest import IngestRoute
from wayside.web.requests import error_response, json_response

ROUTES = [*api.ROUTES, *live.ROUTES, *monitoring.ROUTES, *admin.ROUTES, *console.ROUTES]

_BACKLOG = 4096
_DRAIN_SECONDS = 60
_KEEP_ALIVE_SECONDS = 75
_THREAD_SWITCH_SECONDS = 0.0005
"""The writer takes the interpreter lock back hundreds of times a commit; Python's 5 ms is long."""


def create_app(centre: Centre) -> ASGIApp:
    handlers = dict.fromkeys([WaysideError, HTTPException, Exception], _on_error)
    app = Starlette(routes=ROUTES, exception_handlers=handlers)
    app.state.centre = centre
    return IngestRoute(centre, app)


def listen(host: str, port: int) -> socket.socket:
    """From now on clients wait for the server, rather than being refused."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        raise InvalidInputError(
            f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --port or --host."
        ) from None


def url_of(listener: socket.socket) -> str:
    """The address at which this machine reaches the listener."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def serve(
    centre: Centre, listener: socket.socket, owner: Principal, on_ready: Callable[[], None]
) -> None:
    """`owner` is who a command acts as when it finds this server through the data folder."""
    config = uvicorn.Config(
        create_app(centre),
        lifespan="off",
        log_config=None,
        access_log=False,  # Addresses hold plates.
        server_header=False,
        proxy_headers=False,
        backlog=_BACKLOG,
        ws_max_size=2**16,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
    )
    server = uvicorn.Server(config)
    # Uvicorn raises the signal again after draining, which must not cut the closing short.
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: setattr(server, "should_exit", True))
    _tune_process()
    centre.folder.announce(Address(url_of(listener), centre.accounts.admit_local(owner)))
    try:
        with Jobs(centre):
            on_ready()
            server.run([listener])
    finally:
        centre.folder.withdraw()


def _tune_process() -> None:
    sys.setswitchinterval(_THREAD_SWITCH_SECONDS)
    gc.freeze()
    gc.set_threshold(50_000)  # Thousands of waiting requests would be walked again and again.
    with suppress(ValueError):
        most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))


async def _on_error(_request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return json_response(
            {"error": f"{error.detail}."}, error.status_code, dict(error.headers or {})
        )
    return error_response(error)
