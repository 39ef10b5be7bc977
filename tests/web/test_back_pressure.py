import asyncio

import httpx

from tests.harness import read
from wayside.access.roles import Principal, Role
from wayside.ingest import lane, writer
from wayside.model.errors import StoreError
from wayside.store.events import EventTable
from wayside.web.server import create_app


def client_of(local):
    token = local.desk.create_token(Principal("camera", Role.INGEST))
    return httpx.AsyncClient(
        transport=httpx.ASGITransport(create_app(local.centre)),
        base_url="http://wayside",
        headers={"authorization": f"Bearer {token}"},
    )


def test_full_queue_answers_429_and_stores_the_rest(local, monkeypatch):
    monkeypatch.setattr(lane, "MAX_QUEUED_REQUESTS", 2)

    async def flood(client):
        with local.centre.writer.paused():
            posts = [
                asyncio.create_task(client.post("/api/v1/ingest/reads", json=read(second)))
                for second in range(20)
            ]
            await asyncio.wait(posts, return_when=asyncio.FIRST_COMPLETED)
        return await asyncio.gather(*posts)

    answers = asyncio.run(flood(client_of(local)))
    refused = [answer for answer in answers if answer.status_code != 200]
    assert {(each.status_code, each.headers["retry-after"]) for each in refused} == {(429, "1")}
    assert local.column("SELECT count() FROM reads") == [20 - len(refused)]


def test_failing_store_answers_503_without_the_engines_words(local, monkeypatch):
    def fail(*_):
        raise StoreError("no room for A123BC59")

    monkeypatch.setattr(EventTable, "insert", fail)
    monkeypatch.setattr(writer, "RETRY_DELAYS_SECONDS", ())
    answer = asyncio.run(client_of(local).post("/api/v1/ingest/reads", json=read()))
    assert (answer.status_code, answer.headers["retry-after"]) == (503, "5")
    assert "A123BC59" not in answer.text
