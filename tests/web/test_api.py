import gzip
import io
import json

import httpx
import polars as pl
import pytest
from starlette.routing import Route
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.harness import Server, read
from wayside.web import ingest
from wayside.web.server import ROUTES

INGEST = "/api/v1/ingest/reads"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("api")) as running:
        yield running


def ndjson(events):
    return "\n".join(map(json.dumps, events)).encode()


def test_object_array_ndjson_and_gzip_are_found_at_once(served):
    events = [read(second, "FORMS1") for second in range(7)]
    posts = [
        {"json": events[0]},
        {"json": events[:3]},
        {"content": ndjson(events[2:5])},
        {"content": gzip.compress(ndjson(events[5:])), "headers": {"content-encoding": "gzip"}},
    ]
    with served.client(served.token("ingest")) as camera:
        for post, accepted, total in zip(posts, [1, 3, 3, 2], [1, 3, 5, 7], strict=True):
            assert camera.post(INGEST, **post).json() == {"accepted": accepted, "rejected": []}
            for plate in ("forms1", "F?RMS*"):
                assert served.owner.get(f"/api/v1/reads?plate={plate}").json()["total"] == total


def test_bad_row_is_named_in_a_200(served):
    answer = served.post(read(plate="GOOD1"), read(confidence=7))
    assert answer["accepted"] == 1
    assert [(each["row"], "confidence" in each["reason"]) for each in answer["rejected"]] == [
        (1, True)
    ]


@pytest.mark.parametrize(
    ("path", "content", "encoding", "status"),
    [
        (INGEST, b"not json", "identity", 400),
        (INGEST, b"", "identity", 400),
        (INGEST, b"{}", "gzip", 400),
        (INGEST, b"{}", "br", 400),
        (INGEST, gzip.compress(b" " * (ingest.MAX_BODY_BYTES + 1), 1), "gzip", 413),
        ("/api/v1/ingest/nothing", b"{}", "identity", 404),
        ("/api/v1/nothing", b"{}", "identity", 404),
        ("/api/v1/query", b'{"text": 1}', "identity", 400),
        ("/api/v1/query", b'{"text": "DROP TABLE reads"}', "identity", 403),
        ("/api/v1/query", b'{"text": "SELECT arrayJoin(range(6000000))"}', "identity", 413),
        ("/api/v1/tokens", b'{"name": "x", "role": "king"}', "identity", 400),
    ],
    ids=lambda value: str(value)[:30],
)
def test_refusal_has_one_shape(served, path, content, encoding, status):
    answer = served.owner.post(path, content=content, headers={"content-encoding": encoding})
    assert (answer.status_code, list(answer.json())) == (status, ["error"])


READERS = {"viewer", "analyst", "operator", "admin"}
ALLOWED = {
    ("GET", "/metrics"): READERS,
    ("GET", "/api/v1/reads"): READERS,
    ("GET", "/api/v1/track"): {"operator", "admin"},
    ("GET", "/api/v1/overview"): READERS,
    ("POST", "/api/v1/query"): READERS,
    ("GET", "/api/v1/reports/{name}"): READERS,
    ("POST", INGEST): {"ingest", "admin"},
}
BODIES = {
    "query": {"text": "SELECT 1"},
    "tokens": {"name": "walk", "role": "viewer"},
    "users": {"name": "walk", "role": "viewer", "password": "long enough"},
    "analysis": {"day": "2026-03-02"},
    "imports": {"kind": "reads", "file": "f", "fingerprint": "f"},
}


@pytest.mark.parametrize("role", [None, "ingest", *sorted(READERS)])
def test_every_route_admits_only_its_roles_and_by_default_only_admins(served, role):
    routes = {(m, r.path) for r in ROUTES if isinstance(r, Route) for m in r.methods - {"HEAD"}}
    with served.client(role and served.token(role)) as client:
        assert client.get("/healthz").json() == {"status": "ok"}
        for method, path in {route for route in routes if "/api/" in route[1]} | ALLOWED.keys():
            url = path.replace("{name}", "travel-times").replace(":int}", "").replace(":path}", "")
            query = {"plate": "A1", "purpose": "test"} if "track" in path else {"purpose": "test"}
            answer = client.request(
                method,
                url.replace("{key", "99"),
                params=query if path.endswith(("reads", "track")) else None,
                json=BODIES.get(path.rsplit("/")[-1], read()) if method == "POST" else None,
            )
            if role in ALLOWED.get((method, path), {"admin"}):
                assert answer.status_code == (404 if "{key" in path else 200), path
            else:
                assert answer.status_code == (403 if role else 401), path


def test_query_answers_columns_and_rows_or_a_file(served):
    served.post(read(plate="=1+1", camera="Export"))
    body = {"text": "SELECT time, plate FROM reads WHERE camera = 'Export'"}
    assert served.owner.post("/api/v1/query", json=body).json() == {
        "columns": ["time", "plate"],
        "rows": [["2026-03-02T08:00:00.000Z", "=1+1"]],
    }
    file = served.owner.post("/api/v1/query", json=body | {"format": "csv"})
    assert pl.read_csv(io.BytesIO(file.content))["plate"].to_list() == ["'=1+1"]


def watch(served, token, query=""):
    address = served.url.replace("http", "ws") + "/api/v1/live" + query
    return connect(address, additional_headers={"authorization": f"Bearer {token}"}, proxy=None)


def test_live_feed_shows_each_role_its_view_until_the_token_is_revoked(served):
    token = served.owner.post("/api/v1/tokens", json={"name": "night", "role": "operator"}).json()
    with (
        watch(served, token["token"], "?purpose=shift") as operator,
        watch(served, served.token("viewer")) as viewer,
    ):
        operator.recv(10), viewer.recv(10)
        served.post(read(plate="LIVE1", camera="Live"))
        (seen,), (masked,) = (json.loads(each.recv(10))["reads"] for each in (operator, viewer))
        assert (seen.pop("plate"), seen["checkpoint"], seen) == ("LIVE1", "Live", masked)
        served.owner.delete("/api/v1/tokens/night").raise_for_status()
        served.post(read(plate="LIVE2"))
        with pytest.raises(ConnectionClosed):
            operator.recv(10)


def test_live_feed_refuses_a_stranger_and_a_camera(served):
    for token, status in [("wrong", 401), (served.token("ingest"), 403)]:
        with pytest.raises(InvalidStatus, match=str(status)):
            watch(served, token)


def test_metrics_count_events(served):
    served.owner.post("/api/v1/ingest/counts", json=[read(checkpoint="L", count=1)] * 2)
    assert '{stream="counts",outcome="known"} 1\n' in served.owner.get("/metrics").text


def test_queries_whose_clients_left_give_up_their_turns(served):
    many = "(SELECT arrayJoin(range(100000)) AS n)"
    endless = {"text": f"SELECT sum(a.n * b.n + c.n) FROM {many} a, {many} b, {many} c"}
    for format in (None, "frames", "csv"):
        with pytest.raises(httpx.ReadTimeout):
            served.owner.post("/api/v1/query", json=endless | {"format": format}, timeout=0.5)
    assert served.rows("SELECT 1") == [[1]]
