"""Times in every spelling, to UTC milliseconds. Finer digits are dropped, never rounded up."""

from datetime import UTC, datetime

import polars as pl
import pyarrow as pa

from wayside.formats.cells import Conventions, Converted, DateOrder, as_text
from wayside.formats.dates import read_date, readings
from wayside.model.clock import zone_named
from wayside.model.streams import TIME

NO_ZONE = "has no time zone: add an offset such as Z or +03:00, or set `timezone` in wayside.toml"
NO_DATE_ORDER = "does not start with its year: use ISO 8601, such as 2026-02-02T07:00:02Z"
_NOT_A_TIME = (
    "is not a date and time from 2000 to 2099: use ISO 8601, such as 2026-02-02T07:00:02Z, "
    "or epoch seconds or milliseconds"
)

_EARLIEST_MS = int(datetime(2000, 1, 1, tzinfo=UTC).timestamp()) * 1000
_END_MS = int(datetime(2100, 1, 1, tzinfo=UTC).timestamp()) * 1000
_DAY_MS = 86_400_000
EXCEL_DAYS_BEFORE_1970 = 25_569
_SHORTEST_ISO_TIME = len("2026-02-02T07:00")

_WRITTEN = (
    r"^(?<date>.{5,40}?[0-9])(?:[Tt_]|(?:\s?г\.?)?,?\s+(?:at\s|в\s)?)"
    r"(?<hour>[0-9]{1,2})(?:[:.](?<minute>[0-5][0-9])"
    r"(?:[:.](?<second>[0-5][0-9]|60)(?:[.,:](?<fraction>[0-9]+))?)?)?"
    r"\s*(?:(?<half>[AaPp])\.?[Mm]\.?)?\s*(?<utc>[Zz]|UTC|GMT)?"
    r"(?:(?<sign>[+-])(?<hours>[01][0-9]|2[0-3]|[0-9])(?::?(?<minutes>[0-5][0-9]))?)?(?: UTC)?$"
)
_ROUNDED_BY_EXCEL = r"^[0-9]([.,][0-9]{1,8})?E"
"""An epoch saved as 1.7701E+12 has lost its hours."""
_COMPACT = r"^(20[0-9]{6})[T_ ]?([0-9]{2})([0-9]{2})([0-9]{2})\.?([0-9]*)(Z|[+-][0-9:]+)?$"


def convert_time(sent: pl.Series, conventions: Conventions) -> Converted:
    """Convert a time field, and hold it to the years 2000 to 2099."""
    if conventions.zone is not None:
        zone_named(conventions.zone)
    if sent.dtype == pl.Datetime:
        return _from_datetimes(sent, conventions)
    if sent.dtype == pl.Int64 or sent.dtype == pl.Float64:
        if sent.dtype == pl.Int64 and _all_in_range(sent):
            return Converted(sent.cast(TIME))
        return _resolve(_from_numbers(sent, conventions), conventions)
    if sent.dtype == pl.String and (times := _parse_uniform_iso(sent)) is not None:
        return _from_datetimes(times, conventions)
    return _resolve(_from_text(as_text(sent), conventions), conventions)


def written_dates(sent: pl.Series) -> list[str]:
    """The distinct date parts of a column of written times."""
    return _split(as_text(sent))["date"].drop_nulls().unique(maintain_order=True).to_list()


def _parse_uniform_iso(text: pl.Series) -> pl.Series | None:
    """Arrow's parser is many times faster than any other, but takes a whole column or nothing."""
    array = text.to_arrow()
    for zone in ("UTC", None):
        if zone is None and (text.str.len_bytes() < _SHORTEST_ISO_TIME).any():
            return None  # Arrow would read a bare date as midnight.
        try:
            array[:1].cast(pa.timestamp("us", zone))  # Failing on every row is slow.
            micros = array.cast(pa.timestamp("us", zone)).cast(pa.int64())
        except pa.ArrowInvalid:
            continue
        return pl.Series(text.name, micros).cast(pl.Datetime("us", zone))
    return None


def _from_datetimes(times: pl.Series, conventions: Conventions) -> Converted:
    assert isinstance(times.dtype, pl.Datetime)
    local = times.dtype.time_zone is None
    ms = times.cast(pl.Datetime("ms", times.dtype.time_zone)).cast(pl.Int64)
    if not local and _all_in_range(ms):
        return Converted(ms.cast(TIME))
    clocks = pl.DataFrame({"ms": ms, "sent": ms.is_not_null()}).with_columns(local=local)
    return _resolve(clocks, conventions)


def _from_numbers(numbers: pl.Series, conventions: Conventions) -> pl.DataFrame:
    """Tell the unit by size: over one century, the ranges of the units do not overlap."""
    number = pl.col("number")
    real = number.cast(pl.Float64)
    if numbers.dtype.is_float():
        seconds = (number * 1e6).round() // 1000
        others = [number.cast(pl.Int64, strict=False) // per_ms for per_ms in (1, 1000, 10**6)]
    else:
        seconds, others = real * 1000, [number // per_ms for per_ms in (1, 1000, 10**6)]
    epoch = pl.coalesce(_if_in_range(ms) for ms in (seconds, *others))
    excel = _if_in_range(((real - EXCEL_DAYS_BEFORE_1970) * _DAY_MS).round())
    return pl.DataFrame({"number": numbers}).select(
        ms=epoch.fill_null(excel) if conventions.spreadsheet else epoch,
        sent=number.is_not_null(),
        local=epoch.is_null(),
    )


def _from_text(text: pl.Series, conventions: Conventions) -> pl.DataFrame:
    whole = text.cast(pl.Int64, strict=False)
    clocks = _from_numbers(whole, conventions)
    if whole.null_count() > text.null_count():
        real = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        if conventions.spreadsheet:
            real = real.set(text.str.contains(_ROUNDED_BY_EXCEL).fill_null(False), None)
        clocks = _fill(clocks, _from_numbers(real, conventions))
    if clocks["ms"].null_count() > text.null_count():
        clocks = _fill(clocks, _from_written(text, conventions.date_order))
    return clocks.with_columns(sent=text.is_not_null())


def _fill(clocks: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    known = clocks["ms"].is_not_null()
    return others.with_columns(
        clocks[name].zip_with(known, others[name]) for name in ("ms", "local")
    )


def _split(text: pl.Series) -> pl.DataFrame:
    if text.str.contains(_COMPACT).any():
        text = text.str.replace(_COMPACT, "${1}T${2}:${3}:${4}.${5}0${6}")
    return text.str.extract_groups(_WRITTEN).struct.unnest()


def _from_written(text: pl.Series, order: DateOrder | None) -> pl.DataFrame:
    parts = _split(text)
    dates = parts["date"].drop_nulls().unique()
    days = pl.Series([read_date(date, order) for date in dates], dtype=pl.Date).cast(pl.Int64)
    day = pl.col("date").replace_strict(dates, days, default=None, return_dtype=pl.Int64)
    offset = (_part("hours") * 60 + _part("minutes")) * 60_000
    local = pl.col("utc").is_null() & pl.col("sign").is_null()
    ms = (
        day * _DAY_MS + _clock_ms() - pl.when(pl.col("sign") == "-").then(-offset).otherwise(offset)
    )
    has_clock = pl.col("minute").is_not_null() | pl.col("half").is_not_null() | ~local
    unordered = pl.Series([d for d in dates if order is None and readings(d)], dtype=pl.String)
    return parts.select(
        ms=pl.when(has_clock).then(ms),
        local=local,
        unordered=has_clock & pl.col("date").is_in(unordered.implode()),
    )


def _clock_ms() -> pl.Expr:
    hour, half = _part("hour"), pl.col("half").str.to_lowercase()
    hour = (
        pl.when(half.is_null() & (hour < 24))
        .then(hour)
        .when(half.is_not_null() & (hour <= 12))
        .then(hour % 12 + (half == "p").cast(pl.Int64) * 12)
    )
    ms = pl.col("fraction").str.head(3).str.pad_end(3, "0").cast(pl.Int64).fill_null(0)
    return ((hour * 60 + _part("minute")) * 60 + _part("second")) * 1000 + ms


def _part(name: str) -> pl.Expr:
    return pl.col(name).cast(pl.Int64).fill_null(0)


def _all_in_range(ms: pl.Series) -> bool:
    least, greatest = ms.min(), ms.max()
    return (
        isinstance(least, int)
        and isinstance(greatest, int)
        and _EARLIEST_MS <= least <= greatest < _END_MS
    )


def _if_in_range(ms: pl.Expr, margin_ms: int = 0) -> pl.Expr:
    in_range = ms.is_between(_EARLIEST_MS - margin_ms, _END_MS + margin_ms, closed="left")
    return pl.when(in_range).then(ms.cast(pl.Int64, strict=False))


def _resolve(clocks: pl.DataFrame, conventions: Conventions) -> Converted:
    """Place clock readings in UTC, and say what is wrong with those that have no place.

    `clocks` has `ms`, whether that is `local`, whether anything was `sent`, and perhaps whether
    the date is `unordered`. A local time that occurs twice is the first of the two.
    """
    ms, count = clocks["ms"], clocks["sent"].sum()
    if ((ms >= _EARLIEST_MS) & (ms < _END_MS) & ~clocks["local"]).sum() == count:
        return Converted(ms.cast(TIME))
    zone, local = conventions.zone, pl.col("local")
    wall = _if_in_range(pl.col("ms"), margin_ms=_DAY_MS)
    placed = pl.lit(None, pl.Int64)
    if zone is not None:
        placed = (
            wall.cast(pl.Datetime("ms"))
            .dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
            .to_physical()
        )
    clocks = clocks.with_columns(utc=pl.when(local).then(placed).otherwise("ms"))
    times = clocks.select(_if_in_range(pl.col("utc"))).to_series().cast(TIME)
    if len(times) - times.null_count() == count:
        return Converted(times)
    skipped = f"does not exist in {zone}, whose clocks skip it for daylight saving"
    problem = (
        pl.when(pl.col("sent").not_() | times.is_not_null())
        .then(None)
        .when(pl.col("unordered") if "unordered" in clocks else False)
        .then(pl.lit(NO_DATE_ORDER))
        .when(wall.is_not_null() & pl.col("utc").is_null())
        .then(pl.lit(skipped if zone else NO_ZONE))
        .otherwise(pl.lit(_NOT_A_TIME))
    )
    return Converted(times, clocks.select(problem).to_series())
