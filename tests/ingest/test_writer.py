import threading

import pytest

from tests.harness import read
from wayside.catalog import network
from wayside.ingest import followers, lane, writer
from wayside.ingest.followers import Follower
from wayside.model.errors import BusyError, StoreError, TooLargeError, TransientError
from wayside.store.events import EventTable

COUNT = "SELECT count() FROM reads"


def failing_inserts(monkeypatch, times, *, after_storing=False):
    insert, calls = EventTable.insert, []

    def unreliable(table, rows):
        calls.append(rows)
        if after_storing or len(calls) > times:
            insert(table, rows)
        if len(calls) <= times:
            raise StoreError("disk")

    monkeypatch.setattr(EventTable, "insert", unreliable)
    return calls


def test_bad_rows_are_kept_with_payload_and_reason_beside_the_good(local):
    for _ in range(2):
        receipt = local.post(read(), read(1, speed="fast"), {"plate": "NOTIME", "camera": "C1"})
    assert (receipt.accepted, [each.row for each in receipt.rejected]) == (1, [1, 2])
    assert local.column(COUNT) == [1]
    (speed, sent), (time, _) = local.rows("SELECT reason, payload FROM rejects ORDER BY row")
    assert "speed" in speed
    assert '"fast"' in sent
    assert "time" in time


@pytest.mark.parametrize("after_storing", [False, True])
def test_write_that_fails_three_times_is_stored_once(local, monkeypatch, after_storing):
    assert local.search(plate="A*").total == 0
    failing_inserts(monkeypatch, 3, after_storing=after_storing)
    assert local.post(read()).accepted == 1
    assert local.column(COUNT) == [1]
    assert local.search(plate="A*").total == 1


def test_write_that_keeps_failing_is_refused_after_backing_off(local, monkeypatch):
    calls, pauses = failing_inserts(monkeypatch, 4), []
    monkeypatch.setattr(writer.time, "sleep", pauses.append)
    with pytest.raises(TransientError):
        local.post(read())
    assert (len(calls), pauses) == (4, [0.1, 0.2, 0.4])
    assert local.centre.writer.failing == {"reads"}
    assert local.post(read()).accepted == 1
    assert not local.centre.writer.failing


def test_full_queue_refuses_and_still_stores_all_that_it_took(local, monkeypatch):
    monkeypatch.setattr(lane, "MAX_QUEUED_REQUESTS", 5)
    taken = []
    with local.centre.ledgers["reads"].lock, pytest.raises(BusyError):
        taken.extend(local.submit([read(second)]) for second in range(1000))
    assert [reply.result(30).accepted for reply in taken] == [1] * len(taken)
    assert local.column(COUNT) == [len(taken)]


def test_waiting_requests_share_a_commit_and_never_write_side_by_side(local, monkeypatch):
    insert, busy = EventTable.insert, threading.Lock()

    def alone(table, rows):
        assert busy.acquire(blocking=False)
        insert(table, rows)
        busy.release()

    monkeypatch.setattr(EventTable, "insert", alone)
    with local.centre.ledgers["reads"].lock:
        replies = [local.submit([read(second)]) for second in range(300)]
    assert {reply.result(30).accepted for reply in replies} == {1}
    assert local.column("SELECT uniqExact(commit) FROM reads")[0] <= 3


def test_closing_stores_what_is_queued_and_refuses_more(local):
    replies = [local.submit([read(second)]) for second in range(50)]
    local.centre.writer.close()
    assert all(reply.done() for reply in replies)
    with pytest.raises(TransientError):
        local.submit([read()])
    assert local.column(COUNT) == [50]


def test_request_with_too_many_cameras_fails_alone(local, monkeypatch):
    monkeypatch.setattr(network, "MAX_SENDERS", 3)
    with local.centre.writer.paused():
        flood = local.submit([read(camera=f"N{number}") for number in range(4)])
        good = local.submit([read()])
    assert isinstance(flood.result(30), TooLargeError)
    assert good.result(30).accepted == 1


class Plates:
    def __init__(self):
        self.seen = []

    def study(self, rows):
        return rows["plate"].to_list()

    def record(self, connection, findings):
        self.seen += [plate for plates in findings for plate in plates]


def follow(local, task):
    return Follower("test", task, local.centre.ledgers["reads"], local.centre.catalog)


@pytest.mark.parametrize("memory", [0, 100])
def test_follower_sees_each_row_once_from_memory_or_the_store(local, monkeypatch, memory):
    monkeypatch.setattr(followers, "_MAX_ROWS_IN_MEMORY", memory)
    task = Plates()
    follower = follow(local, task)
    local.post(read(0, "A"), read(1, "B"))
    follower.catch_up()
    local.post(read(1, "B"), read(2, "C"))
    local.reopen()
    follower = follow(local, task)
    local.load([read(3, "D")])
    follower.catch_up()
    follower.catch_up()
    assert sorted(task.seen) == ["A", "B", "C", "D"]


def test_follower_that_keeps_up_does_not_read_the_store(local, monkeypatch):
    task = Plates()
    follower = follow(local, task)
    monkeypatch.delattr(EventTable, "committed")
    local.post(read(0, "A"))
    local.post(read(1, "B"))
    follower.catch_up()
    assert task.seen == ["A", "B"]


def test_follower_sees_rows_of_a_write_that_failed_halfway(local, monkeypatch):
    task = Plates()
    follower = follow(local, task)
    failing_inserts(monkeypatch, 1, after_storing=True)
    local.post(read(0, "A"))
    follower.catch_up()
    assert task.seen == ["A"]
