"""Roles as databases of views. A user's query runs in one of them and can name nothing else."""

import threading

from wayside.access.columns import VIEWS, Masks
from wayside.access.roles import Sight
from wayside.store.engine import Engine


class Views:
    """The views live in memory, and are made when a query first needs them."""

    def __init__(self, engine: Engine, masks: Masks) -> None:
        self._engine = engine
        self._masks = masks
        self._lock = threading.Lock()
        self._databases: dict[tuple[Sight, tuple[str, ...]], str] = {}

    def database(self, sight: Sight, tables: tuple[str, ...]) -> str:
        """The database that holds just these tables, seen this way."""
        with self._lock:
            if (sight, tables) not in self._databases:
                name = f"wayside_view_{len(self._databases)}"
                self._engine.execute(f"DROP DATABASE IF EXISTS {name}")
                self._engine.execute(f"CREATE DATABASE {name} ENGINE = Memory")
                for table in tables:
                    select = self._select(table, sight)
                    self._engine.execute(f"CREATE VIEW {name}.{table} AS {select}")
                self._databases[sight, tables] = name
            return self._databases[sight, tables]

    def _select(self, table: str, sight: Sight) -> str:
        view = VIEWS[table]
        columns = self._masks.columns(table, sight)
        select = ", ".join(f"{sql} AS {name}" for name, sql in columns.items())
        source = view.source if sight is Sight.CLEAR else view.masked_source or view.source
        return f"SELECT {select} FROM {source}"
