"""From decoded JSON values to columns, for requests and files alike."""

from typing import Any

import msgspec
import polars as pl

from wayside.formats.cells import LARGEST_EXACT_FLOAT, MAX_QUOTED_CHARACTERS
from wayside.model.streams import Field, Kind

JSON_ERRORS = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)

_TYPES_TO_TRY: dict[Kind, tuple[type[pl.DataType], ...]] = {
    Kind.TEXT: (pl.String, pl.Int64),
    Kind.TIME: (pl.String, pl.Int64),
    Kind.INTEGER: (pl.Float64,),
    Kind.NUMBER: (pl.Float64,),
}


def column_of(values: list[Any], field: Field) -> pl.Series:
    """A column of JSON strings, numbers and nulls. A mixture becomes text, which loses nothing."""
    for dtype in _TYPES_TO_TRY[field.kind]:
        try:
            return pl.Series(field.name, values, dtype)
        except (TypeError, OverflowError):
            continue
    return pl.Series(field.name, list(map(_spell, values)), pl.String)


def describe_value(field: Field, value: bytes) -> str:
    """The reason to reject a JSON value of the wrong type."""
    expected = {Kind.TIME: "ISO 8601 text or an epoch number", Kind.TEXT: "text or a number"}
    quoted = value[:MAX_QUOTED_CHARACTERS].decode(errors="replace")
    return f"{field.name} {quoted} is not {expected.get(field.kind, 'a number')}"


def describe_error(error: Exception) -> str:
    """One of `JSON_ERRORS`, as the end of a sentence about the text that caused it."""
    if isinstance(error, RecursionError):
        return "is nested too deeply"
    if isinstance(error, UnicodeError):
        return "is not valid UTF-8"
    if isinstance(error, msgspec.ValidationError):
        return f"is not a JSON object of plain values ({error})"
    return f"is not valid JSON ({str(error).removeprefix('JSON is malformed: ')})"


def _spell(value: str | float | None) -> str | None:
    if isinstance(value, float) and value.is_integer() and abs(value) <= LARGEST_EXACT_FLOAT:
        return str(int(value))
    return None if value is None else str(value)
