"""Wayside, through its command line and its HTTP API only."""

import os
import secrets
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from benchmarks import processes
from benchmarks.client import Client
from benchmarks.comparison import timed_load
from benchmarks.dataset import Dataset
from benchmarks.options import BenchmarkError
from benchmarks.results import Load, Row
from benchmarks.searches import NEWEST_READS, epoch_ms

_PURPOSE = "benchmark"


@dataclass(frozen=True)
class Server:
    """A running `wayside serve`, searched as an operator."""

    pid: int
    port: int
    ingest_token: str
    operator: Client

    def newest(self, plate: str) -> Iterable[Row]:
        reads = self._search(plate=plate, limit=NEWEST_READS)["reads"]
        return ((epoch_ms(read["time"]), read["checkpoint"]) for read in reads)

    def wildcard(self, pattern: str) -> int:
        return int(self._search(plate=pattern)["total"])

    def one_edit(self, plate: str) -> int:
        return int(self._search(plate=plate, fuzzy="true")["total"])

    def one_hour(self, checkpoint: str, start: datetime, end: datetime) -> int:
        period = {"from": start.isoformat(), "to": end.isoformat()}
        return int(self._search(checkpoint=checkpoint, **period)["total"])

    def per_checkpoint(self) -> Iterable[Row]:
        sites = self._search(facet="checkpoint")["facets"]["checkpoint"]
        return ((site["value"], site["count"], float(site["mean_speed"])) for site in sites)

    def stored(self) -> int:
        """How many reads the store holds."""
        query = {"text": "SELECT count(*) FROM reads", "language": "sql", "purpose": _PURPOSE}
        return int(self.operator.post("/api/v1/query", msgspec.json.encode(query))["rows"][0][0])

    def check_stored(self, before: int, acknowledged: int, unanswered: int = 0) -> None:
        """Fail unless the store grew by what was acknowledged, and at most `unanswered` more."""
        added = self.stored() - before
        if not acknowledged <= added <= acknowledged + unanswered:
            raise BenchmarkError(f"{acknowledged:,} events were acknowledged, {added:,} stored.")

    def _search(self, **parameters: object) -> Any:
        return self.operator.get("/api/v1/reads", {"purpose": _PURPOSE, "limit": 0, **parameters})


class Wayside:
    """One data folder, with default settings."""

    def __init__(self, folder: Path) -> None:
        search_path = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
        self._program = processes.program("wayside", search_path)
        self._folder = folder
        self._log = folder.with_suffix(".log")

    def load(self, data: Dataset, reads: int) -> Load:
        return self.import_files(data.raw, reads)

    def import_files(self, files: list[Path], reads: int) -> Load:
        """Time the whole command, start-up included."""
        command = self._command("import", "reads", *files)
        return timed_load(reads, lambda: processes.run_for_peak_memory(command, self._log))

    @contextmanager
    def serving(self) -> Iterator[Server]:
        # A server would make the legs by itself, but slowly, so as not to disturb its users.
        processes.output_of(self._command("analyze"))
        operator_token, ingest_token = self._token("operator"), self._token("ingest")
        port = processes.free_port()
        command = self._command("serve", "--host", processes.LOOPBACK, "--port", str(port))
        with (
            processes.started(command, self._log) as process,
            closing(Client(port, operator_token)) as operator,
        ):
            processes.wait_until_ready(process, self._log, lambda: operator.answers("/healthz"))
            processes.settle(self._folder)
            yield Server(process.pid, port, ingest_token, operator)

    def disk_bytes(self) -> int:
        """The whole data folder but the legs, which the peers do not have."""
        legs = (self._folder / "events" / "data" / "wayside_store" / "legs").resolve(strict=True)
        return processes.folder_bytes(self._folder) - processes.folder_bytes(legs)

    def _token(self, role: str) -> str:
        name = f"benchmark-{secrets.token_hex(4)}"
        return processes.output_of(self._command("token", "create", name, "--role", role))

    def _command(self, *arguments: str | Path) -> processes.Command:
        return [self._program, *arguments, "--data", self._folder]
