"""Tables as responses: JSON rows, a file to save, or a stream for the command line."""

import asyncio
import io
import itertools
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing

import polars as pl
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from wayside.access.roles import Principal
from wayside.formats.export import MEDIA_TYPES, plain_rows, write_table
from wayside.formats.wire import FRAMES, pack_error, pack_frame
from wayside.model.errors import InvalidInputError, TooLargeError, WaysideError
from wayside.web.requests import json_response, presentable

MAX_RESULT_BYTES = 128 * 2**20
MAX_JSON_CELLS = 5_000_000


def table_response(
    pieces: Iterable[pl.DataFrame], format: str | None, name: str, who: Principal
) -> Response:
    """`{"columns", "rows"}` without a format. `frames` has no size limit, and is for commands."""
    source = _closable(pieces)
    if format == "frames" and who.local:
        return _FramesResponse(next(source), source)
    with closing(source):
        if format is None:
            table = pl.concat(_bounded(source, MAX_JSON_CELLS))
            return json_response({"columns": table.columns, "rows": plain_rows(table)})
        if format not in MEDIA_TYPES:
            raise InvalidInputError(f"`format` is one of: {', '.join(MEDIA_TYPES)}.")
        file = io.BytesIO()
        write_table(_bounded(source, MAX_RESULT_BYTES), format, file)
    headers = {
        "content-disposition": f'attachment; filename="{name}.{format}"',
        "cache-control": "no-store",
    }
    return Response(file.getvalue(), headers=headers, media_type=MEDIA_TYPES[format])


def _closable(pieces: Iterable[pl.DataFrame]) -> Generator[pl.DataFrame]:
    yield from pieces


def _bounded(pieces: Iterable[pl.DataFrame], max_cells: int) -> Iterator[pl.DataFrame]:
    cells = size = 0.0
    for piece in pieces:
        cells += piece.height * piece.width
        size += piece.estimated_size()
        if cells > max_cells or size > MAX_RESULT_BYTES:
            raise TooLargeError(
                "The result is too large for one answer. Narrow it, or export it with the"
                " `wayside` command, which has no such limit."
            )
        yield piece


class _FramesResponse(StreamingResponse):
    """Ends the query however the response ends, which gives its turn to the next."""

    def __init__(self, first: pl.DataFrame, rest: Generator[pl.DataFrame]) -> None:
        super().__init__(_framed(itertools.chain([first], rest)), media_type=FRAMES)
        self._rest = rest

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            await asyncio.to_thread(self._rest.close)


def _framed(pieces: Iterable[pl.DataFrame]) -> Iterator[bytes]:
    try:
        yield from map(pack_frame, pieces)
    except WaysideError as error:
        yield pack_error(presentable(error))
