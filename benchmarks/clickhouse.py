"""Plain ClickHouse with two sort orders: the embedded engine, in a process of its own."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import msgspec

from benchmarks.comparison import CORES, timed_load
from benchmarks.dataset import Dataset
from benchmarks.results import Load, Row
from benchmarks.searches import NEWEST_READS, epoch_ms, halves, like

_SETTINGS = f"""
SET session_timezone = 'UTC', use_query_cache = 0, date_time_input_format = 'best_effort',
    date_time_output_format = 'iso', output_format_json_quote_64bit_integers = 0,
    max_insert_threads = {CORES}
"""
_TABLE = """
CREATE TABLE bench.reads (
    time DateTime64(3, 'UTC') CODEC(Delta, ZSTD(1)), plate String,
    camera LowCardinality(String), checkpoint LowCardinality(String),
    direction LowCardinality(String), lane Int8, speed UInt16,
    confidence Nullable(Decimal(3, 2)), vehicle_class LowCardinality(String),
    PROJECTION by_checkpoint (SELECT * ORDER BY checkpoint, time)
) ENGINE = MergeTree PARTITION BY toYYYYMM(time) ORDER BY (plate, time)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, default_compression_codec = 'ZSTD(1)'
"""
_DISK_BYTES = "SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND database = 'bench'"


@cache
def _session(folder: Path) -> Any:
    """Only ever called in the child process."""
    from chdb.session import Session

    session = Session(str(folder))
    session.query(_SETTINGS)
    return session


def _execute(folder: Path, text: str, parameters: dict[str, object]) -> bytes:
    return bytes(_session(folder).query(text, "JSONCompactEachRow", params=parameters).bytes())


def _close(folder: Path) -> None:
    _session(folder).close()


class ClickHouse:
    """A private database. After the timed load it is merged fully, off the clock."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def load(self, data: Dataset, reads: int) -> Load:
        files = str(data.normalised[0].with_name("*.csv"))
        insert = "INSERT INTO bench.reads SELECT * FROM file({files:String}, CSVWithNames)"
        with self.serving() as engine:
            engine.rows("CREATE DATABASE bench")
            engine.rows(_TABLE)
            load = timed_load(reads, lambda: engine.rows(insert, files=files))
            engine.rows("OPTIMIZE TABLE bench.reads FINAL")
        return load

    @contextmanager
    def serving(self) -> Iterator["_Engine"]:
        with ProcessPoolExecutor(1, get_context("spawn")) as child:
            yield _Engine(child, self._folder)
            child.submit(_close, self._folder).result()

    def disk_bytes(self) -> int:
        with self.serving() as engine:
            return int(engine.rows(_DISK_BYTES)[0][0])


class _Engine:
    def __init__(self, child: ProcessPoolExecutor, folder: Path) -> None:
        self._child = child
        self._folder = folder

    def rows(self, text: str, **parameters: object) -> list[Any]:
        lines = self._child.submit(_execute, self._folder, text, parameters).result()
        return msgspec.json.Decoder().decode_lines(lines)

    def newest(self, plate: str) -> Iterable[Row]:
        text = (
            "SELECT * FROM bench.reads WHERE plate = {p:String} ORDER BY time DESC LIMIT {n:UInt32}"
        )
        rows = self.rows(text, p=plate, n=NEWEST_READS)
        return ((epoch_ms(time), checkpoint) for time, _, _, checkpoint, *_ in rows)

    def wildcard(self, pattern: str) -> int:
        return self._count("plate LIKE {pattern:String}", pattern=like(pattern))

    def one_edit(self, plate: str) -> int:
        start, end = halves(plate)
        near = """(startsWith(plate, {start:String}) OR endsWith(plate, {end:String}))
            AND editDistance(plate, {plate:String}) <= 1"""
        return self._count(near, start=start, end=end, plate=plate)

    def one_hour(self, checkpoint: str, start: datetime, end: datetime) -> int:
        within = """checkpoint = {checkpoint:String}
            AND time >= fromUnixTimestamp64Milli({start:Int64})
            AND time < fromUnixTimestamp64Milli({end:Int64})"""
        return self._count(within, checkpoint=checkpoint, start=epoch_ms(start), end=epoch_ms(end))

    def per_checkpoint(self) -> Iterable[Row]:
        rows = self.rows("SELECT checkpoint, count(), avg(speed) FROM bench.reads GROUP BY 1")
        return ((checkpoint, count, float(speed)) for checkpoint, count, speed in rows)

    def _count(self, condition: str, **parameters: object) -> int:
        text = f"SELECT count() FROM bench.reads WHERE {condition}"
        return int(self.rows(text, **parameters)[0][0])
