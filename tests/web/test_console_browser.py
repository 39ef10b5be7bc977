"""The console in Chromium, against a server in its own process."""

import json
import re
import shutil
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.harness import Local, Server
from wayside.access.roles import Principal, Role

PASSWORD = "correct horse"
PLATE = "A123BC59"
ZONE = "Asia/Yekaterinburg"
MARKUP = "<img src=x onerror=alert(1)>\"'"
CHROMIUM_FLAGS = [
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
CHECKPOINTS = [
    {"checkpoint": "W", "name": "West gate", "latitude": 58.0, "longitude": 56.20},
    {"checkpoint": "M", "name": MARKUP, "latitude": 58.0, "longitude": 56.22},
    {"checkpoint": "E", "name": "East gate", "latitude": 58.0, "longitude": 56.24},
]
MAP_CENTRE_LIFT = 20
"""A map is fitted clear of its legend, which lifts its middle by this many pixels."""

expect.set_options(timeout=20_000)


def ago(seconds, plate, checkpoint):
    time = datetime.now(UTC) - timedelta(seconds=seconds)
    return {"time": time.isoformat(), "plate": plate, "checkpoint": checkpoint, "speed": 42}


def prepare(data, settings=""):
    with Local(data, f'timezone = "{ZONE}"\nname = {json.dumps(MARKUP)}\n{settings}') as local:
        local.load([place | {"district": MARKUP} for place in CHECKPOINTS], "checkpoints")
        trips = [(7200, "E"), (7100, "M"), (300, "W"), (200, "M"), (100, "E")]
        local.load([ago(seconds, PLATE, checkpoint) for seconds, checkpoint in trips])
        local.load([ago(1000 + n, f"P{n}", "W") for n in range(60)])
        for role in (Role.OPERATOR, Role.VIEWER):
            local.desk.set_user(Principal(role.value, role), PASSWORD)
        return local.centre.accounts.create_link(Principal("guest", Role.VIEWER))


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium on PATH")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        yield launched
        launched.close()


@pytest.fixture(scope="module")
def city(browser, tmp_path_factory):
    data = tmp_path_factory.mktemp("console") / "data"
    code = prepare(data)
    with Server(data) as server:
        server.link = f"{server.url}/login/link?code={code}"
        yield server


@pytest.fixture
def page(browser, city):
    """Fails its test on an error in the console, or on a request to a host not in `page.hosts`."""
    context = browser.new_context(base_url=city.url, timezone_id="America/Lima")
    page, addresses = context.new_page(), []
    page.errors, page.hosts = [], {urlsplit(city.url).netloc}
    page.on("console", lambda note: note.type == "error" and page.errors.append(note.text))
    page.on("pageerror", lambda error: page.errors.append(str(error)))
    page.on("websocket", lambda socket: addresses.append(socket.url))
    context.on("request", lambda request: addresses.append(request.url))
    yield page
    context.close()
    assert page.errors == []
    assert {urlsplit(address).netloc for address in addresses} - {""} <= page.hosts


@pytest.fixture
def other_site():
    """A second origin, which has no content and notes what it is asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(204)
            self.send_header("access-control-allow-origin", "*")
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{site.server_port}", asked
        site.shutdown()


def log_in(page, name, address="/", purpose=None):
    page.goto(address)
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
    expect(page.get_by_role("button", name="Log out")).to_be_visible()
    if purpose:
        page.locator("button.purpose").click()
        page.locator("#purpose-editor").get_by_label("Purpose").fill(purpose)
        page.keyboard.press("Enter")
        expect(page.locator("button.purpose")).to_contain_text(purpose)


def click_middle_checkpoint(page, outcome, text):
    """The map draws on a canvas in its own time, so this clicks until the marker is there."""
    box = page.locator("#map").bounding_box()
    for _ in range(40):
        page.mouse.click(
            box["x"] + box["width"] / 2, box["y"] + box["height"] / 2 - MAP_CENTRE_LIFT
        )
        page.wait_for_timeout(500)
        if page.locator(outcome, has_text=text).count():
            return
    pytest.fail("The map shows no checkpoint in its middle.")


def test_a_live_read_appears_in_city_time_and_opens_its_track(page, city):
    log_in(page, "operator")
    expect(page.get_by_text("Plates are hidden until")).to_be_visible()
    page.get_by_role("button", name="state a purpose", exact=True).click()
    page.keyboard.type("night shift\n")
    expect(page.locator("button.purpose")).to_contain_text("night shift")
    expect(page.locator("#stream-state")).to_have_text("Connected")

    page.get_by_role("button", name="Pause").click()
    city.post(event := ago(0, "K777KK59", "W"))
    page.wait_for_timeout(700)
    expect(page.get_by_text("K777KK59")).to_have_count(0)
    page.get_by_role("button", name="Resume").click()

    time = datetime.fromisoformat(event["time"]).astimezone(ZoneInfo(ZONE))
    expect(page.locator("#reads tr").first).to_have_text(f"{time:%H:%M:%S}K777KK59West gate42")
    page.get_by_role("link", name="K777KK59").click()
    expect(page.locator("#timeline")).to_contain_text("West gate")


def test_a_search_leads_to_a_track_whose_map_and_timeline_are_linked(page):
    log_in(page, "operator", "/search", "case 12")
    page.get_by_role("link", name="Show more").click()
    expect(page.get_by_role("link", name="P59", exact=True)).to_be_visible()
    page.get_by_role("button", name="24 hours").click()
    expect(page).to_have_url(re.compile(r"/search\?range=24h$"))
    page.wait_for_load_state()

    page.keyboard.press("/")
    page.keyboard.type("a1?3*\n")
    expect(page.locator("#total")).to_have_text("5 reads in the last 24 hours")
    page.get_by_role("link", name=PLATE).first.click()

    expect(page.locator(".maplibregl-popup")).to_contain_text("East gate")
    page.get_by_role("button", name="West gate").click()
    expect(page.locator(".maplibregl-popup")).to_contain_text("West gate")
    click_middle_checkpoint(page, "#timeline button[aria-current]", MARKUP)
    page.locator("summary").last.click()
    expect(page.locator("details[open] li")).to_have_count(2)
    assert "case" not in page.url


def test_a_viewer_is_sent_no_plate(page, city):
    frames = []
    page.on(
        "websocket", lambda socket: socket.on("framereceived", lambda text: frames.append(text))
    )
    log_in(page, "viewer")
    city.post(ago(0, "M555MM59", "E"))
    expect(page.locator("#reads tr").first).to_contain_text("East gate")
    assert frames
    assert "M555" not in page.content() + "".join(frames)

    page.get_by_role("link", name="Search").click()
    expect(page.locator("#results")).to_contain_text("East gate")
    expect(page.locator("#plate, .plate, a[href^='/track']")).to_have_count(0)
    assert PLATE not in page.content()


def test_markup_in_users_text_stays_text(page, city):
    def expect_text(selector, text=MARKUP):
        expect(page.locator(selector).first).to_contain_text(text)
        expect(page.locator("img[src=x], main b")).to_have_count(0)

    log_in(page, "operator", purpose=MARKUP)
    city.post(ago(0, "<b>1</b>", "M") | {"vehicle_class": MARKUP, "camera": MARKUP})
    expect_text("#reads tr", "<B>1</B>" + MARKUP)
    click_middle_checkpoint(page, ".maplibregl-popup", MARKUP)
    expect_text(".place .hint")

    page.get_by_role("link", name="Show its reads").click()
    expect_text("#results", "read as <b>1</b>")
    page.get_by_role("link", name="<B>1</B>").click()
    expect_text(".maplibregl-popup")

    page.get_by_role("link", name="Travel times").click()
    expect_text(".links")
    page.locator("#travel-times canvas").first.hover()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    assert "median_seconds" in download.value.path().read_text()


def test_a_link_clicked_on_another_site_logs_in_until_logging_out(page, city):
    page.goto(f'data:text/html,<a href="{city.link}">Open</a>')
    page.get_by_role("link").click()
    page.get_by_role("button", name="Log out").click()
    expect(page.get_by_label("Password")).to_be_visible()


def test_a_lost_connection_shows_and_heals(page, city):
    log_in(page, "viewer")
    expect(page.locator("#stream-state")).to_have_text("Connected")

    page.context.set_offline(True)
    expect(page.locator("#offline")).to_be_visible()
    expect(page.locator("#stream-state")).to_have_text("Disconnected")
    city.post(ago(0, PLATE, "Newly installed"))
    page.context.set_offline(False)

    expect(page.locator("#offline")).to_be_hidden()
    expect(page.locator("#reads tr", has_text="Newly installed")).to_have_count(1)
    expect(page.locator("#legend")).to_contain_text("1 checkpoint without coordinates")
    page.errors = [error for error in page.errors if not re.search("DISCONNECTED|htmx", error)]


def test_pages_fit_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    log_in(page, "operator", "/search", "a purpose that is far too long for a phone's header")
    for address in ["/", "/search?stats=true", f"/track?plate={PLATE}", "/reports/travel-times"]:
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, address


def test_configured_tiles_are_fetched_and_credited_as_text(page, other_site, tmp_path):
    host, asked = other_site
    tiles = f'tile_url = "http://{host}/{{z}}/{{x}}/{{y}}.png"'
    prepare(tmp_path / "data", f"{tiles}\ntile_attribution = {json.dumps(MARKUP)}")
    with Server(tmp_path / "data") as server:
        page.hosts = {host, urlsplit(server.url).netloc}
        with page.context.expect_event("response", lambda answer: host in answer.url):
            log_in(page, "viewer", server.url)
        expect(page.locator(".attribution")).to_have_text(MARKUP)
        page.goto("about:blank")
    assert re.fullmatch(r"/\d+/\d+/\d+\.png", asked[0])
