"""`POST /api/v1/ingest/{stream}` as bare ASGI: a framework would triple the cost of a request."""

import asyncio
import gzip
import io
import zlib
from collections import deque
from functools import partial
from typing import Any

import msgspec
from starlette.types import ASGIApp, Receive, Scope, Send

from wayside.app.centre import Centre
from wayside.ingest.lane import MAX_QUEUED_BYTES, Submission
from wayside.model.errors import (
    BusyError,
    InvalidInputError,
    NotFoundError,
    TooLargeError,
    WaysideError,
)
from wayside.web.requests import bearer, error_response

MAX_BODY_BYTES = 64 * 2**20

_PREFIX = "/api/v1/ingest/"
_JSON = (b"content-type", b"application/json")


class IngestRoute:
    """Answers its own route, and hands every other request to `rest`."""

    def __init__(self, centre: Centre, rest: ASGIApp) -> None:
        self._centre = centre
        self._rest = rest
        self._arriving_bytes = 0
        self._replies = _Replies()
        self._unpacking = asyncio.Semaphore(2)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST" or not scope["path"].startswith(_PREFIX):
            await self._rest(scope, receive, send)
            return
        try:
            body = msgspec.json.encode(await self._ingest(scope, receive))
        except WaysideError as error:
            await error_response(error)(scope, receive, send)
            return
        headers = [_JSON, (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": body})

    async def _ingest(self, scope: Scope, receive: Receive) -> object:
        headers, accounts, writer = (
            dict(scope["headers"]),
            self._centre.accounts,
            self._centre.writer,
        )
        token = bearer(headers.get(b"authorization", b"").decode("latin-1"))
        who = accounts.recall(token) or await asyncio.to_thread(accounts.identify, token)
        stream = scope["path"].removeprefix(_PREFIX)
        if stream not in writer.lanes:
            raise NotFoundError(
                f"There is no stream {stream!r}. There is: {', '.join(writer.lanes)}."
            )
        who.require_write(stream)
        if int(headers.get(b"content-length", 0)) > MAX_BODY_BYTES:
            raise _too_large()
        body = await self._read(receive)
        if (encoding := headers.get(b"content-encoding", b"identity").lower()) != b"identity":
            body = await self._unpacked(body, encoding)

        answered: asyncio.Future[Any] = asyncio.Future()
        writer.submit(stream, Submission(body, len(body), partial(self._replies.send, answered)))
        if isinstance(result := await answered, Exception):
            raise result.with_traceback(None)
        return result

    async def _unpacked(self, body: bytes, encoding: bytes) -> bytes:
        if self._arriving_bytes > MAX_QUEUED_BYTES:
            raise _too_much()
        self._arriving_bytes += len(body)
        try:
            async with self._unpacking:
                return await asyncio.to_thread(_unpack, body, encoding)
        finally:
            self._arriving_bytes -= len(body)

    async def _read(self, receive: Receive) -> bytes:
        """Bodies that are still arriving have a bound of their own, beside the writer's queue."""
        pieces, size = [], 0
        try:
            while True:
                message = await receive()
                if message["type"] == "http.disconnect":
                    raise InvalidInputError("The connection closed before the body ended.")
                pieces.append(message["body"])
                size += len(pieces[-1])
                self._arriving_bytes += len(pieces[-1])
                if size > MAX_BODY_BYTES:
                    raise _too_large()
                if not message["more_body"]:
                    return b"".join(pieces)
                if self._arriving_bytes > MAX_QUEUED_BYTES:
                    raise _too_much()
        finally:
            self._arriving_bytes -= size


class _Replies:
    """Carries replies from the writer to the event loop, which it wakes once for thousands."""

    def __init__(self) -> None:
        self._ready: deque[tuple[asyncio.Future[Any], object]] = deque()
        self._woken = False

    def send(self, future: asyncio.Future[Any], result: object) -> None:
        self._ready.append((future, result))
        if not self._woken and not future.done():
            self._woken = True
            future.get_loop().call_soon_threadsafe(self._deliver)

    def _deliver(self) -> None:
        self._woken = False
        while self._ready:
            future, result = self._ready.popleft()
            if not future.done():
                future.set_result(result)


def _unpack(body: bytes, encoding: bytes) -> bytes:
    if encoding not in (b"gzip", b"x-gzip"):
        raise InvalidInputError("The only Content-Encoding that Wayside takes is gzip.")
    try:
        body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(MAX_BODY_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InvalidInputError(f"The body is not valid gzip: {error}.") from None
    if len(body) > MAX_BODY_BYTES:
        raise _too_large()
    return body


def _too_much() -> BusyError:
    return BusyError("Too much is arriving at once. Send this again in a moment.")


def _too_large() -> TooLargeError:
    return TooLargeError(f"A body may have at most {MAX_BODY_BYTES >> 20} MB, once unpacked.")
