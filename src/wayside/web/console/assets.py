"""Scripts, styles and the browser libraries."""

import mimetypes
from pathlib import Path

from starlette.responses import Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

# A browser refuses a module of any other type, and some systems' tables lack or misname these.
mimetypes.add_type("text/javascript", ".js")
mimetypes.add_type("text/javascript", ".mjs")


class _Assets(StaticFiles):
    """Browsers revalidate each file, so an upgrade never mixes old scripts with new pages."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update({"cache-control": "no-cache", "x-content-type-options": "nosniff"})
        return response


ROUTES = [Mount("/static", _Assets(directory=Path(__file__).parents[1] / "static"))]
