"""How values are written on pages. Each function is a template filter."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

from wayside.model.plates import TO_LATIN

MISSING = "–"


def local(time: str | datetime, zone: ZoneInfo) -> datetime:
    """An ISO time or a moment, on the city's clock."""
    return (datetime.fromisoformat(time) if isinstance(time, str) else time).astimezone(zone)


def chart_time(moment: datetime) -> str:
    """The city's clock passed off as UTC, which charts draw the same in every browser."""
    return f"{moment:%Y-%m-%dT%H:%M}Z"


def day(moment: datetime) -> str:
    return f"{moment.day} {moment:%b %Y}"


def minute(moment: datetime) -> str:
    return f"{day(moment)}, {moment:%H:%M}"


def clock(moment: datetime) -> str:
    return f"{moment:%H:%M:%S}"


def number(value: float | None, decimals: int = 0) -> str:
    return MISSING if value is None else f"{value:,.{decimals}f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60:02} min"
    return f"{minutes} min {rest:02} s" if minutes else f"{rest} s"


def in_latin(plate: str) -> str:
    """Two plates that are equal after this look the same on a page."""
    return plate.translate(TO_LATIN)


def url(path: str, parameters: Mapping[str, Any], /, **changes: Any) -> str:
    """Lists become repeated names, and empty values are left out."""
    kept = {name: value for name, value in {**parameters, **changes}.items() if value}
    return f"{path}?{urlencode(kept, doseq=True, safe=':*')}" if kept else path


FILTERS = {
    f.__name__: f for f in (local, day, minute, clock, number, counted, duration, in_latin, url)
}
