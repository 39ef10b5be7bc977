"""Conventions that a file shows by itself: in its header, or by the values in a whole column."""

import re
from collections.abc import Iterable

import polars as pl

from wayside.formats import units
from wayside.formats.cells import DateOrder, as_text
from wayside.formats.dates import readings
from wayside.formats.names import fold, title_of
from wayside.formats.times import written_dates
from wayside.model.errors import InvalidInputError
from wayside.model.streams import Field

_SAMPLE_VALUES = 10_000
_UTC_OFFSET = re.compile(r"(?:utc|gmt)\s*(?:([+-])(\d\d?)(?::?00)?)?")
_SOME_ZONE = re.compile(r"(utc|gmt|msk|мск)?\s*[+-]\d.*|[a-z]{2,3}t|[a-z]{4,}/[a-z_/]+")
_VAGUE_IDS = ("id", "ид", "идентификатор")
_MOST_VERSIONS_OF_AN_EVENT = 2
"""On average, over a file."""
_ZONES = {"msk": "Europe/Moscow", "мск": "Europe/Moscow"}


def zone_in_header(columns: Iterable[str], field: Field) -> str | None:
    """The zone that a name such as `Time (UTC+3)` states."""
    for column in columns:
        qualifier = title_of(column, field).qualifier or ""
        if offset := _UTC_OFFSET.fullmatch(qualifier):
            hours = int(offset[1] + offset[2]) if offset[1] else 0
            return f"Etc/GMT{-hours:+}" if hours else "UTC"  # These zones' signs are reversed.
        if qualifier in _ZONES:
            return _ZONES[qualifier]
    return None


def unknown_zone_in_header(columns: Iterable[str], field: Field) -> bool:
    """Whether a name such as `Time (EST)` states a zone that `zone_in_header` cannot tell."""
    qualifiers = (title_of(column, field).qualifier or "" for column in columns)
    return any(map(_SOME_ZONE.fullmatch, qualifiers))


def doubt_about_ids(column: str, values: pl.Series) -> str | None:
    """Why a column that is called just `id` does not seem to name events.

    Taken as event ids, such values would make different events replace each other.
    """
    ids = as_text(values.head(_SAMPLE_VALUES)).drop_nulls()
    if fold(column) not in _VAGUE_IDS or len(ids) < 2:
        return None
    numbers = ids.cast(pl.Int64, strict=False)
    if numbers[0] in (0, 1) and (numbers.diff()[1:] == 1).fill_null(False).all():
        return "numbers the rows"
    if ids.n_unique() * _MOST_VERSIONS_OF_AN_EVENT < len(ids):
        return "repeats its values"
    return None


def unit_of(column: str, values: pl.Series, field: Field) -> str | None:
    """The unit of a column, or None while it has no values to tell by."""
    stated = title_of(column, field).qualifier
    if stated in units.factors(field):
        return stated
    if stated is not None:
        raise InvalidInputError(
            f"The column {column!r} is in no unit known for {field.name}. "
            f"Pass --unit {field.name}={field.unit}, or the unit that it is in."
        )
    if field.unit != "fraction":
        return field.unit
    text = as_text(values.drop_nulls()).drop_nulls().head(_SAMPLE_VALUES)
    numbers = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    numbers = numbers.filter(numbers > 0)
    if numbers.is_empty():
        return None
    return "percent" if (numbers > 1).sum() * 2 > len(numbers) else field.unit


def date_order_of(file_name: str, columns: Iterable[pl.Series]) -> DateOrder:
    """The order that the first telling dates show, such as 13/02/2026."""
    doubtful = None
    for column in columns:
        telling: dict[DateOrder, str] = {}
        for text in written_dates(column):
            dates = readings(text)
            if len(dates) == 1:
                telling.setdefault(next(iter(dates)), text)
            elif len(set(dates.values())) > 1:
                doubtful = doubtful or text
        if len(telling) == 1:
            return next(iter(telling))
        if telling:
            raise _ask_for_order(f"{file_name} has both {' and '.join(telling.values())}")
    if doubtful:
        raise _ask_for_order(f"No date in {file_name} shows which part of {doubtful} is the day")
    return "day-first"  # Every date is like 02/02/2026.


def _ask_for_order(problem: str) -> InvalidInputError:
    return InvalidInputError(f"{problem}. Pass --date-order day-first or --date-order month-first.")
