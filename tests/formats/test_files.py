import csv
import gzip
import io
import json
from datetime import UTC, date, datetime, time

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from wayside.formats import files
from wayside.formats.files import FileOptions, FileReader
from wayside.formats.readers import source
from wayside.model.errors import InvalidInputError, TooLargeError
from wayside.model.streams import CHECKPOINTS, READS

ISO = "2026-02-13T07:00:02.690Z"
MOMENT = datetime(2026, 2, 13, 7, 0, 2, 690_000, tzinfo=UTC)
LOCAL = datetime(2026, 2, 13, 10, 0, 2, 690_000)  # noqa: DTZ001
RECORD = {"time": ISO, "plate": "А123ВС77", "camera": "007", "speed": 55.5, "confidence": 0.93}
ROW = (MOMENT, "А123ВС77", "007", 55.5, 0.93)
CLEAN = f"time,plate,camera,speed,confidence\n{ISO},А123ВС77,007,55.5,0.93\n"
RUSSIAN = (
    "Отчёт о проездах\r\nКамера;007\r\n\r\n"
    "Дата;Время;Гос. номер;Камера;Скорость, км/ч;Достоверность (%)\r\n"
    "13.02.2026;10:00:02,690;А123ВС77;007;55,5;93\r\n;;;;;\r\n"
)


class Result:
    def __init__(self, content, name="file", schema=READS, **options):
        content = content.encode() if isinstance(content, str) else content
        self.reader = FileReader(io.BytesIO(content), name, schema, FileOptions(**options))
        self.batches = list(self.reader.batches())
        self.rows = pl.concat(batch.rows for batch in self.batches)
        self.rejects = pl.concat(batch.rejects for batch in self.batches)


def workbook(**sheets):
    sink = io.BytesIO()
    with xlsxwriter.Workbook(sink, {"default_date_format": "dd.mm.yyyy hh:mm:ss"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 1, row)
    return sink.getvalue()


def parquet(*records):
    sink = io.BytesIO()
    pl.DataFrame(records).write_parquet(sink)
    return sink.getvalue()


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", 128)


SAVED = {
    "csv": CLEAN.encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "windows-1251": CLEAN.encode("cp1251"),
    "utf-16 tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "russian excel": RUSSIAN.encode("cp1251"),
    "spaced quotes": CLEAN.replace(",007", ', "007"').encode(),
    "text formula": CLEAN.replace("007", '="007"').encode(),
    "trailing comma": CLEAN.replace("0.93", "0.93,").encode(),
    "repeated header": (CLEAN.split()[0] + "\n" + CLEAN).encode(),
    "percent": CLEAN.replace("0.93", "93").encode(),
    "epoch": CLEAN.replace(ISO, "1770966002690").encode(),
    "month-first": CLEAN.replace(ISO, "2/13/2026 10:00:02.69 AM").encode(),
    "zone in header": CLEAN.replace("time", "Time (UTC+1)")
    .replace("07:00:02.690Z", "08:00:02.690")
    .encode(),
    "ndjson": json.dumps(RECORD).encode() + b"\n\n",
    "array": json.dumps([RECORD], indent=1).encode(),
    "object": json.dumps(RECORD, indent=1).encode(),
    "wrapped": json.dumps({"total": 1, "reads": [RECORD], "facets": {}}).encode(),
    "parquet": parquet(RECORD | {"time": MOMENT}),
    "parquet date and time": parquet(RECORD | {"date": LOCAL.date(), "time": LOCAL.time()}),
    "xlsx": workbook(Notes=[["Camera"]], Reads=[[], ["Title"], RECORD, [LOCAL, *ROW[1:]]]),
    "xlsx date and time": workbook(
        Reads=[["Date", *RECORD], [date(2026, 2, 13), time(10, 0, 2, 690_000), *ROW[1:]]]
    ),
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
@pytest.mark.parametrize("form", SAVED)
def test_read_file_however_saved_gives_the_same_row(form, pack):
    result = Result(pack(SAVED[form]), zone="Europe/Moscow")
    assert result.rejects.rows() == []
    assert result.rows.select(list(RECORD)).rows() == [ROW]
    assert result.reader.progress == 1


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("А123BС77 №1 → ✓", "utf-8"),
        ("1\u00a0234 “x” – y", "utf-8"),
        ("№", "utf-8"),
        ("Zoë Södé-Geçtögü", "utf-8"),
        ("5°", "utf-8"),
        ("京A12345", "utf-8"),
        ("Е281ЕЕ59", "cp1251"),
        ("ул. Ленина", "cp1251"),
        ("Ленина", "utf-16-le"),
    ],
)
def test_read_little_text_beyond_ascii_finds_the_encoding(name, encoding):
    content = f"checkpoint,name\nc1,{name}\n".encode(encoding)
    assert Result(content, schema=CHECKPOINTS).rows["name"].item() == name


def test_read_other_encoding_when_named_decodes():
    content = "checkpoint,name\nc1,Straße\n".encode("cp1252")
    assert Result(content, schema=CHECKPOINTS, encoding="cp1252").rows["name"].item() == "Straße"


def test_read_excel_day_numbers_and_floated_ids_gives_plain_values():
    rows = Result("date,time,camera\n46066,07:00,105.0\n46066,0.5,v1.0\n", zone="UTC").rows
    assert rows["time"].dt.to_string("%F %R").to_list() == ["2026-02-13 07:00", "2026-02-13 12:00"]
    assert rows["camera"].to_list() == ["105", "v1.0"]


def test_read_reports_columns_and_assumptions():
    content = "Time,Камера,Speed (mph),Colour\n" + f"{ISO},Север,50,red\n"
    result = Result(content.encode("cp1251"))
    reader = result.reader
    assert reader.columns == {"time": "Time", "camera": "Камера", "speed": "Speed (mph)"}
    assert reader.ignored == ["Colour"]
    assert [note.split(";")[0] for note in reader.notes] == [
        "read as Windows-1251",
        "speed is read as mph",
        "no plate column was found, so rows count as traffic without a plate",
    ]
    assert result.rows["speed"].item() == 80.4672


@pytest.mark.parametrize("save", [json.dumps, parquet])
def test_read_mapping_reaches_nested_values(save):
    record = {
        "at": ISO,
        "camera": {"id": 7},
        "results": [{"plate": "A1"}, {"plate": "A2"}],
        "v": 10,
    }
    mapping = {"time": "AT", "plate": "results.1.plate", "speed": "v"}
    rows = Result(save(record), mapping=mapping, units={"speed": "m/s"}).rows
    assert rows.select("time", "plate", "camera", "speed").rows() == [(MOMENT, "A2", "7", 36)]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        ("when,camera\n1,c", {}, "--map time=COLUMN. Its columns are: 'when', 'camera'"),
        ("time,camera,plate,VRM\n", {}, "'plate' and 'VRM' could each be plate"),
        ("time,camera,plate,plate\n", {}, "could each be plate"),
        ("time,camera\n07:00,c", {}, "time=COLUMN\\+time"),
        ("time,camera\n2026-02-13 07:00,c", {}, "row 2 .* --timezone.* wayside.toml"),
        ("time,camera\n01/02/2026 07:00Z,c", {}, "--date-order"),
        ("time,camera\n13/02/2026 07:00Z,c\n02/13/2026 07:00Z,c", {}, "has both"),
        ("time,camera,Speed (ft/s)\n", {}, "--unit speed="),
        (CLEAN, {"mapping": {"colour": "x"}}, "not a field of reads"),
        (CLEAN, {"mapping": {"plate": "x"}}, "no column 'x'"),
        (CLEAN, {"units": {"speed": "ft/s"}}, "km/h, mph, m/s, knots"),
        (CLEAN, {"units": {"plate": "mph"}}, "plate has no unit"),
        (CLEAN, {"zone": "Moscow"}, "not a time zone"),
        (CLEAN, {"encoding": "morse"}, "not an encoding"),
        (SAVED["xlsx"], {"sheet": "x"}, "one of: Notes, Reads"),
        (SAVED["xlsx"][:-50], {}, "cannot be read as an xlsx"),
        (SAVED["parquet"][:-5], {}, "cannot be read as Parquet"),
        (gzip.compress(SAVED["csv"])[:-12], {}, "cut short"),
        (b"[" + SAVED["object"], {}, "ends inside its JSON array"),
        (SAVED["array"] * 2, {}, "goes on after its JSON array"),
        ("{broken}", {}, "row 1, the row is not valid JSON"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_open_unusable_file_says_what_to_do(content, options, message):
    content = content.encode() if isinstance(content, str) else content
    with pytest.raises(InvalidInputError, match=message):
        FileReader(io.BytesIO(content), "file", READS, FileOptions(**options))


@pytest.mark.parametrize(
    "content", ["time,camera\n", "[]", workbook(A=[["time", "camera"]])], ids=type
)
def test_read_table_without_rows_gives_an_empty_batch(content):
    result = Result(content)
    assert (result.rows.schema, result.rows.height, result.rejects.height) == (READS.types, 0, 0)


@pytest.mark.parametrize("block_bytes", [64, 2**20])
def test_read_bad_csv_rows_rejects_each_by_its_line(block_bytes, monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", block_bytes)
    lines = ["Title", "time,camera,note", f'{ISO},a,"two', 'lines"', "", f"{ISO},short"]
    lines += [
        f"{ISO},long,x,y",
        f'{ISO},"stray,x',
        f"{ISO},b,",
        "1.77097E+12,c,kept",
        f"{ISO},\udcff,",
    ]
    lines += [f'{ISO},"d",x']
    result = Result("\n".join(lines).encode(errors="surrogateescape"), encoding="utf-8")
    assert result.rows["camera"].to_list() == ["a", "b", "d"]
    assert result.rejects["row"].to_list() == [6, 7, 8, 10, 11]
    assert result.rejects["reason"][0] == "the row has 2 cells, but the header has 3"
    assert json.loads(result.rejects["payload"][3])["note"] == "kept"


@pytest.mark.parametrize("join", ["\n".join, lambda rows: f"[{','.join(rows)}]"])
def test_read_bad_json_rows_rejects_each_by_its_number(join):
    good, wrong = json.dumps(RECORD), json.dumps(RECORD | {"plate": True})
    deep = '{"a":' + "[" * 50_000 + "]" * 50_000 + "}"
    result = Result(join([good, "{oops}", "7", wrong, deep, good]))
    assert result.rows.height == 2
    assert result.rejects["row"].to_list() == [2, 3, 4, 5]
    assert result.rejects.row(2) == (4, "plate true is not text or a number", wrong)


def test_read_bad_sheet_row_has_excels_number():
    content = workbook(A=[[], [], ["time", "camera"], [ISO, 1032458], [], ["never", "c"]])
    result = Result(content)
    assert result.rows["camera"].to_list() == ["1032458"]
    assert result.rejects["row"].to_list() == [6]


def test_read_sheet_with_a_far_stray_cell_refuses():
    sink = io.BytesIO()
    with xlsxwriter.Workbook(sink) as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "time")
        sheet.write(100_000, 500, "x")
    with pytest.raises(TooLargeError, match="Save it as CSV"):
        Result(sink.getvalue())


def test_read_telling_date_at_the_end_orders_the_first_rows(small_blocks):
    content = "time,camera\n" + "02/01/2026 07:00Z,c\n" * 20 + "02/13/2026 07:00Z,c\n"
    assert Result(content).rows["time"].dt.day().to_list() == [1] * 20 + [13]


def test_read_cyrillic_only_late_in_the_file_decodes(small_blocks):
    content = "time,camera\n" + f"{ISO},c\n" * 20 + f"{ISO},Северная\n"
    assert Result(content.encode("cp1251")).rows["camera"][-1] == "Северная"


def test_read_key_that_first_appears_late_is_kept(small_blocks):
    records = [{"time": ISO, "camera": "c"}] * 10 + [RECORD]
    assert Result("\n".join(map(json.dumps, records))).rows["plate"][-1] == "А123ВС77"


def test_read_long_file_comes_in_bounded_batches_with_progress(small_blocks, monkeypatch):
    monkeypatch.setattr(files, "BATCH_ROWS", 10)
    content = "time,camera\n" + "".join(f"{ISO},{n}\n" for n in range(40))
    reader = FileReader(io.BytesIO(content.encode()), "file", READS, FileOptions())
    batches, shares = zip(*((b.rows, reader.progress) for b in reader.batches()), strict=True)
    assert max(map(len, batches)) <= 10
    assert pl.concat(batches)["camera"].to_list() == [str(n) for n in range(40)]
    assert 0 < shares[0] < shares[1] < shares[-1] == 1


@pytest.mark.parametrize("start", ["time,camera\n", '[{"a":"', '{"a":"'])
def test_read_endless_line_refuses(start, small_blocks, monkeypatch):
    monkeypatch.setattr(source, "MAX_RECORD_BYTES", 1000)
    with pytest.raises(TooLargeError, match="line or record longer"):
        Result(start + "x" * 2000)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.text('a ,;"\\\n[]{}', max_size=12), min_size=1, max_size=8), st.integers(50, 90))
def test_read_awkward_text_cut_at_any_block_survives(notes, block_bytes):
    records = [{"checkpoint": "c", "name": f"x{note}x"} for note in notes]
    table = io.StringIO()
    csv.writer(table).writerows([records[0], *(record.values() for record in records)])
    pretty = "".join(json.dumps(record, indent=1) for record in records)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(source, "BLOCK_BYTES", block_bytes)
        for content in (table.getvalue(), json.dumps(records), pretty):
            names = Result(content, schema=CHECKPOINTS).rows["name"].to_list()
            assert names == [record["name"] for record in records]
