"""The routes that read: search, track, SQL, reports and the overview."""

import asyncio
from typing import Literal

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from wayside.app.reports import ReportOptions
from wayside.model.errors import InvalidInputError
from wayside.query.cancellation import Cancellation
from wayside.query.request import Search
from wayside.web.bodies import desk_and_json
from wayside.web.requests import desk_of, json_response
from wayside.web.tables import table_response

_CANCEL_ATTEMPTS = 20
_CANCEL_PAUSE_SECONDS = 0.1
_watchers: set[asyncio.Task[None]] = set()


class _Query(msgspec.Struct, forbid_unknown_fields=True):
    text: str
    language: Literal["sql", "kql"] = "sql"
    purpose: str | None = None
    format: str | None = None


def reads(request: Request) -> Response:
    desk = desk_of(request)
    return json_response(desk.search(Search.from_parameters(request.query_params.multi_items())))


def track(request: Request) -> Response:
    asked = request.query_params.get
    found = desk_of(request).track(asked("plate", ""), asked("from"), asked("to"), asked("purpose"))
    return json_response(found)


def overview(request: Request) -> Response:
    return json_response(desk_of(request).overview())


async def query(request: Request) -> Response:
    desk, asked = await desk_and_json(request, _Query)
    if asked.language != "sql":
        raise InvalidInputError("This version of Wayside runs SQL, not KQL.")
    cancellation = Cancellation()
    _watchers.add(watcher := asyncio.create_task(_cancel_when_over(request, cancellation)))
    watcher.add_done_callback(_watchers.discard)

    def answer() -> Response:
        pieces = desk.query(asked.text, asked.purpose, cancellation)
        return table_response(pieces, asked.format, "query", desk.who)

    return await run_in_threadpool(answer)


async def _cancel_when_over(request: Request, cancellation: Cancellation) -> None:
    """`receive` returns when the client leaves, or when the answer is complete."""
    try:
        await request.receive()
        for _ in range(_CANCEL_ATTEMPTS):
            if not cancellation.cancel():
                return
            await asyncio.sleep(_CANCEL_PAUSE_SECONDS)
    finally:
        cancellation.cancel()


def report(request: Request) -> Response:
    desk, name = desk_of(request), request.path_params["name"]
    parameters: dict[str, str | None] = dict(request.query_params)
    format = parameters.pop("format", None)
    return table_response(
        desk.report(name, ReportOptions.from_parameters(parameters)), format, name, desk.who
    )


ROUTES = [
    Route("/api/v1/reads", reads),
    Route("/api/v1/track", track),
    Route("/api/v1/overview", overview),
    Route("/api/v1/query", query, methods=["POST"]),
    Route("/api/v1/reports/{name}", report),
]
