"""One page of the reads that a filter selects, or of their plates."""

from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time

import polars as pl

from wayside.catalog.network import Places
from wayside.query.filters import Filter
from wayside.query.request import READ_COLUMNS, Cursor
from wayside.store.engine import Engine
from wayside.store.layouts import COMMIT

MATCHES = ("exact", "look-alike", "one edit")
"""The ranks of a fuzzy search."""

_OWN_COLUMNS = ("time", "plate", "plate_read", "speed", "confidence", "vehicle_class", "id")
_TIES = "t.sender, t.plate, t.arrival, t.id, t.copy, t.plate_read, t.lane, t.speed, t.confidence"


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
                toInt32(t.lane) AS lane, {self.rank or "toUInt8(0)"} AS rank
            FROM reads AS t WHERE {selected.sql()}
            ORDER BY {"rank," if self.rank else ""} t.time DESC, {_TIES}
            LIMIT {limit} OFFSET {at.skip}""",
            **selected.parameters,
        )

    def plates(self, at: Cursor, limit: int) -> pl.DataFrame:
        """Best matches first, then the most read."""
        selected = self.selected.where(f"t.plate != '' AND {COMMIT} <= {at.commit}")
        return self.engine.query(
            f"""SELECT {self.columns["plate"]} AS shown, count() AS reads,
                bitmapCardinality(groupBitmapState(t.sender)) AS cameras,
                min(t.time) AS first, max(t.time) AS last, {self.rank or "toUInt8(0)"} AS rank
            FROM reads AS t WHERE {selected.sql()} GROUP BY t.plate
            ORDER BY rank, reads DESC, shown LIMIT {limit} OFFSET {at.skip}""",
            **selected.parameters,
        ).rename({"shown": "plate"})

    def labelled(self, rows: pl.DataFrame) -> pl.DataFrame:
        if self.rank:
            rows = rows.with_columns(match=pl.Series(MATCHES).gather(rows["rank"]))
        return rows.drop("rank")

    def _after(self, at: Cursor) -> Filter:
        selected = self.selected.where(f"{COMMIT} <= {at.commit}")
        earlier = f"t.time <= fromUnixTimestamp64Milli({at.time_ms}, 'UTC')"
        if not at.skip:
            return selected
        if self.rank:
            return selected.where(f"(rank > {at.rank} OR rank = {at.rank} AND {earlier})")
        return selected.where(earlier)


def placed(reads: pl.DataFrame, places: Places) -> pl.DataFrame:
    """Stored reads with the names of their camera, checkpoint and district."""
    senders = places.senders[places.senders["sender"].search_sorted(reads["sender"])]
    columns = reads.to_dict() | {n: senders[n] for n in ("camera", "checkpoint", "district")}
    for name in ("direction", "lane"):
        columns[name] = reads[name].zip_with(reads[name].is_not_null(), senders[name])
    return pl.DataFrame(
        {name: columns[name] for name in (*READ_COLUMNS, "match") if name in columns}
    )


def cursor_after(page: pl.DataFrame, at: Cursor) -> Cursor:
    times, ranks = page["time"].to_physical(), page["rank"]
    ties = int(((times == times[-1]) & (ranks == ranks[-1])).sum())
    if (ranks[-1], times[-1]) == (at.rank, at.time_ms):
        ties += at.skip
    return Cursor(at.commit, at.total, ranks[-1], times[-1], ties)


def _oldest_needed(days: list[tuple[date, int]], rows: int) -> datetime | None:
    for day, reads in days:
        rows -= reads
        if rows <= 0:
            return datetime.combine(day, time(), UTC)
    return None
