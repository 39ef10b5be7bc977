"""Which of a file's columns holds which field."""

from collections.abc import Mapping, Sequence

import polars as pl

from wayside.formats.cells import as_text
from wayside.formats.names import Fit, fold, names_a_date, names_of, title_of
from wayside.formats.readers.chunks import Chunk
from wayside.formats.times import EXCEL_DAYS_BEFORE_1970
from wayside.model.errors import InvalidInputError
from wayside.model.streams import Field, Kind, Schema

Plan = dict[str, tuple[str, ...]]
"""Each field's column; or, for a time, perhaps a date column and a time-of-day column."""

_MAX_NAME_LENGTH = 200
_MAX_COLUMNS_IN_MESSAGE = 30
_SAMPLE_VALUES = 1000
_EXCEL_DAY_ZERO = r"^(1899-12-3[01]|1904-01-01)[ T]"
_TIME_OF_DAY = r"^([0-9]{1,2}[:.][0-9]{2}([:.][0-9]{2}([.,][0-9]+)?)?\s*([A-Za-z+-].*)?|[0-9]{6})$"
_EXCEL_DAY_NUMBER = r"^[0-9]{5}$"
_SHARE_OF_DAY = r"^0([.,][0-9]+)?$"
_MIDNIGHT = r"[ T]0?0:00(:00(\.0+)?)?$"


class Matcher:
    """Matches columns to the fields of a schema, by the user's mapping and else by name."""

    def __init__(self, file_name: str, schema: Schema, mapping: Mapping[str, str]) -> None:
        self._file_name, self._schema, self._mapping = file_name, schema, mapping
        self._names = {field.name: names_of(field, schema) for field in schema.fields}
        self._prefixes = tuple(name for names in self._names.values() for name in names)
        self._mapped = {
            fold(part) for column in mapping.values() for part in (column, *column.split("+"))
        }

    def recognise(self, cells: Sequence[str]) -> int:
        """How many different cells of a row are the name of a field or of a mapped column."""
        return sum(
            fold(cell) in self._mapped or self._is_known(cell)
            for cell in set(cells)
            if len(cell) <= _MAX_NAME_LENGTH and any(map(str.isalpha, cell))
        )

    def match(self, chunk: Chunk) -> Plan:
        """The plan for a file that starts with `chunk`."""
        plan = {
            field: self._find(chunk, field, column)
            for field, column in self._mapping.items()
            if column
        }
        plan = self.extend(plan, chunk)
        for group in self._schema.required:
            if not any(name in plan for name in group):
                raise InvalidInputError(
                    f"{self._file_name} has no column for {' or '.join(group)}. "
                    f"Pass --map {group[0]}=COLUMN. {_listing(chunk)}"
                )
        return plan

    def extend(self, plan: Plan, chunk: Chunk) -> Plan:
        """Add the fields that `plan` lacks. In JSON, a key may first appear at any row."""
        plan = dict(plan)
        for fit in (Fit.COMMON, Fit.LOOSE):
            for field in self._schema.fields:
                if field.name not in plan and field.name not in self._mapping:
                    found = [name for name in unused(plan, chunk) if self._fit(name, field) is fit]
                    plan |= self._only(field, found)
        for field in self._schema.fields:
            if field.kind is Kind.TIME:
                plan |= self._with_date(plan, chunk, field)
        return {field.name: plan[field.name] for field in self._schema.fields if field.name in plan}

    def _is_known(self, cell: str) -> bool:
        if not fold(cell).startswith(self._prefixes):  # Rules out rows of data quickly.
            return names_a_date(cell)
        return names_a_date(cell) or any(self._fit(cell, field) for field in self._schema.fields)

    def _fit(self, column: str, field: Field) -> Fit | None:
        return self._names[field.name].get(title_of(column, field).stem)

    def _only(self, field: Field, found: list[str]) -> Plan:
        if len(found) > 1:
            raise InvalidInputError(
                f"In {self._file_name}, {' and '.join(map(repr, found))} could each be "
                f'{field.name}. Choose one, as in --map "{field.name}={found[0]}".'
            )
        return {field.name: (found[0],)} if found else {}

    def _with_date(self, plan: Plan, chunk: Chunk, field: Field) -> Plan:
        """Use a date column as the time if there is no other, or put it before a time of day."""
        dates = [name for name in unused(plan, chunk) if names_a_date(name)]
        if field.name not in plan:
            return {} if field.name in self._mapping else self._only(field, dates)
        if len(plan[field.name]) > 1 or not _is_time_of_day(chunk, plan[field.name][0], field):
            return {}
        (clock,) = plan[field.name]
        if len(dates) != 1:
            raise InvalidInputError(
                f"In {self._file_name}, {clock!r} has times of day without dates. Name the date's "
                f'column too, as in --map "{field.name}=COLUMN+{clock}". {_listing(chunk)}'
            )
        return {field.name: (dates[0], clock)}

    def _find(self, chunk: Chunk, field: str, column: str) -> tuple[str, ...]:
        if found := _named(chunk, column):
            return (found,)
        parts = [_named(chunk, part.strip()) for part in column.split("+")]
        if self._schema.types[field] == pl.Datetime and len(parts) == 2 and all(parts):
            return tuple(filter(None, parts))
        raise InvalidInputError(
            f"{self._file_name} has no column {column!r} for --map {field}. {_listing(chunk)}"
        )


def unused(plan: Plan, chunk: Chunk) -> list[str]:
    """The columns that no field takes."""
    taken = {name for names in plan.values() for name in names}
    return [name for name in chunk.names if name not in taken]


def gather(plan: Plan, chunk: Chunk, schema: Schema) -> tuple[pl.DataFrame, dict[int, str]]:
    """A chunk's columns under their fields' names, and the positions with hopeless values."""
    columns, faults = [], {}
    for field in schema.fields:
        parts = []
        for name in plan.get(field.name, ()):
            values, wrong = chunk.column(name, field)
            parts.append(values)
            faults.update(wrong)
        if parts:
            column = parts[0] if len(parts) == 1 else _join(*parts)
            columns.append(
                (_unfloat(column) if field.kind is Kind.TEXT else column).alias(field.name)
            )
    return pl.DataFrame(columns), faults


def _unfloat(names: pl.Series) -> pl.Series:
    """Data-frame libraries save a column of whole numbers with gaps as 105.0."""
    if names.dtype == pl.String and names.str.ends_with(".0").any():
        return names.str.replace(r"^([0-9]+)\.0$", "$1")
    return names


def _join(dates: pl.Series, clocks: pl.Series) -> pl.Series:
    """Excel gives a date as its midnight, and a time of day as a time on its day zero.

    Unformatted, they are a day number and a share of the day.
    """
    day = as_text(dates).str.replace(_MIDNIGHT, "")
    clock = _clock_text(clocks).fill_null("")
    is_serial = day.str.contains(_EXCEL_DAY_NUMBER).fill_null(False)
    if not is_serial.any():
        return day.fill_null("") + " " + clock
    calendar = (day.cast(pl.Int32, strict=False) - EXCEL_DAYS_BEFORE_1970).zip_with(
        is_serial, pl.Series([None], dtype=pl.Int32)
    )
    written = calendar.cast(pl.Date).cast(pl.String).fill_null(day).fill_null("") + " " + clock
    return (day + clock.str.slice(1)).zip_with(
        is_serial & clock.str.contains(_SHARE_OF_DAY), written
    )


def _clock_text(clocks: pl.Series) -> pl.Series:
    text = clocks.dt.to_string("%H:%M:%S%.3f") if clocks.dtype == pl.Time else as_text(clocks)
    return text.str.replace(_EXCEL_DAY_ZERO, "")


def _is_time_of_day(chunk: Chunk, name: str, field: Field) -> bool:
    values = chunk.column(name, field)[0].drop_nulls().head(_SAMPLE_VALUES)
    clocks = _clock_text(values).drop_nulls().str.contains(f"{_TIME_OF_DAY}|{_SHARE_OF_DAY}")
    return clocks.sum() * 2 > len(clocks)


def _named(chunk: Chunk, column: str) -> str | None:
    if chunk.has(column):
        return column
    alike = [name for name in chunk.names if fold(name) == fold(column)]
    return alike[0] if len(alike) == 1 else None


def _listing(chunk: Chunk) -> str:
    names = [name[:_MAX_NAME_LENGTH] for name in chunk.names[:_MAX_COLUMNS_IN_MESSAGE]]
    more = ", …" if len(chunk.names) > len(names) else ""
    return f"Its columns are: {', '.join(map(repr, names))}{more}."
