import json
from datetime import UTC, datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from wayside.formats import events
from wayside.formats.events import Receipt, decode_events
from wayside.model.errors import InvalidInputError, TooLargeError
from wayside.model.streams import READS

READ = {"time": "2026-02-03T07:00:02.690Z", "camera": "c1", "plate": "A1"}


def line(**changes):
    return json.dumps(READ | changes).encode()


def test_decode_every_form_of_body_gives_rows_in_order():
    bodies = [
        json.dumps(READ | {"extra": {"a": [1]}}, indent=2).encode(),
        b"[" + line(plate="A2") + b"," + line(plate=3) + b"]",
        b"\xef\xbb\xbf" + line(plate=4.0) + b"\r\n\r\n" + line(plate=None, speed="55.5") + b"\n",
        b"[]",
    ]
    decoded = decode_events(bodies, READS, None)
    assert decoded.receipts == [Receipt(1, []), Receipt(2, []), Receipt(2, []), Receipt(0, [])]
    assert decoded.batch.rows["plate"].to_list() == ["A1", "A2", "3", "4", None]
    assert decoded.batch.rows["speed"][-1] == 55.5


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (b'{"time":', "is not valid JSON"),
        (b"17", "is not a JSON object"),
        (b"[1]", "is not a JSON object"),
        (line(speed=True), "speed true is not a number"),
        (line(plate={"a": 1}), 'plate {"a": 1} is not text or a number'),
        (line(speed=-1, note="kept"), "speed '-1' is not a number from 0 to 600 km/h"),
        (line(lane=10**30), "is not a whole number"),
        (line(time="2026-02-03T07:00:02"), "add an offset"),
        (b'{"plate": "\xff"}', "UTF-8"),
        (b'{"a":' + b"[" * 100_000 + b"]" * 100_000 + b"}", "is nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_decode_bad_line_rejects_that_row_alone(bad, reason):
    decoded = decode_events([line(), b"\n".join([line(), bad, line()])], READS, None)
    first, second = decoded.receipts
    assert (first, second.accepted, decoded.batch.rows.height) == (Receipt(1, []), 2, 3)
    assert [rejected.row for rejected in second.rejected] == [1]
    assert reason in second.rejected[0].reason
    payload = bad[:8192].decode(errors="backslashreplace")
    assert decoded.batch.rejects.rows() == [(1, second.rejected[0].reason, payload)]


def test_decode_array_with_a_non_object_keeps_the_rest():
    (receipt,) = decode_events([b"[null," + line() + b"]"], READS, None).receipts
    assert (receipt.accepted, receipt.rejected[0].row) == (1, 0)


@pytest.mark.parametrize("body", [b"time,plate\n1,2", b"[\n" + line() + b",\n" + line(), b"\xff"])
def test_decode_body_that_is_not_json_fails_alone_and_keeps_its_payload(body):
    decoded = decode_events([body, b" ", line(speed=-1), line()], READS, None)
    assert [type(r) for r in decoded.receipts] == [InvalidInputError] * 2 + [Receipt] * 2
    assert [r.accepted for r in decoded.receipts[2:]] == [0, 1]
    assert decoded.batch.rejects["payload"].to_list() == [
        body.decode(errors="backslashreplace"),
        line(speed=-1).decode(),
    ]


def test_decode_too_many_events_refuses_that_body(monkeypatch):
    monkeypatch.setattr(events, "MAX_EVENTS_PER_BODY", 2)
    decoded = decode_events([b"\n".join([line()] * 3), b"[1,2,3]", line()], READS, None)
    assert [type(r) for r in decoded.receipts] == [TooLargeError, TooLargeError, Receipt]
    assert (decoded.batch.rows.height, decoded.batch.rejects.height) == (1, 0)


def test_decode_local_time_uses_the_zone():
    rows = decode_events([line(time="2026-02-03T10:00:00")], READS, "Europe/Moscow").batch.rows
    assert rows["time"].item() == datetime(2026, 2, 3, 7, tzinfo=UTC)


ANYTHING = st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30) | st.text(max_size=3)
EPOCHS = st.sampled_from([1, 10**3, 10**6, 10**9]).flatmap(
    lambda per_second: st.integers(10**9 * per_second, 2 * 10**9 * per_second)
)
NUMERIC_TIMES = EPOCHS | EPOCHS.map(float) | st.floats(1e9, 2e9)
ISO_TIMES = st.from_regex(
    r"2026-02-[0-3][1-9]([T ][0-2][0-4](:[0-6]0(:[0-6]0(\.[0-9]{1,9})?)?)?)?"
    r"(Z|[+-][0-2][0-4](:?[036]0)?)?",
    fullmatch=True,
)
EVENTS = st.fixed_dictionaries(
    {"time": NUMERIC_TIMES | NUMERIC_TIMES.map(str) | ISO_TIMES, "camera": st.just("c")},
    optional={
        "plate": ANYTHING,
        "lane": ANYTHING | st.sampled_from([1, 2.0, "3"]),
        "speed": st.floats(0, 600) | st.sampled_from([5, "5", "5,5", "", "x"]),
    },
)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(EVENTS, min_size=2, max_size=4))
def test_decode_together_or_apart_gives_the_same_rows(sent):
    bodies = [json.dumps(event).encode() for event in sent]
    together = decode_events(bodies, READS, "Europe/Rome")
    apart = [decode_events([body], READS, "Europe/Rome") for body in bodies]
    rows = pl.concat(each.batch.rows for each in apart)
    assert_frame_equal(together.batch.rows, rows, check_exact=True)
    assert [r.accepted for r in together.receipts] == [a.receipts[0].accepted for a in apart]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.sampled_from([*b'{ } [ ] , " \xff 1 \\ \x0c'.split(b" "), b"\n", line()])))
def test_decode_any_bytes_accounts_for_every_row(pieces):
    decoded = decode_events([b"".join(pieces), line()], READS, None)
    accepted = sum(r.accepted for r in decoded.receipts if isinstance(r, Receipt))
    assert decoded.receipts[1] == Receipt(1, [])
    assert accepted == decoded.batch.rows.height
