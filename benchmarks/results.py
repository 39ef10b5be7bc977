"""What the steps measure. Each step's result is one JSON file, written as the step ends."""

from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np
from msgspec import Struct

Row = tuple[str | int | float, ...]
Answer = list[Row]
"""A search's answer in a form that all systems share, sorted."""

Result = TypeVar("Result", bound=Struct)


class Timings(Struct):
    """The repetitions of one request."""

    milliseconds: list[float] = []
    answers: list[Answer] = []

    @property
    def median_ms(self) -> float:
        return float(np.median(self.milliseconds))

    @property
    def p95_ms(self) -> float:
        return float(np.percentile(self.milliseconds, 95))


class Load(Struct):
    """A load from CSV files."""

    reads: int
    seconds: float
    peak_bytes: int | None = None

    @property
    def reads_per_s(self) -> float:
        return self.reads / self.seconds


class SystemResult(Struct):
    """One system's part of the comparison."""

    load: Load
    disk_bytes: int
    searches: dict[str, Timings]

    @property
    def bytes_per_read(self) -> float:
        return self.disk_bytes / self.load.reads


class Flow(Struct):
    """Events posted over HTTP."""

    acknowledged: int
    seconds: float
    refused: int
    """Requests that were turned away or lost their connection."""

    @property
    def events_per_s(self) -> float:
        return self.acknowledged / self.seconds


class ScaleResult(Struct):
    """Wayside alone on half a year of reads."""

    idle: SystemResult
    busy: dict[str, Timings]
    flow: Flow
    server_peak_bytes: int


class IngestResult(Struct):
    """Wayside's HTTP ingest."""

    idle_post: Timings
    idle_revision: Timings
    batches: dict[str, Flow]
    singles: dict[int, Flow]
    """By number of connections."""


def path(folder: Path, name: str) -> Path:
    """Where a result is kept."""
    return folder / f"{name}.json"


def save(folder: Path, name: str, result: Struct) -> None:
    """Keep a result."""
    path(folder, name).write_bytes(msgspec.json.encode(result))


def forget(folder: Path, name: str) -> None:
    """Drop a result, so that it cannot outlive a failed attempt to renew it."""
    path(folder, name).unlink(missing_ok=True)


def saved(folder: Path, name: str, kind: type[Result]) -> Result | None:
    """The result of this or an earlier run, if there is one."""
    file = path(folder, name)
    return msgspec.json.decode(file.read_bytes(), type=kind) if file.exists() else None
