"""Counts, facets and statistics over the reads that a filter selects."""

from datetime import date
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from wayside.catalog.network import Places
from wayside.formats.export import plain_records
from wayside.query.filters import Filter
from wayside.query.request import Facet
from wayside.store.engine import Engine

# The `totals` projection answers only queries that spell these exactly as it does.
_SUMS = "count() AS reads, sum(t.speed) AS speed_sum, count(t.speed) AS speeds"
_BY_SENDER = ("checkpoint", "camera", "district")
_LOCAL = "toTimeZone(t.time, {zone:String})"
_FACET_VALUES = {
    "direction": "nullIf(t.direction, '')",
    "lane": "toInt32(t.lane)",
    "vehicle_class": "nullIf(t.vehicle_class, '')",
    "day": f"toDate({_LOCAL})",
    "hour": f"toHour({_LOCAL})",
}

_STATISTICS = """count() AS reads, uniqExactIf(cityHash64(t.plate), t.plate != '') AS plates,
    minOrNull(t.time) AS first, maxOrNull(t.time) AS last,
    min(t.speed) AS min_speed, round(avg(t.speed), 2) AS mean_speed, max(t.speed) AS max_speed,
    quantileExactWeighted(0.5)(t.speed, 1) AS median_speed,
    quantileExactWeighted(0.85)(t.speed, 1) AS p85_speed,
    round(avg(t.confidence), 4) AS mean_confidence"""


def count(engine: Engine, selected: Filter) -> int:
    return int(_in_parts(engine, selected, "count() AS reads")["reads"].sum())


def count_by_day(engine: Engine, selected: Filter) -> list[tuple[date, int]]:
    """For each UTC day with reads, newest first."""
    days = _in_parts(engine, selected, "toDate(t.time) AS day, count() AS reads", "GROUP BY day")
    return sorted(days.rows(), reverse=True)


def facets(
    engine: Engine, selected: Filter, names: list[Facet], places: Places, zone: ZoneInfo
) -> dict[str, list[dict[str, Any]]]:
    """Each value's count and mean speed: times in order, other values commonest first."""
    result = {}
    senders = None
    for name in dict.fromkeys(names):
        if name in _BY_SENDER:
            if senders is None:
                sums = _in_parts(
                    engine, selected, f"t.sender AS sender, {_SUMS}", "GROUP BY sender"
                )
                senders = sums.lazy().join(places.senders.lazy(), on="sender")
            values = senders.with_columns(value=name)
        else:
            values = _by_value(engine, selected, name, places, zone)
        speeds = pl.sum("speeds")
        values = values.group_by("value").agg(
            count=pl.sum("reads"), mean_speed=pl.when(speeds > 0).then(pl.sum("speed_sum") / speeds)
        )
        order = ["value"] if name in ("day", "hour") else [-pl.col("count").cast(pl.Int64), "value"]
        result[str(name)] = plain_records(
            values.sort(order, nulls_last=True).collect(engine="in-memory")
        )
    return result


def statistics(engine: Engine, selected: Filter) -> pl.DataFrame:
    sql = f"SELECT {_STATISTICS} FROM reads AS t WHERE {selected.sql()}"
    return engine.query(sql, **selected.parameters)


def _by_value(
    engine: Engine, selected: Filter, name: str, places: Places, zone: ZoneInfo
) -> pl.LazyFrame:
    registered = name in places.senders
    keys = f"{_FACET_VALUES[name]} AS value" + ", t.sender AS sender" * registered
    sums = engine.query(
        f"SELECT {keys}, {_SUMS} FROM reads AS t WHERE {selected.sql()} GROUP BY ALL",
        zone=zone.key,
        **selected.parameters,
    ).lazy()
    if registered:  # A read that does not say has its camera's lane and direction.
        return sums.join(places.senders.lazy(), on="sender").with_columns(
            value=pl.coalesce("value", name)
        )
    return sums


def _in_parts(engine: Engine, selected: Filter, columns: str, grouping: str = "") -> pl.DataFrame:
    parts = (
        f"SELECT {columns} FROM reads AS t WHERE {part} {grouping}"
        for part in selected.split_for_totals()
    )
    return engine.query(" UNION ALL ".join(parts), **selected.parameters)
