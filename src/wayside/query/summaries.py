"""Counts, facets and statistics over the reads that a filter selects."""

from datetime import date
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from wayside.catalog.network import Places
from wayside.query.filters import Filter
from wayside.query.request import Facet
from wayside.store.engine import Engine
from wayside.store.totals import SUMS, SenderTotals

_BY_SENDER = ("checkpoint", "camera", "district")
_LOCAL = "toTimeZone(t.time, {zone:String})"
_FACET_VALUES = {
    "direction": "nullIf(t.direction, '')",
    "lane": "toInt32(t.lane)",
    "vehicle_class": "nullIf(t.vehicle_class, '')",
    "day": f"toString(toDate({_LOCAL}))",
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
    engine: Engine,
    totals: SenderTotals,
    selected: Filter,
    names: list[Facet],
    places: Places,
    zone: ZoneInfo,
) -> dict[str, list[dict[str, Any]]]:
    """Each value's count and mean speed: times in order, other values commonest first."""
    result: dict[str, list[dict[str, Any]]] = {}
    by_sender = totals.rows() if selected.is_empty else None
    for name in dict.fromkeys(names):
        if name in _BY_SENDER:
            if by_sender is None:
                columns = f"t.sender AS sender, {SUMS}"
                by_sender = _in_parts(engine, selected, columns, "GROUP BY sender").rows()
            rows = [(places.of(sender)[name], *sums) for sender, *sums in by_sender]
        else:
            rows = _by_value(engine, selected, name, places, zone)
        result[name] = _totals(rows, in_order=name in ("day", "hour"))
    return result


def statistics(engine: Engine, selected: Filter) -> pl.DataFrame:
    sql = f"SELECT {_STATISTICS} FROM reads AS t WHERE {selected.sql()} {selected.settings}"
    return engine.query(sql, **selected.parameters)


def _by_value(
    engine: Engine, selected: Filter, name: str, places: Places, zone: ZoneInfo
) -> list[tuple[Any, ...]]:
    registered = name in places.senders
    keys = "t.sender, " * registered + _FACET_VALUES[name]
    rows = engine.query(
        f"""SELECT {keys}, {SUMS} FROM reads AS t WHERE {selected.sql()}
        GROUP BY ALL {selected.settings}""",
        zone=zone.key,
        **selected.parameters,
    ).rows()
    if not registered:
        return rows
    # A read that does not say has its camera's lane and direction.
    return [
        (places.of(sender)[name] if value is None else value, *sums)
        for sender, value, *sums in rows
    ]


def _totals(rows: list[tuple[Any, ...]], *, in_order: bool) -> list[dict[str, Any]]:
    sums: dict[Any, tuple[int, float, int]] = {}
    for value, reads, speed_sum, speeds in rows:
        before = sums.get(value, (0, 0.0, 0))
        sums[value] = before[0] + reads, before[1] + (speed_sum or 0), before[2] + speeds
    values = sorted(
        sums, key=lambda value: (0 if in_order else -sums[value][0], value is None, value)
    )
    return [
        {"value": value, "count": reads, "mean_speed": speed_sum / speeds if speeds else None}
        for value in values
        for reads, speed_sum, speeds in [sums[value]]
    ]


def _in_parts(engine: Engine, selected: Filter, columns: str, grouping: str = "") -> pl.DataFrame:
    parts = (
        f"SELECT {columns} FROM reads AS t WHERE {part} {grouping} {selected.settings}"
        for part in selected.split_for_totals()
    )
    return engine.query(" UNION ALL ".join(parts), **selected.parameters)
