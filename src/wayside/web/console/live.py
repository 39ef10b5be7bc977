"""The live map. The page asks for its summary again every few seconds."""

from bisect import bisect_right
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from starlette.responses import Response
from starlette.routing import Route

from wayside.app.overview import FLOW_SPAN, FLOW_STEP, RECENT, Overview
from wayside.web.console.display import chart_time, local, number, url
from wayside.web.console.maps import Json, feature, position_of, streets
from wayside.web.console.pages import Visit, name_of, page
from wayside.web.console.ranges import Range, is_live
from wayside.web.console.rendering import is_partial, render

SPEED_BANDS_KMH = (20, 35, 50)
"""Where the map's colours change."""

_BUSIEST_SHOWN = 10
_HOUR = timedelta(hours=1)
_MINUTE = timedelta(minutes=1)


@page
def _live(visit: Visit) -> Response:
    city = visit.city = visit.desk.overview()
    recent = Range.latest(visit, "15m")
    span = {"range": recent.preset} if recent.preset else recent.bounds
    places = [_described(place, span) for place in city.checkpoints]
    active = sorted((p for p in places if p["flow"]), key=lambda place: -place["flow"])
    placed = [place for place in places if place["position"]]
    most = max((place["flow"] for place in placed), default=0)
    return render(
        visit.request,
        "live_summary.html" if is_partial(visit.request) else "live.html",
        city=city,
        is_history=city.time is not None and not is_live(city.time),
        recent_minutes=RECENT // _MINUTE,
        flow=sum(place["flow"] for place in places),
        mean_speed=_mean_speed(city),
        day_reads=sum(step["reads"] for step in city.flow),
        active=len(active),
        busiest=active[:_BUSIEST_SHOWN],
        unplaced=len(places) - len(placed),
        most_flow=most,
        bands=SPEED_BANDS_KMH,
        drawing={
            "names": visit.names,
            "streets": streets(city),
            "checkpoints": [_marker(place, most) for place in placed],
            "flow": flow_series(city, visit.zone),
        },
    )


def flow_series(city: Overview, zone: ZoneInfo) -> list[tuple[str, int]]:
    """Reads an hour in each finished step. The unfinished one would look like a sudden drop."""
    if not city.flow:
        return []
    reads = {datetime.fromisoformat(step["time"]): step["reads"] for step in city.flow}
    last = max(reads)
    steps = (last - ago * FLOW_STEP for ago in range(FLOW_SPAN // FLOW_STEP - 1, 0, -1))
    return [
        (chart_time(local(step, zone)), reads.get(step, 0) * _HOUR // FLOW_STEP) for step in steps
    ]


def _described(place: Json, span: dict[str, Any]) -> Json:
    speed = place["mean_speed"]
    band = "unknown" if speed is None else str(bisect_right(SPEED_BANDS_KMH, speed))
    return place | {
        "name": name_of(place),
        "position": position_of(place),
        "flow": round(place["reads"] * _HOUR / RECENT),
        "band": band if place["reads"] else "silent",
        "link": url("/search", span, checkpoint=place["checkpoint"]),
    }


def _marker(place: Json, most_flow: int) -> Json:
    """A marker's area, not its width, grows with the flow."""
    return feature(
        "Point",
        place["position"],
        **{name: place[name] for name in ("checkpoint", "name", "band", "link")},
        size=round((place["flow"] / (most_flow or 1)) ** 0.5, 2),
        about=" · ".join(filter(None, [place["checkpoint"], place["district"]])),
        flow=number(place["flow"]),
        speed=number(place["mean_speed"]),
    )


def _mean_speed(city: Overview) -> float | None:
    measured = [place for place in city.checkpoints if place["mean_speed"] is not None]
    reads = sum(place["reads"] for place in measured)
    return sum(p["mean_speed"] * p["reads"] for p in measured) / reads if reads else None


ROUTES = [Route("/", _live)]
