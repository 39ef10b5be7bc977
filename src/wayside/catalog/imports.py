"""The list of imported files."""

from enum import StrEnum

import polars as pl
import sqlalchemy as sa

from wayside.catalog.database import Catalog
from wayside.catalog.tables import imports
from wayside.model.clock import now_ms
from wayside.model.errors import NotFoundError
from wayside.model.streams import TIME


class ImportState(StrEnum):
    PARTIAL = "partial"
    DONE = "done"
    UNDOING = "undoing"
    UNDONE = "undone"


class Imports:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def begin(self, kind: str, file: str, fingerprint: str, user: str) -> int:
        """The import's number. A file that is read again the same way keeps its number."""
        same = sa.select(imports.c.id).where(
            imports.c.kind == kind,
            imports.c.fingerprint == fingerprint,
            imports.c.state.in_([ImportState.PARTIAL, ImportState.DONE]),
        )
        new = imports.insert().values(
            kind=kind,
            file=file,
            fingerprint=fingerprint,
            user=user,
            started=now_ms(),
            state=ImportState.PARTIAL,
        )
        with self._catalog.transaction() as connection:
            return int(connection.scalar(same) or connection.scalar(new.returning(imports.c.id)))

    def get(self, import_id: int) -> tuple[str, ImportState, list[int]]:
        """The kind, the state and, once undoing has begun, the hours that held its rows."""
        known = 0 < import_id < 2**32
        found = known and self._catalog.rows(imports.select().where(imports.c.id == import_id))
        if not found:
            raise NotFoundError(f"There is no import {import_id}. `wayside imports` lists them.")
        return found[0].kind, ImportState(found[0].state), found[0].hours or []

    def set_state(self, import_id: int, state: ImportState, hours: list[int] | None = None) -> None:
        change = imports.update().where(imports.c.id == import_id).values(state=state, hours=hours)
        self._catalog.execute(change)

    def listing(self) -> pl.DataFrame:
        text = dict.fromkeys(["kind", "file", "user", "state"], pl.String)
        return self._catalog.frame(imports, {"id": pl.Int64, "started": TIME, **text})
