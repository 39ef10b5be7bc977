"""Logging in and out, and stating a purpose."""

import re
from contextlib import suppress

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from wayside.access.audit import tidy_purpose
from wayside.model.errors import ForbiddenError, NotLoggedInError
from wayside.web.console.cookies import set_purpose, set_session
from wayside.web.console.pages import Visit, form_action, open_page
from wayside.web.console.rendering import redirect, render
from wayside.web.requests import SESSION_COOKIE, centre_of, desk_of

_LOCAL_ADDRESS = re.compile(r"/(?![/\\])[!-~]*")
"""Browsers read `//host` and `/\\host` as another site, and drop tabs and line breaks."""


@open_page
def _login(request: Request) -> Response:
    wanted = _local(request.query_params.get("next"))
    return redirect(request, wanted) if _is_logged_in(request) else _login_form(request, wanted)


@form_action
def _log_in(request: Request, form: dict[str, str]) -> Response:
    name, wanted = form.get("name", ""), _local(form.get("next"))
    try:
        secret = centre_of(request).accounts.log_in(name, form.get("password", ""))
    except NotLoggedInError as error:
        return _login_form(request, wanted, name, str(error))
    response = redirect(request, wanted)
    set_session(request, response, secret)
    return response


@open_page
def _follow_link(request: Request) -> Response:
    if request.method == "HEAD":  # A link checker must not use the link up.
        return Response()
    try:
        secret = centre_of(request).accounts.redeem_link(request.query_params.get("code", ""))
    except NotLoggedInError:
        if _is_logged_in(request):
            return redirect(request, "/")
        return _login_form(request, "/", problem="This log-in link is used up or has expired.")
    # A redirect would still count as coming from where the link was clicked, and so would go
    # without the strict cookie. A page that moves on by itself does not.
    response = render(request, "entering.html")
    set_session(request, response, secret)
    return response


@form_action
def _log_out(request: Request, _form: dict[str, str]) -> Response:
    centre_of(request).accounts.log_out(request.cookies.get(SESSION_COOKIE, ""))
    response = redirect(request, "/login")
    set_session(request, response, "")
    return response


@form_action
def _state_purpose(request: Request, form: dict[str, str]) -> Response:
    Visit.of(request)
    purpose = tidy_purpose(form.get("purpose", ""))
    response = redirect(request, _local(form.get("next")))
    set_purpose(request, response, purpose)
    return response


def _login_form(request: Request, wanted: str, name: str = "", problem: str = "") -> Response:
    return render(
        request,
        "login.html",
        NotLoggedInError.status if problem else 200,
        wanted=wanted,
        name=name,
        problem=problem,
        has_users=not centre_of(request).accounts.users().is_empty(),
        from_elsewhere=request.headers.get("sec-fetch-site") == "cross-site",
    )


def _is_logged_in(request: Request) -> bool:
    with suppress(NotLoggedInError, ForbiddenError):
        desk_of(request)
        return True
    return False


def _local(address: str | None) -> str:
    return address if address and _LOCAL_ADDRESS.fullmatch(address) else "/"


ROUTES = [
    Route("/login", _login),
    Route("/login", _log_in, methods=["POST"]),
    Route("/login/link", _follow_link),
    Route("/logout", _log_out, methods=["POST"]),
    Route("/purpose", _state_purpose, methods=["POST"]),
]
