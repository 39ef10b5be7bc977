"""The ids that this process stored lately, so that a new one needs no look-up in the store."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wayside.store.events import SENDER_SHIFT, id_keys_of, milliseconds_of

MAX_REMEMBERED_IDS = 4_000_000

_FULL_RUN_IDS = 500_000


@dataclass(frozen=True)
class _Run:
    keys: NDArray[np.int64]
    """Sorted."""
    times_ms: NDArray[np.int64]
    newest_ms: int

    @classmethod
    def of(cls, keys: NDArray[np.int64], times_ms: NDArray[np.int64]) -> "_Run":
        order = np.argsort(keys, kind="stable")
        return cls(keys[order], times_ms[order], int(times_ms.max()))


class RecentIds:
    """It knows every stored id that is later than its sender's horizon."""

    def __init__(self, horizon_ms: NDArray[np.int64], window: timedelta) -> None:
        """`horizon_ms` is, by sender number, the time of the newest stored row."""
        self._horizon_ms = horizon_ms
        self._window_ms = window // timedelta(milliseconds=1)
        self._runs: list[_Run] = []

    def admit(self, rows: pl.DataFrame) -> pl.Series:
        """Remember rows that have ids, and say for each whether a stored row might share its id."""
        keys, times_ms = id_keys_of(rows), milliseconds_of(rows)
        senders = keys >> SENDER_SHIFT
        more = max(int(senders.max()) + 1 - len(self._horizon_ms), 0)
        self._horizon_ms = np.append(self._horizon_ms, np.zeros(more, np.int64))
        doubtful = times_ms - self._window_ms <= self._horizon_ms[senders]
        order = np.argsort(keys)
        needles, earliest_ms = keys[order], times_ms.min() - self._window_ms
        for run in self._runs:
            if run.newest_ms >= earliest_ms:
                nearest = run.keys.take(np.searchsorted(run.keys, needles), mode="clip")
                doubtful[order[nearest == needles]] = True
        self._remember(_Run.of(needles, times_ms[order]))
        return pl.Series(doubtful)

    def _remember(self, run: _Run) -> None:
        runs = self._runs
        while runs and len(runs[-1].keys) <= min(2 * len(run.keys), _FULL_RUN_IDS):
            last = runs.pop()
            run = _Run.of(np.append(last.keys, run.keys), np.append(last.times_ms, run.times_ms))
        runs.append(run)
        while sum(len(each.keys) for each in runs) > MAX_REMEMBERED_IDS:
            oldest = runs.pop(0)
            np.maximum.at(self._horizon_ms, oldest.keys >> SENDER_SHIFT, oldest.times_ms)
