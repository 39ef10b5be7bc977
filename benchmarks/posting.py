"""Builds NDJSON bodies ahead of time, and posts them over several connections."""

import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from queue import Empty, SimpleQueue
from threading import Event

import polars as pl

from benchmarks import dataset
from benchmarks.client import BusyError, Client
from benchmarks.options import BenchmarkError
from benchmarks.product import Server
from benchmarks.results import Flow

INGEST_PATH = "/api/v1/ingest/reads"
NDJSON = "application/x-ndjson"

_RETRY_S = 0.1


def bodies(events: pl.DataFrame, events_per_body: int) -> list[bytes]:
    """The events as NDJSON."""
    text = events.with_columns(pl.col("time").dt.to_string(dataset.ISO_TIME))
    return [part.write_ndjson().encode() for part in text.iter_slices(events_per_body)]


def post(client: Client, body: bytes, media_type: str = NDJSON) -> int:
    """Send events, and give the number acknowledged."""
    answer = client.post(INGEST_PATH, body, media_type)
    if answer["rejected"]:
        raise BenchmarkError(f"Good events were rejected: {answer['rejected'][:3]}")
    return int(answer["accepted"])


class Sender:
    """Posts bodies in order until they run out, `seconds` have passed, or `stop` is set.

    Body number n is not sent before n times `interval_s`.
    """

    def __init__(
        self, server: Server, bodies: Iterable[bytes], seconds: float, interval_s: float = 0
    ) -> None:
        self.stop = Event()
        self._server = server
        self._seconds = seconds
        self._due: SimpleQueue[tuple[float, bytes]] = SimpleQueue()
        for number, body in enumerate(bodies):
            self._due.put((number * interval_s, body))

    def run(self, connections: int) -> Flow:
        start = time.perf_counter()
        with ThreadPoolExecutor(connections) as pool:
            acknowledged, refused = zip(*pool.map(self._send, [start] * connections), strict=True)
        return Flow(sum(acknowledged), time.perf_counter() - start, sum(refused))

    def _send(self, start: float) -> tuple[int, int]:
        acknowledged = refused = 0
        with closing(Client(self._server.port, self._server.ingest_token)) as client:
            while time.perf_counter() < start + self._seconds:
                try:
                    due_s, body = self._due.get_nowait()
                except Empty:
                    break
                if self.stop.wait(max(0, start + due_s - time.perf_counter())):
                    break
                try:
                    acknowledged += post(client, body)
                except BusyError:
                    refused += 1
                    self._due.put((due_s, body))
                    time.sleep(_RETRY_S)
        return acknowledged, refused
