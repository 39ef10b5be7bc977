"""A real server is stopped under load, and what it acknowledged is compared with what it holds."""

import itertools
import random
import signal
import threading
import time
from collections import Counter

import httpx

from tests.harness import read

KILLS = 6
SENDERS = 4


class Sender:
    """Posts until the server goes. It sends some reads again in other batches, and revises some."""

    def __init__(self, name, seed):
        self.camera, self.random = name, random.Random(seed)
        self.sent, self.acknowledged, self.unanswered = [], [], []
        self.answered = threading.Event()

    def batch(self):
        new = []
        for number in range(len(self.sent), len(self.sent) + self.random.choice([1, 40, 400])):
            seconds = number * 7 % 90 * 86_400 + number  # Over four monthly partitions.
            plate, speed = f"{self.camera}N{number}", number % 100
            new.append(read(seconds, plate, self.camera, speed=speed, id=plate * (number % 2)))
        again = self.random.sample(self.sent, min(len(self.sent), 10))
        self.sent += new
        revised = [each | {"confidence": 1} for each in again[:1] if each["id"]]
        return again + new + (revised if self.random.random() < 0.2 else [])

    def post_until_refused(self, client):
        with client:
            for _ in range(10_000):
                self.unanswered = self.batch()
                try:
                    client.post("/api/v1/ingest/reads", json=self.unanswered).raise_for_status()
                except httpx.HTTPError:
                    return
                self.acknowledged += self.unanswered
                self.answered.set()


def stop_under_load(server, senders, how, delay):
    token = server.token("ingest")
    threads = []
    for sender in senders:
        sender.answered.clear()
        threads.append(
            threading.Thread(target=sender.post_until_refused, args=[server.client(token)])
        )
        threads[-1].start()
    assert all(sender.answered.wait(60) for sender in senders)
    time.sleep(delay)
    code = server.stop(how)
    for thread in threads:
        thread.join()
    server.start()
    return code


def check(server, senders):
    rows = server.rows("SELECT plate, camera, speed, confidence FROM reads")
    stored = Counter(row[0] for row in rows)
    acknowledged = list(itertools.chain(*(sender.acknowledged for sender in senders)))
    assert set(stored.values()) == {1}
    assert {each["plate"] for each in acknowledged} <= stored.keys()
    revised = {plate for plate, _, _, confidence in rows if confidence}
    assert {each["plate"] for each in acknowledged if "confidence" in each} <= revised

    def search(query):
        return server.owner.get(f"/api/v1/reads?limit=0&{query}").json()

    rolled_up = search("facet=camera")["facets"]["camera"]
    assert {each["value"]: each["count"] for each in rolled_up} == Counter(row[1] for row in rows)
    speeds = sum(each["count"] * each["mean_speed"] for each in rolled_up)
    assert round(speeds) == sum(row[2] for row in rows)
    assert search("plate=*N*")["total"] == len(rows)
    return stored


def test_sigkill_under_load_loses_and_doubles_nothing(server):
    senders, pauses = [Sender(f"S{seed}", seed) for seed in range(SENDERS)], random.Random(1)
    for _ in range(KILLS):
        stop_under_load(server, senders, signal.SIGKILL, pauses.uniform(0.1, 1.0))
        check(server, senders)
        for sender in senders:
            server.post(*sender.unanswered)
    assert len(check(server, senders)) == sum(len(sender.sent) for sender in senders)


def test_sigterm_answers_all_that_it_stored_and_exits_cleanly(server):
    senders = [Sender(f"S{seed}", seed) for seed in range(SENDERS)]
    assert stop_under_load(server, senders, signal.SIGTERM, 0.3) == 0
    acknowledged = {each["plate"] for sender in senders for each in sender.acknowledged}
    assert check(server, senders).keys() == acknowledged
