import itertools
from datetime import UTC, datetime, timedelta

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from tests.harness import START
from wayside.model.streams import TIME
from wayside.traffic.legs import MAX_LEG, legs
from wayside.traffic.travel_times import travel_times


def at(seconds):
    return START + timedelta(seconds=seconds)


def reads_of(rows):
    types = {"plate": pl.String, "checkpoint": pl.String, "time": TIME}
    return pl.DataFrame([(p, c, at(s)) for p, c, s in rows], types, orient="row")


def found(*rows):
    return legs(reads_of(rows), at(0), at(86_400)).drop("departed").rows()


def test_leg_starts_at_the_last_of_repeated_reads():
    assert found(("A", "1", 0), ("A", "1", 90), ("A", "2", 120), ("A", "2", 121)) == [
        ("A", "1", "2", 30)
    ]


def test_long_gap_other_plate_same_place_and_unread_character_make_no_leg():
    assert found(("A", "1", 0), ("A", "2", 1801), ("B", "3", 1802), ("B", "3", 2400)) == []
    assert found(("A?", "1", 0), ("A?", "2", 60)) == []


@given(
    st.lists(st.tuples(st.sampled_from("AB"), st.sampled_from("123"), st.integers(0, 5000))),
    st.integers(1, 5000),
)
def test_legs_do_not_depend_on_where_a_day_ends(rows, cut):
    reads, bounds = reads_of(rows), [at(0), at(cut), at(6000)]
    days = [
        legs(reads.filter(pl.col("time").is_between(start, end + MAX_LEG, "left")), start, end)
        for start, end in itertools.pairwise(bounds)
    ]
    assert sorted(pl.concat(days).rows()) == sorted(legs(reads, bounds[0], bounds[-1]).rows())


def one_link(departed, seconds):
    return pl.DataFrame({"departed": departed, "seconds": seconds}, strict=False).with_columns(
        pl.col("departed").cast(TIME), from_checkpoint=pl.lit("1"), to_checkpoint=pl.lit("2")
    )


def test_travel_times_leave_out_a_stop_and_count_it():
    report = travel_times(one_link([START] * 6, [58.0, 60, 60, 62, 65, 900]), "1h", "UTC")
    assert report.select("legs", "outliers", "median_seconds", "mean_seconds").row(0) == (
        5,
        1,
        60,
        61,
    )


def test_travel_times_keep_the_repeated_hour_of_autumn_apart():
    departed = [datetime(2026, 10, 25, hour, 30, tzinfo=UTC) for hour in (0, 1)]
    report = travel_times(one_link(departed, [60.0, 70]), "1h", "Europe/Oslo")
    assert report["period"].dt.hour().to_list() == [0, 1]
