"""The city at a glance: what the live map draws. It holds nothing personal."""

import threading
import time
from datetime import UTC, date, datetime, timedelta
from typing import Any

import msgspec
import polars as pl

from wayside.catalog.network import Network
from wayside.formats.export import plain_records
from wayside.model.clock import day_start
from wayside.model.streams import TIME
from wayside.query.filters import Filter
from wayside.query.summaries import count_by_day
from wayside.store.engine import Engine
from wayside.store.totals import SUMS

RECENT = timedelta(minutes=15)
FLOW_STEP = timedelta(minutes=5)
FLOW_SPAN = timedelta(hours=24)

_KEPT_SECONDS = 3
_LINKS_KEPT_SECONDS = 60
_LINK_SHARE = 0.08
"""A link is drawn if it has this share of the legs that leave its start, or reach its end."""
_LINK_LEAST_LEGS = 3


class Overview(msgspec.Struct):
    time: str | None
    """The newest read that is not in the future. `checkpoints` and `flow` end here."""
    total: int
    checkpoints: list[dict[str, Any]]
    """The table `checkpoints`, with `reads` and `mean_speed` over the last 15 minutes."""
    links: list[dict[str, Any]]
    """`from_checkpoint, to_checkpoint, legs, median_seconds` over the last two analysed days."""
    flow: list[dict[str, Any]]
    """`time, reads` for each 5 minutes of the last 24 hours. A gap has no row."""


class Overviews:
    """Many screens share one overview, which is a few seconds old at most."""

    def __init__(self, engine: Engine, network: Network) -> None:
        self._engine = engine
        self._network = network
        self._lock = threading.Lock()
        self._overview: Overview | None = None
        self._made = self._links_made = 0.0
        self._links: list[dict[str, Any]] = []

    def current(self) -> Overview:
        with self._lock:
            if not self._links or time.monotonic() - self._links_made > _LINKS_KEPT_SECONDS:
                self._links, self._links_made = plain_records(self._main_links()), time.monotonic()
            if self._overview is None or time.monotonic() - self._made > _KEPT_SECONDS:
                self._overview, self._made = self._make(), time.monotonic()
            return self._overview

    def _make(self) -> Overview:
        days = count_by_day(self._engine, Filter())
        newest = self._newest([day for day, _ in days if day <= datetime.now(UTC).date()])
        end = (newest or datetime.now(UTC)) + timedelta(milliseconds=1)
        return Overview(
            time=plain_records(pl.DataFrame({"time": [newest]}, {"time": TIME}))[0]["time"],
            total=sum(reads for _, reads in days),
            checkpoints=plain_records(self._checkpoints(end)),
            links=self._links,
            flow=plain_records(self._flow(end)),
        )

    def _newest(self, days: list[date]) -> datetime | None:
        if not days:
            return None
        start = day_start(days[:2][-1], UTC)
        span = Filter(start=start, end=datetime.now(UTC))
        newest: datetime | None = self._engine.query(
            f"SELECT maxOrNull(time) FROM reads AS t WHERE {span.sql()}"
        ).item()
        return newest

    def _checkpoints(self, end: datetime) -> pl.DataFrame:
        recent = self._engine.query(
            f"""SELECT sender, {SUMS}
            FROM reads AS t WHERE {Filter(start=end - RECENT, end=end).sql()} GROUP BY sender"""
        )
        places = self._network.places
        sums = recent.join(places.senders, on="sender").group_by("checkpoint")
        mean = (pl.sum("speed_sum") / pl.sum("speeds")).fill_nan(None).round(1)
        traffic = sums.agg(pl.sum("reads"), mean_speed=mean)
        return places.checkpoints.join(
            traffic, on="checkpoint", how="left", maintain_order="left"
        ).with_columns(pl.col("reads").fill_null(0))

    def _flow(self, end: datetime) -> pl.DataFrame:
        start = end - FLOW_SPAN
        start += (datetime.min.replace(tzinfo=UTC) - start) % FLOW_STEP
        return self._engine.query(
            f"""SELECT toDateTime64(toStartOfFiveMinutes(t.time), 3, 'UTC') AS step,
                count() AS reads
            FROM reads AS t WHERE {Filter(start=start, end=end).sql()}
            GROUP BY step ORDER BY step"""
        ).rename({"step": "time"})

    def _main_links(self) -> pl.DataFrame:
        """Pairs that a missed read joins are rare beside the true links, and are left out."""
        links = self._engine.query(
            """SELECT from_checkpoint, to_checkpoint, count() AS legs,
                round(median(seconds), 1) AS median_seconds
            FROM legs WHERE day >= (SELECT max(day) - 1 FROM legs WHERE day <= today() + 1)
            GROUP BY ALL ORDER BY ALL"""
        )
        legs = pl.col("legs")
        smaller_end = pl.min_horizontal(
            legs.sum().over("from_checkpoint"), legs.sum().over("to_checkpoint")
        )
        return links.filter(legs >= _LINK_LEAST_LEGS, legs >= _LINK_SHARE * smaller_end)
