"""The saved results as Markdown: the figures, then each target with its verdict."""

import platform
from collections.abc import Iterable, Iterator, Sequence
from statistics import geometric_mean

from benchmarks.comparison import CORES
from benchmarks.results import Flow, IngestResult, ScaleResult, SystemResult, Timings
from benchmarks.scale import EVENTS_PER_S
from benchmarks.searches import TITLES

NAMES = {
    "wayside": "Wayside",
    "postgres": "PostgreSQL",
    "solr": "Solr, bare",
    "solr-keyed": "Solr, keyed",
    "clickhouse": "ClickHouse",
}

_SEARCH_RATIO = 2
_IMPORT_RATIOS = {"solr": 10, "solr-keyed": 10, "postgres": 2}
_BYTES_PER_READ = 26
_IDLE_P95_MS = 100
_BUSY_P95_MS = 250
_SERVER_MEMORY_GB = 3
_BATCH_EVENTS_PER_S = 200_000
_SINGLE_EVENTS_PER_S = 10_000
_IDLE_POST_MS = 30
_FLOW_KEPT_UP_SHARE = 0.95
"""The flow's clock includes the wait for its last answers, so it reads a little low."""
_GB = 1e9

Cells = Sequence[str]


def render(
    systems: dict[str, SystemResult], scale: ScaleResult | None, ingest: IngestResult | None
) -> str:
    """Everything that has been measured on this data set."""
    parts = [f"{CORES} {platform.machine()} cores. Searches show median / p95 (repetitions)."]
    targets: list[Cells] = []
    if systems:
        parts.append(_figures({NAMES[step]: result for step, result in systems.items()}))
        targets += _comparison_targets(systems)
    if scale:
        parts.append(_figures({"Wayside at scale, idle": scale.idle}))
        targets += _scale_targets(scale)
    if ingest:
        parts.append(f"One revision to an idle server: {_spread(ingest.idle_revision)}.")
        targets += _ingest_targets(ingest)
    if targets:
        parts.append(_table(("Work", "Must", "Measured", "Verdict"), targets))
    return "\n\n".join(parts)


def _table(header: Cells, rows: Iterable[Cells]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def _figures(systems: dict[str, SystemResult]) -> str:
    columns = [_column(result) for result in systems.values()]
    rows = [(label, *(column[label] for column in columns)) for label in columns[0]]
    return _table(("", *systems), rows)


def _column(result: SystemResult) -> dict[str, str]:
    peak_bytes = result.load.peak_bytes
    return {
        "Reads": f"{result.load.reads:,}",
        "CSV load, reads/s": f"{result.load.reads_per_s:,.0f}",
        "Peak memory of the load": f"{peak_bytes / _GB:.2f} GB" if peak_bytes else "",
        "Bytes per read": f"{result.bytes_per_read:.1f}",
        **{title: _spread(result.searches[name]) for name, title in TITLES.items()},
        "Geometric mean of the medians": f"{_typical_ms(result):.1f} ms",
    }


def _spread(timings: Timings) -> str:
    return f"{timings.median_ms:,.1f} / {timings.p95_ms:,.1f} ms ({len(timings.milliseconds)})"


def _typical_ms(result: SystemResult) -> float:
    return geometric_mean(timings.median_ms for timings in result.searches.values())


def _at_least(work: str, must: float, measured: float, unit: str) -> Cells:
    figure = f"{measured:,.0f}" if measured >= 1000 else f"{measured:.2f}"
    return work, f"{must:,.0f}{unit}", f"{figure}{unit}", "met" if measured >= must else "**short**"


def _at_most(work: str, must: float, measured: float, unit: str) -> Cells:
    return *_at_least(work, must, measured, unit)[:-1], "met" if measured <= must else "**short**"


def _comparison_targets(systems: dict[str, SystemResult]) -> Iterator[Cells]:
    peers = dict(systems)
    if not (ours := peers.pop("wayside", None)):
        return
    for step, peer in peers.items():
        ratio = _typical_ms(peer) / _typical_ms(ours)
        yield _at_least(f"Five searches against {NAMES[step]}", _SEARCH_RATIO, ratio, "x")
    for step, must in _IMPORT_RATIOS.items():
        if step in peers:
            ratio = ours.load.reads_per_s / peers[step].load.reads_per_s
            yield _at_least(f"File import against {NAMES[step]}", must, ratio, "x")
    yield _at_most("Disk per read", _BYTES_PER_READ, ours.bytes_per_read, " bytes")


def _scale_targets(scale: ScaleResult) -> Iterator[Cells]:
    size = f"{scale.idle.load.reads / 1e6:g} M reads"
    states = ("idle", scale.idle.searches, _IDLE_P95_MS), ("under load", scale.busy, _BUSY_P95_MS)
    for state, timings, must in states:
        for name, title in TITLES.items():
            yield _at_most(f"{title}; {size}, {state}, p95", must, timings[name].p95_ms, " ms")
    yield _flow("The load during those searches", _FLOW_KEPT_UP_SHARE * EVENTS_PER_S, scale.flow)
    memory_gb = scale.server_peak_bytes / _GB
    yield _at_most(f"Server memory; {size}, under load", _SERVER_MEMORY_GB, memory_gb, " GB")


def _ingest_targets(ingest: IngestResult) -> Iterator[Cells]:
    for kind, flow in ingest.batches.items():
        yield _flow(f"NDJSON batches {kind}", _BATCH_EVENTS_PER_S, flow)
    for connections, flow in ingest.singles.items():
        yield _flow(f"Single events, {connections:,} connections", _SINGLE_EVENTS_PER_S, flow)
    for label, measured in ("median", ingest.idle_post.median_ms), ("p95", ingest.idle_post.p95_ms):
        yield _at_most(f"One post to an idle server, {label}", _IDLE_POST_MS, measured, " ms")


def _flow(work: str, must: float, flow: Flow) -> Cells:
    refusals = f" ({flow.refused:,} requests refused)" if flow.refused else ""
    return _at_least(work + refusals, must, flow.events_per_s, " events/s")
