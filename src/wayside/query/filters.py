"""A search's filters as SQL over the stored reads."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from wayside.catalog.network import Places
from wayside.model.clock import ONE_DAY, day_start, parse_bound
from wayside.model.errors import InvalidInputError
from wayside.query.request import Search
from wayside.store.sql import Parameter, bind

_BY_PLATE = "SETTINGS optimize_use_projections = 0, optimize_move_to_prewhere = 0"
_LIMITS = {
    "min_speed": "t.speed >=",
    "max_speed": "t.speed <=",
    "min_confidence": "t.confidence >=",
    "max_confidence": "t.confidence <=",
}


@dataclass(frozen=True)
class Filter:
    """Conditions on the stored row `t`, and a range of time that includes only its start."""

    conditions: tuple[str, ...] = ()
    parameters: dict[str, Parameter] = field(default_factory=dict)
    start: datetime | None = None
    end: datetime | None = None
    by_sender_alone: bool = True
    """Then the daily totals can answer for it."""
    few_plates: bool = False
    """Then the table's own order serves best, and weighing the others would only cost time."""

    def where(
        self, condition: str, *, by_sender: bool = False, **parameters: Parameter
    ) -> "Filter":
        return replace(
            self,
            conditions=(*self.conditions, condition),
            parameters=self.parameters | parameters,
            by_sender_alone=self.by_sender_alone and by_sender,
        )

    @property
    def is_empty(self) -> bool:
        return not (self.conditions or self.start or self.end)

    @property
    def settings(self) -> str:
        """For the end of a query."""
        return _BY_PLATE if self.few_plates else ""

    def sql(self) -> str:
        conditions = list(self.conditions)
        if self.start:
            conditions.append(f"t.time >= '{bind(self.start)}'")
        if self.end:
            conditions.append(f"t.time < '{bind(self.end)}'")
        return " AND ".join(conditions) or "1"

    def split_for_totals(self) -> list[str]:
        """SQL for disjoint parts: whole UTC days, which the totals answer, and the two ends."""
        first = self.start and day_start(self.start.date(), UTC) + ONE_DAY
        last = self.end and day_start(self.end.date(), UTC)
        if not self.by_sender_alone or (first and last and last - first < 2 * ONE_DAY):
            return [self.sql()]
        days, ends = replace(self, start=None, end=None), []
        if first:
            days = days.where(f"toDate(t.time) >= '{first.date()}'")
            ends.append(replace(self, end=first))
        if last:
            days = days.where(f"toDate(t.time) < '{last.date()}'")
            ends.append(replace(self, start=last))
        return [part.sql() for part in (days, *ends)]


def filter_of(search: Search, places: Places, zone: ZoneInfo) -> Filter:
    """Everything but the plate."""
    start = parse_bound(search.start, zone) if search.start else None
    end = parse_bound(search.end, zone, end=True) if search.end else None
    if start and end and start >= end:
        raise InvalidInputError(f"`from` ({search.start}) is not before `to` ({search.end}).")
    result = Filter(start=start, end=end)
    if (senders := _senders(search, places)) is not None:
        result = result.where(
            "t.sender IN {senders:Array(UInt32)}", by_sender=True, senders=senders
        )
    if search.vehicle_class:
        result = result.where(
            "t.vehicle_class IN {classes:Array(String)}", classes=search.vehicle_class
        )
    for name, comparison in _LIMITS.items():
        if (limit := getattr(search, name)) is not None:
            result = result.where(f"{comparison} {{{name}:Float64}}", **{name: limit})
    return result


def _senders(search: Search, places: Places) -> list[int] | None:
    chosen = None
    for column in ("checkpoint", "camera", "district"):
        if names := set(getattr(search, column)):
            among = places.by_sender if chosen is None else chosen
            chosen = {sender: place for sender, place in among.items() if place[column] in names}
    return None if chosen is None else list(chosen)
