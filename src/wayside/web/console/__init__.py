"""The pages that people use. A new page is a module, a template and a name in `ROUTES`."""

from starlette.routing import BaseRoute

from wayside.web.console import assets, live, login, missing, search, track, travel_times

ROUTES: list[BaseRoute] = [
    *assets.ROUTES,
    *login.ROUTES,
    *live.ROUTES,
    *search.ROUTES,
    *track.ROUTES,
    *travel_times.ROUTES,
    *missing.ROUTES,
]
