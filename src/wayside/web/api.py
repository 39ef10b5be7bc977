"""The routes that read: search, track, SQL, reports and the overview."""

from typing import Literal

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from wayside.app.reports import ReportOptions
from wayside.model.errors import InvalidInputError
from wayside.query.request import Search
from wayside.web.bodies import desk_and_json
from wayside.web.requests import desk_of, json_response
from wayside.web.tables import table_response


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
    return await run_in_threadpool(
        lambda: table_response(desk.query(asked.text, asked.purpose), asked.format, "query")
    )


def report(request: Request) -> Response:
    desk, name = desk_of(request), request.path_params["name"]
    parameters: dict[str, str | None] = dict(request.query_params)
    format = parameters.pop("format", None)
    return table_response(
        desk.report(name, ReportOptions.from_parameters(parameters)), format, name
    )


ROUTES = [
    Route("/api/v1/reads", reads),
    Route("/api/v1/track", track),
    Route("/api/v1/overview", overview),
    Route("/api/v1/query", query, methods=["POST"]),
    Route("/api/v1/reports/{name}", report),
]
