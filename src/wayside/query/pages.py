"""One page of the reads that a filter selects, or of their plates."""

from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from typing import Any

import polars as pl

from wayside.catalog.network import Places
from wayside.formats.export import plain_records
from wayside.model.clock import day_start
from wayside.query.filters import Filter
from wayside.query.request import READ_COLUMNS, Cursor
from wayside.store.engine import Engine
from wayside.store.layouts import COMMIT

MATCHES = ("exact", "look-alike", "one edit")
"""The ranks of a fuzzy search."""

_OWN_COLUMNS = ("time", "plate", "plate_read", "speed", "confidence", "vehicle_class", "id")
_TIES = """t.sender, t.plate, t.arrival, t.id, t.copy, t.plate_read, t.direction, t.lane, t.speed,
    t.confidence, t.vehicle_class"""


@dataclass(frozen=True)
class Listing:
    """What to list, and how the caller's role sees it."""

    engine: Engine
    selected: Filter
    columns: dict[str, str]
    """The role's view of `reads`."""
    rank: str | None = None
    """SQL for an index into `MATCHES`."""

    def reads(self, at: Cursor, limit: int, days: list[tuple[date, int]]) -> pl.DataFrame:
        """Best matches first, then newest first. `days` spares reading those too old to show."""
        shown = "".join(f"{self.columns[n]} AS {n}, " for n in _OWN_COLUMNS if n in self.columns)
        selected = self._after(at)
        if oldest := _oldest_needed(days, limit):
            selected = replace(selected, start=max(oldest, selected.start or oldest))
        return self.engine.query(
            f"""SELECT {shown} t.sender AS sender, nullIf(t.direction, '') AS direction,
                t.lane AS lane {self._ranked}
            FROM reads AS t WHERE {selected.sql()}
            ORDER BY {"rank," if self.rank else ""} t.time DESC, {_TIES}
            LIMIT {limit} OFFSET {at.skip} {selected.settings}""",
            **selected.parameters,
        )

    def plates(self, at: Cursor, limit: int) -> pl.DataFrame:
        """Best matches first, then the most read."""
        selected = self.selected.where(f"t.plate != '' AND {COMMIT} <= {at.commit}")
        return self.engine.query(
            f"""SELECT {self.columns["plate"]} AS shown, count() AS reads,
                bitmapCardinality(groupBitmapState(t.sender)) AS cameras,
                min(t.time) AS first, max(t.time) AS last {self._ranked}
            FROM reads AS t WHERE {selected.sql()} GROUP BY t.plate
            ORDER BY {"rank," if self.rank else ""} reads DESC, shown
            LIMIT {limit} OFFSET {at.skip} {selected.settings}""",
            **selected.parameters,
        ).rename({"shown": "plate"})

    def records(self, rows: pl.DataFrame) -> list[dict[str, Any]]:
        records = plain_records(rows)
        for record in records if self.rank else ():
            record["match"] = MATCHES[record.pop("rank")]
        return records

    @property
    def _ranked(self) -> str:
        return f", {self.rank} AS rank" if self.rank else ""

    def _after(self, at: Cursor) -> Filter:
        selected = self.selected.where(f"{COMMIT} <= {at.commit}")
        earlier = f"t.time <= fromUnixTimestamp64Milli({at.time_ms}, 'UTC')"
        if not at.skip:
            return selected
        if self.rank:
            return selected.where(f"(rank > {at.rank} OR rank = {at.rank} AND {earlier})")
        return selected.where(earlier)


def placed(reads: list[dict[str, Any]], places: Places) -> list[dict[str, Any]]:
    """Stored reads with their places. One that does not say has its camera's lane and direction."""
    names = [
        n for n in (*READ_COLUMNS, "match") if reads and (n in reads[0] or n in places.senders)
    ]
    result = []
    for read in reads:
        place = places.of(read["sender"])
        result.append({n: place.get(n) if read.get(n) is None else read[n] for n in names})
    return result


def cursor_after(page: pl.DataFrame, at: Cursor) -> Cursor:
    ranks = page["rank"].to_list() if "rank" in page else [0] * len(page)
    keys = list(zip(ranks, page["time"].to_physical().to_list(), strict=True))
    shown_before = at.skip if keys[-1] == (at.rank, at.time_ms) else 0
    return Cursor(at.commit, at.total, *keys[-1], keys.count(keys[-1]) + shown_before)


def _oldest_needed(days: list[tuple[date, int]], rows: int) -> datetime | None:
    for day, reads in days:
        rows -= reads
        if rows <= 0:
            return day_start(day, UTC)
    return None
