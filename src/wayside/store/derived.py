"""Tables that analyses fill, one local day at a time."""

from collections.abc import Iterable
from datetime import date

import polars as pl

from wayside.store.engine import Engine


class DayTable:
    def __init__(self, engine: Engine, name: str) -> None:
        self._engine = engine
        self._name = name

    def replace(self, day: date, pieces: Iterable[pl.DataFrame]) -> None:
        """Readers see the old day or the new one, also after a crash. One call at a time."""
        staging = f"{self._name}_staging"
        self._engine.execute(f"DROP TABLE IF EXISTS {staging} SYNC")
        self._engine.execute(f"CREATE TABLE {staging} AS {self._name}")
        rows = 0
        for piece in pieces:
            self._engine.insert(staging, piece.with_columns(day=day))
            rows += len(piece)
        change = f"REPLACE PARTITION '{day}' FROM {staging}" if rows else f"DROP PARTITION '{day}'"
        self._engine.execute(f"ALTER TABLE {self._name} {change}")
        self._engine.execute(f"DROP TABLE {staging} SYNC")

    def days(self) -> list[date]:
        sql = f"SELECT day FROM {self._name} GROUP BY day ORDER BY day"
        return self._engine.query(sql)["day"].to_list()

    def read(self, day: date, *columns: str) -> pl.DataFrame:
        sql = f"SELECT {', '.join(columns)} FROM {self._name} WHERE day = {{day:Date}}"
        return self._engine.query(sql, day=day)
