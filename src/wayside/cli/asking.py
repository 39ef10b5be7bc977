"""`wayside search`, `track`, `query`, `analyze` and `report`."""

import signal
import sys
from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import typer

from wayside.cli.notes import note, progress
from wayside.cli.options import (
    DEFAULT_DATA,
    Data,
    FirstDay,
    Format,
    FormatOption,
    LastDay,
    Output,
    Purpose,
)
from wayside.model.errors import InvalidInputError

if TYPE_CHECKING:
    from wayside.app.desk import Desk
    from wayside.app.reports import ReportOptions
    from wayside.client import RemoteDesk

_TERMINAL_ROWS = 100

Start = Annotated[str | None, typer.Option("--from", help="A day or a time.")]
End = Annotated[str | None, typer.Option("--to", help="A day (included) or a time (not included).")]
Names = Annotated[list[str] | None, typer.Option(help="Repeat to allow several.")]


def search(
    plate: Annotated[str | None, typer.Argument(help="? is one character, * any number.")] = None,
    fuzzy: Annotated[bool, typer.Option("--fuzzy", help="Allow one wrong character.")] = False,
    start: Start = None,
    end: End = None,
    checkpoint: Names = None,
    camera: Names = None,
    district: Names = None,
    vehicle_class: Names = None,
    min_speed: float | None = None,
    max_speed: float | None = None,
    min_confidence: float | None = None,
    max_confidence: float | None = None,
    facet: Annotated[str | None, typer.Option(help="Count by this column instead.")] = None,
    group: Annotated[str | None, typer.Option(help="`plate`: one row for each plate.")] = None,
    stats: Annotated[bool, typer.Option("--stats", help="Print statistics instead.")] = False,
    limit: Annotated[
        int | None, typer.Option(min=1, help="All rows by default; 100 in a terminal.")
    ] = None,
    purpose: Purpose = None,
    format: FormatOption = None,
    output: Output = None,
    data: Data = DEFAULT_DATA,
) -> None:
    """Find reads, newest first."""
    from wayside.cli.desks import open_desk
    from wayside.cli.output import chosen_format, show
    from wayside.cli.results import tables_of
    from wayside.query.request import Search

    asked = Search.checked(
        {
            "plate": plate,
            "fuzzy": fuzzy,
            "from": start,
            "to": end,
            "checkpoint": checkpoint or [],
            "camera": camera or [],
            "district": district or [],
            "vehicle_class": vehicle_class or [],
            "min_speed": min_speed,
            "max_speed": max_speed,
            "min_confidence": min_confidence,
            "max_confidence": max_confidence,
            "facet": [facet] if facet else [],
            "group": group,
            "stats": stats,
            "purpose": purpose,
        }
    )
    on_screen = not output and chosen_format(format, output) is Format.TABLE and sys.stdout.isatty()
    with open_desk(data) as desk:
        rows = limit or (_TERMINAL_ROWS if on_screen else sys.maxsize)
        show(tables_of(desk.search, asked, rows), format, output)


def track(
    plate: str,
    start: Start = None,
    end: End = None,
    purpose: Purpose = None,
    format: FormatOption = None,
    output: Output = None,
    data: Data = DEFAULT_DATA,
) -> None:
    """List one vehicle's passages, trip by trip."""
    from wayside.cli.desks import open_desk
    from wayside.cli.output import show
    from wayside.cli.results import table_of_track

    with open_desk(data) as desk:
        show([table_of_track(desk.track(plate, start, end, purpose))], format, output)


def query(
    text: Annotated[str, typer.Argument(help="One SELECT statement, in ClickHouse's SQL.")],
    kql: Annotated[bool, typer.Option("--kql", hidden=True)] = False,
    purpose: Purpose = None,
    format: FormatOption = None,
    output: Output = None,
    data: Data = DEFAULT_DATA,
) -> None:
    """Run read-only SQL, and print the whole result."""
    from wayside.cli.desks import open_desk
    from wayside.cli.output import show

    if kql:
        raise InvalidInputError("This version of Wayside runs SQL, not KQL.")
    with open_desk(data) as desk, closing(desk.query(text, purpose)) as result:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's handler would wait for the engine.
        show(result, format, output)


def analyze(first: FirstDay = None, last: LastDay = None, data: Data = DEFAULT_DATA) -> None:
    """Bring the derived tables up to date. A server does so by itself."""
    from wayside.app.reports import ReportOptions
    from wayside.cli.desks import open_desk

    options = ReportOptions.from_parameters({"from": first, "to": last})
    with open_desk(data) as desk:
        days = _analyze(desk, options)
    note(f"Analysed {days} day{'s' * (days != 1)}." if days else "Everything is up to date.")


def report(
    name: Annotated[str, typer.Argument(help="travel-times")],
    first: FirstDay = None,
    last: LastDay = None,
    period: Annotated[str, typer.Option(help="5m, 15m, 30m, 1h or 1d.")] = "1h",
    format: FormatOption = None,
    output: Output = None,
    data: Data = DEFAULT_DATA,
) -> None:
    """Print a report."""
    from wayside.app.reports import ReportOptions, report_named
    from wayside.cli.desks import open_desk
    from wayside.cli.output import show

    report_named(name)
    options = ReportOptions.from_parameters({"from": first, "to": last, "period": period})
    with open_desk(data) as desk:
        _analyze(desk, options)
        with closing(desk.report(name, options)) as result:
            show(result, format, output)


def _analyze(desk: "Desk | RemoteDesk", options: "ReportOptions") -> int:
    days = desk.stale_days(options.first, options.last)
    with progress("Analysing") as advance:
        for done, day in enumerate(days, start=1):
            desk.analyze(day)
            advance(done / len(days))
    return len(days)
