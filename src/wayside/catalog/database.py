"""Opens and migrates the catalog, and runs transactions on it."""

import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl
import sqlalchemy as sa

from wayside.catalog.tables import facts
from wayside.model.errors import StoreError

_MIGRATIONS = Path(__file__).with_name("migrations")

VERSION = len(list(_MIGRATIONS.glob("versions/[0-9]*.py")))


class Catalog:
    def __init__(self, path: Path) -> None:
        self._lock = threading.RLock()
        self._database = sa.create_engine(
            sa.URL.create("sqlite", database=str(path)), hide_parameters=True
        )
        sa.event.listen(self._database, "connect", _prepare)
        with self.transaction() as connection:
            if _version(connection) != VERSION:
                _migrate(connection)

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        """All or nothing, and on disk when the block ends. Transactions take turns."""
        try:
            with self._lock, self._database.begin() as connection:
                yield connection
        except sa.exc.OperationalError as error:
            raise StoreError(f"The catalog failed: {error.orig}") from error

    def rows(self, query: sa.Executable) -> list[Any]:
        with self.transaction() as connection:
            return list(connection.execute(query))

    def frame(
        self, table: sa.Table, types: Mapping[str, Any], *where: sa.ColumnElement[bool]
    ) -> pl.DataFrame:
        """Some columns of a table, in the order of the first."""
        columns = [table.c[name] for name in types]
        rows = self.rows(sa.select(*columns).where(*where).order_by(columns[0]))
        return pl.DataFrame(list(map(tuple, rows)), schema=dict(types), orient="row")

    def execute(self, statement: sa.Executable) -> int:
        """Run one statement, and say how many rows it changed."""
        with self.transaction() as connection:
            return connection.execute(statement).rowcount

    def fact(self, name: str) -> Any:
        """A small named value, such as a cursor, or None."""
        found = self.rows(sa.select(facts.c.value).where(facts.c.name == name))
        return found[0].value if found else None

    def set_fact(self, name: str, value: Any) -> None:
        with self.transaction() as connection:
            set_fact(connection, name, value)

    def close(self) -> None:
        self._database.dispose()


def set_fact(connection: sa.Connection, name: str, value: Any) -> None:
    connection.execute(facts.delete().where(facts.c.name == name))
    connection.execute(facts.insert().values(name=name, value=value))


def _prepare(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = FULL")


def _version(connection: sa.Connection) -> int:
    if not sa.inspect(connection).has_table("alembic_version"):
        return 0
    return int(connection.scalar(sa.text("SELECT version_num FROM alembic_version")) or 0)


def _migrate(connection: sa.Connection) -> None:
    from alembic import command, config

    connection.exec_driver_sql("BEGIN")  # The driver opens no transaction for CREATE TABLE.
    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    command.upgrade(settings, "head")
