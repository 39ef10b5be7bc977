"""The page for an address that leads nowhere."""

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.routing import Match, Route
from starlette.types import Scope

from wayside.model.errors import NotFoundError
from wayside.web.console.pages import Visit, page


class _BrowserRoute(Route):
    """Leaves programs, and everything under /api/, to the API's own errors."""

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        if scope["path"].startswith("/api/"):
            return Match.NONE, {}
        if "text/html" not in Headers(scope=scope).get("accept", ""):
            return Match.NONE, {}
        return super().matches(scope)


@page
def _missing(_visit: Visit) -> Response:
    raise NotFoundError("There is no page at this address.")


ROUTES = [_BrowserRoute("/{path:path}", _missing)]
