"""The travel-time report: the busiest links, and one link period by period."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl
from starlette.responses import Response
from starlette.routing import Route

from wayside.app.reports import ReportOptions
from wayside.model.errors import InvalidInputError
from wayside.web.console.display import chart_time, local
from wayside.web.console.pages import Visit, page, refusable
from wayside.web.console.rendering import render

MAX_DAYS = 31
MAX_ROWS = 200

PERIODS = {
    "5m": ("5 minutes", timedelta(minutes=5)),
    "15m": ("15 minutes", timedelta(minutes=15)),
    "30m": ("30 minutes", timedelta(minutes=30)),
    "1h": ("1 hour", timedelta(hours=1)),
    "1d": ("1 day", timedelta(days=1)),
}

_ENDS = ("from_checkpoint", "to_checkpoint")

Link = tuple[str, str]


@dataclass(frozen=True)
class Digest:
    links: pl.DataFrame
    """`from_checkpoint, to_checkpoint, legs, mean_seconds`, the busiest first."""
    link: Link | None
    periods: pl.DataFrame
    """The report's rows for `link`."""


@page
def _travel_times(visit: Visit) -> Response:
    form, found, points = _form(visit), None, []
    link = (visit.asked("start"), visit.asked("end"))
    options = None
    with refusable() as refusal:
        options = ReportOptions.from_parameters(dict(form))
        if options.first and options.last and (options.last - options.first).days >= MAX_DAYS:
            raise InvalidInputError(
                f"This page shows at most {MAX_DAYS} days. Choose fewer, or download them."
            )
        with closing(visit.desk.report("travel-times", options)) as days:
            found = digest(days, link if all(link) else None)
        points = _points(found.periods, PERIODS[options.period][1], visit.zone)
    return render(
        visit.request,
        "travel_times.html",
        refusal.status,
        problem=refusal.message,
        form=form,
        periods=PERIODS,
        downloadable=options is not None,
        found=found,
        max_rows=MAX_ROWS,
        points=points,
    )


def digest(days: Iterable[pl.DataFrame], link: Link | None) -> Digest:
    """Holds one day at a time. Without a `link`, takes the busiest of the first day with legs."""
    sums, periods = [], []
    for rows in days:
        seconds = (pl.col("mean_seconds") * pl.col("legs")).sum()
        sums.append(rows.group_by(_ENDS).agg(pl.sum("legs"), seconds=seconds))
        if link is None and not rows.is_empty():
            link = _busiest_first(sums[-1]).select(_ENDS).row(0)
        start, end = link or ("", "")
        periods.append(rows.filter(from_checkpoint=start, to_checkpoint=end))
    links = pl.concat(sums).group_by(_ENDS).sum()
    links = links.select(*_ENDS, "legs", mean_seconds=pl.col("seconds") / pl.col("legs"))
    return Digest(_busiest_first(links), link, pl.concat(periods))


def _form(visit: Visit) -> dict[str, str]:
    """By default, the newest day with reads and the day before it."""
    newest = local(visit.city.time or datetime.now(UTC), visit.zone).date()
    first, last = visit.asked("from"), visit.asked("to")
    return {
        "from": first or last or str(newest - timedelta(days=1)),
        "to": last or max(first, str(newest)),
        "period": visit.asked("period") or "1h",
    }


def _busiest_first(links: pl.DataFrame) -> pl.DataFrame:
    return links.sort("legs", *_ENDS, descending=[True, False, False])


def _points(
    periods: pl.DataFrame, step: timedelta, zone: ZoneInfo
) -> list[tuple[str, float | None, float | None]]:
    """Time, median and 95th percentile. An empty point breaks the line where no leg was seen."""
    points: list[tuple[str, float | None, float | None]] = []
    previous = None
    for start, median, p95 in periods.select("period", "median_seconds", "p95_seconds").rows():
        if previous and start - previous > 1.5 * step:
            points.append((chart_time(local(previous + step, zone)), None, None))
        points.append((chart_time(local(start, zone)), median, p95))
        previous = start
    return points


ROUTES = [Route("/reports/travel-times", _travel_times)]
