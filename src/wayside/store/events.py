"""One stream's stored rows: finding, adding and removing them."""

import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wayside.model.streams import Origin
from wayside.store.engine import Engine
from wayside.store.layouts import COMMIT, Layout
from wayside.store.sql import Parameter, integers

SENDER_SHIFT = 32

_TIME_BITS = 42
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_HOUR_MS = 3_600_000
_LARGE_BATCH_ROWS = 20_000
_SHARED_INSERT_ROWS = 300_000

_MS = pl.col("time").dt.epoch("ms")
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
        self.name = layout.stream.name + ("_aside" if aside else "")
        self._subject = layout.stream.subject
        self._types = layout.types
        self._nothing = pl.DataFrame(schema=self._types)

    def insert(self, rows: pl.DataFrame) -> None:
        if rows.is_empty():
            return
        arrival = pl.col("commit") - _MS * (pl.col("origin") == Origin.LIVE.value)
        rows = rows.with_columns(arrival=arrival).drop("commit")
        if len(rows) > _LARGE_BATCH_ROWS:  # Spares the engine two columns of text.
            rows = rows.with_columns(
                pl.col("origin").cast(pl.Enum(Origin)).to_physical().cast(pl.Int8)
            ).drop([] if (rows["id"] != "").any() else ["id"])
        if len(rows) < _SHARED_INSERT_ROWS:
            self._engine.insert(self.name, rows)
            return
        with ThreadPoolExecutor(2) as halves:  # The engine gives an insert one core.
            list(
                halves.map(
                    partial(self._engine.insert, self.name), rows.iter_slices(len(rows) // 2 + 1)
                )
            )

    def in_slots_of(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Stored rows that share a time and sender with one of `rows`."""
        if len(rows) > _LARGE_BATCH_ROWS:
            rows = self._in_occupied_hours(rows)
        if rows.is_empty():
            return self._nothing
        return self._select(
            f"{_IN_HOURS} AND {_SLOT_SQL} IN (SELECT arrayJoin({integers('slots')}))",
            slots=pl.Series(slots_of(rows)),
            **_span(rows),
        )

    def with_ids_of(self, rows: pl.DataFrame) -> pl.DataFrame:
        """At least the stored rows that one of `rows` could revise, or be a copy of."""
        return self._select(
            f"{_IN_HOURS} AND id_key + toInt64(sender) * {2**SENDER_SHIFT}"
            f" IN (SELECT arrayJoin({integers('keys')}))",
            keys=pl.Series(id_keys_of(rows)),
            **_span(rows, self._window),
        )

    def between(self, first: datetime, last: datetime) -> pl.DataFrame:
        return self._select(_BETWEEN, first=first, last=last)

    def committed(self, after: int, through: int) -> Iterator[pl.DataFrame]:
        """The rows of a range of commits, in pieces and in no order."""
        sql = f"""SELECT {_COLUMNS} FROM {self.name}
            WHERE {COMMIT} BETWEEN {{first:Int64}} AND {{last:Int64}}"""
        return map(self._typed, self._engine.stream(sql, first=after + 1, last=through))

    def last_commit(self) -> int:
        return int(self._engine.query(f"SELECT max({COMMIT}) FROM {self.name}").item())

    def senders(self) -> list[int]:
        return self._engine.query(f"SELECT sender FROM {self.name} GROUP BY sender")[
            "sender"
        ].to_list()

    def hours_of_import(self, import_id: int) -> list[int]:
        """The hours, in Unix seconds, that an import has rows in."""
        sql = f"""SELECT DISTINCT toUnixTimestamp(toStartOfHour(time)) FROM {self.name}
            WHERE import_id = {{id:UInt32}}"""
        return self._engine.query(sql, id=import_id).to_series().to_list()

    def delete_import(self, import_id: int) -> None:
        sql = f"ALTER TABLE {self.name} DELETE WHERE import_id = {{id:UInt32}}"
        self._engine.execute(sql, id=import_id)

    def delete(self, rows: pl.DataFrame) -> None:
        """Remove stored rows that have ids. Only the parts that hold them are rewritten."""
        for (month,), part in rows.group_by(pl.col("time").dt.to_string("%Y%m").alias("month")):
            self._delete_in(str(month), part)

    def _delete_in(self, month: str, rows: pl.DataFrame) -> None:
        indexed = self._subject or "id"  # Lets the engine rule parts out without reading them.
        self._engine.execute(
            f"""ALTER TABLE {self.name} DELETE IN PARTITION {month}
            WHERE {indexed} IN {{indexed:Array(String)}} AND {_BETWEEN}
            AND ({_SLOT_SQL}, {COMMIT}, id) IN (SELECT arrayJoin(
                arrayZip({integers("slots")}, {integers("commits")}, {{ids:Array(String)}})))""",
            indexed=rows[indexed].unique().to_list(),
            slots=pl.Series(slots_of(rows)),
            commits=rows["commit"],
            ids=rows["id"].to_list(),
            **_span(rows),
        )

    def _in_occupied_hours(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Spares sending a million keys when a file covers a time that is still empty."""
        sql = f"""SELECT DISTINCT toInt64(toStartOfHour(time)) * 1000 FROM {self.name}
            WHERE {_IN_HOURS}"""
        occupied = self._engine.query(sql, **_span(rows)).to_series()
        return rows.filter((_MS // _HOUR_MS * _HOUR_MS).is_in(occupied.implode()))

    def _select(self, condition: str, **parameters: Parameter) -> pl.DataFrame:
        sql = f"SELECT {_COLUMNS} FROM {self.name} WHERE {condition}"
        rows = self._engine.query(sql, **parameters)
        return self._typed(rows) if len(rows) else self._nothing

    def _typed(self, rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.rename({"origin_name": "origin"})
        return pl.DataFrame([rows[name].cast(kind) for name, kind in self._types.items()])


def slots_of(rows: pl.DataFrame) -> NDArray[np.int64]:
    """Time and sender as one number. Only rows in the same slot can be equal."""
    return milliseconds_of(rows) + (rows["sender"].to_numpy().astype(np.int64) << _TIME_BITS)


def id_keys_of(rows: pl.DataFrame) -> NDArray[np.int64]:
    """Sender and a checksum of the id as one number, as the engine computes it."""
    checksums = np.fromiter(map(zlib.crc32, rows["id"].cast(pl.Binary).to_list()), np.int64)
    return checksums + (rows["sender"].to_numpy().astype(np.int64) << SENDER_SHIFT)


def milliseconds_of(rows: pl.DataFrame) -> NDArray[np.int64]:
    return rows["time"].to_physical().to_numpy()


def _span(rows: pl.DataFrame, margin: timedelta = timedelta(0)) -> dict[str, Parameter]:
    """The parameters of `_IN_HOURS`. The margin is under half an hour."""
    times, margin_ms = milliseconds_of(rows), margin // _MILLISECOND
    times = np.concatenate([times - margin_ms, times + margin_ms]) if margin else times
    first, last = (_EPOCH + int(end) * _MILLISECOND for end in (times.min(), times.max()))
    hours = np.flatnonzero(np.bincount(times // _HOUR_MS - (offset := times.min() // _HOUR_MS)))
    return {"first": first, "last": last, "hours": ((hours + offset) * 3600).tolist()}
