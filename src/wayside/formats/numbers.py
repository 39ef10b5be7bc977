"""Numbers, typed or as people write them."""

import sys

import polars as pl

from wayside.formats import units
from wayside.formats.cells import Conventions, Converted, as_text, problem_where, refuse
from wayside.model.streams import Field, Kind

_LIMITS_OF_TYPE = {
    Kind.INTEGER: (-(2.0**31), 2.0**31 - 1),
    Kind.NUMBER: (-sys.float_info.max, sys.float_info.max),
}
_DECIMALS_AFTER_SCALING = 9
_NO_NUMBER = ["null", "none", "n/a", "na", "#n/a", "\\n", "-", "–", "—", "н/д", "#н/д"]
_NUMBER_AND_UNIT = r"^(?<digits>[+-]?[0-9.,]+(?:e[+-]?[0-9]+)?)°?(?<unit>.*)$"
_SPACE_BETWEEN_THOUSANDS = r"[\s'’]([0-9]{3})"
_COMMAS_BETWEEN_THOUSANDS = r"^[+-]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]*)?$"
_DOTS_BETWEEN_THOUSANDS = r"^[+-]?[1-9][0-9]{0,2}(\.[0-9]{3})+(,[0-9]*|\.[0-9]{3})$"
_AMBIGUOUS = {
    Kind.INTEGER: r"^[+-]?[1-9][0-9]{0,2}\.[0-9]{3}$",
    Kind.NUMBER: r"^[+-]?[1-9][0-9]{0,2},[0-9]{3}$",
}
"""A mark before exactly three digits, in a field where both readings are plausible."""


def convert_number(sent: pl.Series, field: Field, conventions: Conventions) -> Converted:
    """Convert a numeric field to its own unit, and hold it to its limits."""
    if sent.dtype.is_nested() or sent.dtype.is_temporal() or sent.dtype == pl.Boolean:
        return refuse(sent, field, _expectation(field))
    unit = conventions.units.get(field.name)
    factor = units.factor(field, unit) if unit else 1.0
    if sent.dtype.is_integer() or sent.dtype == pl.Float64:
        return _checked(_scaled(sent.cast(pl.Float64), factor), sent, field)
    text = sent if sent.dtype == pl.String else as_text(sent)
    numbers = _scaled(text.cast(pl.Float64, strict=False), factor)
    if numbers.null_count() > text.null_count():
        text = as_text(text)
        numbers = _scaled(text.cast(pl.Float64, strict=False), factor)
    if numbers.null_count() > text.null_count():
        if conventions.spreadsheet:
            text = text.set(text.str.to_lowercase().is_in(_NO_NUMBER).fill_null(False), None)
        numbers = numbers.fill_null(_read_written(text, field, factor))
    if not _reaches_thousands(field):
        return _checked(numbers, text, field)
    ambiguous = text.str.contains(_AMBIGUOUS[field.kind])
    values, problems = _checked(numbers, text, field)
    if ambiguous.any():
        doubts = problem_where(ambiguous, "may have decimals or thousands: write 1234 or 1.23")
        problems = doubts if problems is None else doubts.fill_null(problems)
    return Converted(values, problems)


def _read_written(text: pl.Series, field: Field, factor: float) -> pl.Series:
    """Read decimal commas, grouped thousands and a unit after the number, once per spelling."""
    spellings = text.unique().drop_nulls().alias("text")
    tidy = pl.col("text").str.normalize("NFKC").str.to_lowercase().str.replace(r"^[−–]", "-")
    digits = pl.col("digits")
    if _reaches_thousands(field):
        tidy = tidy.str.replace_all(_SPACE_BETWEEN_THOUSANDS, "$1")
        digits = (
            pl.when(digits.str.contains(_COMMAS_BETWEEN_THOUSANDS))
            .then(digits.str.replace_all(",", "", literal=True))
            .when(digits.str.contains(_DOTS_BETWEEN_THOUSANDS))
            .then(digits.str.replace_all(".", "", literal=True))
            .otherwise(digits)
        )
    number = digits.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    factors = {"": factor, **units.factors(field)}
    unit = pl.col("unit").str.strip_chars()
    scale = unit.replace_strict(factors, default=None, return_dtype=pl.Float64)
    scaled = (number * scale).round(_DECIMALS_AFTER_SCALING)
    parts = spellings.to_frame().select(tidy.str.extract_groups(_NUMBER_AND_UNIT)).unnest("text")
    numbers = parts.select(pl.when(scale == 1).then(number).otherwise(scaled)).to_series()
    return text.replace_strict(spellings, numbers, default=None, return_dtype=pl.Float64)


def _scaled(numbers: pl.Series, factor: float) -> pl.Series:
    return numbers if factor == 1 else (numbers * factor).round(_DECIMALS_AFTER_SCALING)


def _checked(numbers: pl.Series, sent: pl.Series, field: Field) -> Converted:
    least, greatest = _limits(field)
    values = numbers.cast(field.kind.value, strict=False)
    valid = (numbers >= least) & (numbers <= greatest)  # Polars puts NaN above every number.
    if field.kind is Kind.INTEGER:
        valid &= values.cast(pl.Float64) == numbers
    if valid.all() and values.null_count() == sent.null_count():
        return Converted(values)
    wrong = sent.is_not_null() & ~valid.fill_null(False)
    return Converted(values, problem_where(wrong, _expectation(field)))


def _limits(field: Field) -> tuple[float, float]:
    return field.limits or _LIMITS_OF_TYPE[field.kind]


def _reaches_thousands(field: Field) -> bool:
    return max(map(abs, _limits(field))) >= 1000


def _expectation(field: Field) -> str:
    kind = "a whole number" if field.kind is Kind.INTEGER else "a number"
    if field.limits is None:
        return f"is not {kind}"
    unit = "" if field.unit in (None, "fraction") else f" {field.unit}"
    return f"is not {kind} from {field.limits[0]:.12g} to {field.limits[1]:.12g}{unit}"
