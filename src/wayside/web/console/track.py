"""A vehicle's track, by day and trip."""

from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from zoneinfo import ZoneInfo

from starlette.responses import Response
from starlette.routing import Route

from wayside.app.track import Track
from wayside.model.clock import parse_bound
from wayside.model.errors import ForbiddenError
from wayside.web.console.display import clock, local
from wayside.web.console.maps import Json, position_of, streets
from wayside.web.console.pages import Visit, name_of, page, refusable
from wayside.web.console.ranges import ALL_TIME, PRESETS, Range
from wayside.web.console.rendering import render

_DAY_MINUTES = 24 * 60
_LEAST_BAR_MINUTES = 16


@dataclass(frozen=True)
class Trip:
    number: int
    stops: list[Json]
    """Passages, each with its `index` in the track and its `time` on the city's clock."""

    @property
    def start(self) -> datetime:
        start: datetime = self.stops[0]["time"]
        return start

    @property
    def seconds(self) -> float:
        end: datetime = self.stops[-1]["time"]
        return end.timestamp() - self.start.timestamp()

    @property
    def bar(self) -> tuple[int, int]:
        """Its start and length in minutes, on a strip that shows the day it began."""
        start = min(self.start.hour * 60 + self.start.minute, _DAY_MINUTES - _LEAST_BAR_MINUTES)
        return start, max(round(self.seconds / 60), _LEAST_BAR_MINUTES)


@page
def _track(visit: Visit) -> Response:
    if not visit.sees_vehicles:
        raise ForbiddenError("Your role sees no plates, so it cannot follow a vehicle.")
    span, track, at = ALL_TIME, None, None
    with refusable() as refusal:
        span = Range.asked(visit) or ALL_TIME
        at = parse_bound(visit.asked("at"), visit.zone) if visit.asked("at") else None
        if visit.asked("plate"):
            track = _find(visit, span)
            if at and track.shown < track.total and at < _time(track.passages[0], visit.zone):
                day = local(at, visit.zone).date().isoformat()
                span = Range(end=local(parse_bound(day, visit.zone, end=True), visit.zone))
                track = _find(visit, span)
    trips = _trips(track, visit.zone) if track else []
    stops = [stop for trip in trips for stop in trip.stops]
    return render(
        visit.request,
        "track.html",
        refusal.status,
        problem=refusal.message,
        span=span,
        presets=PRESETS,
        track=track,
        trips=trips,
        days=[list(day) for _, day in groupby(reversed(trips), lambda trip: trip.start.date())],
        unplaced=sum(position_of(stop) is None for stop in stops),
        drawing={
            "streets": streets(visit.city) if stops else [],
            "stops": [_marker(stop) for stop in stops],
            "chosen": max((s["index"] for s in stops if not at or s["time"] <= at), default=0),
        },
    )


def _find(visit: Visit, span: Range) -> Track:
    bound = span.bounds.get
    return visit.desk.track(visit.asked("plate"), bound("from"), bound("to"), visit.purpose)


def _time(passage: Json, zone: ZoneInfo) -> datetime:
    return local(passage["time"], zone)


def _trips(track: Track, zone: ZoneInfo) -> list[Trip]:
    stops = [
        passage | {"index": index, "time": _time(passage, zone), "name": name_of(passage)}
        for index, passage in enumerate(track.passages)
    ]
    return [Trip(number, list(trip)) for number, trip in groupby(stops, lambda stop: stop["trip"])]


def _marker(stop: Json) -> Json:
    shown = {"name": stop["name"], "time": clock(stop["time"]), "position": position_of(stop)}
    return shown | {"index": stop["index"], "trip": stop["trip"]}


ROUTES = [Route("/track", _track)]
