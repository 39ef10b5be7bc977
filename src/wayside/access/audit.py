"""The record of every request that can reveal a plate, and of every act of management."""

import polars as pl

from wayside.access.roles import Principal
from wayside.catalog.database import Catalog
from wayside.catalog.tables import audit
from wayside.model.clock import now_ms
from wayside.model.errors import InvalidInputError, PurposeRequiredError
from wayside.model.streams import TIME

MAX_PURPOSE_LENGTH = 500

_INSERT = audit.insert()


def tidy_purpose(typed: str) -> str:
    if len(purpose := " ".join(typed.split())) > MAX_PURPOSE_LENGTH:
        raise InvalidInputError(f"A purpose may have at most {MAX_PURPOSE_LENGTH} characters.")
    return purpose


class Audit:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def admit(self, who: Principal, action: str, query: str, purpose: str | None) -> None:
        """Call before showing plates or pseudonyms: nothing is shown unless this is on disk."""
        purpose = tidy_purpose(purpose or "")
        if who.needs_purpose and not purpose:
            raise PurposeRequiredError(
                "This request can reveal plates, so it needs a `purpose`, such as a case number."
            )
        self.record(who, action, query, purpose)

    def record(self, who: Principal, action: str, query: str, purpose: str = "") -> None:
        entry = {"time": now_ms(), "user": who.name, "role": who.role, "action": action}
        with self._catalog.transaction() as connection:
            connection.execute(_INSERT, entry | {"query": query, "purpose": purpose})

    def after(self, entry: int, limit: int) -> pl.DataFrame:
        text = dict.fromkeys(["user", "role", "action", "query", "purpose"], pl.String)
        types = {"id": pl.Int64, "time": TIME, **text}
        return self._catalog.frame(audit, types, audit.c.id.between(entry + 1, entry + limit))
