"""HTTP ingest into an empty folder: a lone post, NDJSON batches, and floods of single events."""

import resource
import time
from contextlib import closing
from datetime import UTC, datetime
from math import ceil
from pathlib import Path

import msgspec
import polars as pl

from benchmarks import dataset, posting, processes
from benchmarks.client import Client
from benchmarks.options import Options, note
from benchmarks.product import Server, Wayside
from benchmarks.results import Flow, IngestResult, Timings

_IDLE_POSTS = 40
_IDLE_PAUSE_S = 0.3
_BATCH_EVENTS = 10_000
_BATCH_CONNECTIONS = 4
_PREPARED_EVENTS_PER_S = 400_000
"""Batches are prepared for this rate; a faster server just finishes them sooner."""
_SINGLE_CONNECTIONS = (64, 500, 2_000)
_DRAIN_S = 3
"""Time for the requests that wrk abandons at its end to be stored."""


def measure_ingest(options: Options) -> IngestResult:
    """Run every load on one server, comparing acknowledged and stored counts after each."""
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    wrk = processes.program("wrk")
    folder = options.folder / "ingest"
    processes.empty_folder(folder)
    count = int(_PREPARED_EVENTS_PER_S * options.seconds)
    events = pl.concat(dataset.days(2 * count))
    identified = events[count:].with_columns(id=pl.format("event-{}", pl.int_range(pl.len())))
    with Wayside(folder).serving() as server:
        return IngestResult(
            idle_post=_idle_posts(server, events.head(_IDLE_POSTS)),
            idle_revision=_idle_posts(server, events.head(_IDLE_POSTS), revising=True),
            batches={
                "without ids": _batches(server, events[:count], options.seconds),
                "with ids": _batches(server, identified, options.seconds),
            },
            singles={
                connections: _singles(server, wrk, connections, options.seconds)
                for connections in _SINGLE_CONNECTIONS
            },
        )


def _idle_posts(server: Server, events: pl.DataFrame, *, revising: bool = False) -> Timings:
    before = server.stored()
    timings = Timings()
    acknowledged = 0
    with closing(Client(server.port, server.ingest_token)) as client:
        for event in events.iter_rows(named=True):
            time.sleep(_IDLE_PAUSE_S)
            body = msgspec.json.encode(event | {"time": f"{datetime.now(UTC):%FT%T.%f}"[:-3] + "Z"})
            if revising:
                first = msgspec.json.decode(body) | {"id": str(acknowledged)}
                posting.post(client, msgspec.json.encode(first), "application/json")
                body = msgspec.json.encode(first | {"plate": "REVISED"})
            start = time.perf_counter()
            acknowledged += posting.post(client, body, "application/json")
            timings.milliseconds.append(1000 * (time.perf_counter() - start))
    server.check_stored(before, acknowledged)
    note(
        f"  One {'revision' if revising else 'post'} to an idle server: {timings.median_ms:.1f} ms"
    )
    return timings


def _batches(server: Server, events: pl.DataFrame, seconds: float) -> Flow:
    before = server.stored()
    sender = posting.Sender(server, posting.bodies(events, _BATCH_EVENTS), seconds)
    flow = sender.run(_BATCH_CONNECTIONS)
    server.check_stored(before, flow.acknowledged)
    note(f"  Batches: {flow.events_per_s:,.0f} events/s")
    return flow


def _singles(server: Server, wrk: Path, connections: int, seconds: float) -> Flow:
    """Each connection may have one request stored but unanswered when wrk stops."""
    before = server.stored()
    command: processes.Command = [
        wrk,
        "--threads=1",
        f"--connections={connections}",
        f"--duration={ceil(seconds)}s",
        f"--script={Path(__file__).with_name('single_events.lua')}",
        f"--header=Authorization: Bearer {server.ingest_token}",
        "--header=Content-Type: application/json",
        f"http://{processes.LOOPBACK}:{server.port}{posting.INGEST_PATH}",
        str(connections),
    ]
    flow = msgspec.json.decode(processes.output_of(command).splitlines()[-1], type=Flow)
    time.sleep(_DRAIN_S)
    server.check_stored(before, flow.acknowledged, unanswered=connections)
    note(f"  Single events on {connections:,} connections: {flow.events_per_s:,.0f} events/s")
    return flow
