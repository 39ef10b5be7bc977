"""The console's pages over HTTP, without a browser."""

import html
import re
from datetime import UTC, datetime, timedelta

import pytest
from starlette.testclient import TestClient

from tests.harness import START, Local, read
from wayside.access.roles import Principal, Role
from wayside.app.desk import Desk
from wayside.model.errors import StoreError
from wayside.web.console.rendering import content_policy
from wayside.web.server import create_app

PASSWORD = "correct horse"
PLATE = "A123BC59"
PAGES = ["/", "/search", "/track", "/reports/travel-times"]
PARTIAL = {"hx-request": "true"}


@pytest.fixture
def city(tmp_path):
    with Local(tmp_path / "data", 'timezone = "Asia/Yekaterinburg"') as opened:
        yield opened


def stranger(city, origin="http://testserver"):
    return TestClient(create_app(city.centre), base_url=origin, follow_redirects=False)


def visitor(city, role="operator", purpose="case 1", tables=None):
    client = stranger(city)
    code = city.centre.accounts.create_link(Principal(role, Role(role), tables))
    client.get("/login/link", params={"code": code})
    client.post("/purpose", data={"purpose": purpose})
    return client


def log_in(city, client, **form):
    city.desk.set_user(Principal("olga", Role.OPERATOR), PASSWORD)
    return client.post("/login", data={"name": "olga", "password": PASSWORD, **form})


def words(response):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


def link(response, pattern):
    return html.unescape(re.search(f'href="([^"]*)"[^>]*>{pattern}', response.text)[1])


def test_a_stranger_logs_in_and_returns_to_the_wanted_page(city):
    client = stranger(city)
    sent_to = client.get("/search?plate=A1*").headers["location"]
    assert "wayside user add" in client.get(sent_to).text
    assert 'name="next" value="/search?plate=A1*"' in client.get(sent_to).text

    answer = log_in(city, client, next="/search?plate=A1*")

    assert answer.headers["location"] == "/search?plate=A1*"
    cookie = answer.headers.get_list("set-cookie")[0].lower()
    assert "httponly" in cookie
    assert "samesite=strict" in cookie
    assert "secure" not in cookie
    assert "wayside user add" not in stranger(city).get("/login").text


def test_the_cookie_is_secure_over_https(city):
    answer = log_in(city, stranger(city, "https://testserver"))
    assert "Secure" in answer.headers.get_list("set-cookie")[0]


def test_logging_in_returns_only_to_local_paths(city):
    client = stranger(city)
    log_in(city, client)
    for wanted in ["//a.invalid", "/\\a.invalid", "https://a.invalid", "/\t/a.invalid", "/\n"]:
        assert client.get("/login", params={"next": wanted}).headers["location"] == "/"


def test_bad_log_ins_are_refused_with_a_page(city):
    client = stranger(city)
    assert "password is wrong" in log_in(city, client, password="not this one").text
    assert client.post("/login", content=b"\xff=%ff&&=").status_code == 401
    huge = client.post("/login", content=b"x" * 100_000)
    assert (huge.status_code, huge.headers["content-type"]) == (413, "text/html; charset=utf-8")
    assert not client.cookies


def test_posts_from_another_origin_are_refused(city):
    client = visitor(city)
    for path in ["/login", "/logout", "/purpose"]:
        assert client.post(path, headers={"origin": "http://testserver:81"}).status_code == 403
    assert client.get("/").status_code == 200


def test_a_link_works_once_and_survives_a_link_checker(city):
    address = "/login/link?code=" + city.centre.accounts.create_link(Principal("a", Role.VIEWER))
    client = stranger(city)
    client.head(address)
    client.get(address)
    assert client.get("/").status_code == 200
    assert client.get(address).headers["location"] == "/"
    assert "used up" in stranger(city).get(address).text


def test_logging_out_ends_the_session_and_forgets_the_purpose(city):
    client = visitor(city)
    kept = dict(client.cookies)
    client.post("/logout")
    assert not client.cookies
    client.cookies.update(kept)
    poll = client.get("/", headers=PARTIAL | {"hx-current-url": "http://testserver/track"})
    assert poll.headers["hx-redirect"] == "/login?next=%2Ftrack"


def test_every_page_of_an_empty_folder_renders_with_its_headers(city):
    client = visitor(city)
    for path in [*PAGES, "/track?plate=X1", "/search?stats=true&group=plate"]:
        answer = client.get(path)
        assert answer.status_code == 200, path
        assert "unsafe" not in answer.headers["content-security-policy"]
        assert answer.headers["cache-control"] == "no-store"
        assert answer.headers["x-content-type-options"] == "nosniff"
    assert "wayside import reads" in client.get("/").text
    module = client.get("/static/vendor/maplibre-gl.mjs")
    assert module.headers["content-type"].startswith("text/javascript")


def test_the_policy_names_a_host_only_for_tiles():
    assert "http" not in content_policy(None)
    policy = content_policy("https://tiles.invalid:8443/{z}/{x}/{y}.png?key=1")
    assert "connect-src 'self' https://tiles.invalid:8443;" in policy


def test_old_reads_are_shown_as_history_on_the_citys_clock(city):
    city.load([read()])
    client = visitor(city)
    live = words(client.get("/"))
    assert "as of 2 Mar 2026, 13:00" in live
    assert "No checkpoint has coordinates" in live
    assert "1 read from 2 Mar 2026, 12:01 to 2 Mar 2026, 13:01" in words(client.get("/search"))
    assert "1 read since" in words(client.get("/search?from=2026-03-02T13:00"))
    assert "0 reads since" in words(client.get("/search?from=2026-03-02T13:01"))


def test_the_default_range_does_not_limit_a_plate(city):
    city.post(read(), read((datetime.now(UTC) - START).total_seconds() - 5))
    client = visitor(city)
    first = client.get("/search")
    assert "1 read in the last hour" in words(first)
    assert '<input type="hidden" name="range" value="">' in first.text
    assert "2 reads in all time" in words(client.get(f"/search?plate={PLATE}"))


def test_plates_wait_for_a_purpose_which_is_audited_and_never_in_a_link(city):
    city.post(read())
    client = visitor(city, purpose="")
    for path in ["/search", "/search?purpose=borrowed", "/track?plate=a123bc59"]:
        page = client.get(path)
        assert "State a purpose to see plates" in page.text
        assert PLATE not in page.text

    client.post("/purpose", data={"purpose": "дело 7; x=1"})
    page = client.get("/search")

    assert PLATE in page.text
    assert not re.search(r'href="[^"]*purpose', page.text)
    audited = city.centre.audit.after(0, 100).select("user", "action", "purpose").rows()
    assert audited[-1] == ("operator", "search", "дело 7; x=1")
    assert client.post("/purpose", data={"purpose": "x" * 501}).status_code == 400


def test_an_analyst_tracks_by_pseudonym_and_sees_no_plate(city):
    city.post(read(), read(60, camera="C2"))
    client = visitor(city, "analyst")
    found = client.get("/search")
    track = client.get(link(found, "[0-9A-F]{16}<"))
    assert "1 trip" in words(track)
    assert PLATE not in found.text + track.text
    assert "whole pseudonym" in client.get(f"/search?plate={PLATE}").text


def test_roles_and_table_limits_hold(city):
    city.post(read())
    viewer = visitor(city, "viewer")
    for path in ["/track", "/search?plate=A*", "/search?group=plate"]:
        assert viewer.get(path).status_code == 403
    sender = visitor(city, "ingest")
    assert {sender.get(path).status_code for path in PAGES} == {403}
    limited = visitor(city, tables=frozenset({"reads"}))
    assert limited.get("/").status_code == 403
    assert PLATE in limited.get("/search?range=all").text


def test_paging_shows_each_read_once(city):
    city.post(*(read(n // 7, f"P{n:03}") for n in range(120)))
    client = visitor(city)
    for address in ["/search", "/search?plate=P*&group=plate&stats=true"]:
        pages = [client.get(address)]
        while "Show more" in pages[-1].text:
            pages.append(client.get(link(pages[-1], "Show more"), headers=PARTIAL))
        plates = re.findall(r">(P\d{3})<", "".join(page.text for page in pages))
        assert sorted(plates) == [f"P{n:03}" for n in range(120)]


def test_a_fuzzy_search_labels_matches_and_shows_what_was_read(city):
    city.post(read(plate="a123 bc59"), read(1, "A123BC58"), read(2, "A123BC5W"))
    shown = words(visitor(city).get(f"/search?plate={PLATE}&fuzzy=true"))
    assert re.search(f"{PLATE} exact read as a123 bc59.*C58 look-alike.*C5W one edit", shown)


def test_a_facet_narrows_and_its_chip_widens(city):
    city.post(read(vehicle_class="bus & coach"), read(1, vehicle_class="car"))
    client = visitor(city)
    narrowed = client.get(link(client.get("/search"), "bus &amp; coach"))
    assert "1 read from" in words(narrowed)
    assert "2 reads from" in words(client.get(link(narrowed, "Class: ")))


def test_a_read_too_old_for_the_track_still_opens_its_trip(city):
    later = timedelta(days=3).total_seconds()
    city.post(read(camera="Old gate"), *(read(later + n) for n in range(2001)))
    client = visitor(city)
    assert "Only the newest 2,000" in client.get(f"/track?plate={PLATE}").text
    assert "Old gate" in client.get(f"/track?plate={PLATE}&at=2026-03-02T08:00:00Z").text


def test_the_report_shows_the_busiest_link_and_bounds_its_table(city):
    city.post(
        *(read(n * 300 + s, f"P{n}", c) for n in range(210) for s, c in [(0, "A"), (90, "B")])
    )
    client = visitor(city, "viewer")
    page = client.get("/reports/travel-times?period=5m")
    assert "A → B 210 90" in words(page)
    assert "first 200 of 210 periods" in words(page)
    assert client.get(link(page, "Download CSV")).text.count("\n") == 211
    assert client.get(link(page, "Download Excel")).content.startswith(b"PK")
    assert "No vehicle drove" in client.get("/reports/travel-times?start=B&end=A").text


def test_bad_input_is_explained_beside_the_form(city):
    city.post(read())
    client = visitor(city)
    for path in [
        "/search?from=yesterday",
        "/search?from=2026-03-05&to=2026-03-01",
        "/search?range=forever",
        "/search?min_speed=fast",
        "/search?cursor=!",
        "/search?plate=" + "A" * 99,
        "/track?plate=A1&at=noon",
        "/reports/travel-times?period=2h",
        "/reports/travel-times?from=soon",
        "/reports/travel-times?from=2020-01-01&to=2026-01-01",
    ]:
        page = client.get(path)
        assert page.status_code == 400, path
        assert 'class="note problem"' in page.text, path


@pytest.mark.parametrize(("error", "status"), [(StoreError, 503), (KeyError, 500)])
def test_a_failure_never_shows_its_own_words(city, monkeypatch, error, status):
    def fail(*_):
        raise error("the engine's words")

    client = visitor(city)
    monkeypatch.setattr(Desk, "overview", fail)
    for headers in [{}, PARTIAL]:
        page = client.get("/", headers=headers)
        assert page.status_code == status
        assert "server's log" in words(page)
        assert "engine" not in page.text


def test_an_unknown_address_is_a_page_only_for_browsers(city):
    client, browser = visitor(city), {"accept": "text/html"}
    assert "no page at this address" in client.get("/nowhere", headers=browser).text
    assert "error" in client.get("/nowhere").json()
    assert "error" in client.get("/api/v1/nowhere", headers=browser).json()
