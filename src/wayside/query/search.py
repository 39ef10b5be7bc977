"""Plate search: plans the fewest queries that answer a `Search`."""

import threading
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from datetime import UTC, date, datetime
from typing import Any
from zoneinfo import ZoneInfo

import msgspec
import polars as pl

from wayside.access.columns import PSEUDONYM, Masks
from wayside.access.roles import Sight
from wayside.catalog.network import Network
from wayside.formats.export import plain_records
from wayside.model.errors import ForbiddenError
from wayside.query import summaries
from wayside.query.filters import Filter, filter_of
from wayside.query.pages import Listing, cursor_after, placed
from wayside.query.patterns import Pattern
from wayside.query.plate_index import PlateIndex
from wayside.query.request import Answer, Cursor, Search
from wayside.store.engine import Engine
from wayside.store.totals import SenderTotals

_FEW_PLATES = 100
_MAX_LISTED_PLATES = 20_000
"""With more matches than this, the engine tests the pattern rather than a list."""

_NO_SUCH_PLATE = "-"
_RANK = "multiIf(match(t.plate, {same:String}), 0, match(t.plate, {alike:String}), 1, 2)"


class Searcher:
    def __init__(
        self,
        engine: Engine,
        index: PlateIndex,
        totals: SenderTotals,
        network: Network,
        masks: Masks,
        zone: ZoneInfo,
        last_commit: Callable[[], int],
    ) -> None:
        self._engine = engine
        self._index = index
        self._totals = totals
        self._network = network
        self._masks = masks
        self._zone = zone
        self._heavy = threading.Semaphore(2)
        self._last_commit = last_commit

    def search(self, search: Search, sight: Sight, *, literal: bool = False) -> Answer:
        """With `literal`, the plate has no wildcards."""
        # These hold every plate of their range in memory, so they take turns.
        with self._heavy if search.stats or search.group else nullcontext():
            return self._search(search, sight, literal)

    def _search(self, search: Search, sight: Sight, literal: bool) -> Answer:
        at = Cursor.decode(search.cursor) if search.cursor else Cursor(self._last_commit(), 0)
        if search.group and sight is Sight.NONE:
            raise ForbiddenError("Your role sees no plates, so it cannot group by them.")
        pattern = self._pattern(search, sight, literal)
        selected = filter_of(search, self._network.places, self._zone)
        total = at.total if search.cursor else None
        broad = pattern is None
        if pattern and pattern.is_exact:
            if total is None and selected.is_empty:
                total = self._index.reads_of(pattern.text)
            selected = replace(selected, few_plates=True).where(
                "t.plate = {plate:String}", plate=pattern.text
            )
        elif pattern:
            matches = self._index.find(pattern)
            if total is None and selected.is_empty:
                total = int(matches["reads"].sum())
            if total is not None and not (search.limit or search.facet or search.stats):
                return Answer(total)
            selected = _among(selected, pattern, matches["plate"])
            broad = not pattern.fuzzy and not selected.few_plates

        answer = Answer(0)
        if search.facet:
            places = self._network.places
            answer.facets = summaries.facets(
                self._engine, self._totals, selected, search.facet, places, self._zone
            )
            if total is None:
                total = sum(value["count"] for value in answer.facets[search.facet[0]])
        if search.stats:
            answer.stats = plain_records(summaries.statistics(self._engine, selected))[0]
            if sight is Sight.NONE:
                del answer.stats["plates"]
        rank = _RANK if pattern and pattern.fuzzy else None
        listing = Listing(self._engine, selected, self._masks.columns("reads", sight), rank)
        if search.limit and not search.group:
            return self._with_reads(answer, listing, at, search.limit, total, broad)
        answer.total = summaries.count(self._engine, selected) if total is None else total
        return self._with_plates(answer, listing, at, search.limit) if search.group else answer

    def _with_reads(
        self,
        answer: Answer,
        listing: Listing,
        at: Cursor,
        limit: int,
        total: int | None,
        broad: bool,
    ) -> Answer:
        days: list[tuple[date, int]] = []
        if broad:
            days = summaries.count_by_day(self._engine, listing.selected)
            total = sum(reads for _, reads in days) if total is None else total
            # The cursor's own day is left out: it is not known how much of it remains.
            begun = datetime.fromtimestamp(at.time_ms / 1000, UTC).date()
            days = [(day, reads) for day, reads in days if day < begun]
        rows = listing.reads(at, limit + 1, days)
        if days and len(rows) <= limit < sum(reads for _, reads in days):
            rows = listing.reads(at, limit + 1, [])  # Some of those counted came after the cursor.
        if total is None:
            complete = len(rows) <= limit
            total = len(rows) if complete else summaries.count(self._engine, listing.selected)
        answer.total = total
        if len(rows) > limit:
            rows = rows.head(limit)
            answer.next = cursor_after(rows, msgspec.structs.replace(at, total=total)).encode()
        answer.reads = placed(listing.records(rows), self._network.places)
        return answer

    def _with_plates(self, answer: Answer, listing: Listing, at: Cursor, limit: int) -> Answer:
        rows = listing.plates(at, limit + 1)
        if len(rows) > limit:
            answer.next = Cursor(at.commit, answer.total, skip=at.skip + limit).encode()
        answer.groups = listing.records(rows.head(limit))
        return answer

    def _pattern(self, search: Search, sight: Sight, literal: bool) -> Pattern | None:
        if search.plate is None:
            return None
        pattern = Pattern.parse(search.plate, fuzzy=search.fuzzy)
        if sight is Sight.CLEAR:
            return replace(pattern, literal=literal)
        if sight is Sight.NONE:
            raise ForbiddenError("Your role sees no plates, so it cannot search by them.")
        if pattern.fuzzy or not PSEUDONYM.fullmatch(pattern.text):
            raise ForbiddenError("An analyst searches by a whole pseudonym, not by a plate.")
        return Pattern(self._plate_behind(pattern.text), literal=True)

    def _plate_behind(self, pseudonym: str) -> str:
        sql = f"""SELECT plate FROM (SELECT DISTINCT plate FROM reads WHERE plate != '')
            WHERE {self._masks.pseudonym("materialize(plate)")} = {{pseudonym:String}} LIMIT 1
            SETTINGS query_plan_filter_push_down = 0, optimize_use_projections = 0"""
        found = self._engine.query(sql, pseudonym=pseudonym)["plate"]
        return found.item() if len(found) else _NO_SUCH_PLATE


def _among(selected: Filter, pattern: Pattern, plates: pl.Series) -> Filter:
    ranking: dict[str, Any] = {
        "same": replace(pattern, fuzzy=False).regex(),
        "alike": pattern.look_alike_regex(),
    }
    if len(plates) > _MAX_LISTED_PLATES:
        condition = "t.plate != '' AND match(t.plate, {regex:String})"
        return selected.where(condition, regex=pattern.regex(), **ranking)
    selected = replace(selected, few_plates=len(plates) <= _FEW_PLATES)
    return selected.where("t.plate IN {plates:Array(String)}", plates=plates.to_list(), **ranking)
