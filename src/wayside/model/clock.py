"""The present, and the city's days."""

import time
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from wayside.model.errors import InvalidInputError

ONE_DAY = timedelta(days=1)


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InvalidInputError(
            f"{name!r} is not a time zone. Use a name such as Europe/Oslo or UTC."
        ) from None


def day_start(day: date, zone: tzinfo) -> datetime:
    """The moment at which a local day begins."""
    return datetime(day.year, day.month, day.day, tzinfo=zone).astimezone(UTC)


def days_within(days: Iterable[date], first: date | None, last: date | None) -> list[date]:
    """Both ends are included, and None leaves an end open."""
    return [day for day in days if (first or day) <= day <= (last or day)]


def parse_bound(text: str, zone: ZoneInfo, *, end: bool = False) -> datetime:
    """One end of a range, from a day or an ISO time. A day at the `end` is included."""
    try:
        if len(text) <= len("2000-01-01"):
            moment = day_start(date.fromisoformat(text) + ONE_DAY * end, zone)
        else:
            moment = datetime.fromisoformat(text)
        moment = moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC)
    except (ValueError, OverflowError):
        raise InvalidInputError(
            f"{text!r} is not a day or a time. Write 2026-02-03, 2026-02-03T07:30 (city time)"
            " or 2026-02-03T07:30:00Z; in a URL, write + as %2B."
        ) from None
    return min(max(moment, _EARLIEST), _LATEST)


_EARLIEST = datetime(1999, 1, 1, tzinfo=UTC)
_LATEST = datetime(2102, 1, 1, tzinfo=UTC)
