"""Wayside alone on half a year of reads: the five searches when idle, and while events come in."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

import polars as pl

from benchmarks import dataset, posting, processes, searches
from benchmarks.comparison import load_or_reuse
from benchmarks.options import BenchmarkError, Options, note
from benchmarks.product import Server, Wayside
from benchmarks.results import Flow, Load, ScaleResult, SystemResult, Timings

EVENTS_PER_S = 5_000

_DAYS_PER_IMPORT = 30
_BATCH_EVENTS = 100
_CONNECTIONS = 25
_FLOW_PER_SEARCH_TIME = 15
"""The flow is prepared for this many times `--seconds`: about twice what the searches can take."""


def measure_scale(options: Options) -> ScaleResult:
    """Import, then search twice on one server with different arguments."""
    folder = options.folder / f"scale-{options.scale_reads}"
    sample_path = folder.with_suffix(".parquet")
    wayside = Wayside(folder)
    load = load_or_reuse(
        folder, options.reuse, lambda: _import_months(wayside, options.scale_reads, sample_path)
    )
    sample = pl.read_parquet(sample_path)
    with wayside.serving() as server:
        disk_bytes = wayside.disk_bytes()
        idle = searches.measure(server, searches.draw_arguments(sample), options.seconds)
        searches.check_total(idle, server.stored() if options.reuse else load.reads)
        note(f"  With {EVENTS_PER_S:,} events/s coming in")
        busy, flow = _search_while_posting(server, sample, options.seconds)
        peak_bytes = processes.peak_memory(server.pid)
    return ScaleResult(SystemResult(load, disk_bytes, idle), busy, flow, peak_bytes)


def _import_months(wayside: Wayside, reads: int, sample_path: Path) -> Load:
    """Only one month's CSV files exist at a time."""
    staging = sample_path.with_suffix(".csv.d")
    days = enumerate(dataset.days(reads))
    samples, months = [], list[Load]()
    while (done := sum(month.reads for month in months)) < reads:
        note(f"  {done:,} of {reads:,} reads imported")
        files, count = [], 0
        for number, day in islice(days, _DAYS_PER_IMPORT):
            files.append(dataset.write_day(day, staging, number))
            samples.append(dataset.sample(day))
            count += len(day)
        months.append(wayside.import_files(files, count))
        shutil.rmtree(staging)
    pl.concat(samples).write_parquet(sample_path)
    peak_bytes = max(month.peak_bytes or 0 for month in months)
    return Load(reads, sum(month.seconds for month in months), peak_bytes)


def _search_while_posting(
    server: Server, sample: pl.DataFrame, seconds: float
) -> tuple[dict[str, Timings], Flow]:
    before = server.stored()
    flow_s = _FLOW_PER_SEARCH_TIME * seconds
    bodies = posting.bodies(_live_events(int(EVENTS_PER_S * flow_s)), _BATCH_EVENTS)
    sender = posting.Sender(server, bodies, flow_s, _BATCH_EVENTS / EVENTS_PER_S)
    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(sender.run, _CONNECTIONS)
        try:
            timings = searches.measure(server, searches.draw_arguments(sample, turn=1), seconds)
            outlasted = sending.done()
        finally:
            sender.stop.set()
        flow = sending.result()
    if outlasted:
        raise BenchmarkError("The searches outlasted the flow of events. Raise --seconds.")
    server.check_stored(before, flow.acknowledged)
    return timings, flow


def _live_events(count: int) -> pl.DataFrame:
    """Distinct reads, stamped as if they happened from now on at the flow's rate."""
    reads = pl.concat(dataset.days(count))
    offset = pl.duration(milliseconds=pl.int_range(pl.len()) * 1000 // EVENTS_PER_S)
    return reads.with_columns(time=datetime.now(UTC) + offset).unique(maintain_order=True)
