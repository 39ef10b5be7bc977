"""The one way into the store. A submission is answered only after its rows are on disk.

For each stream:

1. `Lane` queues submissions, and hands over a group of them.
2. The stream's own thread decodes the group and stamps its rows, beside the previous write.
3. A write slot (five in all, one per stream) de-duplicates, inserts and syncs, with retries.
4. The ledger's listeners hear of the commit.
5. Each submission gets its reply.
"""

import logging
import threading
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import polars as pl

from wayside.catalog.network import Network
from wayside.formats.events import decode_events
from wayside.ingest.lane import Lane, Submission
from wayside.ingest.ledger import Ledger
from wayside.model.batches import Batch, Tally
from wayside.model.errors import StoreError, TransientError, WaysideError
from wayside.model.streams import Origin
from wayside.store.rejects import Rejects

MAX_WRITES_AT_ONCE = 5
RETRY_DELAYS_SECONDS = (0.1, 0.2, 0.4)

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Prepared:
    group: list[Submission]
    batch: Batch
    rows: pl.DataFrame
    receipts: Sequence[object] | None
    """The reply to each request; a part of an import gets a `Tally` instead."""


class Writer:
    def __init__(
        self, ledgers: Mapping[str, Ledger], network: Network, rejects: Rejects, zone: str | None
    ) -> None:
        self._ledgers = ledgers
        self._network = network
        self._rejects = rejects
        self._zone = zone
        self.lanes = {name: Lane() for name in ledgers}
        self.tallies = dict.fromkeys(ledgers, Tally())
        self.failures: Counter[str] = Counter()
        self.failing: set[str] = set()
        """The streams whose latest write failed."""
        self._dispatching = {name: threading.Lock() for name in ledgers}
        self._slots = ThreadPoolExecutor(MAX_WRITES_AT_ONCE, "write")
        self._threads = [
            threading.Thread(target=self._serve, args=[name], name=f"lane-{name}", daemon=True)
            for name in ledgers
        ]
        for thread in self._threads:
            thread.start()

    def submit(self, stream: str, submission: Submission) -> None:
        """Queue a submission, or raise a `TransientError` at once."""
        self.lanes[stream].put(submission)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """No row is between its decoding and its commit while this is held."""
        with ExitStack() as held:
            for stream, lane in self.lanes.items():
                held.enter_context(self._dispatching[stream])
                lane.begin_write()
                held.callback(lane.end_write)
            yield

    def close(self) -> None:
        """Refuse new submissions, and finish those that are queued."""
        for lane in self.lanes.values():
            lane.close()
        for thread in self._threads:
            thread.join()
        self._slots.shutdown()

    def _serve(self, stream: str) -> None:
        while group := self.lanes[stream].take():
            with self._dispatching[stream]:
                self._dispatch(stream, group)

    def _dispatch(self, stream: str, group: list[Submission]) -> None:
        try:
            prepared = self._prepare(stream, group)
        except StoreError as error:
            self._fail(stream, group, error)
        except (Exception, pl.exceptions.PanicException) as error:
            if len(group) == 1:
                self._fail(stream, group, error)
            else:  # One sender's fault must not fail the others.
                self._dispatch(stream, group[: len(group) // 2])
                self._dispatch(stream, group[len(group) // 2 :])
        else:
            self.lanes[stream].begin_write()
            self._slots.submit(self._write, stream, prepared)

    def _prepare(self, stream: str, group: list[Submission]) -> _Prepared:
        ledger, first = self._ledgers[stream], group[0]
        if isinstance(first.payload, Batch):
            batch, receipts, origin = first.payload, None, Origin.IMPORT
        else:
            bodies = [each.payload for each in group if isinstance(each.payload, bytes)]
            decoded = decode_events(bodies, ledger.layout.stream, self._zone)
            batch, receipts, origin = decoded.batch, decoded.receipts, Origin.LIVE
        senders = self._network.senders_of(batch.rows)
        rows = ledger.stamp(batch.rows, senders, origin, first.import_id)
        return _Prepared(group, batch, rows, receipts)

    def _write(self, stream: str, prepared: _Prepared) -> None:
        try:
            tally = self._store_with_retries(stream, prepared)
            self.tallies[stream] += tally
        except (Exception, pl.exceptions.PanicException) as error:
            self._fail(stream, prepared.group, error)
            return
        finally:
            self.lanes[stream].end_write()
        self.failing.discard(stream)
        for submission, reply in zip(prepared.group, prepared.receipts or [tally], strict=True):
            submission.reply(reply)

    def _store_with_retries(self, stream: str, prepared: _Prepared) -> Tally:
        for delay in RETRY_DELAYS_SECONDS:
            try:
                return self._store(stream, prepared)
            except StoreError:
                time.sleep(delay)
        return self._store(stream, prepared)

    def _store(self, stream: str, prepared: _Prepared) -> Tally:
        batch = prepared.batch
        self._rejects.add(stream, batch.rejects, prepared.group[0].import_id)
        commit = self._ledgers[stream].append(prepared.rows)
        taken = len(commit.added) + commit.superseded_at_once
        new = max(len(commit.added) - len(commit.removed), 0)
        return Tally(new, taken - new, len(batch.rows) - taken, len(batch.rejects))

    def _fail(self, stream: str, group: list[Submission], error: BaseException) -> None:
        if isinstance(error, StoreError) or not isinstance(error, WaysideError):
            _log.error("A write to %s failed", stream, exc_info=error)
            self.failures[stream] += 1
            self.failing.add(stream)
            error = TransientError("The data could not be stored. Send it again; see the log.")
        for submission in group:
            submission.reply(error)
