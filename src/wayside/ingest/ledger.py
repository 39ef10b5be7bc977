"""The single writer of one stream's table: every event is stored exactly once."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import polars as pl

from wayside.catalog.database import Catalog
from wayside.ingest.identity import HAS_ID, contest, distinct, found_in
from wayside.ingest.recent_ids import RecentIds
from wayside.model.clock import now_ms
from wayside.model.streams import Origin
from wayside.store.engine import Engine
from wayside.store.events import EventTable
from wayside.store.layouts import Layout
from wayside.store.totals import SenderTotals

_HOUR = timedelta(hours=1)


@dataclass(frozen=True)
class Commit:
    """One finished write."""

    previous: int
    number: int
    added: pl.DataFrame
    removed: pl.DataFrame
    """The rows that `added` revised."""
    superseded_at_once: int = 0
    """How many incoming rows a later one in the same write revised."""


class Ledger:
    """Beside the stream's table it keeps an *aside* table, of rows that another row stands in for:

    - earlier revisions, so that one that is sent again does not replace the later;
    - copies of an imported row that also came another way, so that undoing the import keeps them.

    `listeners` hear of each commit before it is acknowledged, and must be quick. They get None
    when rows have changed in a way that no commit describes.
    """

    def __init__(self, engine: Engine, catalog: Catalog, layout: Layout) -> None:
        self.layout = layout
        self.table = EventTable(engine, layout)
        self.lock = threading.RLock()
        self.totals = SenderTotals(engine, layout.stream.name, self.lock)
        self.listeners: list[Callable[[Commit | None], None]] = []
        self._aside = EventTable(engine, layout, aside=True)
        self._aside_totals = SenderTotals(engine, self._aside.name, self.lock)
        self._recent_ids: RecentIds | None = None
        self._catalog = catalog
        self._content = layout.as_sent()
        self._window = layout.stream.revision_window
        self._revising = f"revising:{layout.stream.name}"
        self._high_water = f"high-water:{layout.stream.name}"
        self.last_commit: int = max(self.table.last_commit(), catalog.fact(self._high_water) or 0)
        """No write with this number or a lower one is still running."""
        self._needs_repair = True
        self._repair()

    def stamp(
        self, rows: pl.DataFrame, senders: pl.Series, origin: Origin, import_id: int
    ) -> pl.DataFrame:
        """Converted rows as `append` takes them. Needs no lock, so it can run beside a write."""
        rows = rows.with_columns(
            sender=senders,
            copy=rows["copy"] if "copy" in rows else pl.lit(0, pl.UInt32),
            origin=pl.lit(origin.value),
            import_id=pl.lit(import_id, pl.UInt32),
            commit=pl.lit(0, pl.Int64),
        )
        return distinct(self.layout.pack(rows).select(self.layout.types.names()), self._content)

    def append(self, rows: pl.DataFrame) -> Commit:
        """Store the rows that are new. After a failure it is safe to call again with the same."""
        with self.lock:
            self._repair()
            stored = self._counterparts(rows)
            rows, copies = self._without_known(rows, stored)
            if not (rows["id"] != "").any():
                return self._commit(rows, copies, rows[:0])
            outcome = contest(rows, stored, self._window)
            aside = pl.concat([copies, outcome.losers])
            commit = self._commit(outcome.winners, aside, outcome.displaced)
            return replace(commit, superseded_at_once=len(outcome.losers))

    def undo_import(self, import_id: int, hours: list[int]) -> None:
        """Remove an import's rows, and bring back those that they stood in for. Safe to repeat."""
        with self.lock:
            self._repair()
            self._catalog.set_fact(self._high_water, self.last_commit)
            try:
                self._aside.delete_import(import_id)
                self.table.delete_import(import_id)
                for first, last in _runs(hours):
                    self._reinstate(self._aside.between(first - self._window, last + self._window))
            finally:
                self._tell(None)

    def senders(self) -> set[int]:
        return {*self.table.senders(), *self._aside.senders()}

    def _counterparts(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Every stored row that could equal one of `rows`, or share its id."""
        has_id = rows["id"] != ""
        doubtful = ~has_id & self.totals.may_hold(rows)
        found = []
        if has_id.any() and len(named := self._maybe_rivalled(rows.filter(has_id))):
            found.append(self.table.with_ids_of(named))
        if doubtful.any():
            found.append(self.table.in_slots_of(rows if doubtful.all() else rows.filter(doubtful)))
        if len(found) == 2:
            return pl.concat([found[0].filter(HAS_ID), found[1].filter(~HAS_ID)])
        return found[0] if found else rows[:0]

    def _maybe_rivalled(self, named: pl.DataFrame) -> pl.DataFrame:
        """Every row with an id passes through here before it is stored."""
        self._recent_ids = self._recent_ids or RecentIds(self.totals.newest_ms(), self._window)
        return named.filter(self._recent_ids.admit(named))

    def _without_known(
        self, rows: pl.DataFrame, stored: pl.DataFrame
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The rows not seen before, and the copies to set aside."""
        known = stored
        if (maybe_aside := self._aside_totals.may_hold(rows)).any():
            known = pl.concat([stored, self._aside.in_slots_of(rows.filter(maybe_aside))])
        if known.is_empty():
            return rows, known
        seen = found_in(rows, known, self._content)
        lasting = known.filter(pl.col("import_id").is_in([0, rows["import_id"][0]]))
        if len(lasting) == len(known):
            return rows.filter(~seen), rows[:0]
        repeats = rows.filter(seen)
        return rows.filter(~seen), repeats.filter(~found_in(repeats, lasting, self._content))

    def _set_aside(self, rows: pl.DataFrame) -> None:
        self._aside_totals.update(rows, rows[:0])  # First, since a failed insert may store some.
        self._aside.insert(rows)

    def _next_number(self) -> int:
        return max(now_ms(), self.last_commit + 2)

    def _commit(self, added: pl.DataFrame, aside: pl.DataFrame, displaced: pl.DataFrame) -> Commit:
        number = self._next_number()
        stamp = pl.lit(number, pl.Int64).alias("commit")
        commit = Commit(self.last_commit, number, added.with_columns(stamp), displaced)
        try:
            if not aside.is_empty():  # One lower, so that they stay older than what replaced them.
                self._set_aside(aside.with_columns(stamp - 1))
            if displaced.is_empty():
                self.table.insert(commit.added)
            else:
                self._revise(commit)
        except BaseException:
            self._needs_repair = True
            self.last_commit = number  # Some of the rows may be stored.
            self._tell(None)
            raise
        if not added.is_empty():
            self.last_commit = number
            self._tell(commit)
        return commit

    def _revise(self, commit: Commit) -> None:
        """Add before removing, under a note that lets `_repair` finish the job after a crash."""
        self._set_aside(commit.removed)
        self._catalog.set_fact(self._revising, commit.number)
        self.table.insert(commit.added)
        self.table.delete(commit.removed)
        self._catalog.set_fact(self._revising, None)

    def _repair(self) -> None:
        if self._needs_repair and (number := self._catalog.fact(self._revising)):
            for piece in self.table.committed(number - 1, number):
                if not (revisions := piece.filter(HAS_ID)).is_empty():
                    earlier = self.table.with_ids_of(revisions).filter(pl.col("commit") < number)
                    self.table.delete(contest(revisions, earlier, self._window).displaced)
            self._catalog.set_fact(self._revising, None)
            self._tell(None)
        self._needs_repair = False

    def _reinstate(self, rows: pl.DataFrame) -> None:
        if rows.is_empty():
            return
        newest_first = rows.sort("commit", descending=True)
        rows = distinct(newest_first, self._content).reverse()
        stored = self._counterparts(rows)
        rows = rows.filter(~found_in(rows, stored, self._content))
        winners = contest(rows, stored, self._window, stored_wins=True).winners
        if not winners.is_empty():  # No commit describes them, as they are no news.
            number = self._next_number()
            try:
                self.table.insert(winners.with_columns(commit=pl.lit(number, pl.Int64)))
            finally:
                self.last_commit = number
                self._tell(None)

    def _tell(self, commit: Commit | None) -> None:
        if commit is None:
            self.totals.forget()
        else:
            self.totals.update(commit.added, commit.removed)
        for listener in self.listeners:
            listener(commit)


def _runs(hours: list[int]) -> list[tuple[datetime, datetime]]:
    """The first and last moment of the given hours on each UTC day."""
    days: dict[int, list[datetime]] = {}
    for hour in hours:
        days.setdefault(hour // 86_400, []).append(datetime.fromtimestamp(hour, UTC))
    return [(min(starts), max(starts) + _HOUR) for starts in days.values()]
