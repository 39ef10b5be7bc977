"""`/healthz` and `/metrics`."""

import msgspec
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from wayside.web.requests import centre_of, desk_of, json_response


async def health(request: Request) -> Response:
    """`failing` is no 503: a balancer that then stopped sending would never see it recover."""
    return json_response({"status": "failing" if centre_of(request).writer.failing else "ok"})


def metrics(request: Request) -> Response:
    desk = desk_of(request)
    desk.who.require_read()
    writer = desk.centre.writer
    lines = ["# TYPE wayside_events_total counter"]
    for stream, tally in writer.tallies.items():
        for outcome, events in msgspec.structs.asdict(tally).items():
            lines.append(f'wayside_events_total{{stream="{stream}",outcome="{outcome}"}} {events}')
    lines.append("# TYPE wayside_failed_writes_total counter")
    lines += (
        f'wayside_failed_writes_total{{stream="{stream}"}} {writer.failures[stream]}'
        for stream in writer.lanes
    )
    lines.append("# TYPE wayside_queued_bytes gauge")
    lines += (
        f'wayside_queued_bytes{{stream="{stream}"}} {lane.queued_bytes}'
        for stream, lane in writer.lanes.items()
    )
    return PlainTextResponse("\n".join(lines) + "\n", media_type="text/plain; version=0.0.4")


ROUTES = [Route("/healthz", health), Route("/metrics", metrics)]
