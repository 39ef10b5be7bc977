"""A stream's totals for each sender, in memory.

They are loaded from the table and changed with every commit, so they cannot drift from it.
"""

from contextlib import AbstractContextManager
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wayside.store.engine import Engine
from wayside.store.events import milliseconds_of

SUMS = "count() AS reads, sum(t.speed) AS speed_sum, count(t.speed) AS speeds"
"""The `totals` projection answers only queries that spell these exactly as it does."""


@dataclass(frozen=True)
class _State:
    """Arrays by sender number."""

    sums: NDArray[np.float64]
    """Three rows, as in `SUMS`."""
    newest_ms: NDArray[np.int64]

    def reaching(self, senders: NDArray[np.uint32]) -> "_State":
        """A copy with room for these senders."""
        more = max(int(senders.max(initial=0)) + 1 - len(self.newest_ms), 0)
        return _State(
            np.hstack([self.sums, np.zeros((3, more))]),
            np.hstack([self.newest_ms, np.zeros(more, np.int64)]),
        )


class SenderTotals:
    """Only the holder of `write_lock` may call `update` and `forget`."""

    def __init__(
        self, engine: Engine, table: str, write_lock: AbstractContextManager[object]
    ) -> None:
        self._engine = engine
        self._table = table
        self._write_lock = write_lock
        self._state: _State | None = None

    def rows(self) -> list[tuple[int, int, float, int]]:
        """Each sender that has rows, with its `SUMS`."""
        sums = self._loaded().sums
        senders = np.flatnonzero(sums[0])
        reads, speed_sum, speeds = sums[:, senders]
        columns = senders, reads.astype(int), speed_sum, speeds.astype(int)
        return list(zip(*(column.tolist() for column in columns), strict=True))

    def may_hold(self, rows: pl.DataFrame) -> pl.Series:
        """False for a row that is later than all of its sender's, as most live rows are."""
        senders, times = _arrays(rows)
        return pl.Series(times <= self._loaded().reaching(senders).newest_ms[senders])

    def newest_ms(self) -> NDArray[np.int64]:
        """By sender number. No stored row is later."""
        return self._loaded().newest_ms.copy()

    def update(self, added: pl.DataFrame, removed: pl.DataFrame) -> None:
        if self._state is None:
            return
        senders, times = _arrays(added)
        state = self._state.reaching(senders)
        np.maximum.at(state.newest_ms, senders, times)
        for rows, sign in ((added, 1), (removed, -1)):
            senders, speeds = rows["sender"].to_numpy(), rows["speed"].to_numpy()
            measured = ~np.isnan(speeds)
            for total, weights in zip(
                state.sums, (None, np.where(measured, speeds, 0), measured), strict=True
            ):
                total += sign * np.bincount(senders, weights, len(total))
        self._state = state

    def forget(self) -> None:
        self._state = None

    def _loaded(self) -> _State:
        if (state := self._state) is None:
            with self._write_lock:
                state = self._state = self._state or self._load()
        return state

    def _load(self) -> _State:
        rows = self._engine.query(
            f"SELECT sender, {SUMS}, max(t.time) AS newest FROM {self._table} AS t GROUP BY sender"
        )
        senders = rows["sender"].to_numpy()
        state = _State(np.zeros((3, 0)), np.zeros(0, np.int64)).reaching(senders)
        state.sums[:, senders] = rows["reads", "speed_sum", "speeds"].fill_null(0).to_numpy().T
        state.newest_ms[senders] = rows["newest"].to_physical().to_numpy()
        return state


def _arrays(rows: pl.DataFrame) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    return rows["sender"].to_numpy(), milliseconds_of(rows)
