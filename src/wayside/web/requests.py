"""What every route needs: who is calling, their desk, and the one shape of an error."""

import logging
from dataclasses import replace
from typing import Any
from urllib.parse import unquote, urlsplit

import msgspec
from starlette.requests import HTTPConnection
from starlette.responses import Response

from wayside.app.centre import Centre
from wayside.app.desk import Desk
from wayside.model.errors import (
    ForbiddenError,
    NotLoggedInError,
    StoreError,
    TransientError,
    WaysideError,
)

SESSION_COOKIE = "wayside_session"

_log = logging.getLogger(__name__)


def centre_of(request: HTTPConnection) -> Centre:
    centre: Centre = request.app.state.centre
    return centre


def desk_of(request: HTTPConnection) -> Desk:
    """The desk of the token's or session's holder. It may read the catalog, so it can block."""
    centre = centre_of(request)
    who = centre.accounts.identify(_secret(request))
    if who.local and (name := request.headers.get("wayside-user")):
        who = replace(who, name=unquote(name))  # Whoever ran the command, not the server.
    return Desk(centre, who)


def bearer(authorization: str) -> str:
    scheme, _, token = authorization.partition(" ")
    if scheme.lower() != "bearer":
        raise NotLoggedInError("Send a token as `Authorization: Bearer TOKEN`.")
    return token.strip()


def require_same_origin(request: HTTPConnection) -> None:
    """A browser sends cookies to every port of a host, also for another site's page there."""
    origin = request.headers.get("origin")
    foreign = origin is not None and urlsplit(origin).netloc != request.headers.get("host")
    if foreign or request.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        raise ForbiddenError("This request came from another site's page.")


def json_response(value: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    headers = {"cache-control": "no-store", **(headers or {})}
    return Response(msgspec.json.encode(value), status, headers, "application/json")


def presentable(error: Exception) -> WaysideError:
    """What the caller is told. The engine's and Python's own words can quote plates or keys."""
    if isinstance(error, WaysideError) and not isinstance(error, StoreError):
        return error
    _log.error("A request failed", exc_info=error)
    if isinstance(error, StoreError):
        return StoreError("The store failed. Try again, or see the server's log.")
    return WaysideError("Wayside failed. The server's log has the details.")


def error_response(failure: Exception) -> Response:
    error, headers = presentable(failure), {}
    if isinstance(error, TransientError):
        headers["retry-after"] = str(error.retry_after_seconds)
    if isinstance(error, NotLoggedInError):
        headers["www-authenticate"] = "Bearer"
    return json_response({"error": str(error)}, error.status, headers)


def _secret(request: HTTPConnection) -> str:
    if "authorization" in request.headers or SESSION_COOKIE not in request.cookies:
        return bearer(request.headers.get("authorization", ""))
    require_same_origin(request)
    return request.cookies[SESSION_COOKIE]
