"""The embedded ClickHouse: SQL in, Polars frames out, from any thread."""

import threading
from collections.abc import Generator, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import chdb
import polars as pl

from wayside.model.errors import FolderError, StoreError
from wayside.store.sql import DATABASE, Parameter, bind

_CONFIG = Path(__file__).with_name("engine.xml")
_LARGEST_MERGE_BYTES = 2**29
"""Revising or undoing rewrites whole parts, so they stay of a size that takes seconds."""
_LARGEST_BRIEF_MERGE_BYTES = 2**23
_SETTINGS = {
    "session_timezone": "UTC",
    "output_format_arrow_compression_method": "none",
    "local_filesystem_read_method": "pread",
    "use_query_condition_cache": 0,
    "use_statistics": 0,
    "compile_expressions": 0,
    "compile_aggregate_expressions": 0,
    "compile_sort_description": 0,
    "optimize_use_implicit_projections": 0,
    "query_plan_optimize_lazy_materialization": 0,
    "max_partitions_per_insert_block": 0,
    "max_query_size": 2**28,
    "max_bytes_before_external_group_by": 2**29,
    "max_bytes_before_external_sort": 2**29,
    "mutations_sync": 1,
}


class Session:
    """One connection. It runs one statement at a time."""

    def __init__(self, connection: Any) -> None:
        self._connection = connection

    def execute(self, sql: str, /, **parameters: Parameter) -> bytes:
        """Run a statement; its result, if any, comes back as Arrow."""
        with _engine_errors():
            result: bytes = self._connection.query(sql, "ArrowStream", _bound(parameters)).bytes()
        return result

    def query(self, sql: str, /, **parameters: Parameter) -> pl.DataFrame:
        # Through bytes, because Polars can deadlock on Arrow buffers that the engine still owns.
        return pl.read_ipc_stream(self.execute(sql, **parameters))

    def stream(self, sql: str, /, **parameters: Parameter) -> Generator[pl.DataFrame]:
        """A result of any size, in pieces. An empty result has none."""
        with (
            _engine_errors(),
            self._connection.send_query(sql, "ArrowStream", _bound(parameters)) as pieces,
        ):
            for piece in pieces:
                yield pl.read_ipc_stream(piece.bytes())

    def insert(self, table: str, rows: pl.DataFrame) -> None:
        """Add rows, matching columns by name. They are on disk when this returns."""
        data = (
            rows.rechunk().write_ipc_stream(None, compat_level=pl.CompatLevel.oldest()).getvalue()
        )
        with (
            _engine_errors(),
            self._connection.send_insert(f"INSERT INTO {table}", "ArrowStream") as insert,
        ):
            insert.append(data)
            insert.finish()

    def interrupt(self) -> None:
        """Make the running statement fail. Another thread calls this."""
        self._connection.interrupt()

    def close(self) -> None:
        self._connection.close()


class Engine:
    """A pool of sessions on one folder. A process can have only one folder open at a time."""

    def __init__(self, path: Path, *, lasting: bool) -> None:
        """Only a `lasting` process merges large parts: a command would end before the merge did."""
        if "?" in str(path):
            raise FolderError(f"The data folder's path must not contain '?': {path}")
        self._address = f"{path}?config-file={_CONFIG}"
        largest = _LARGEST_MERGE_BYTES if lasting else _LARGEST_BRIEF_MERGE_BYTES
        self._address += f"&merge_tree.max_bytes_to_merge_at_max_space_in_pool={largest}"
        self._lock = threading.Lock()
        self._idle: list[Session] = []
        # The engine stops when its last session closes, so this one stays open.
        self._anchor = self.connect("default")
        self._anchor.execute(f"CREATE DATABASE IF NOT EXISTS {DATABASE}")

    def connect(self, database: str, settings: Mapping[str, int | str] = {}) -> Session:
        """A session of the caller's own, which the caller closes."""
        options = "".join(f"&{name}={value}" for name, value in {**_SETTINGS, **settings}.items())
        with _engine_errors():
            session = Session(chdb.connect(self._address + options))
        session.execute(f"USE {database}")
        return session

    def execute(self, sql: str, /, **parameters: Parameter) -> None:
        with self._session() as session:
            session.execute(sql, **parameters)

    def query(self, sql: str, /, **parameters: Parameter) -> pl.DataFrame:
        with self._session() as session:
            return session.query(sql, **parameters)

    def stream(self, sql: str, /, **parameters: Parameter) -> Generator[pl.DataFrame]:
        with self._session() as session:
            yield from session.stream(sql, **parameters)

    def insert(self, table: str, rows: pl.DataFrame) -> None:
        if not rows.is_empty():
            with self._session() as session:
                session.insert(table, rows)

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()
        self._anchor.close()

    @contextmanager
    def _session(self) -> Iterator[Session]:
        with self._lock:
            idle = self._idle.pop() if self._idle else None
        session = idle or self.connect(DATABASE)
        try:
            yield session
        except BaseException:
            session.close()
            raise
        with self._lock:
            self._idle.append(session)


def _bound(parameters: Mapping[str, Parameter]) -> dict[str, str]:
    return {name: bind(value) for name, value in parameters.items()}


@contextmanager
def _engine_errors() -> Iterator[None]:
    try:
        yield
    except (chdb.ChdbError, RuntimeError) as error:
        raise StoreError(str(error)) from error
