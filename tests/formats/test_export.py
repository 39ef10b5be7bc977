import csv
import io
import json
import zipfile
from datetime import UTC, date, datetime
from decimal import Decimal

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from wayside.formats import export
from wayside.formats.export import MEDIA_TYPES, plain_rows, write_table
from wayside.model.errors import TooLargeError

MOMENT = datetime(2026, 2, 3, 7, tzinfo=UTC)
ISO = "2026-02-03T07:00:00.000Z"
TABLE = pl.DataFrame(
    {
        "time": pl.Series([MOMENT]).dt.convert_time_zone("Asia/Tokyo"),
        "day": [date(2026, 2, 3)],
        "price": [Decimal("1.50")],
        "hash": [b"a\xff"],
        "seen": [[MOMENT]],
        "car": [{"plate": "А1"}],
        "big": [2**60],
        "share": pl.Series([0.9], dtype=pl.Float32),
    }
)
PLAIN = [ISO, "2026-02-03", 1.5, "a\\xff", [ISO], {"plate": "А1"}, 2**60, 0.9]
TEXT = [ISO, "2026-02-03", "1.5", "a\\xff", f'["{ISO}"]', '{"plate":"А1"}', str(2**60), "0.9"]


def written(format, *frames):
    sink = io.BytesIO()
    write_table(iter(frames), format, sink)
    return sink.getvalue()


def csv_rows(*frames):
    return list(csv.reader(io.StringIO(written("csv", *frames).decode())))


def test_plain_rows_of_any_type_are_json_values():
    assert plain_rows(TABLE) == [PLAIN]
    assert plain_rows(pl.DataFrame({"x": [float("nan"), 1.0, None]})) == [[None], [1.0], [None]]


def test_write_json_from_several_frames_is_one_array():
    rows = json.loads(written("json", TABLE.clear(), TABLE, TABLE.clear(), TABLE))
    assert rows == [dict(zip(TABLE.columns, PLAIN, strict=True))] * 2


def test_write_csv_from_several_frames_has_one_header():
    row = [*TEXT[:2], "1.50", *TEXT[3:]]
    assert csv_rows(TABLE, TABLE) == [TABLE.columns, row, row]


def test_write_parquet_keeps_types():
    assert_frame_equal(pl.read_parquet(written("parquet", TABLE, TABLE)), pl.concat([TABLE] * 2))


def test_write_xlsx_spells_what_excel_lacks_as_text():
    sheet = pl.read_excel(written("xlsx", TABLE), infer_schema_length=0)
    assert (sheet.columns, list(sheet.row(0))) == (TABLE.columns, TEXT)


def test_write_empty_table_keeps_its_columns():
    outputs = {format: written(format, TABLE.clear()) for format in MEDIA_TYPES}
    assert outputs["csv"].decode() == ",".join(TABLE.columns) + "\n"
    assert json.loads(outputs["json"]) == []
    assert pl.read_parquet(outputs["parquet"]).schema == TABLE.schema
    assert pl.read_excel(outputs["xlsx"], raise_if_empty=False).columns == TABLE.columns


def test_write_csv_neutralises_formulas_only():
    formulas, plain = ["=1+1", "@SUM(A1)", "-2+3", " +cmd|x", "\tx"], ["-5", "-", "+1.5", "a=b"]
    rows = csv_rows(pl.DataFrame({"=x": formulas + plain}))
    assert [row[0] for row in rows] == ["'=x", *(f"'{text}" for text in formulas), *plain]


def test_write_xlsx_makes_no_formulas_or_links():
    texts = ["=1+1", "{=A1}", "https://example.org", "007", "<r>&</r>"]
    content = written("xlsx", pl.DataFrame({"text": texts}))
    sheet = zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml")
    assert b"<f" not in sheet
    assert b"hyperlink" not in sheet
    assert pl.read_excel(content)["text"].to_list() == texts


def test_write_xlsx_past_its_limits_raises(monkeypatch):
    with pytest.raises(TooLargeError, match="32,767 characters"):
        written("xlsx", pl.DataFrame({"text": ["a" * 40_000]}))
    monkeypatch.setattr(export, "MAX_XLSX_ROWS", 1)
    with pytest.raises(TooLargeError, match="Use csv or parquet"):
        written("xlsx", TABLE, TABLE)
