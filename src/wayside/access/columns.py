"""The tables that queries see, and how each column appears to each role."""

import re
from dataclasses import dataclass, field

from wayside.access.roles import Principal, Role, Sight
from wayside.model.streams import CAMERAS, CHECKPOINTS, COUNTS, READS
from wayside.store.layouts import COMMIT
from wayside.store.sql import DATABASE

MIRROR = "wayside_mirror"
"""The database that holds copies of the catalog's tables."""

PSEUDONYM = re.compile(r"[0-9A-F]{16}")


@dataclass(frozen=True)
class View:
    source: str
    columns: dict[str, str]
    """Each column's SQL, in which the stored row is `t`."""
    personal: frozenset[str] = field(default_factory=frozenset)
    """Shown only in clear, except that `plate` has a pseudonym."""
    masked_source: str | None = None
    """For those who see no plates, where the order of `source` would give them away."""
    only: frozenset[Role] | None = None


def _same(*names: str) -> dict[str, str]:
    return {name: f"t.{name}" for name in names}


def _text(name: str) -> str:
    return f"nullIf(t.{name}, '')"


def _place(name: str) -> str:
    return f"joinGet('{MIRROR}.senders', '{name}', t.sender)"


_ARRIVAL = {
    "id": _text("id"),
    "ingested": f"fromUnixTimestamp64Milli({COMMIT}, 'UTC')",
    "commit": COMMIT,
    "origin": "toString(t.origin)",
    "import_id": "nullIf(t.import_id, 0)",
}

VIEWS = {
    "reads": View(
        f"{DATABASE}.reads AS t",
        {
            "time": "t.time",
            "plate": _text("plate"),
            "plate_read": "nullIf(coalesce(t.plate_read, t.plate), '')",
            "camera": _place("camera"),
            "checkpoint": _place("checkpoint"),
            "direction": f"coalesce({_text('direction')}, {_place('direction')})",
            "lane": f"coalesce(t.lane, {_place('lane')})",
            **_same("speed", "confidence"),
            "vehicle_class": _text("vehicle_class"),
            **_ARRIVAL,
        },
        READS.personal,
        masked_source=f"mergeTreeProjection({DATABASE}, reads, by_time) AS t",
    ),
    "counts": View(
        f"{DATABASE}.counts AS t",
        {
            "time": "t.time",
            "checkpoint": _place("checkpoint"),
            **_same("count", "speed"),
            "direction": _text("direction"),
            "lane": "t.lane",
            "vehicle_class": _text("vehicle_class"),
            **_ARRIVAL,
        },
        COUNTS.personal,
    ),
    "checkpoints": View(f"{MIRROR}.checkpoints AS t", _same(*CHECKPOINTS.types)),
    "cameras": View(f"{MIRROR}.cameras AS t", _same(*CAMERAS.types)),
    "legs": View(
        f"{DATABASE}.legs AS t",
        _same("plate", "from_checkpoint", "to_checkpoint", "departed", "seconds", "day"),
        frozenset({"plate"}),
        only=frozenset({Role.ANALYST, Role.OPERATOR, Role.ADMIN}),  # Legs chain into journeys.
    ),
    "rejects": View(
        f"{DATABASE}.rejects AS t FINAL",
        _same("ingested", "stream")
        | {"import_id": _ARRIVAL["import_id"]}
        | _same("row", "reason", "payload"),
        frozenset({"reason", "payload"}),
    ),
    "audit": View(
        f"{MIRROR}.audit AS t",
        _same("id", "time", "user", "role", "action", "query", "purpose"),
        frozenset({"query", "purpose"}),
        only=frozenset({Role.ADMIN}),
    ),
}


def tables_for(who: Principal) -> tuple[str, ...]:
    return tuple(
        name
        for name, view in VIEWS.items()
        if who.may_use(name) and (view.only is None or who.role in view.only)
    )


class Masks:
    """Applies a sight to a view's columns, with this install's pseudonym key."""

    def __init__(self, key: tuple[int, int]) -> None:
        self._key = key

    def pseudonym(self, plate: str) -> str:
        """SQL for the pseudonym of the SQL `plate`."""
        digest = f"sipHash64Keyed(({self._key[0]}::UInt64, {self._key[1]}::UInt64), {plate})"
        return f"leftPad(hex({digest}), 16, '0')"

    def columns(self, table: str, sight: Sight) -> dict[str, str]:
        view = VIEWS[table]
        if sight is Sight.CLEAR:
            return view.columns
        shown = {"plate"} if sight is Sight.PSEUDONYMS else set()
        return {
            name: self.pseudonym(sql) if name in shown else sql
            for name, sql in view.columns.items()
            if name not in view.personal - shown
        }

    def scrub(self, message: str) -> str:
        """The engine's errors can quote a view, and with it the key."""
        return re.sub("|".join(map(str, self._key)), "…", message)
