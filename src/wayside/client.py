"""A desk at a running server: what the `wayside` command uses when a server has the folder open."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from datetime import date
from typing import Any
from urllib.parse import quote

import httpx
import msgspec
import polars as pl

from wayside.access.roles import Principal
from wayside.app.reports import ReportOptions
from wayside.app.track import Track
from wayside.formats.wire import pack_frame, unpack_frames
from wayside.model.batches import Batch, Tally
from wayside.model.errors import WaysideError
from wayside.query.request import Answer, Search

_ATTEMPTS = 5
_ROWS_PER_REQUEST = 200_000
"""Live events wait while a part of an import is written, so the parts are small."""
_REJECTS_PER_REQUEST = 10_000


class RemoteDesk:
    """Its methods are those of `Desk`."""

    def __init__(self, url: str, token: str, user: str = "") -> None:
        self._http = httpx.Client(
            base_url=f"{url}/api/v1/",
            headers={"authorization": f"Bearer {token}", "wayside-user": quote(user)},
            timeout=httpx.Timeout(None, connect=10),
            trust_env=False,
            verify=False,  # It speaks plain HTTP, and loading certificates is slow.
        )

    def close(self) -> None:
        self._http.close()

    def ingest(self, stream: str, body: bytes) -> None:
        self._json("POST", f"ingest/{stream}", content=body)

    def search(self, search: Search) -> Answer:
        return msgspec.convert(self._json("GET", "reads", params=search.parameters()), Answer)

    def track(self, plate: str, start: str | None, end: str | None, purpose: str | None) -> Track:
        parameters = {"plate": plate, "from": start, "to": end, "purpose": purpose}
        return msgspec.convert(self._json("GET", "track", params=parameters), Track)

    def query(self, text: str, purpose: str | None = None) -> Generator[pl.DataFrame]:
        body = {"text": text, "purpose": purpose, "format": "frames"}
        return self._frames("POST", "query", json=body)

    def report(self, name: str, options: ReportOptions) -> Generator[pl.DataFrame]:
        parameters = msgspec.to_builtins(options) | {"format": "frames"}
        return self._frames("GET", f"reports/{quote(name, safe='')}", params=parameters)

    def stale_days(self, first: date | None, last: date | None) -> list[date]:
        parameters = msgspec.to_builtins(ReportOptions(first, last))
        return msgspec.convert(
            self._json("GET", "analysis", params=parameters)["stale"], list[date]
        )

    def analyze(self, day: date) -> None:
        self._json("POST", "analysis", json={"day": str(day)})

    def begin_import(self, kind: str, file: str, fingerprint: str) -> int:
        body = {"kind": kind, "file": file, "fingerprint": fingerprint}
        return int(self._json("POST", "imports", json=body)["id"])

    def add_to_import(self, import_id: int, batch: Batch) -> Tally:
        tally, rows, rejects = Tally(), batch.rows, batch.rejects
        while len(rows) or len(rejects):
            body = pack_frame(rows[:_ROWS_PER_REQUEST]) + pack_frame(rejects[:_REJECTS_PER_REQUEST])
            tally += Tally(**self._json("POST", f"imports/{import_id}/batches", content=body))
            rows, rejects = rows[_ROWS_PER_REQUEST:], rejects[_REJECTS_PER_REQUEST:]
        return tally

    def finish_import(self, import_id: int) -> None:
        self._json("POST", f"imports/{import_id}/finish")

    def undo_import(self, import_id: int) -> None:
        self._json("DELETE", f"imports/{import_id}")

    def imports(self) -> pl.DataFrame:
        return self._listing("imports")

    def create_token(self, holder: Principal) -> str:
        return str(self._json("POST", "tokens", json=_account(holder))["token"])

    def revoke_token(self, name: str) -> None:
        self._json("DELETE", f"tokens/{quote(name, safe='')}")

    def tokens(self) -> pl.DataFrame:
        return self._listing("tokens")

    def set_user(self, user: Principal, password: str) -> None:
        self._json("POST", "users", json=_account(user) | {"password": password})

    def remove_user(self, name: str) -> None:
        self._json("DELETE", f"users/{quote(name, safe='')}")

    def users(self) -> pl.DataFrame:
        return self._listing("users")

    def _listing(self, path: str) -> pl.DataFrame:
        return pl.concat(self._frames("GET", path, params={"format": "frames"}))

    def _json(self, method: str, path: str, **request: Any) -> Any:
        with self._response(method, path, request) as response:
            return msgspec.json.decode(response.read())

    def _frames(self, method: str, path: str, **request: Any) -> Generator[pl.DataFrame]:
        with self._response(method, path, request) as response:
            yield from unpack_frames(response.iter_bytes())

    @contextmanager
    def _response(
        self, method: str, path: str, request: dict[str, Any]
    ) -> Iterator[httpx.Response]:
        try:
            for attempt in range(1, _ATTEMPTS + 1):
                prepared = self._http.build_request(method, path, **request)
                with closing(self._http.send(prepared, stream=True)) as response:
                    if response.is_success:
                        yield response
                        return
                    if "retry-after" not in response.headers or attempt == _ATTEMPTS:
                        raise WaysideError(msgspec.json.decode(response.read())["error"])
                time.sleep(int(response.headers["retry-after"]))
        except httpx.HTTPError as error:
            raise WaysideError(f"The server stopped answering ({error}). Run this again.") from None


def _account(holder: Principal) -> dict[str, Any]:
    tables = None if holder.tables is None else sorted(holder.tables)
    return {"name": holder.name, "role": holder.role, "tables": tables}
