"""The routes that manage: imports, analysis, tokens and users."""

from collections.abc import Callable
from datetime import date

import msgspec
import polars as pl
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from wayside.access.roles import Principal, Role
from wayside.app.desk import Desk
from wayside.app.reports import ReportOptions
from wayside.formats.convert import convert
from wayside.formats.wire import unpack_frames
from wayside.model.batches import REJECT_TYPES, Batch, Tally
from wayside.model.errors import InvalidInputError
from wayside.web.bodies import desk_and_json, read_body
from wayside.web.requests import desk_of, json_response
from wayside.web.tables import table_response

_MAX_BATCH_BYTES = 256 * 2**20


class _Account(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    role: Role
    tables: frozenset[str] | None = None
    password: str = ""

    @property
    def principal(self) -> Principal:
        return Principal(self.name, self.role, self.tables)


class _Import(msgspec.Struct):
    kind: str
    file: str
    fingerprint: str


class _Day(msgspec.Struct):
    day: date


async def create_token(request: Request) -> Response:
    desk, account = await desk_and_json(request, _Account)
    return json_response({"token": await run_in_threadpool(desk.create_token, account.principal)})


async def set_user(request: Request) -> Response:
    desk, account = await desk_and_json(request, _Account)
    await run_in_threadpool(desk.set_user, account.principal, account.password)
    return json_response({})


def stale_days(request: Request) -> Response:
    desk = desk_of(request)
    options = ReportOptions.from_parameters(dict(request.query_params))
    return json_response({"stale": desk.stale_days(options.first, options.last)})


async def analyze(request: Request) -> Response:
    desk, asked = await desk_and_json(request, _Day)
    await run_in_threadpool(desk.analyze, asked.day)
    return json_response({})


async def begin_import(request: Request) -> Response:
    desk, new = await desk_and_json(request, _Import)
    number = await run_in_threadpool(desk.begin_import, new.kind, new.file, new.fingerprint)
    return json_response({"id": number})


async def add_to_import(request: Request) -> Response:
    desk = await run_in_threadpool(desk_of, request)
    desk.who.require_admin()
    body = await read_body(request, _MAX_BATCH_BYTES)
    return json_response(await run_in_threadpool(_add, desk, request.path_params["key"], body))


def _add(desk: Desk, import_id: int, body: bytes) -> Tally:
    schema = desk.centre.importer.schema_of(import_id)
    try:
        sent, rejects = unpack_frames([body])
        rows = convert(sent, schema).rows
        if "copy" in sent:
            rows = rows.with_columns(sent["copy"].cast(pl.UInt32))
        valid = len(rows) == len(sent) and rejects.schema == REJECT_TYPES
    except (ValueError, pl.exceptions.PolarsError):
        valid = False
    if not valid:
        raise InvalidInputError("This route takes batches from `wayside import` alone.")
    return desk.add_to_import(import_id, Batch(rows, rejects))


def _listing(path: str, rows: Callable[[Desk], pl.DataFrame]) -> Route:
    def endpoint(request: Request) -> Response:
        desk, format = desk_of(request), request.query_params.get("format")
        return table_response([rows(desk)], format, rows.__name__, desk.who)

    return Route(path, endpoint)


def _action(method: str, path: str, act: Callable[..., None]) -> Route:
    def endpoint(request: Request) -> Response:
        act(desk_of(request), request.path_params["key"])
        return json_response({})

    return Route(path, endpoint, methods=[method])


ROUTES = [
    _listing("/api/v1/tokens", Desk.tokens),
    Route("/api/v1/tokens", create_token, methods=["POST"]),
    _action("DELETE", "/api/v1/tokens/{key:path}", Desk.revoke_token),
    _listing("/api/v1/users", Desk.users),
    Route("/api/v1/users", set_user, methods=["POST"]),
    _action("DELETE", "/api/v1/users/{key:path}", Desk.remove_user),
    Route("/api/v1/analysis", stale_days),
    Route("/api/v1/analysis", analyze, methods=["POST"]),
    _listing("/api/v1/imports", Desk.imports),
    Route("/api/v1/imports", begin_import, methods=["POST"]),
    Route("/api/v1/imports/{key:int}/batches", add_to_import, methods=["POST"]),
    _action("POST", "/api/v1/imports/{key:int}/finish", Desk.finish_import),
    _action("DELETE", "/api/v1/imports/{key:int}", Desk.undo_import),
]
