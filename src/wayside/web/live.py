"""`WS /api/v1/live`: the reads as they are stored."""

import asyncio
from contextlib import suppress

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.routing import WebSocketRoute
from starlette.status import WS_1008_POLICY_VIOLATION
from starlette.websockets import WebSocket, WebSocketDisconnect

from wayside.access.roles import Sight
from wayside.app.live import Update
from wayside.model.errors import WaysideError
from wayside.web.requests import centre_of, desk_of, error_response

_TICK_SECONDS = 0.2


async def live(socket: WebSocket) -> None:
    try:
        purpose = socket.query_params.get("purpose", "").strip()
        sight = await run_in_threadpool(lambda: desk_of(socket).watch(purpose))
    except WaysideError as error:
        await socket.send_denial_response(error_response(error))
        return
    await socket.accept()
    with suppress(WebSocketDisconnect):
        await _follow(socket, sight)


async def _follow(socket: WebSocket, sight: Sight) -> None:
    position = None
    while True:
        if position != centre_of(socket).live.position:
            try:
                update = await run_in_threadpool(_update, socket, position, sight)
            except WaysideError:
                await socket.close(WS_1008_POLICY_VIOLATION, "Log in again.")
                return
            position = update.position
            await socket.send_text(msgspec.json.encode(update).decode())
        with suppress(TimeoutError):
            async with asyncio.timeout(_TICK_SECONDS):
                while (await socket.receive())["type"] != "websocket.disconnect":
                    pass
                return


def _update(socket: WebSocket, position: int | None, sight: Sight) -> Update:
    """The caller is identified each time, so a revoked token or ended session sees no more."""
    return desk_of(socket).centre.live.since(position, sight)


ROUTES = [WebSocketRoute("/api/v1/live", live)]
