import json
from datetime import UTC, datetime
from decimal import Decimal

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from wayside.formats.convert import Conventions, convert
from wayside.model.errors import InvalidInputError
from wayside.model.streams import CAMERAS, COUNTS, READS

ISO = "2026-02-03T07:00:02.690Z"
MOMENT = datetime(2026, 2, 3, 7, 0, 2, 690_000, tzinfo=UTC)
MOSCOW = Conventions(zone="Europe/Moscow", date_order="day-first", spreadsheet=True)
PLAIN = Conventions()


def one(conventions=PLAIN, schema=READS, **values):
    row = {"time": ISO, "camera": "c1", "checkpoint": "p1"} | values
    return convert(pl.DataFrame({k: [v] for k, v in row.items()}), schema, conventions)


@pytest.mark.parametrize(
    "time",
    [
        ISO,
        " 2026-02-03t07:00:02,69z ",
        "2026-02-03T10:00:02.690+03:00",
        "2026-02-03 01:30:02.6909999-0530",
        "2026-02-03 07:00:02.690 UTC",
        "2026-02-03 10:00:02.690",
        "2026/2/3 10:00:02.69",
        "20260203T070002.690Z",
        "20260203100002690",
        "03.02.2026 10:00:02,690",
        "3/2/26 10:00:02.690 AM",
        "Tue, 03 Feb 2026 07:00:02.690 GMT",
        "February 3, 2026 10:00:02.690",
        "3 февраля 2026 г. 10:00:02.690",
        1770102002.69,
        1770102002690,
        1770102002690999,
        1770102002690999999,
        "1770102002.69",
        "1770102002690999999",
        46056.41669780093,
        MOMENT,
        MOMENT.replace(hour=10, tzinfo=None),
    ],
)
def test_convert_any_spelling_of_a_time_gives_the_same_moment(time):
    assert one(MOSCOW, time=time).rows["time"].to_list() == [MOMENT]


@pytest.mark.parametrize(
    ("field", "value", "reason"),
    [
        ("time", "soon", "time 'soon' is not a date and time from 2000 to 2099"),
        ("time", "1999-12-31T23:59:59Z", "from 2000 to 2099"),
        ("time", "2100-01-01T00:00:00Z", "from 2000 to 2099"),
        ("time", "2026-02-30T07:00:00Z", "is not a date and time"),
        ("time", "2026-02-03", "is not a date and time"),
        ("time", 46056.4, "is not a date and time"),
        ("time", float("nan"), "is not a date and time"),
        ("time", "2026-02-03 07:00:00", "set `timezone` in wayside.toml"),
        ("time", "13/02/2026 07:00Z", "does not start with its year"),
        ("time", " ", "time is missing"),
        ("speed", 601, "speed '601' is not a number from 0 to 600 km/h"),
        ("speed", float("nan"), "speed 'NaN' is not a number"),
        ("speed", "inf", "speed 'inf' is not a number"),
        ("speed", "5 5", "is not a number"),
        ("speed", True, "is not a number"),
        ("lane", 1.5, "lane '1.5' is not a whole number from -99 to 99"),
        ("lane", 10**12, "is not a whole number"),
        ("confidence", 93, "confidence '93' is not a number from 0 to 1"),
        ("plate", "A" * 33, "is longer than 32 characters"),
        ("plate", ["A"], "plate '[\"A\"]' is not text or a number"),
    ],
)
def test_convert_bad_value_names_field_value_and_what_is_valid(field, value, reason):
    batch = one(**{field: value})
    assert batch.rows.is_empty()
    assert reason in batch.rejects["reason"].item()


@pytest.mark.parametrize(
    ("field", "value", "expected"),
    [
        ("plate", " а123вс 77\u00a0", "а123вс 77"),
        ("plate", "Ж" * 32, "Ж" * 32),
        ("plate", "", None),
        ("plate", 1032458.0, "1032458"),
        ("plate", Decimal("17.00"), "17"),
        ("plate", b"A1", "A1"),
        ("id", "007", "007"),
        ("lane", "2.0", 2),
        ("lane", "−1", -1),
        ("speed", "55,5", 55.5),
        ("speed", "10 m/s", 36.0),
        ("speed", "N/A", None),
        ("confidence", "93,1 %", 0.931),
    ],
)
def test_convert_untidy_value_gives_the_plain_one(field, value, expected):
    assert one(MOSCOW, **{field: value}).rows[field].to_list() == [expected]


@pytest.mark.parametrize("count", ["1,234,567", "1 234 567", "1.234.567", "1'234'567,0"])
def test_convert_grouped_thousands_gives_the_whole_number(count):
    assert one(schema=COUNTS, count=count).rows["count"].item() == 1_234_567


def test_convert_mark_that_may_be_decimals_or_thousands_rejects():
    assert "decimals or thousands" in one(schema=COUNTS, count="1.000").rejects["reason"].item()
    assert "thousands" in one(schema=CAMERAS, clock_offset="1,250").rejects["reason"].item()


def test_convert_unit_in_the_cell_overrides_the_columns():
    percent = Conventions(units={"confidence": "percent", "speed": "mph"})
    rows = one(percent, confidence="93%", speed="50").rows
    assert rows.select("confidence", "speed").row(0) == (0.93, 80.4672)


def test_convert_daylight_saving_takes_first_of_repeated_and_rejects_skipped():
    raw = pl.DataFrame({"time": ["2026-10-25 02:30", "2026-03-29 02:30"], "camera": "c"})
    batch = convert(raw, READS, Conventions(zone="Europe/Berlin"))
    assert batch.rows["time"].to_list() == [datetime(2026, 10, 25, 0, 30, tzinfo=UTC)]
    assert "does not exist in Europe/Berlin" in batch.rejects["reason"].item()


def test_convert_unknown_zone_raises():
    with pytest.raises(InvalidInputError, match="'Mars/Base' is not a time zone"):
        one(Conventions(zone="Mars/Base"))


def test_convert_bad_row_keeps_its_neighbours_in_order_and_its_payload():
    raw = pl.DataFrame({"time": ISO, "camera": ["b", None, "a"], "plate": ["1", " 2", "3"]})
    batch = convert(raw, READS)
    assert batch.rows.schema == READS.types
    assert batch.rows["camera"].to_list() == ["b", "a"]
    row, reason, payload = batch.rejects.row(0)
    assert (row, reason) == (1, "camera and checkpoint are missing: every row needs one of them")
    assert json.loads(payload) == {"time": ISO, "camera": None, "plate": " 2"}


def test_convert_huge_value_cuts_reason_and_payload():
    _, reason, payload = one(plate="Ж" * 10_000).rejects.row(0)
    assert len(reason) < 120
    assert 8000 < len(payload.encode()) <= 8192


@pytest.mark.parametrize("zone", [None, "UTC"])
def test_convert_time_beyond_any_calendar_rejects(zone):
    times = pl.Series([2**62, 1770102002690]).cast(pl.Datetime("ms", zone))
    batch = convert(pl.DataFrame({"time": times, "camera": "c"}), READS, Conventions("UTC"))
    assert batch.rows["time"].to_list() == [MOMENT]
    assert str(2**62) in batch.rejects["reason"].item()


def test_convert_empty_frame_gives_typed_empty_batch():
    batch = convert(pl.DataFrame(), READS)
    assert (batch.rows.schema, batch.rows.height, batch.rejects.height) == (READS.types, 0, 0)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.tuples(st.text(max_size=40), st.floats(-10, 700) | st.none()), min_size=1))
def test_convert_converted_rows_changes_nothing(values):
    raw = pl.DataFrame(values, schema={"plate": pl.String, "speed": pl.Float64}, orient="row")
    rows = convert(raw.with_columns(time=pl.lit(ISO), camera=7), READS).rows
    again = convert(rows, READS)
    assert_frame_equal(again.rows, rows)
    assert again.rejects.is_empty()
