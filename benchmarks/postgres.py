"""PostgreSQL, with B-trees for exact searches and a trigram index for partial plates.

The timed COPY maintains only the two B-trees. The trigram index and VACUUM come afterwards, off the
clock, so the peer has both its faster load and its faster searches.
"""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import psycopg

from benchmarks import processes
from benchmarks.comparison import load_in_parallel, timed_load
from benchmarks.dataset import Dataset
from benchmarks.results import Load, Row
from benchmarks.searches import NEWEST_READS, epoch_ms, halves, like

Connection = psycopg.Connection[tuple[Any, ...]]

_DEBIAN_VERSIONS = Path("/usr/lib/postgresql")
_UNPRIVILEGED_USER = "nobody"
_COPY_BLOCK_BYTES = 1 << 20
_MEMORY_MB = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20
_SETTINGS = {
    "listen_addresses": processes.LOOPBACK,
    "unix_socket_directories": "",
    "fsync": "on",
    "synchronous_commit": "on",
    "shared_buffers": f"{_MEMORY_MB // 4}MB",
    "effective_cache_size": f"{_MEMORY_MB // 2}MB",
    "maintenance_work_mem": "1GB",
    "work_mem": "64MB",
    "max_wal_size": "8GB",
    "checkpoint_timeout": "30min",
    "random_page_cost": "1.1",
    "jit": "off",
}
_SCHEMA = """
CREATE EXTENSION pg_prewarm;
CREATE EXTENSION pg_trgm;
CREATE EXTENSION fuzzystrmatch;
CREATE TABLE reads (
    time timestamptz NOT NULL, plate text, camera text, checkpoint text, direction text,
    lane smallint, speed smallint, confidence real, vehicle_class text
);
CREATE INDEX ON reads (plate, time);
CREATE INDEX ON reads (checkpoint, time);
"""
_AFTER_LOAD = ("CREATE INDEX ON reads USING gin (plate gin_trgm_ops)", "VACUUM ANALYZE reads")
_PREWARM = "SELECT pg_prewarm(oid) FROM pg_class WHERE relname LIKE 'reads%'"


class Postgres:
    """A private cluster. The C locale lets the plate's B-tree serve prefixes."""

    def __init__(self, folder: Path) -> None:
        debian = sorted(map(str, _DEBIAN_VERSIONS.glob("*/bin")), reverse=True)
        search_path = os.pathsep.join([*os.get_exec_path(), *debian])
        self._programs = processes.program("initdb", search_path).resolve().parent
        self._folder = folder
        self._cluster = folder / "cluster"
        self._password_file = folder / "password"
        self._user = _UNPRIVILEGED_USER if os.geteuid() == 0 else None
        self._port = processes.free_port()

    def load(self, data: Dataset, reads: int) -> Load:
        self._create_cluster()
        with self._running() as connection:
            connection.execute(_SCHEMA)
            load = timed_load(reads, lambda: load_in_parallel(self._copy, data.normalised))
            for statement in _AFTER_LOAD:
                connection.execute(statement)
        return load

    @contextmanager
    def serving(self) -> Iterator["_Searcher"]:
        with self._running() as connection:
            connection.execute(_PREWARM)
            yield _Searcher(connection)

    def disk_bytes(self) -> int:
        with self._running() as connection:
            return int(
                connection.execute("SELECT pg_total_relation_size('reads')").fetchall()[0][0]
            )

    def _create_cluster(self) -> None:
        self._folder.chmod(0o700)
        self._password_file.write_text(secrets.token_hex())
        if self._user:
            for path in (self._folder, self._password_file):
                shutil.chown(path, self._user)
        flags = ["--locale=C", "--encoding=UTF8", "--username=postgres", "--auth=scram-sha-256"]
        command = [self._programs / "initdb", *flags, f"--pwfile={self._password_file}"]
        processes.output_of([*map(str, command), self._cluster], user=self._user, cwd=self._folder)

    @contextmanager
    def _running(self) -> Iterator[Connection]:
        flags = [f"--{name}={value}" for name, value in {**_SETTINGS, "port": self._port}.items()]
        command: processes.Command = [self._programs / "postgres", "-D", self._cluster, *flags]
        log = self._folder.with_suffix(".log")
        with processes.started(command, log, user=self._user, cwd=self._folder) as process:
            processes.wait_until_ready(process, log, self._accepts_connections)
            with self._connect() as connection:
                yield connection

    def _connect(self) -> Connection:
        """Statements stay unprepared: a generic plan could not use a pattern's prefix."""
        return psycopg.connect(
            host=processes.LOOPBACK,
            port=self._port,
            user="postgres",
            password=self._password_file.read_text(),
            autocommit=True,
            prepare_threshold=None,
        )

    def _accepts_connections(self) -> bool:
        try:
            self._connect().close()
        except psycopg.OperationalError:
            return False
        return True

    def _copy(self, path: Path) -> None:
        with (
            self._connect() as connection,
            connection.cursor().copy("COPY reads FROM STDIN (FORMAT csv, HEADER)") as copy,
            path.open("rb") as file,
        ):
            while block := file.read(_COPY_BLOCK_BYTES):
                copy.write(block)


class _Searcher:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def newest(self, plate: str) -> Iterable[Row]:
        text = "SELECT * FROM reads WHERE plate = %s ORDER BY time DESC LIMIT %s"
        rows = self._connection.execute(text, (plate, NEWEST_READS)).fetchall()
        return ((epoch_ms(time), checkpoint) for time, _, _, checkpoint, *_ in rows)

    def wildcard(self, pattern: str) -> int:
        return self._count("plate LIKE %s", like(pattern))

    def one_edit(self, plate: str) -> int:
        start, end = halves(plate)
        near = "(plate LIKE %s OR plate LIKE %s) AND levenshtein_less_equal(plate, %s, 1) <= 1"
        return self._count(near, f"{start}%", f"%{end}", plate)

    def one_hour(self, checkpoint: str, start: datetime, end: datetime) -> int:
        return self._count("checkpoint = %s AND time >= %s AND time < %s", checkpoint, start, end)

    def per_checkpoint(self) -> Iterable[Row]:
        text = "SELECT checkpoint, count(*), avg(speed)::float8 FROM reads GROUP BY checkpoint"
        return self._connection.execute(text).fetchall()

    def _count(self, condition: str, *values: object) -> int:
        cursor = self._connection.execute(f"SELECT count(*) FROM reads WHERE {condition}", values)
        return int(cursor.fetchall()[0][0])
