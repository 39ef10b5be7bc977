"""Solr with one of the cores in `solr_home`: `bare`, or `keyed` with Wayside's guarantees."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from benchmarks import processes
from benchmarks.client import Client
from benchmarks.comparison import load_in_parallel, timed_load
from benchmarks.dataset import COLUMNS, Dataset
from benchmarks.results import Load, Row
from benchmarks.searches import NEWEST_READS, epoch_ms

_HEAP = "3g"
_SOLR_TIME = "%Y-%m-%dT%H:%M:%SZ"
_PER_CHECKPOINT = json.dumps(
    {"sites": {"type": "terms", "field": "checkpoint", "limit": -1, "facet": {"v": "avg(speed)"}}}
)


class Solr:
    """A private server."""

    def __init__(self, folder: Path, program: str, core: str) -> None:
        self._core = core
        self._select, self._update = f"/solr/{core}/select", f"/solr/{core}/update"
        self._program = processes.program(program)
        self._folder = folder
        self._port = processes.free_port()

    def load(self, data: Dataset, reads: int) -> Load:
        home = Path(__file__).with_name("solr_home")
        shutil.copy(home / "solr.xml", self._folder)
        shutil.copytree(home / self._core, self._folder / self._core)
        with self._running() as client:

            def post_and_commit() -> None:
                load_in_parallel(self._post, data.normalised)
                client.post(self._update, b'{"commit": {}}')

            load = timed_load(reads, post_and_commit)
            processes.settle(self._folder / self._core)
            return load

    @contextmanager
    def serving(self) -> Iterator["_Searcher"]:
        with self._running() as client:
            yield _Searcher(client, self._select)

    def disk_bytes(self) -> int:
        return processes.folder_bytes(self._folder / self._core / "data" / "index")

    @contextmanager
    def _running(self) -> Iterator[Client]:
        environment = os.environ | {
            "SOLR_HOME": str(self._folder),
            "SOLR_PID_DIR": str(self._folder),
            "SOLR_LOGS_DIR": str(self._folder / "logs"),
            "SOLR_LOG_LEVEL": "WARN",
            "SOLR_REQUESTLOG_ENABLED": "false",
            "SOLR_JETTY_HOST": processes.LOOPBACK,
            "SOLR_PORT": str(self._port),
            "STOP_PORT": str(processes.free_port()),
            "SOLR_HEAP": _HEAP,
        }
        command: processes.Command = [self._program, "start", "-f", "--force"]
        log = self._folder.with_suffix(".log")
        with (
            processes.started(command, log, env=environment) as process,
            closing(Client(self._port)) as client,
        ):
            processes.wait_until_ready(
                process, log, lambda: client.answers(f"{self._select}?q=*:*")
            )
            yield client

    def _post(self, path: Path) -> None:
        with closing(Client(self._port)) as client, path.open("rb") as file:
            client.post(self._update, file, "text/csv; charset=utf-8")


class _Searcher:
    def __init__(self, client: Client, path: str) -> None:
        self._client = client
        self._path = path

    def newest(self, plate: str) -> Iterable[Row]:
        found = self._select(
            f"plate:{plate}", rows=NEWEST_READS, sort="time desc", fl=",".join(COLUMNS)
        )
        return ((epoch_ms(read["time"]), read["checkpoint"]) for read in found["response"]["docs"])

    def wildcard(self, pattern: str) -> int:
        return self._count(f"plate:{pattern}")

    def one_edit(self, plate: str) -> int:
        """By a regular expression: `plate~1` counts a swap as one edit and stops at 50 plates."""
        changed = [f"{plate[:at]}.?{plate[at + 1 :]}" for at in range(len(plate))]
        inserted = [f"{plate[:at]}.{plate[at:]}" for at in range(len(plate) + 1)]
        return self._count(f"plate:/{'|'.join(changed + inserted)}/")

    def one_hour(self, checkpoint: str, start: datetime, end: datetime) -> int:
        period = f"[{start:{_SOLR_TIME}} TO {end:{_SOLR_TIME}}}}"
        return self._count(f"+checkpoint:{checkpoint} +time:{period}")

    def per_checkpoint(self) -> Iterable[Row]:
        sites = self._select("*:*", **{"json.facet": _PER_CHECKPOINT})["facets"]["sites"]
        return ((site["val"], site["count"], site["v"]) for site in sites["buckets"])

    def _count(self, query: str) -> int:
        return int(self._select(query)["response"]["numFound"])

    def _select(self, query: str, **parameters: object) -> Any:
        return self._client.get(self._path, {"q": query, "rows": 0, **parameters})
