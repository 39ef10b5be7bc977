"""The date part of a written time. A column has few distinct dates, so these take one at a time."""

import re
from datetime import date

from wayside.formats.cells import DateOrder

_MONTHS = {
    prefix: number
    for names in (
        "jan feb mar apr may jun jul aug sep oct nov dec",
        "янв фев мар апр мая июн июл авг сен окт ноя дек",
    )
    for number, prefix in enumerate(names.split(), start=1)
} | {"май": 5}
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[,. ]+")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)|(\d{4})(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)(?:[-/.] ?(\d{4})|[/.](\d\d))")
_MONTH_NAME = r"(?P<month>[^\W\d]{3})[^\W\d]*\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_NAMED = (
    re.compile(rf"{_DAY}[-/ ]?{_MONTH_NAME},?[-/ ]?{_YEAR}"),
    re.compile(rf"{_MONTH_NAME}[-/ ]{_DAY},?[-/ ]{_YEAR}"),
)
_CENTURY = 2000
_ORDERS: tuple[DateOrder, ...] = ("day-first", "month-first")


def read_date(text: str, order: DateOrder | None) -> date | None:
    """The date that `text` names, or None if there is none or it needs an `order`."""
    text = _tidy(text)
    if match := _YEAR_FIRST.fullmatch(text):
        return _date(*filter(None, match.groups()))
    if order and (match := _YEAR_LAST.fullmatch(text)):
        first, second, year = filter(None, match.groups())
        return _date(year, second, first) if order == "day-first" else _date(year, first, second)
    for pattern in _NAMED:
        if (match := pattern.fullmatch(text)) and match["month"] in _MONTHS:
            return _date(match["year"], _MONTHS[match["month"]], match["day"])
    return None


def readings(text: str) -> dict[DateOrder, date]:
    """The date under each order that gives one. Empty unless `text` is like 03/02/2026."""
    if not _YEAR_LAST.fullmatch(_tidy(text)):
        return {}
    return {order: day for order in _ORDERS if (day := read_date(text, order))}


def _tidy(text: str) -> str:
    return _WEEKDAY.sub("", " ".join(text.lower().split()))


def _date(year: str, month: str | int, day: str) -> date | None:
    try:
        return date(int(year) + (_CENTURY if len(year) == 2 else 0), int(month), int(day))
    except ValueError:
        return None
