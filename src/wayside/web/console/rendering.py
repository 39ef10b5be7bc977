"""Templates to responses, with the headers that every page carries."""

from typing import Any
from urllib.parse import urlsplit

import jinja2
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from wayside.access.audit import MAX_PURPOSE_LENGTH
from wayside.web.console.display import FILTERS, MISSING
from wayside.web.requests import centre_of

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("wayside.web.console"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters.update(FILTERS)
_TEMPLATES.globals.update(MISSING=MISSING, MAX_PURPOSE_LENGTH=MAX_PURPOSE_LENGTH)


def render(request: Request, template: str, status: int = 200, /, **context: Any) -> Response:
    config = centre_of(request).config
    html = _TEMPLATES.get_template(template).render(
        request=request,
        here=address_of(request),
        config=config,
        zone=config.zone,
        visit=getattr(request.state, "visit", None),
        **context,
    )
    return HTMLResponse(html, status, _headers(request))


def redirect(request: Request, address: str) -> Response:
    """Moves the whole window, also when htmx asked for a part of a page."""
    if is_partial(request):
        return Response(None, 204, _headers(request) | {"hx-redirect": address})
    return Response(None, 303, _headers(request) | {"location": address})


def is_partial(request: Request) -> bool:
    return "hx-request" in request.headers


def address_of(request: Request) -> str:
    """The path and query that the user's window shows."""
    try:
        shown = urlsplit(request.headers.get("hx-current-url") or str(request.url))
    except ValueError:
        return "/"
    return shown.path + (f"?{shown.query}" if shown.query else "")


def content_policy(tile_url: str | None) -> str:
    tiles = ""
    if tile_url:
        scheme, _, rest = tile_url.partition("://")
        tiles = f" {scheme}://{rest.partition('/')[0].rpartition('@')[2]}"
    return (
        "default-src 'none'; script-src 'self'; worker-src 'self'; style-src 'self';"
        f" img-src 'self' data: blob:{tiles}; connect-src 'self'{tiles};"
        " form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    )


def _headers(request: Request) -> dict[str, str]:
    return {
        "content-security-policy": content_policy(centre_of(request).config.tile_url),
        # Addresses hold plates, but under `no-referrer` a form would post with `Origin: null`.
        "referrer-policy": "strict-origin",
        "cache-control": "no-store",
        "x-content-type-options": "nosniff",
    }
