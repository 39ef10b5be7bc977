"""The local days whose derived tables no longer match their events."""

from collections.abc import Iterable
from datetime import date

import sqlalchemy as sa

from wayside.catalog.database import Catalog
from wayside.catalog.tables import stale_days


def mark_stale(connection: sa.Connection, days: Iterable[date]) -> None:
    """Each mark gets a new number, so one made during a rebuild outlives that rebuild."""
    for day in days:
        connection.execute(stale_days.delete().where(stale_days.c.day == day))
        connection.execute(stale_days.insert().values(day=day))


def stale_marks(catalog: Catalog) -> dict[date, int]:
    """The stale days in order, each with its mark."""
    return {row.day: row.id for row in catalog.rows(stale_days.select().order_by("day"))}


def clear_mark(catalog: Catalog, mark: int) -> None:
    catalog.execute(stale_days.delete().where(stale_days.c.id == mark))
