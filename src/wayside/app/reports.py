"""The reports. A new one is a function here and a line in `REPORTS`."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING

import msgspec
import polars as pl

from wayside.model.clock import days_within
from wayside.model.errors import InvalidInputError, NotFoundError
from wayside.traffic.travel_times import Period, travel_times

if TYPE_CHECKING:
    from wayside.app.centre import Centre


class ReportOptions(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    first: date | None = msgspec.field(default=None, name="from")
    last: date | None = msgspec.field(default=None, name="to")
    """Included."""
    period: Period = "1h"

    @classmethod
    def from_parameters(cls, parameters: dict[str, str | None]) -> "ReportOptions":
        try:
            options = msgspec.convert({k: v for k, v in parameters.items() if v}, cls)
        except msgspec.ValidationError as error:
            raise InvalidInputError(
                f"{error}. `from` and `to` are days such as 2026-02-03;"
                " `period` is 5m, 15m, 30m, 1h or 1d."
            ) from None
        if options.first and options.last and options.first > options.last:
            raise InvalidInputError(f"`from` ({options.first}) is after `to` ({options.last}).")
        return options


@dataclass(frozen=True)
class Report:
    tables: tuple[str, ...]
    """What the caller must be allowed to read."""
    run: Callable[["Centre", ReportOptions], Generator[pl.DataFrame]]
    """Yields at least one piece."""


def _travel_times(centre: "Centre", options: ReportOptions) -> Generator[pl.DataFrame]:
    table = centre.analysis.legs
    days = days_within(table.days(), options.first, options.last)
    for day in days or [date(1970, 1, 1)]:
        legs = table.read(day, "from_checkpoint", "to_checkpoint", "departed", "seconds")
        yield travel_times(legs, options.period, centre.config.zone.key)


REPORTS = {"travel-times": Report(("legs",), _travel_times)}


def report_named(name: str) -> Report:
    if name not in REPORTS:
        raise NotFoundError(f"There is no report {name!r}. There is: {', '.join(REPORTS)}.")
    return REPORTS[name]
