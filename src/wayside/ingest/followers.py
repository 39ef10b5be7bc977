"""Work that must see every stored event, across crashes, without holding up the writer."""

import threading
from collections import deque
from collections.abc import Iterable
from typing import Generic, Protocol, TypeVar

import polars as pl
import sqlalchemy as sa

from wayside.catalog.database import Catalog, set_fact
from wayside.ingest.ledger import Commit, Ledger

_MAX_ROWS_IN_MEMORY = 200_000

Finding = TypeVar("Finding")


class Task(Protocol[Finding]):
    def study(self, rows: pl.DataFrame) -> Finding:
        """Called for each piece of new rows. It must change nothing: a crash repeats it."""

    def record(self, connection: sa.Connection, findings: list[Finding]) -> None:
        """Called in the transaction that moves the cursor, so it takes effect exactly once."""


class Follower(Generic[Finding]):
    """Feeds a task from memory while it keeps up, and from the store when it has not."""

    def __init__(self, name: str, task: Task[Finding], ledger: Ledger, catalog: Catalog) -> None:
        self._name = f"cursor:{name}"
        self._task = task
        self._ledger = ledger
        self._catalog = catalog
        self._cursor: int = catalog.fact(self._name) or 0
        self._recent: deque[Commit] = deque()
        self._recent_rows = 0
        self._hearing = threading.Lock()
        self._catching_up = threading.Lock()
        ledger.listeners.append(self._hear)

    def catch_up(self) -> None:
        with self._catching_up:
            through = self._ledger.last_commit
            if through > self._cursor:
                findings = [self._task.study(rows) for rows in self._rows(through)]
                with self._catalog.transaction() as connection:
                    self._task.record(connection, findings)
                    set_fact(connection, self._name, through)
                self._cursor = through

    def _hear(self, commit: Commit | None) -> None:
        with self._hearing:
            if commit is None or self._recent_rows + len(commit.added) > _MAX_ROWS_IN_MEMORY:
                self._recent.clear()
                self._recent_rows = 0
            else:
                self._recent.append(commit)
                self._recent_rows += len(commit.added)

    def _rows(self, through: int) -> Iterable[pl.DataFrame]:
        commits = []
        with self._hearing:
            while self._recent and self._recent[0].number <= through:
                commits.append(self._recent.popleft())
                self._recent_rows -= len(commits[-1].added)
        if commits and (commits[0].previous, commits[-1].number) == (self._cursor, through):
            return [pl.concat(commit.added for commit in commits)]
        return self._ledger.table.committed(self._cursor, through)
