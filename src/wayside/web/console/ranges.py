"""The range of time that a page shows: a preset, or two ends on the city's clock."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from wayside.model.clock import parse_bound
from wayside.model.errors import InvalidInputError
from wayside.web.console.display import local, minute
from wayside.web.console.pages import Visit

LIVE_WITHIN = timedelta(minutes=10)
"""With no read as recent as this, the data is history and pages say "as of"."""

PRESETS = {
    "15m": ("15 min", timedelta(minutes=15)),
    "1h": ("1 hour", timedelta(hours=1)),
    "24h": ("24 hours", timedelta(hours=24)),
    "7d": ("7 days", timedelta(days=7)),
    "30d": ("30 days", timedelta(days=30)),
    "all": ("All time", None),
}


@dataclass(frozen=True)
class Range:
    start: datetime | None = None
    end: datetime | None = None
    preset: str | None = None
    chosen: bool = True
    """A default is shown but not kept in the form, so it does not limit the next search."""

    @classmethod
    def asked(cls, visit: Visit) -> "Range | None":
        """From the parameters `from` and `to`, or else `range`."""
        start, end, zone = visit.asked("from"), visit.asked("to"), visit.zone
        if start or end:
            first = local(parse_bound(start, zone), zone) if start else None
            last = local(parse_bound(end, zone, end=True), zone) if end else None
            if first and last and first > last:
                raise InvalidInputError("The range ends before it starts.")
            return cls(first, last)
        return cls._of_preset(visit.asked("range")) if visit.asked("range") else None

    @classmethod
    def latest(cls, visit: Visit, preset: str) -> "Range":
        """A preset's length of the newest data, however old that is."""
        length = PRESETS[preset][1]
        if visit.city.time is None or length is None or is_live(visit.city.time):
            return cls._of_preset(preset, chosen=False)
        end = datetime.fromisoformat(visit.city.time).replace(second=0, microsecond=0)
        end += timedelta(minutes=1)
        return cls(local(end - length, visit.zone), local(end, visit.zone), chosen=False)

    @classmethod
    def _of_preset(cls, preset: str, *, chosen: bool = True) -> "Range":
        if preset not in PRESETS:
            raise InvalidInputError(f"`range` is one of: {', '.join(PRESETS)}.")
        length = PRESETS[preset][1]
        start = datetime.now(UTC) - length if length else None
        return cls(start, None, preset, chosen)

    @property
    def length(self) -> timedelta:
        return (self.end or datetime.now(UTC)) - self.start if self.start else timedelta.max

    @property
    def bounds(self) -> dict[str, str]:
        """`from` and `to` as a search takes them. They stay put while time passes."""
        ends = {"from": self.start, "to": self.end}
        return {name: end.astimezone(UTC).isoformat() for name, end in ends.items() if end}

    @property
    def fields(self) -> dict[str, str]:
        """What the form's inputs hold."""
        if not self.chosen:
            return {}
        if self.preset:
            return {"range": self.preset}
        ends = {"from": self.start, "to": self.end}
        return {
            name: f"{end:%Y-%m-%dT%H:%M:%S}".removesuffix(":00")
            for name, end in ends.items()
            if end
        }

    @property
    def words(self) -> str:
        if self.preset and self.start:
            return f"in the last {PRESETS[self.preset][0].removeprefix('1 ')}"
        if self.start and self.end:
            return f"from {minute(self.start)} to {minute(self.end)}"
        if self.start:
            return f"since {minute(self.start)}"
        return f"before {minute(self.end)}" if self.end else "in all time"


ALL_TIME = Range(preset="all", chosen=False)


def is_live(newest: str) -> bool:
    return datetime.now(UTC) - datetime.fromisoformat(newest) <= LIVE_WITHIN
