"""Runs a user's checked SQL on their role's views, within limits."""

import re
import threading
from collections.abc import Generator
from contextlib import closing

import polars as pl

from wayside.access.columns import VIEWS, Masks
from wayside.access.mirror import Mirror
from wayside.access.roles import Sight
from wayside.access.views import Views
from wayside.model.errors import BusyError, InvalidInputError, StoreError, TooLargeError
from wayside.query.cancellation import Cancellation
from wayside.query.guard import Checked, engine_complaint
from wayside.store.engine import Engine, Session
from wayside.store.sql import bind

MAX_SECONDS = 120
MAX_MEMORY_BYTES = 2**30
MAX_QUERIES_AT_ONCE = 2

_TURN_SECONDS = 20
_LIMITS: dict[str, int | str] = {
    "readonly": 1,
    "max_memory_usage": MAX_MEMORY_BYTES,
    "max_bytes_before_external_group_by": MAX_MEMORY_BYTES // 4,
    "max_bytes_before_external_sort": MAX_MEMORY_BYTES // 4,
    "join_use_nulls": 1,
}
# Types that would reach Arrow as bare numbers or bytes.
_AS_TIME = re.compile(r"\bDateTime(64)?\b(\([^)]*\))?")
_AS_TEXT = re.compile(
    r"\b(Enum\d+\((?:'(?:\\.|[^'\\])*'|[^)'])*\)|"
    r"FixedString\(\d+\)|U?Int(128|256)|UUID|IPv[46]|Decimal\((?:39|[4-7]\d), \d+\))"
)
_OPAQUE = re.compile(r"\b(JSON|Dynamic|Variant|AggregateFunction)\b")


def reveals_plates(query: Checked) -> bool:
    """If not, it runs on the views without plates, so a mistake here cannot leak one."""
    personal = [VIEWS[table].personal for table in query.names & VIEWS.keys()]
    return any(
        columns and (query.takes_all_columns or columns & query.names) for columns in personal
    )


class SqlRunner:
    def __init__(self, engine: Engine, masks: Masks, mirror: Mirror) -> None:
        self._engine = engine
        self._masks = masks
        self._mirror = mirror
        self._views = Views(engine, masks)
        self._turns = threading.Semaphore(MAX_QUERIES_AT_ONCE)

    def run(
        self,
        query: Checked,
        sight: Sight,
        tables: tuple[str, ...],
        cancellation: Cancellation,
        *,
        timed: bool,
    ) -> Generator[pl.DataFrame]:
        """The whole result, in at least one piece."""
        if not self._turns.acquire(timeout=_TURN_SECONDS):
            raise BusyError("Other queries are still running. Try again in a moment.")
        try:
            self._mirror.refresh(query.names)
            limits = _LIMITS | {"max_execution_time": MAX_SECONDS * timed}
            session = self._engine.connect(self._views.database(sight, tables), limits)
            with closing(session), cancellation.covering(session):
                yield from self._results(session, query.sql, tables)
        finally:
            self._turns.release()

    def _results(
        self, session: Session, sql: str, tables: tuple[str, ...]
    ) -> Generator[pl.DataFrame]:
        try:
            described = session.query(f"DESCRIBE ({sql})")
            names = _distinct(described["name"].to_list())
            places = [f"c{position}" for position in range(len(names))]
            shown = ", ".join(map(_readable, places, described["type"]))
            select = f"SELECT {shown} FROM ({sql}) AS result ({', '.join(places)})"
            empty = True
            for piece in session.stream(select):
                empty, piece.columns = False, names
                yield piece
            if empty:
                piece = session.query(f"{select} LIMIT 0")
                piece.columns = names
                yield piece
        except StoreError as error:
            raise self._explained(error, tables) from None
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
            raise InvalidInputError(
                "A value in the result cannot be shown. Wrap it in toString() or hex()."
            ) from None

    def _explained(self, error: StoreError, tables: tuple[str, ...]) -> Exception:
        if "(TIMEOUT_EXCEEDED)" in str(error) or "(TOO_SLOW)" in str(error):
            return TooLargeError(f"The query needs more than its {MAX_SECONDS} seconds.")
        if "(MEMORY_LIMIT_EXCEEDED)" in str(error):
            return TooLargeError(f"The query needs more than its {MAX_MEMORY_BYTES >> 20} MB.")
        complaint = self._masks.scrub(engine_complaint(error))
        if "(UNKNOWN_TABLE)" in str(error):
            complaint = f"{complaint.split('. Maybe')[0]} You may use: {', '.join(tables)}."
        return InvalidInputError(complaint)


def _readable(column: str, kind: str) -> str:
    """SQL for the column in a type that keeps its meaning in Arrow."""
    if _OPAQUE.search(kind) or _AS_TEXT.fullmatch(kind) or kind in ("String", "Nullable(String)"):
        return f"toValidUTF8(toString({column}))"
    plain = _AS_TIME.sub("DateTime64(3, 'UTC')", _AS_TEXT.sub("String", kind))
    if plain == kind:
        return column
    plain = re.sub(r"^LowCardinality\((.*)\)$", r"\1", plain)
    return f"CAST({column}, '{bind(plain)}')"


def _distinct(names: list[str]) -> list[str]:
    """`a, a` becomes `a, a_2`."""
    result: dict[str, None] = {}
    for name in names:
        candidate, number = name, 1
        while candidate in result:
            number += 1
            candidate = f"{name}_{number}"
        result[candidate] = None
    return list(result)
