"""What every page shares: who is visiting, and how a failure is shown."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl
from zoneinfo import ZoneInfo

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from wayside.access.roles import Sight
from wayside.app.desk import Desk
from wayside.app.overview import Overview
from wayside.model.errors import (
    ForbiddenError,
    InvalidInputError,
    NotLoggedInError,
    PurposeRequiredError,
)
from wayside.web.bodies import read_body
from wayside.web.console.cookies import purpose_of
from wayside.web.console.display import url
from wayside.web.console.rendering import address_of, is_partial, redirect, render
from wayside.web.requests import desk_of, presentable, require_same_origin

MAX_FORM_BYTES = 2**15


@dataclass
class Visit:
    """One request by a user who is logged in. Templates see it as `visit`."""

    request: Request
    desk: Desk
    purpose: str | None

    @classmethod
    def of(cls, request: Request) -> "Visit":
        request.state.visit = visit = cls(request, desk_of(request), purpose_of(request))
        return visit

    @property
    def zone(self) -> ZoneInfo:
        return self.desk.centre.config.zone

    @property
    def sees_vehicles(self) -> bool:
        """By plate or by pseudonym."""
        return self.desk.who.sight is not Sight.NONE

    @property
    def sees_plates(self) -> bool:
        return self.desk.who.sight is Sight.CLEAR

    @property
    def lacks_purpose(self) -> bool:
        return self.desk.who.needs_purpose and not self.purpose

    @cached_property
    def city(self) -> Overview:
        """The overview; a blank one for a user whose tables do not allow it."""
        try:
            return self.desk.overview()
        except ForbiddenError:
            return Overview(None, 0, [], [], [])

    @cached_property
    def names(self) -> dict[str, str]:
        """What people call each checkpoint."""
        return {place["checkpoint"]: name_of(place) for place in self.city.checkpoints}

    def asked(self, name: str) -> str:
        return self.request.query_params.get(name, "").strip()


def name_of(place: dict[str, Any]) -> str:
    return str(place["name"] or place["checkpoint"])


@dataclass
class Refusal:
    """Why a page shows its form without results."""

    message: str | None = None
    status: int = 200


@contextmanager
def refusable() -> Iterator[Refusal]:
    """Catches what the user can put right in the page's own form."""
    refusal = Refusal()
    try:
        yield refusal
    except PurposeRequiredError:
        pass  # The page asks for one.
    except (InvalidInputError, ForbiddenError) as error:
        refusal.message, refusal.status = str(error), error.status


def open_page(view: Callable[[Request], Response]) -> Callable[[Request], Response]:
    """An endpoint for anyone. It runs on a thread, and whatever fails becomes a page."""

    def endpoint(request: Request) -> Response:
        try:
            return view(request)
        except Exception as error:
            return _failure(request, error)

    return endpoint


def page(view: Callable[[Visit], Response]) -> Callable[[Request], Response]:
    """An endpoint for users who are logged in."""
    return open_page(lambda request: view(Visit.of(request)))


def form_action(
    act: Callable[[Request, dict[str, str]], Response],
) -> Callable[[Request], Awaitable[Response]]:
    """An endpoint for a small form posted by one of our own pages. `act` runs on a thread."""

    async def endpoint(request: Request) -> Response:
        try:
            require_same_origin(request)
            body = await read_body(request, MAX_FORM_BYTES)
            form = dict(parse_qsl(body.decode(errors="replace")))
            return await run_in_threadpool(act, request, form)
        except Exception as error:
            return _failure(request, error)

    return endpoint


def _failure(request: Request, error: Exception) -> Response:
    wanted = address_of(request) if request.method != "POST" else "/"
    if isinstance(error, NotLoggedInError):
        return redirect(request, url("/login", {"next": wanted if wanted != "/" else None}))
    error = presentable(error)
    template = "error_part.html" if is_partial(request) else "error.html"
    return render(request, template, error.status, message=str(error), status=error.status)
