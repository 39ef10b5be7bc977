"""The pages that people use."""

from starlette.routing import BaseRoute

ROUTES: list[BaseRoute] = []
