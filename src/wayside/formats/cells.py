"""What the converters of single columns share: their settings, their result, and text."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import msgspec
import polars as pl

from wayside.model.streams import Field

DateOrder = Literal["day-first", "month-first"]

LARGEST_EXACT_FLOAT = 2.0**53
_FEW_ROWS = 100
"""Up to here, looking at each value costs less than starting one Polars query."""
MAX_QUOTED_CHARACTERS = 60
"""How much of a bad value its reason repeats."""


@dataclass(frozen=True)
class Conventions:
    """What a sender's values leave unsaid."""

    zone: str | None = None
    """The zone of times that have no offset. Without it they are rejected."""
    date_order: DateOrder | None = None
    """How to read 03/02/2026. Without it all dates of that form are rejected."""
    units: Mapping[str, str] = field(default_factory=dict)
    """The unit of each field whose numbers are not in the field's own unit."""
    spreadsheet: bool = False
    """Whether a time may be an Excel day number, and `N/A` or `-` stands for no number."""


class Converted(NamedTuple):
    """One column in its field's type."""

    values: pl.Series
    problems: pl.Series | None = None
    """For each row, null or the end of a sentence that starts with the field and its value."""


def as_text(sent: pl.Series) -> pl.Series:
    """Spell a column of any type as trimmed text. Whole numbers get no `.0`; blanks are null."""
    if sent.dtype.is_float():
        return _float_text(sent)
    if sent.dtype.is_nested() or sent.dtype == pl.Binary:
        return pl.Series(sent.name, map(_spell, sent.to_list()), pl.String)
    if sent.dtype.is_decimal():
        return sent.cast(pl.String).str.replace(r"\.0+$", "")
    if sent.dtype == pl.Duration:
        return sent.dt.to_string()
    text = sent.cast(pl.String).str.strip_chars()
    blank = text == ""
    return text.set(blank, None) if blank.any() else text


def convert_text(sent: pl.Series, field: Field) -> Converted:
    """Convert a text field."""
    if sent.dtype.is_nested() or sent.dtype == pl.Boolean:
        return refuse(sent, field, "is not text or a number")
    if sent.dtype == pl.Binary:
        return _convert_bytes(sent, field)
    if sent.dtype.is_float() and not sent.is_finite().all():
        return Converted(as_text(sent), problem_where(~sent.is_finite(), "is not text or a number"))
    if sent.dtype == pl.String and len(sent) <= _FEW_ROWS and _is_tidy(sent, field):
        return Converted(sent)
    text = as_text(sent)
    if not (text.str.len_bytes() > field.max_length).any():
        return Converted(text)
    too_long = text.str.len_chars() > field.max_length
    return Converted(text, problem_where(too_long, f"is longer than {field.max_length} characters"))


def refuse(sent: pl.Series, field: Field, problem: str) -> Converted:
    """Reject every value of a column whose type cannot be converted."""
    return Converted(nulls(field, len(sent)), problem_where(sent.is_not_null(), problem))


def problem_where(wrong: pl.Series, problem: str) -> pl.Series:
    """A column of problems that has `problem` in the `wrong` rows."""
    return pl.select(pl.when(wrong).then(pl.lit(problem))).to_series()


def nulls(field: Field, length: int) -> pl.Series:
    """A column of `field` with no values."""
    return pl.Series(field.name, [None], field.kind.value).new_from_index(0, length)


def _is_tidy(text: pl.Series, field: Field) -> bool:
    return all(
        value is None or (0 < len(value) <= field.max_length and value == value.strip())
        for value in text.to_list()
    )


def _convert_bytes(sent: pl.Series, field: Field) -> Converted:
    """Older Parquet writers store text as bytes."""
    try:
        text = sent.cast(pl.String)
    except pl.exceptions.PolarsError:
        return refuse(sent, field, "is in a column of bytes that are not all UTF-8 text")
    return convert_text(text, field)


def _float_text(sent: pl.Series) -> pl.Series:
    number = pl.first()
    whole = (number == number.floor()) & (number.abs() <= LARGEST_EXACT_FLOAT)
    spelling = pl.when(whole).then(number.cast(pl.Int64, strict=False).cast(pl.String))
    return sent.to_frame().select(spelling.otherwise(number.cast(pl.String))).to_series()


def _spell(value: object) -> str | None:
    return None if value is None else msgspec.json.encode(value).decode()
