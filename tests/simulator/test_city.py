from datetime import date, timedelta

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wayside.model.errors import InvalidInputError
from wayside.model.plates import normalise
from wayside.model.streams import CAMERAS, CHECKPOINTS, READS
from wayside.simulator.city import City

TUESDAY = date(2026, 3, 3)
SUNDAY = date(2026, 3, 8)
ONE_DAY = timedelta(days=1)
CLOCK_CHANGES = [date(2026, 3, 29), date(2026, 10, 25), date(2026, 9, 6)]


@pytest.fixture(scope="module")
def city() -> City:
    return City()


@pytest.fixture(scope="module")
def reads(city: City) -> pl.DataFrame:
    return city.reads(TUESDAY, truth=True).with_columns(
        hour=pl.col("time").dt.convert_time_zone(city.zone).dt.hour(),
        folded=pl.col("plate").map_batches(normalise, pl.String),
    )


def test_frames_by_default_have_the_declared_columns(city: City) -> None:
    assert city.checkpoints.schema == CHECKPOINTS.types
    assert city.cameras.schema == CAMERAS.types
    assert city.reads(TUESDAY).schema == READS.types


def test_reads_after_other_days_are_unchanged(city: City) -> None:
    other = City()
    other.reads(SUNDAY)
    other.reads(TUESDAY + ONE_DAY)
    assert other.reads(TUESDAY).equals(city.reads(TUESDAY))


def test_reads_with_another_seed_differ(city: City) -> None:
    assert not City(seed=2).reads(TUESDAY).equals(city.reads(TUESDAY))


def test_reads_on_a_weekday_fill_every_hour_and_peak_twice(reads: pl.DataFrame) -> None:
    hours = reads.group_by("hour").agg(pl.len(), pl.col("speed").mean()).sort("hour")
    count, speed = hours["len"], hours["speed"]
    assert 90_000 < len(reads) < 115_000
    assert len(hours) == 24
    assert (count > 1_200).all()
    assert min(count[8], count[17]) > 3 * count[12]
    assert max(speed[8], speed[17]) < 0.8 * speed[3]


def test_reads_on_a_sunday_are_fewer(city: City, reads: pl.DataFrame) -> None:
    assert len(city.reads(SUNDAY)) < 0.8 * len(reads)


def test_plates_on_the_next_day_mostly_recur(city: City, reads: pl.DataFrame) -> None:
    today = set(reads["true_plate"])
    tomorrow = set(city.reads(TUESDAY + ONE_DAY, truth=True)["true_plate"])
    assert 0.7 < len(today & tomorrow) / len(today) < 0.95


def test_misreads_by_default_are_six_percent_and_less_confident(reads: pl.DataFrame) -> None:
    legible = reads.drop_nulls("plate")
    wrong = legible.filter(pl.col("folded") != pl.col("true_plate"))
    assert len(wrong) / len(legible) == pytest.approx(0.06, abs=0.005)
    assert wrong["confidence"].mean() < legible["confidence"].mean() - 0.1
    assert wrong["folded"].str.contains("?", literal=True).any()
    assert (wrong["folded"].str.len_chars() < wrong["true_plate"].str.len_chars()).any()


def test_cameras_by_default_send_cyrillic_blanks_and_repeats(reads: pl.DataFrame) -> None:
    gap = pl.col("time").diff().over("true_plate", "camera")
    assert 0.02 < reads["plate"].str.contains("[А-Я]").mean() < 0.4
    assert 0.005 < reads["plate"].is_null().mean() < 0.02
    assert 0.005 < len(reads.filter(gap < timedelta(seconds=2))) / len(reads) < 0.02


def test_vehicles_across_midnight_never_outrun_the_streets(city: City) -> None:
    both = pl.concat([city.reads(day, truth=True) for day in (TUESDAY, TUESDAY + ONE_DAY)])
    legs = both.select(
        origin=pl.col("checkpoint").shift().over("true_plate").str.slice(1).cast(int) - 1,
        goal=pl.col("checkpoint").str.slice(1).cast(int) - 1,
        hours=pl.col("time").diff().over("true_plate").dt.total_milliseconds() / 3.6e6,
    ).filter(pl.col("origin") != pl.col("goal"))
    ends = legs["origin"].to_numpy(), legs["goal"].to_numpy()
    assert (city.network.length_km[ends] / legs["hours"].to_numpy()).max() < 140
    assert city.network.streets[ends].mean() > 0.93


def test_plates_in_another_format_follow_it() -> None:
    city = City(vehicles=300, plate_format="&&##&&&|Z###", misread_rate=0)
    plates = normalise(city.reads(TUESDAY)["plate"]).drop_nulls()
    assert plates.str.contains(r"^([A-Z]{2}\d\d[A-Z]{3}|Z\d{3})$").all()


@pytest.mark.parametrize(
    "options",
    [{"checkpoints": 1}, {"vehicles": 0}, {"plate_format": "##"}, {"plate_format": "a#-####"}],
)
def test_city_with_impossible_options_is_refused(options: dict) -> None:
    with pytest.raises(InvalidInputError):
        City(**options)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(
    seed=st.integers(0, 2**32),
    checkpoints=st.integers(2, 40),
    vehicles=st.integers(1, 400),
    zone=st.sampled_from(["UTC", "Europe/Berlin", "America/Santiago", "Asia/Kolkata"]),
    day=st.sampled_from(CLOCK_CHANGES) | st.dates(date(2020, 1, 1), date(2035, 1, 1)),
)
def test_reads_of_any_city_are_ordered_valid_and_of_that_day(
    seed: int, checkpoints: int, vehicles: int, zone: str, day: date
) -> None:
    city = City(seed, checkpoints, vehicles, zone)
    reads = city.reads(day)
    assert reads.schema == READS.types
    assert reads["time"].is_sorted()
    assert (reads["time"].dt.convert_time_zone(zone).dt.date() == day).all()
    assert reads["confidence"].is_between(0, 1).all()
    assert (reads["speed"] == reads["speed"].round().clip(1, 600)).all()
    assert not reads.is_duplicated().any()
    placed = ["camera", "checkpoint", "direction", "lane"]
    assert reads.join(city.cameras, placed, how="anti").is_empty()
