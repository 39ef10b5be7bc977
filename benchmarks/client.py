"""One light keep-alive HTTP client for every system that speaks HTTP."""

import time
from collections.abc import Mapping
from http import HTTPStatus
from http.client import HTTPConnection
from typing import Any, BinaryIO
from urllib.parse import urlencode

import msgspec

from benchmarks.options import BenchmarkError
from benchmarks.processes import LOOPBACK

_TIMEOUT_S = 600
_UPLOAD_BLOCK_BYTES = 1 << 20
_KEEP_ALIVE_S = 2
"""Servers close idle connections; after this long we open a new one rather than find out."""


class BusyError(BenchmarkError):
    """The server answered 429: it has not taken the request, and asks for it again later."""


class Client:
    """One connection, for one thread at a time. Answers are decoded from JSON."""

    def __init__(self, port: int, token: str | None = None) -> None:
        self._connection = HTTPConnection(
            LOOPBACK, port, timeout=_TIMEOUT_S, blocksize=_UPLOAD_BLOCK_BYTES
        )
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._last_used = 0.0

    def close(self) -> None:
        self._connection.close()

    def get(self, path: str, parameters: Mapping[str, object]) -> Any:
        return msgspec.json.decode(self._send("GET", f"{path}?{urlencode(parameters)}", None, {}))

    def post(self, path: str, body: bytes | BinaryIO, media_type: str = "application/json") -> Any:
        return msgspec.json.decode(self._send("POST", path, body, {"Content-Type": media_type}))

    def answers(self, path: str) -> bool:
        """Whether the server is up and `path` gives 200."""
        try:
            self._send("GET", path, None, {})
        except (OSError, BenchmarkError):
            self.close()
            return False
        return True

    def _send(
        self, method: str, url: str, body: bytes | BinaryIO | None, headers: dict[str, str]
    ) -> bytes:
        if time.monotonic() - self._last_used > _KEEP_ALIVE_S:
            self.close()
        self._connection.request(method, url, body, self._headers | headers)
        response = self._connection.getresponse()
        content = response.read()
        self._last_used = time.monotonic()
        if response.status != HTTPStatus.OK:
            error = BusyError if response.status == HTTPStatus.TOO_MANY_REQUESTS else BenchmarkError
            raise error(f"{method} {url} gave {response.status}: {content[:1000]!r}")
        return content
