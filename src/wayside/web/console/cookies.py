"""What the browser remembers until it closes: the session, and the purpose stated in it."""

import base64

from starlette.requests import Request
from starlette.responses import Response

from wayside.web.requests import SESSION_COOKIE

PURPOSE_COOKIE = "wayside_purpose"


def set_session(request: Request, response: Response, secret: str) -> None:
    """An empty secret forgets the session. Either way the last user's purpose goes."""
    _set(request, response, SESSION_COOKIE, secret)
    set_purpose(request, response, "")


def set_purpose(request: Request, response: Response, purpose: str) -> None:
    encoded = base64.urlsafe_b64encode(purpose.encode()).decode().rstrip("=")
    _set(request, response, PURPOSE_COOKIE, encoded)


def purpose_of(request: Request) -> str | None:
    try:
        encoded = request.cookies.get(PURPOSE_COOKIE, "")
        return base64.urlsafe_b64decode(encoded + "==").decode() or None
    except ValueError:
        return None


def _set(request: Request, response: Response, name: str, value: str) -> None:
    response.set_cookie(
        name,
        value,
        max_age=None if value else 0,
        httponly=True,
        samesite="strict",
        secure=_is_https(request),
    )


def _is_https(request: Request) -> bool:
    """Behind a proxy only the headers tell. A false one can only make a cookie stricter."""
    origin_scheme = request.headers.get("origin", "").partition(":")[0]
    return "https" in (request.url.scheme, origin_scheme, request.headers.get("x-forwarded-proto"))
