"""Request bodies, read only for a known caller and only up to a limit."""

from typing import TypeVar

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from wayside.app.desk import Desk
from wayside.model.errors import InvalidInputError, TooLargeError
from wayside.web.requests import desk_of

MAX_JSON_BYTES = 2**20

Shape = TypeVar("Shape")


async def read_body(request: Request, limit: int) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise TooLargeError(f"This request's body may have at most {limit:,} bytes.")
    return bytes(body)


async def desk_and_json(request: Request, shape: type[Shape]) -> tuple[Desk, Shape]:
    desk = await run_in_threadpool(desk_of, request)
    try:
        return desk, msgspec.json.decode(await read_body(request, MAX_JSON_BYTES), type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InvalidInputError(
            f"The body is not the JSON that this route takes: {error}."
        ) from None
