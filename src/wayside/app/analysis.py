"""Keeps the derived tables equal to the reads, by rebuilding only the days that changed."""

import math
import threading
from collections.abc import Iterator
from datetime import date
from zoneinfo import ZoneInfo

import polars as pl
import sqlalchemy as sa

from wayside.catalog.database import Catalog, set_fact
from wayside.catalog.network import Network
from wayside.catalog.stale import clear_mark, mark_stale, stale_marks
from wayside.ingest.followers import Follower
from wayside.ingest.ledger import Ledger
from wayside.model.clock import ONE_DAY, day_start, days_within
from wayside.model.streams import READS, TIME
from wayside.query.filters import Filter
from wayside.query.summaries import count, count_by_day
from wayside.store.derived import DayTable
from wayside.store.engine import Engine
from wayside.traffic.legs import MAX_LEG, legs

_METHOD_VERSION = 1
"""Raise it when an analysis changes, and every install rebuilds its tables."""

_READS_AT_ONCE = 1_500_000
_HOUR_MS = 3_600_000


class Analysis:
    def __init__(
        self, engine: Engine, catalog: Catalog, network: Network, reads: Ledger, zone: ZoneInfo
    ) -> None:
        self.legs = DayTable(engine, "legs")
        self.follower = Follower("stale-days", self, reads, catalog)
        self._engine = engine
        self._catalog = catalog
        self._network = network
        self._zone = zone
        self._rebuilding = threading.Lock()

    def study(self, rows: pl.DataFrame) -> set[date]:
        return self._days_near(rows["time"].dt.epoch("ms"))

    def record(self, connection: sa.Connection, findings: list[set[date]]) -> None:
        mark_stale(connection, set().union(*findings))

    def touch(self, hours: list[int]) -> None:
        """Note that reads have gone from these hours, given in Unix seconds."""
        with self._catalog.transaction() as connection:
            mark_stale(connection, self._days_near(pl.Series(hours, dtype=pl.Int64) * 1000))

    def stale_days(self, first: date | None = None, last: date | None = None) -> list[date]:
        self.follower.catch_up()
        self._check_basis()
        return days_within(stale_marks(self._catalog), first, last)

    def rebuild(self, day: date) -> None:
        """A crash leaves the day as it was, and still marked."""
        with self._rebuilding:
            if mark := stale_marks(self._catalog).get(day):
                self.legs.replace(day, self._legs_of(day))
                clear_mark(self._catalog, mark)

    def _legs_of(self, day: date) -> Iterator[pl.DataFrame]:
        """A busy day is taken in shares of its plates, which bounds memory."""
        start, end = day_start(day, self._zone), day_start(day + ONE_DAY, self._zone)
        span = Filter(start=start, end=end + MAX_LEG)
        shares = math.ceil(count(self._engine, span) / _READS_AT_ONCE)
        for share in range(shares):
            reads = self._engine.query(
                f"""SELECT plate, sender, time FROM reads AS t WHERE {span.sql()} AND plate != ''
                AND cityHash64(plate) % {shares} = {share}"""
            )
            places = self._network.places
            names = places.senders["checkpoint"].cast(pl.Enum(places.checkpoints["checkpoint"]))
            checkpoint = names.gather(places.senders["sender"].search_sorted(reads["sender"]))
            found = legs(reads.drop("sender").with_columns(checkpoint), start, end)
            yield found.with_columns(pl.col("from_checkpoint", "to_checkpoint").cast(pl.String))

    def _check_basis(self) -> None:
        """Another zone, grouping of cameras or method makes every day stale."""
        places = self._network.places.by_sender
        grouping = {str(sender): place["checkpoint"] for sender, place in places.items()}
        basis = {"method": [_METHOD_VERSION, self._zone.key], "grouping": grouping}
        if (before := self._catalog.fact("analysis-basis")) == basis:
            return
        days: set[date] = set()
        if before and (
            before["method"] != basis["method"]
            or any(grouping.get(sender, was) != was for sender, was in before["grouping"].items())
        ):
            utc_days = [day for day, _ in count_by_day(self._engine, Filter())]
            days = {day + shift * ONE_DAY for day in utc_days for shift in (-1, 0, 1)}
            days.update(self.legs.days())
        with self._catalog.transaction() as connection:
            mark_stale(connection, days)
            set_fact(connection, "analysis-basis", basis)

    def _days_near(self, times_ms: pl.Series) -> set[date]:
        """The days whose legs can depend on reads at these times, or on reads that they revised."""
        hours = ((times_ms // _HOUR_MS).unique() * _HOUR_MS).cast(TIME)
        earliest = hours - MAX_LEG - READS.revision_window
        latest = hours + ONE_DAY / 24 + READS.revision_window
        return set(pl.concat([earliest, latest]).dt.convert_time_zone(self._zone.key).dt.date())
