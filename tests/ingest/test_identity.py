"""What is sent twice counts once, and a revision replaces the read it revises."""

import itertools

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.harness import read
from wayside.formats.convert import convert
from wayside.ingest.copies import CopyCounter
from wayside.model.errors import StoreError, TransientError
from wayside.model.streams import READS
from wayside.store.events import EventTable

PLATES = "SELECT plate FROM reads ORDER BY time, plate"
_cameras = itertools.count()


def test_resent_reads_in_other_batches_count_once(local):
    first, second, third = read(0, speed=47.25), read(1, None), read(2, confidence=0.123456)
    assert local.post(first, second, first).accepted == 3
    assert local.post(third, second).accepted == 2
    local.reopen()
    local.post(third, first)
    assert local.rows("SELECT plate, speed, confidence FROM reads ORDER BY time") == [
        ("A123BC59", 47.25, None),
        (None, None, None),
        ("A123BC59", None, 0.123456),
    ]
    assert local.search(limit=0).total == 3


def test_reads_that_share_camera_and_time_are_all_kept(local):
    local.post(read(), read(plate="B1"), read(lane=2), read(plate="а123вс59"), read(id="7"))
    assert local.column("SELECT count() FROM reads") == [5]


def test_plate_is_kept_as_sent_beside_the_normalised_one(local):
    local.post(read(0, "а 123 вс"), read(1, "unknown"), read(2, "X1"))
    assert local.rows("SELECT plate, plate_read FROM reads ORDER BY time") == [
        ("A123BC", "а 123 вс"),
        (None, "unknown"),
        ("X1", "X1"),
    ]


def test_revision_replaces_the_read_even_with_another_plate_and_time(local):
    local.post(read(0, "OLD1", id="e"), read(5, "OTHER"))
    assert local.search(plate="OLD*").total == 1
    local.post(read(2, "NEW1", id="e"))
    assert local.column(PLATES) == ["NEW1", "OTHER"]
    assert local.search(plate="OLD*", limit=0).total == 0
    assert local.search(facet=["camera"]).facets["camera"][0]["count"] == 2


def test_revision_across_a_month_boundary_replaces_the_read(local):
    local.post(read(id="e") | {"time": "2026-03-31T23:59:59Z"})
    local.post(read(plate="NEW1", id="e") | {"time": "2026-04-01T00:00:01Z"})
    assert local.column(PLATES) == ["NEW1"]


@pytest.mark.parametrize("together", [True, False])
def test_earlier_revision_sent_again_does_not_win(local, together):
    old, new = read(plate="OLD1", id="e"), read(plate="NEW1", id="e")
    for events in [[old, new]] if together else [[old], [new]]:
        local.post(*events)
    local.post(old)
    assert local.column(PLATES) == ["NEW1"]


def test_id_reused_by_another_camera_or_much_later_is_another_read(local):
    local.post(read(0, "A1", id="1"))
    local.post(read(1, "B1", camera="C2", id="1"), read(3600, "C1", id="1"))
    assert local.column(PLATES) == ["A1", "B1", "C1"]


def test_crash_between_adding_a_revision_and_removing_the_old_is_repaired(local, monkeypatch):
    local.post(read(plate="OLD1", id="e"))

    def fail(*_):
        raise StoreError("disk")

    with monkeypatch.context() as patch:
        patch.setattr(EventTable, "delete", fail)
        with pytest.raises(TransientError):
            local.post(read(plate="NEW1", id="e"))
    local.reopen()
    assert local.column(PLATES) == ["NEW1"]


def test_identical_plateless_rows_of_a_file_are_different_vehicles(local):
    rows = [read(plate=None)] * 3 + [read()] * 2
    local.load(rows)
    local.load(rows[1:])
    assert local.column("SELECT count() FROM reads") == [4]


@given(st.lists(st.integers(0, 3), max_size=20), st.integers(0, 20))
def test_copy_numbers_do_not_depend_on_where_a_file_is_cut(seconds, cut):
    rows = convert(pl.DataFrame([read(s, None) for s in [0, *seconds]]), READS).rows
    counter = CopyCounter(READS)
    pieces = [counter.number(piece) for piece in (rows[: cut + 1], rows[cut + 1 :]) if len(piece)]
    expected = [[0, *seconds][:i].count(s) for i, s in enumerate([0, *seconds])]
    assert pl.concat(pieces)["copy"].to_list() == expected


events = st.tuples(st.integers(0, 2), st.sampled_from(["A", "B", None]), st.sampled_from("xy__"))


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(events, min_size=1, max_size=5), min_size=1, max_size=4))
def test_any_batching_stores_each_event_once_in_its_latest_revision(local, batches):
    camera = f"camera {next(_cameras)}"
    expected = {}
    for event in dict.fromkeys(itertools.chain(*batches)):
        expected[event if event[2] == "_" else event[2]] = event
    for batch in batches:
        local.post(*(read(s, p, camera, id=i.strip("_")) for s, p, i in batch))
    sql = f"SELECT toSecond(time), plate, coalesce(id, '_') FROM reads WHERE camera = '{camera}'"
    assert sorted(local.rows(sql), key=str) == sorted(expected.values(), key=str)


def test_counts_go_through_the_same_writer(local):
    count = {"time": "2026-03-02T08:00:00Z", "checkpoint": "Loop", "count": 12}
    local.post(count, count, stream="counts")
    local.post(count, stream="counts")
    assert local.rows("SELECT checkpoint, count, speed FROM counts") == [("Loop", 12, None)]


def test_first_version_resent_after_its_time_was_revised_far_away_does_not_return(local):
    versions = [read(480 * step, f"V{step}", id="e") for step in range(3)]
    for version in [*versions, versions[0]]:
        local.post(version)
    assert local.column(PLATES) == ["V2"]


def test_equal_counts_of_different_lanes_are_all_kept(local):
    count = {"time": "2026-03-02T08:00:00Z", "checkpoint": "Loop", "count": 10}
    local.load([count | {"lane": 1}, count | {"lane": 2}], "counts")
    assert local.column("SELECT sum(count) FROM counts") == [20]


def test_read_earlier_than_its_cameras_newest_is_still_found_as_a_duplicate(local):
    for second in (5, 9, 5, 9, 7, 7):
        local.post(read(second))
    assert local.search(facet=["camera"], limit=0).total == 3


def test_revision_after_a_restart_replaces_the_read(local):
    local.post(read(0, "OLD1", id="событие"))
    local.reopen()
    local.post(read(300, "NEW1", id="событие"))
    assert local.column(PLATES) == ["NEW1"]
