"""Raw columns to a valid batch. Every decoder ends here, so all input obeys the same rules.

A row's result depends on that row and the conventions alone, never on the rows beside it.
"""

from collections.abc import Iterable

import msgspec
import polars as pl

from wayside.formats.cells import (
    MAX_QUOTED_CHARACTERS,
    Conventions,
    Converted,
    as_text,
    convert_text,
    nulls,
    problem_where,
)
from wayside.formats.numbers import convert_number
from wayside.formats.times import convert_time
from wayside.model.batches import REJECT_TYPES, Batch
from wayside.model.streams import Field, Kind, Schema

__all__ = ["Conventions", "convert", "payloads_of", "reject_table", "sift"]

MAX_PAYLOAD_BYTES = 8192
_NO_CONVENTIONS = Conventions()
_NO_REJECTS = pl.DataFrame(schema=REJECT_TYPES)
_NO_FAULTS = _NO_REJECTS.drop("payload")


def convert(raw: pl.DataFrame, schema: Schema, conventions: Conventions = _NO_CONVENTIONS) -> Batch:
    """Convert a frame whose columns have the schema's names. `rejects.row` counts from 0."""
    rows, faults = sift(raw, schema, conventions)
    if faults.is_empty():
        return Batch(rows, _NO_REJECTS)
    payloads = payloads_of(raw[faults["row"]])
    return Batch(rows, reject_table(zip(faults["row"], faults["reason"], payloads, strict=True)))


def sift(
    raw: pl.DataFrame, schema: Schema, conventions: Conventions
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The good rows, and the `row` and first `reason` of the others."""
    sent = {column.name: column for column in raw.get_columns()}
    columns, reasons = {}, []
    for field in schema.fields:
        if field.name not in sent or sent[field.name].null_count() == raw.height:
            columns[field.name] = nulls(field, raw.height)
            continue
        columns[field.name], problems = _convert_column(sent[field.name], field, conventions)
        if problems is not None:
            reasons.append(_explain(sent[field.name], problems))
    rows = pl.DataFrame(columns)
    reasons += [
        _explain_missing(rows, group)
        for group in schema.required
        if all(columns[name].has_nulls() for name in group)
    ]
    if not reasons:
        return rows, _NO_FAULTS
    reason = pl.select(pl.coalesce(reasons)).to_series()
    faults = pl.DataFrame({"row": reason.is_not_null().arg_true(), "reason": reason.drop_nulls()})
    return rows.filter(reason.is_null()), faults.cast({"row": pl.Int64})


def payloads_of(rows: pl.DataFrame) -> list[bytes]:
    """Each row as a JSON object."""
    text = rows.select(
        column if _fits_json(column) else _spell_out(column) for column in rows.get_columns()
    )
    return [msgspec.json.encode(row) for row in text.iter_rows(named=True)] or [b"{}"] * len(rows)


def reject_table(rejects: Iterable[tuple[int, str, bytes]]) -> pl.DataFrame:
    """A `Batch.rejects` from each bad row's position, reason and payload, which is cut to size."""
    rows = [(row, reason, _cut(payload)) for row, reason, payload in rejects]
    return pl.DataFrame(rows, schema=REJECT_TYPES, orient="row") if rows else _NO_REJECTS


def _convert_column(sent: pl.Series, field: Field, conventions: Conventions) -> Converted:
    if field.kind is Kind.TEXT:
        return convert_text(sent, field)
    if field.kind is Kind.TIME:
        return convert_time(sent, conventions)
    return convert_number(sent, field, conventions)


def _explain(sent: pl.Series, problems: pl.Series) -> pl.Series:
    wrong = problems.is_not_null().arg_true()
    if wrong.is_empty():
        return problems
    text = _spell_out(sent.gather(wrong))
    long = text.str.len_chars() > MAX_QUOTED_CHARACTERS
    quoted = (text.str.head(MAX_QUOTED_CHARACTERS) + "…").zip_with(long, text).fill_null("")
    return problems.scatter(wrong, f"{sent.name} '" + quoted + "' " + problems.gather(wrong))


def _explain_missing(rows: pl.DataFrame, group: tuple[str, ...]) -> pl.Series:
    missing = rows.select(pl.all_horizontal(pl.col(group).is_null())).to_series()
    need = "one of them" if len(group) > 1 else "it"
    verb = "are" if len(group) > 1 else "is"
    return problem_where(missing, f"{' and '.join(group)} {verb} missing: every row needs {need}")


def _fits_json(column: pl.Series) -> bool:
    if column.dtype.is_float():
        return column.is_finite().all()
    return not column.dtype.is_temporal()


def _spell_out(column: pl.Series) -> pl.Series:
    """A column as text, even if it holds times too far off for a calendar."""
    if column.dtype == pl.Datetime or column.dtype == pl.Date:
        printable = column.dt.year().is_between(1, 9999).fill_null(False)
        spelled = column.set(~printable, None).cast(pl.String)
        return spelled.fill_null(column.to_physical().cast(pl.String))
    return as_text(column)


def _cut(payload: bytes) -> str:
    text = payload[:MAX_PAYLOAD_BYTES].decode(errors="backslashreplace")
    return text.encode()[:MAX_PAYLOAD_BYTES].decode(errors="ignore")
