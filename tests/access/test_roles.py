import re

import polars as pl
import pytest

from tests.harness import Local, read
from wayside.access.columns import tables_for
from wayside.access.roles import Sight
from wayside.model.errors import ForbiddenError, InvalidInputError, PurposeRequiredError
from wayside.query.request import Search

PLATE = "A123BC59"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with Local(tmp_path_factory.mktemp("roles")) as local:
        local.post(read(0, id=PLATE), read(60, camera="C2"), read(30, "Z1"), read(speed=PLATE))
        local.analyze()
        yield local


def result(desk, text, purpose=None):
    return pl.concat(desk.query(text, purpose))


@pytest.mark.parametrize("role", ["viewer", "analyst"])
def test_role_without_plates_meets_none_in_any_answer(store, role):
    desk = store.as_role(role)
    answers = [result(desk, f"SELECT * FROM {t}").rows() for t in tables_for(desk.who)]
    answers = [rows for rows in answers if rows]
    assert len(answers) >= 4
    answers += [desk.search(Search(limit=2, stats=True)), desk.overview()]
    answers.append(store.centre.live.since(None, desk.watch(None)))
    assert all(answers)
    assert PLATE not in str(answers)


@pytest.mark.parametrize("column", ["plate", "plate_read", "id"])
def test_viewer_cannot_filter_on_a_personal_column(store, column):
    with pytest.raises(InvalidInputError):
        result(store.as_role("viewer"), f"SELECT count() FROM reads WHERE {column} = '{PLATE}'")


@pytest.mark.parametrize("order", ["", "ORDER BY origin"])
def test_viewer_cannot_tell_journeys_from_the_order_of_reads_or_from_legs(store, order):
    desk = store.as_role("viewer")
    assert result(desk, f"SELECT camera FROM reads {order}")["camera"].to_list() == [
        "C1",
        "C1",
        "C2",
    ]
    with pytest.raises(InvalidInputError):
        result(desk, "SELECT departed, seconds FROM legs")


@pytest.mark.parametrize("role", ["viewer", "analyst"])
@pytest.mark.parametrize("plate", [PLATE, "A*", "?" * 16])
def test_role_without_plates_cannot_search_by_one(store, role, plate):
    with pytest.raises(ForbiddenError):
        store.as_role(role).search(Search(plate=plate, limit=0))


def test_analyst_follows_a_journey_by_one_pseudonym_everywhere(store):
    desk = store.as_role("analyst")
    pseudonym = result(desk, "SELECT plate FROM legs").item()
    assert re.fullmatch("[0-9A-F]{16}", pseudonym)
    assert result(desk, f"SELECT count() FROM reads WHERE plate = '{pseudonym}'").item() == 2
    assert result(desk, f"SELECT count() FROM reads WHERE plate = '{PLATE}'").item() == 0
    assert [each["plate"] for each in desk.search(Search(plate=pseudonym)).reads] == [pseudonym] * 2
    assert desk.track(pseudonym, None, None, None).plate == pseudonym
    assert desk.search(Search(group="plate")).groups[0]["plate"] == pseudonym
    assert store.centre.live.since(None, Sight.PSEUDONYMS).reads[0]["plate"] == pseudonym
    assert desk.search(Search(plate="0" * 16)).total == 0


def test_error_does_not_show_the_pseudonym_key(store):
    with pytest.raises(InvalidInputError) as refusal:
        result(store.as_role("analyst"), "SELECT * FROM reads WHERE intDiv(1, length(plate) - 16)")
    key = store.centre.catalog.fact("pseudonym-key")
    assert not re.search(f"{key[0]}|{key[1]}|{PLATE}", str(refusal.value))


@pytest.mark.parametrize("role", ["operator", "admin"])
@pytest.mark.parametrize(
    "text",
    [
        "SELECT * FROM legs",
        "SELECT count() FROM reads WHERE plate = 'A'",
        "SELECT payload FROM rejects",
    ],
)
def test_query_that_can_reveal_plates_needs_a_purpose_and_is_audited(store, role, text):
    with pytest.raises(PurposeRequiredError):
        result(store.as_role(role), text, " ")
    assert result(store.as_role(role), text, "case 7").height == 1
    entries = store.rows("SELECT user, action, query, purpose FROM audit ORDER BY id DESC")
    assert entries[1] == (f"an {role}", "query", text, "case 7")


def test_operator_needs_no_purpose_for_counts_but_does_for_search_track_and_live(store):
    desk = store.as_role("operator")
    assert result(desk, "SELECT count(*) FROM reads").item() == desk.search(Search(limit=0)).total
    assert desk.watch(None) is Sight.NONE
    for search in (Search(), Search(plate=PLATE, limit=0), Search(group="plate")):
        with pytest.raises(PurposeRequiredError):
            desk.search(search)
    desk.search(Search(plate=PLATE, purpose="case 8"))
    desk.track(PLATE, None, None, "case 8")
    assert desk.watch("case 8") is Sight.CLEAR
    audited = store.rows("SELECT action, query FROM audit WHERE purpose = 'case 8' ORDER BY id")
    assert [action for action, _ in audited] == ["search", "track", "live"]
    assert PLATE in audited[0][1]


def test_only_an_admin_reads_the_audit_table(store):
    with pytest.raises(InvalidInputError, match="You may use"):
        result(store.as_role("operator"), "SELECT * FROM audit", "curious")


def test_holder_limited_to_some_tables_reaches_no_other(store):
    desk = store.as_role("operator", ["cameras"])
    assert result(desk, "SELECT count() FROM cameras").item() == 2
    with pytest.raises(InvalidInputError):
        result(desk, "SELECT 1 FROM cameras WHERE camera IN (SELECT camera FROM reads)")
    with pytest.raises(ForbiddenError):
        desk.search(Search(limit=0))
    with pytest.raises(ForbiddenError):
        store.as_role("admin", ["cameras"]).tokens()
