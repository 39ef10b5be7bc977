"""Tables out, as CSV, JSON, Parquet or a workbook."""

import math
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from itertools import chain
from typing import Any, BinaryIO

import msgspec
import polars as pl

from wayside.model.errors import TooLargeError

MEDIA_TYPES: dict[str, str] = {
    "csv": "text/csv; charset=utf-8",
    "json": "application/json",
    "parquet": "application/vnd.apache.parquet",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}

MAX_XLSX_ROWS = 1_048_575
"""Excel's limit, less the header."""
MAX_XLSX_CELLS = 5_000_000
"""A workbook is built in memory, so that no plate reaches a temporary file."""
_MAX_XLSX_TEXT = 32_767
_LARGEST_XLSX_INTEGER = 10**15 - 1
_JSON_ROWS_AT_ONCE = 20_000
_FORMULA = r"^\s*[=+\-@＝＋－＠]|^[\t\r]"
_HARMLESS = r"^([+-]?[0-9]*[.,]?[0-9]+([eE][+-]?[0-9]+)?%?|-+|[+=@])$"


def write_table(frames: Iterable[pl.DataFrame], format: str, sink: BinaryIO) -> None:
    """Write one or more frames with the same columns as one table, and leave `sink` open."""
    _WRITERS[format](frames, sink)


def plain_rows(frame: pl.DataFrame) -> list[list[Any]]:
    """The rows as values that JSON can hold. Times are ISO 8601 text; NaN and infinity are None."""
    columns = [_plain_column(column) for column in frame.get_columns()]
    return list(map(list, zip(*columns, strict=True)))


def plain_records(frame: pl.DataFrame) -> list[dict[str, Any]]:
    """`plain_rows`, each with its columns' names."""
    names = frame.columns
    return [dict(zip(names, row, strict=True)) for row in plain_rows(frame)]


def _write_csv(frames: Iterable[pl.DataFrame], sink: BinaryIO) -> None:
    for index, frame in enumerate(frames):
        if index == 0:
            names = _neutralise(pl.Series(frame.columns, dtype=pl.String))
            sink.write(
                pl.DataFrame([names.to_list()], orient="row")
                .write_csv(include_header=False)
                .encode()
            )
        cells = pl.DataFrame([_csv_column(column) for column in frame.get_columns()])
        sink.write(cells.write_csv(include_header=False).encode())


def _write_json(frames: Iterable[pl.DataFrame], sink: BinaryIO) -> None:
    sink.write(b"[")
    parts = (part for frame in frames for part in frame.iter_slices(_JSON_ROWS_AT_ONCE))
    for index, part in enumerate(parts):
        sink.write((b"," if index else b"") + msgspec.json.encode(plain_records(part))[1:-1])
    sink.write(b"]\n")


def _write_parquet(frames: Iterable[pl.DataFrame], sink: BinaryIO) -> None:
    import pyarrow.parquet as pq

    tables = (frame.to_arrow(compat_level=pl.CompatLevel.oldest()) for frame in frames)
    first = next(tables)
    with pq.ParquetWriter(sink, first.schema, compression="zstd") as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))


def _write_xlsx(frames: Iterable[pl.DataFrame], sink: BinaryIO) -> None:
    import xlsxwriter

    table = _gather_for_xlsx(frames)
    workbook = xlsxwriter.Workbook(sink, {"in_memory": True})
    sheet = workbook.add_worksheet()
    sheet.freeze_panes(1, 0)
    for index, column in enumerate(table.get_columns()):
        for row, value in enumerate([column.name, *_plain_column(column)]):
            _write_cell(sheet, row, index, value)
    sheet.autofit()
    workbook.close()


def _gather_for_xlsx(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    gathered, rows = [], 0
    for frame in frames:
        gathered.append(frame)
        rows += frame.height
        most = min(MAX_XLSX_ROWS, MAX_XLSX_CELLS // max(frame.width, 1))
        if rows > most:
            raise TooLargeError(
                f"A workbook with these columns holds at most {most:,} rows. Use csv or parquet."
            )
    return pl.concat(gathered, how="vertical_relaxed")


def _write_cell(sheet: Any, row: int, column: int, value: Any) -> None:
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif isinstance(value, float) or (
        isinstance(value, int) and abs(value) <= _LARGEST_XLSX_INTEGER
    ):
        sheet.write_number(row, column, value)
    elif value is not None:
        text = _text(value)
        if len(text) > _MAX_XLSX_TEXT:
            raise TooLargeError(
                f"A cell in a workbook holds at most {_MAX_XLSX_TEXT:,} characters. "
                "Use csv or parquet."
            )
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter takes such text for its own markup, unless it comes in fragments.
            sheet.write_rich_string(row, column, text[0], text[1], text[2:])
        else:
            sheet.write_string(row, column, text)


def _csv_column(column: pl.Series) -> pl.Series:
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return column
    if column.dtype == pl.Datetime:
        return _iso_times(column)
    if column.dtype != pl.String:
        values = [None if value is None else _text(value) for value in _plain_column(column)]
        column = pl.Series(column.name, values, pl.String)
    return _neutralise(column)


def _neutralise(text: pl.Series) -> pl.Series:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    runs = text.str.contains(_FORMULA)
    if not runs.any():
        return text
    runs &= ~text.str.contains(_HARMLESS)
    return ("'" + text).zip_with(runs, text).alias(text.name)


def _iso_times(times: pl.Series) -> pl.Series:
    return times.dt.convert_time_zone("UTC").dt.to_string("%Y-%m-%dT%H:%M:%S%.3fZ")


def _plain_column(column: pl.Series) -> list[Any]:
    if column.dtype == pl.Datetime:
        return _iso_times(column).to_list()
    if column.dtype == pl.Float32:
        column = column.cast(pl.String).cast(pl.Float64)  # 0.9, not 0.8999999761581421.
    if column.dtype.is_integer() or column.dtype in (pl.String, pl.Boolean):
        return column.to_list()
    if column.dtype.is_float() and column.is_finite().all():
        return column.to_list()
    return list(map(_plain, column.to_list()))


def _plain(value: Any) -> Any:
    match value:
        case float():
            return value if math.isfinite(value) else None
        case Decimal():
            return int(value) if value == value.to_integral_value() else float(value)
        case datetime():
            utc = value.astimezone(UTC) if value.tzinfo else value
            return utc.replace(tzinfo=None).isoformat(timespec="milliseconds") + "Z"
        case date() | time():
            return value.isoformat()
        case timedelta():
            return value.total_seconds()
        case bytes():
            return value.decode(errors="backslashreplace")
        case list():
            return list(map(_plain, value))
        case dict():
            return {_text(_plain(key)): _plain(item) for key, item in value.items()}
    return value


def _text(value: Any) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


_WRITERS: dict[str, Callable[[Iterable[pl.DataFrame], BinaryIO], None]] = {
    "csv": _write_csv,
    "json": _write_json,
    "parquet": _write_parquet,
    "xlsx": _write_xlsx,
}
