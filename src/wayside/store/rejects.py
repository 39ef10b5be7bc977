"""Bad rows, kept with the reason so that nothing vanishes unseen."""

import polars as pl

from wayside.model.clock import now_ms
from wayside.model.streams import TIME
from wayside.store.engine import Engine


class Rejects:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def add(self, kind: str, rejects: pl.DataFrame, import_id: int) -> None:
        if rejects.is_empty():
            return
        self._engine.insert(
            "rejects",
            rejects.with_columns(
                ingested=pl.lit(now_ms()).cast(TIME), stream=pl.lit(kind), import_id=import_id
            ),
        )

    def delete_import(self, import_id: int) -> None:
        self._engine.execute(
            "ALTER TABLE rejects DELETE WHERE import_id = {id:UInt32}", id=import_id
        )
