from datetime import date

import polars as pl

from tests.harness import Local, read
from wayside.app import analysis
from wayside.app.reports import ReportOptions
from wayside.simulator.city import City

DAY = 86_400
LEGS = "SELECT from_checkpoint, to_checkpoint, seconds FROM legs ORDER BY departed"


def test_late_read_rebuilds_only_its_day(local):
    local.post(read(0), read(100, camera="C3"), read(5 * DAY), read(5 * DAY + 30, camera="C2"))
    local.analyze()
    assert local.analyze() == []
    local.post(read(40, camera="C2"))
    local.reopen()
    assert local.analyze() == [date(2026, 3, 2)]
    assert local.rows(LEGS) == [("C1", "C2", 40), ("C2", "C3", 60), ("C1", "C2", 30)]


def test_leg_across_local_midnight_is_found_once_and_follows_the_zone(tmp_path):
    before_midnight = 11 * 3600 - 20  # 23:59:40 in Yekaterinburg.
    with Local(tmp_path, 'timezone = "Asia/Yekaterinburg"') as local:
        local.post(read(before_midnight), read(before_midnight + 90, camera="C3"))
        local.analyze()
        local.post(read(before_midnight + 50, camera="C2"))
        local.analyze()
        assert local.rows("SELECT toDayOfMonth(day), seconds FROM legs ORDER BY 1") == [
            (2, 50),
            (3, 40),
        ]
    with Local(tmp_path, 'timezone = "UTC"') as local:
        local.analyze()
        assert local.column("SELECT toDayOfMonth(day) FROM legs") == [2, 2]


def test_day_taken_in_shares_gives_the_same_legs(local, monkeypatch):
    local.load(City(vehicles=300).reads(date(2026, 3, 2)))
    local.analyze()
    whole = local.rows("SELECT * FROM legs ORDER BY ALL")
    monkeypatch.setattr(analysis, "_READS_AT_ONCE", 500)
    monkeypatch.setattr(analysis, "_METHOD_VERSION", 0)
    assert local.analyze()
    assert len(whole) > 1000
    assert local.rows("SELECT * FROM legs ORDER BY ALL") == whole


def test_report_analyses_first_and_is_empty_with_its_columns_without_data(local):
    empty = pl.concat(local.desk.report("travel-times", ReportOptions()))
    local.post(read(0), read(45, camera="C2"))
    report = pl.concat(local.desk.report("travel-times", ReportOptions()))
    assert (empty.height, empty.columns) == (0, report.columns)
    assert report.select("legs", "median_seconds").rows() == [(1, 45)]


def test_track_joins_repeated_reads_and_splits_trips(local):
    local.post(read(0), read(2), read(62, camera="C2"), read(7200), read(3, "A123BC5?"))
    track = local.desk.track("а123вс59", None, None, None)
    assert [(p["trip"], p["checkpoint"], p["reads"], p["seconds"]) for p in track.passages] == [
        (1, "C1", 2, None),
        (1, "C2", 1, 60),
        (2, "C1", 1, None),
    ]
    assert local.desk.track("A123BC5?", None, None, None).total == 1
    assert local.desk.track("NONE1", None, None, None).passages == []


def test_overview_ends_at_the_newest_read_that_is_not_in_the_future(local):
    local.post(read(0, speed=40), read(60, speed=60), read() | {"time": "2099-01-01T00:00:00Z"})
    overview = local.desk.overview()
    assert (overview.time, overview.total) == ("2026-03-02T08:01:00.000Z", 3)
    assert [(c["reads"], c["mean_speed"]) for c in overview.checkpoints] == [(2, 50)]
    assert overview.flow == [{"time": "2026-03-02T08:00:00.000Z", "reads": 2}]


def test_first_read_of_an_imported_camera_leaves_other_days_alone(local):
    local.load([{"camera": "New", "checkpoint": "Gate"}], "cameras")
    local.post(read(0), read(5 * DAY))
    local.analyze()
    local.post(read(9 * DAY, camera="New"))
    assert local.analyze() == [date(2026, 3, 11)]
