"""Copies of catalog tables inside the engine, in memory, so that queries can join them."""

import threading
from collections.abc import Collection

import polars as pl

from wayside.access.audit import Audit
from wayside.access.columns import MIRROR
from wayside.catalog.network import Places
from wayside.store.engine import Engine

_AUDIT_PAGE_ROWS = 50_000
_TYPES = {
    pl.String: "String",
    pl.Float64: "Float64",
    pl.Int32: "Int32",
    pl.Int64: "Int64",
    pl.Datetime: "DateTime64(3, 'UTC')",
}


class Mirror:
    """It costs nothing until the first query calls `refresh`."""

    def __init__(self, engine: Engine, audit: Audit, places: Places) -> None:
        self._engine = engine
        self._audit = audit
        self._lock = threading.Lock()
        self._places = places
        self._copied: Places | None = None
        self._last_audit_entry = 0

    def note(self, places: Places) -> None:
        """New senders are copied at once: a running query may be about to meet their events."""
        with self._lock:
            self._places = places
            if self._copied is not None:
                self._engine.insert(f"{MIRROR}.senders", places.senders)

    def refresh(self, tables: Collection[str]) -> None:
        """Bring the copies up to date for a query that names these tables."""
        with self._lock:
            if self._copied is None:
                self._create()
            if self._copied is not self._places:
                self._replace("cameras", self._places.cameras)
                self._replace("checkpoints", self._places.checkpoints)
                self._copied = self._places
            while "audit" in tables and len(
                entries := self._audit.after(self._last_audit_entry, _AUDIT_PAGE_ROWS)
            ):
                self._engine.insert(f"{MIRROR}.audit", entries)
                self._last_audit_entry = entries["id"][-1]

    def _create(self) -> None:
        senders = self._places.senders
        self._engine.execute(f"CREATE DATABASE IF NOT EXISTS {MIRROR} ENGINE = Atomic")
        self._engine.execute(
            f"""CREATE OR REPLACE TABLE {MIRROR}.senders
            (sender UInt32, {_columns(senders.drop("sender"))})
            ENGINE = Join(ANY, LEFT, sender) SETTINGS join_any_take_last_row = 1, persistent = 0"""
        )
        self._engine.insert(f"{MIRROR}.senders", senders)
        self._replace("audit", self._audit.after(0, 0))

    def _replace(self, table: str, rows: pl.DataFrame) -> None:
        shape = f"({_columns(rows)}) ENGINE = Memory"
        self._engine.execute(f"CREATE TABLE IF NOT EXISTS {MIRROR}.{table} {shape}")
        self._engine.execute(f"CREATE OR REPLACE TABLE {MIRROR}.next {shape}")
        self._engine.insert(f"{MIRROR}.next", rows)
        self._engine.execute(f"EXCHANGE TABLES {MIRROR}.next AND {MIRROR}.{table}")


def _columns(rows: pl.DataFrame) -> str:
    return ", ".join(
        f"{name} Nullable({_TYPES[kind.base_type()]})" for name, kind in rows.schema.items()
    )
