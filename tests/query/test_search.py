"""Search, against plain Python over the same reads."""

from collections import Counter
from datetime import date, timedelta
from fnmatch import fnmatchcase

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.harness import Local
from wayside.model.errors import InvalidInputError
from wayside.model.plates import normalise
from wayside.query import search
from wayside.query.request import Search
from wayside.simulator.city import City

FIRST = date(2026, 2, 25)
ZONE = "Asia/Yekaterinburg"
CITY = City(vehicles=60, checkpoints=12, plate_format="@##", zone=ZONE)
SENT = pl.concat(CITY.reads(FIRST + timedelta(days)) for days in range(7))
READS = SENT.with_columns(normalise(SENT["plate"])).join(
    CITY.checkpoints.select("checkpoint", "district"), on="checkpoint"
)
PLATES = Counter(READS["plate"].drop_nulls())


@pytest.fixture(scope="module")
def city(tmp_path_factory):
    with Local(tmp_path_factory.mktemp("city"), f'timezone = "{ZONE}"') as local:
        local.load(CITY.checkpoints, "checkpoints")
        local.load(SENT[:2000])
        local.centre.plate_index.maintain()
        local.load(SENT[2000:])
        yield local


def within_one_edit(a, b):
    if not a or not b or a[0] != b[0]:
        return a[1:] == b[1:] or a[1:] == b or a == b[1:]
    return within_one_edit(a[1:], b[1:])


def all_pages(city, **parameters):
    answers = [city.search(**parameters)]
    while answers[-1].next:
        answers.append(city.search(**parameters, cursor=answers[-1].next))
    return answers


@given(st.text("ABEKX01238?*", min_size=1, max_size=4))
def test_wildcards_count_what_fnmatch_counts(city, pattern):
    expected = sum(reads for plate, reads in PLATES.items() if fnmatchcase(plate, pattern))
    assert city.search(plate=pattern, limit=0).total == expected
    assert city.search(plate=pattern, start="2026-01-01", limit=5).total == expected


@given(st.sampled_from([p for p in PLATES if "?" not in p]) | st.text("AB018.(", min_size=1))
def test_fuzzy_counts_the_plates_within_one_edit(city, typed):
    if plate := typed.replace(".", ""):
        expected = sum(reads for other, reads in PLATES.items() if within_one_edit(plate, other))
        assert city.search(plate=typed, fuzzy=True).total == expected


@settings(max_examples=30)
@given(st.integers(-30, 200), st.integers(1, 200), st.booleans())
def test_any_range_counts_and_facets_as_the_raw_reads_do(city, hour, hours, open_ended):
    start = READS["time"][0] + timedelta(hours=hour)
    end = start + timedelta(hours=1000 if open_ended else hours)
    inside = READS.filter(pl.col("time").is_between(start, end, "left"))
    bounds = {"start": start.isoformat(), "end": None if open_ended else end.isoformat()}
    assert city.search(**bounds, limit=0).total == len(inside)
    answer = city.search(**bounds, facet=["checkpoint"], limit=3)
    facet = answer.facets["checkpoint"]
    assert {v["value"]: v["count"] for v in facet} == Counter(inside["checkpoint"])
    means = dict(inside.group_by("checkpoint").agg(pl.mean("speed")).rows())
    assert {v["value"]: v["mean_speed"] for v in facet} == pytest.approx(means)
    newest = inside["time"].sort(descending=True).head(3).dt.to_string("%FT%T%.3fZ").to_list()
    assert [each["time"] for each in answer.reads] == newest


def test_filters_hold_together(city):
    district = READS["district"][0]
    expected = READS.filter(
        pl.col("speed").is_between(30, 50),
        pl.col("confidence") >= 0.9,
        pl.col("time").dt.convert_time_zone(ZONE).dt.date() == FIRST,
        district=district,
        vehicle_class="car",
    )
    answer = city.search(
        district=[district],
        vehicle_class=["car"],
        min_speed=30,
        max_speed=50,
        min_confidence=0.9,
        start=str(FIRST),
        end=str(FIRST),
        stats=True,
    )
    assert answer.total == answer.stats["reads"] == len(expected) > 0
    assert answer.stats["plates"] == expected["plate"].drop_nulls().n_unique()
    assert answer.stats["mean_speed"] == round(expected["speed"].mean(), 2)


@pytest.mark.parametrize("name", ["camera", "district", "vehicle_class", "lane", "hour", "day"])
def test_facet_counts_every_read_once(city, name):
    local = pl.col("time").dt.convert_time_zone(ZONE)
    values = READS.with_columns(hour=local.dt.hour(), day=local.dt.to_string("%F"))[name]
    facet = city.search(facet=[name], limit=0).facets[name]
    assert {value["value"]: value["count"] for value in facet} == Counter(values)


@pytest.mark.parametrize("listed", [0, 20_000])
@pytest.mark.parametrize("asked", [{}, {"plate": "*1*"}, {"plate": "A1?", "fuzzy": True}])
def test_pages_join_up_to_the_whole_answer(city, monkeypatch, asked, listed):
    monkeypatch.setattr(search, "_MAX_LISTED_PLATES", listed)
    whole = city.search(**asked, limit=10_000)
    pages = all_pages(city, **asked, limit=whole.total // 7)
    assert len(whole.reads) == whole.total
    assert [each for page in pages for each in page.reads] == whole.reads
    assert {page.total for page in pages} == {whole.total}


def test_grouping_by_plate_pages_through_every_plate(city):
    groups = [group for page in all_pages(city, group="plate", limit=40) for group in page.groups]
    assert [(g["plate"], g["reads"]) for g in groups] == sorted(
        PLATES.items(), key=lambda item: (-item[1], item[0])
    )


@pytest.mark.parametrize(
    "parameters",
    [
        {"from": "yesterday"},
        {"from": "2026-03-02", "to": "2026-02-01"},
        {"limit": "10001"},
        {"min_speed": "nan"},
        {"facet": "colour"},
        {"plat": "A1"},
        {"plate": "-"},
        {"plate": "A" * 33},
        {"cursor": "nonsense"},
    ],
)
def test_bad_parameter_is_refused(city, parameters):
    with pytest.raises(InvalidInputError):
        city.desk.search(Search.from_parameters(list(parameters.items())))
