"""Frames between the `wayside` command and a running server. This is not a public format.

Each message is a line, `frame SIZE` or `error SIZE`, and then that many bytes of Arrow or text.
"""

import io
from collections.abc import Iterable, Iterator

import polars as pl

from wayside.model.errors import WaysideError

FRAMES = "application/x-wayside-frames"


def pack_frame(frame: pl.DataFrame) -> bytes:
    return _message(b"frame", frame.write_ipc_stream(None).getvalue())


def pack_error(error: WaysideError) -> bytes:
    return _message(b"error", str(error).encode())


def unpack_frames(chunks: Iterable[bytes]) -> Iterator[pl.DataFrame]:
    """Raises the error that the sender met, if it met one."""
    pending = bytearray()
    for chunk in chunks:
        pending += chunk
        while (start := pending.find(b"\n") + 1) > 0:
            kind, size = pending[:start].split()
            if len(pending) < (end := start + int(size)):
                break
            content = io.BytesIO(pending[start:end])
            del pending[:end]
            if kind == b"error":
                raise WaysideError(content.getvalue().decode())
            yield pl.read_ipc_stream(content)


def _message(kind: bytes, content: bytes) -> bytes:
    return b"%s %d\n%s" % (kind, len(content), content)
