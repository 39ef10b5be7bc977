"""A simulated city: two weeks of history, then its reads as they happen."""

from collections.abc import Iterator
from datetime import UTC, date, datetime

import polars as pl

from wayside.app.desk import Desk
from wayside.formats.convert import convert
from wayside.model.clock import ONE_DAY
from wayside.model.streams import schema_named
from wayside.simulator.city import City

HISTORY_DAYS = 14
ZONE = "Asia/Yekaterinburg"
SETTINGS = f'name = "Demo city"\ntimezone = "{ZONE}"\n'


class Demo:
    def __init__(self) -> None:
        self._city = City(zone=ZONE)
        self._sent_until = datetime.now(UTC)
        self._upcoming = pl.DataFrame()
        self._next_day = date.min

    def load_history(self, desk: Desk) -> Iterator[None]:
        """Yields after each day. The last two are analysed here, so that the map has its links."""
        _load(desk, "checkpoints", self._city.checkpoints)
        _load(desk, "cameras", self._city.cameras)
        today = self._sent_until.astimezone(desk.centre.config.zone).date()
        days = []
        for ago in range(HISTORY_DAYS, -1, -1):
            days.append(self._city.reads(today - ago * ONE_DAY))
            yield
        self._upcoming, self._next_day = days[-1], today + ONE_DAY
        _load(desk, "reads", pl.concat(days).filter(pl.col("time") <= self._sent_until))
        for day in desk.stale_days(today - ONE_DAY, today):
            desk.analyze(day)

    def reads_until(self, now: datetime) -> bytes:
        """NDJSON of the reads since the last call."""
        while self._upcoming.is_empty() or self._upcoming["time"][-1] <= now:
            unsent = self._upcoming.filter(pl.col("time") > self._sent_until)
            self._upcoming = pl.concat([unsent, self._city.reads(self._next_day)])
            self._next_day += ONE_DAY
        due = self._upcoming.filter(pl.col("time").is_between(self._sent_until, now, "right"))
        self._sent_until = now
        return due.write_ndjson().encode()


def _load(desk: Desk, kind: str, rows: pl.DataFrame) -> None:
    import_id = desk.begin_import(kind, "simulated", "demo")
    desk.add_to_import(import_id, convert(rows, schema_named(kind)))
    desk.finish_import(import_id)
