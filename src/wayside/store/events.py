"""One stream's stored rows: finding, adding and removing them."""

import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import partial

import polars as pl

from wayside.model.streams import Origin
from wayside.store.engine import Engine
from wayside.store.layouts import COMMIT, Layout
from wayside.store.sql import Parameter, integers

_TIME_BITS = 42
_HOUR_MS = 3_600_000
_LARGE_BATCH_ROWS = 20_000
_SHARED_INSERT_ROWS = 300_000

_MS = pl.col("time").dt.epoch("ms")
SLOT = _MS + pl.col("sender").cast(pl.Int64) * 2**_TIME_BITS
"""Time and sender as one number. Only rows in the same slot can be equal."""

_SLOT_SQL = f"toUnixTimestamp64Milli(time) + toInt64(sender) * {2**_TIME_BITS}"
_COLUMNS = f"* EXCEPT (arrival, origin), toString(origin) AS origin_name, {COMMIT} AS commit"
_BETWEEN = "time BETWEEN {first:DateTime64(3)} AND {last:DateTime64(3)}"
_IN_HOURS = f"{_BETWEEN} AND toStartOfHour(time) IN {{hours:Array(DateTime)}}"


class EventTable:
    """The rows that queries see or, with `aside`, those that another row stands in for.

    Frames have the table's columns, but `commit` in place of `arrival`.
    """

    def __init__(self, engine: Engine, layout: Layout, *, aside: bool = False) -> None:
        self._engine = engine
        self._window = layout.stream.revision_window
        self._name = layout.stream.name + ("_aside" if aside else "")
        self._types = layout.types

    def insert(self, rows: pl.DataFrame) -> None:
        if rows.is_empty():
            return
        arrival = pl.col("commit") - _MS * (pl.col("origin") == Origin.LIVE.value)
        rows = rows.with_columns(arrival=arrival).drop("commit")
        if len(rows) > _LARGE_BATCH_ROWS:  # The engine takes these in a fifth less time.
            rows = rows.with_columns(
                pl.col("origin").cast(pl.Enum(Origin)).to_physical().cast(pl.Int8)
            ).drop([] if (rows["id"] != "").any() else ["id"])
        if len(rows) < _SHARED_INSERT_ROWS:
            self._engine.insert(self._name, rows)
            return
        with ThreadPoolExecutor(2) as halves:  # The engine gives an insert one core.
            list(
                halves.map(
                    partial(self._engine.insert, self._name), rows.iter_slices(len(rows) // 2 + 1)
                )
            )

    def in_slots_of(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Stored rows that share a time and sender with one of `rows`."""
        if len(rows) > _LARGE_BATCH_ROWS:
            rows = self._in_occupied_hours(rows)
        if rows.is_empty():
            return pl.DataFrame(schema=self._types)
        return self._select(
            f"{_IN_HOURS} AND {_SLOT_SQL} IN (SELECT arrayJoin({integers('slots')}))",
            slots=rows.select(SLOT).to_series(),
            **_span(rows["time"]),
        )

    def with_ids_of(self, rows: pl.DataFrame) -> pl.DataFrame:
        """At least the stored rows that one of `rows` could revise, or be a copy of."""
        times = rows["time"]
        keys = pl.Series(map(zlib.crc32, rows["id"].cast(pl.Binary).to_list()), dtype=pl.Int64)
        return self._select(
            f"{_IN_HOURS} AND id_key + toInt64(sender) * {2**32}"
            f" IN (SELECT arrayJoin({integers('keys')}))",
            keys=keys + rows["sender"].cast(pl.Int64) * 2**32,
            **_span(pl.concat([times - self._window, times, times + self._window])),
        )

    def between(self, first: datetime, last: datetime) -> pl.DataFrame:
        return self._select(_BETWEEN, first=first, last=last)

    def committed(self, after: int, through: int) -> Iterator[pl.DataFrame]:
        """The rows of a range of commits, in pieces and in no order."""
        sql = f"""SELECT {_COLUMNS} FROM {self._name}
            WHERE {COMMIT} BETWEEN {{first:Int64}} AND {{last:Int64}}"""
        return map(self._typed, self._engine.stream(sql, first=after + 1, last=through))

    def last_commit(self) -> int:
        return int(self._engine.query(f"SELECT max({COMMIT}) FROM {self._name}").item())

    def senders(self) -> list[int]:
        return self._engine.query(f"SELECT sender FROM {self._name} GROUP BY sender")[
            "sender"
        ].to_list()

    def hours_of_import(self, import_id: int) -> list[int]:
        """The hours, in Unix seconds, that an import has rows in."""
        sql = f"""SELECT DISTINCT toUnixTimestamp(toStartOfHour(time)) FROM {self._name}
            WHERE import_id = {{id:UInt32}}"""
        return self._engine.query(sql, id=import_id).to_series().to_list()

    def delete_import(self, import_id: int) -> None:
        sql = f"ALTER TABLE {self._name} DELETE WHERE import_id = {{id:UInt32}}"
        self._engine.execute(sql, id=import_id)

    def delete(self, rows: pl.DataFrame) -> None:
        """Remove stored rows that have ids."""
        if rows.is_empty():
            return
        self._engine.execute(
            f"""ALTER TABLE {self._name} DELETE
            WHERE {_BETWEEN} AND {COMMIT} BETWEEN {{earliest:Int64}} AND {{latest:Int64}}
            AND ({_SLOT_SQL}, {COMMIT}, id) IN (SELECT arrayJoin(
                arrayZip({integers("slots")}, {integers("commits")}, {{ids:Array(String)}})))""",
            slots=rows.select(SLOT).to_series(),
            commits=rows["commit"],
            ids=rows["id"].to_list(),
            earliest=rows.select(pl.min("commit")).item(),
            latest=rows.select(pl.max("commit")).item(),
            **_span(rows["time"]),
        )

    def _in_occupied_hours(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Spares sending a million keys when a file covers a time that is still empty."""
        sql = f"""SELECT DISTINCT toInt64(toStartOfHour(time)) * 1000 FROM {self._name}
            WHERE {_IN_HOURS}"""
        occupied = self._engine.query(sql, **_span(rows["time"])).to_series()
        return rows.filter((_MS // _HOUR_MS * _HOUR_MS).is_in(occupied.implode()))

    def _select(self, condition: str, **parameters: Parameter) -> pl.DataFrame:
        sql = f"SELECT {_COLUMNS} FROM {self._name} WHERE {condition}"
        return self._typed(self._engine.query(sql, **parameters))

    def _typed(self, rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.rename({"origin_name": "origin"})
        return pl.DataFrame([rows[name].cast(kind) for name, kind in self._types.items()])


def _span(times: pl.Series) -> dict[str, Parameter]:
    hours = (times.dt.epoch("ms") // _HOUR_MS).unique() * 3600
    first, last = times.gather([times.arg_min() or 0, times.arg_max() or 0])
    return {"first": first, "last": last, "hours": hours.to_list()}
