"""The latest live reads, for any number of viewers. A slow viewer skips; the writer never waits."""

import threading
from collections import deque
from typing import Any

import msgspec
import polars as pl

from wayside.access.columns import Masks
from wayside.access.roles import Sight
from wayside.catalog.network import Network
from wayside.formats.export import plain_records
from wayside.ingest.ledger import Commit
from wayside.model.streams import Origin
from wayside.query.pages import placed
from wayside.store.engine import Engine

MAX_READS_PER_MESSAGE = 200

_SHOWN = ("time", "plate", "sender", "direction", "lane", "speed", "confidence", "vehicle_class")


class Update(msgspec.Struct):
    position: int
    """How many live reads have been stored since the server started."""
    skipped: int
    """How many since the previous message are not in this one."""
    reads: list[dict[str, Any]]
    """In order of arrival."""


class LiveFeed:
    def __init__(self, engine: Engine, network: Network, masks: Masks) -> None:
        self._engine = engine
        self._network = network
        self._masks = masks
        self._lock = threading.Lock()
        self._recent: deque[pl.DataFrame] = deque()
        self._recent_rows = 0
        self.position = 0

    def hear(self, commit: Commit | None) -> None:
        if commit is None or commit.added["origin"][0] != Origin.LIVE:
            return
        newest = commit.added.tail(MAX_READS_PER_MESSAGE)
        with self._lock:
            self.position += len(commit.added)
            self._recent.append(newest)
            self._recent_rows += len(newest)
            while self._recent_rows - len(self._recent[0]) >= MAX_READS_PER_MESSAGE:
                self._recent_rows -= len(self._recent.popleft())

    def since(self, position: int | None, sight: Sight) -> Update:
        """What came after an earlier update's position; with None, the latest reads."""
        with self._lock:
            now, recent = self.position, list(self._recent)
        wanted = min(now - (position or 0), MAX_READS_PER_MESSAGE)
        if not wanted:
            return Update(now, 0, [])
        places = self._network.places
        reads = (
            pl.concat(recent)
            .tail(wanted)
            .select(_SHOWN)
            .with_columns(pl.col(pl.String).replace("", None))
        )
        skipped = 0 if position is None else now - position - wanted
        return Update(now, skipped, placed(plain_records(self._masked(reads, sight)), places))

    def _masked(self, reads: pl.DataFrame, sight: Sight) -> pl.DataFrame:
        if sight is Sight.CLEAR:
            return reads
        if sight is Sight.NONE:
            return reads.drop("plate")
        pseudonym = self._masks.pseudonym("nullIf(arrayJoin({plates:Array(String)}), '')")
        plates = reads["plate"].fill_null("").to_list()
        return reads.with_columns(self._engine.query(f"SELECT {pseudonym} AS plate", plates=plates))
