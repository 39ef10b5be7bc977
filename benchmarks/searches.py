"""The five searches: their parameters, their timing, and the check that answers agree."""

import time
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta
from itertools import combinations
from math import isclose
from typing import Any, Protocol

import polars as pl

from benchmarks.options import BenchmarkError, note
from benchmarks.results import Answer, Row, Timings

NEWEST_READS = 100
TITLES = {
    "newest": "One plate, newest 100",
    "wildcard": "Wildcard plate, count",
    "one_edit": "Within one edit, count",
    "one_hour": "One checkpoint, one hour, count",
    "per_checkpoint": "Count and mean speed per checkpoint",
}
"""By the name of the `Searcher` method."""

Arguments = tuple[Any, ...]

_WILDCARD_FORMS = 3
_WARM_UPS = 90
_REPETITIONS = 150
_WARM_UP_SHARE_OF_TIME = 0.4
_MEAN_SPEED_TOLERANCE_KMH = 0.051
"""A system may round a mean to one decimal."""


class Searcher(Protocol):
    """A running system that holds the reads."""

    def newest(self, plate: str) -> Iterable[Row]:
        """Fetch whole reads; give each one's epoch milliseconds and checkpoint."""

    def wildcard(self, pattern: str) -> int:
        """`?` is any one character and `*` any run of them."""

    def one_edit(self, plate: str) -> int:
        """Levenshtein distance 0 or 1: swapped neighbours are two edits."""

    def one_hour(self, checkpoint: str, start: datetime, end: datetime) -> int:
        """From `start` up to but not including `end`."""

    def per_checkpoint(self) -> Iterable[Row]:
        """Checkpoint, count and mean speed."""


def epoch_ms(moment: datetime | str) -> int:
    """A time as `Searcher.newest` gives it."""
    parsed = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
    return round(1000 * parsed.timestamp())


def like(pattern: str) -> str:
    """A wildcard pattern in SQL's spelling."""
    return pattern.replace("?", "_").replace("*", "%")


def halves(plate: str) -> tuple[str, str]:
    """One edit leaves a plate's start or its end intact, which lets SQL peers skip most rows."""
    return plate[: len(plate) // 2], plate[len(plate) // 2 :]


def draw_arguments(sample: pl.DataFrame, turn: int = 0) -> dict[str, list[Arguments]]:
    """Seeded arguments, none used twice, even in another `turn`. Hours start on any minute."""
    reads = sample.sample(fraction=1, shuffle=True, seed=1)
    whole = reads.filter(pl.col("plate").str.contains(r"^[A-Z]\d{3}[A-Z]{2}\d{2,3}$"))["plate"]
    stems = whole.str.slice(1, 2) + whole.str.slice(4, 2)
    plates = whole.filter(stems.is_first_distinct()).to_list()
    hours = reads.select("checkpoint", pl.col("time").dt.truncate("1m")).unique(maintain_order=True)
    count = _WARM_UPS + _REPETITIONS
    if len(plates) < count * (turn + 1):
        raise BenchmarkError("There are too few plates to search for. Ask for more reads.")
    plates = plates[count * turn :][:count]
    return {
        "newest": [(plate,) for plate in plates],
        "wildcard": [(_pattern(plate, form),) for form, plate in enumerate(plates)],
        "one_edit": [(plate,) for plate in reversed(plates)],
        "one_hour": [
            (checkpoint, start, start + timedelta(hours=1))
            for checkpoint, start in hours.slice(count * turn, count).rows()
        ],
        "per_checkpoint": [()] * count,
    }


def _pattern(plate: str, form: int) -> str:
    """In turn `A12?BC*`, `?123BC59` and `*123BC*`."""
    forms = f"{plate[:3]}?{plate[4:6]}*", f"?{plate[1:]}", f"*{plate[1:6]}*"
    return forms[form % _WILDCARD_FORMS]


def measure(
    searcher: Searcher, arguments: dict[str, list[Arguments]], seconds: float
) -> dict[str, Timings]:
    """Warm each search up, then repeat it with other arguments for at most about `seconds`."""
    timings = {}
    for name, title in TITLES.items():
        search = getattr(searcher, name)
        _repeat(search, arguments[name][:_WARM_UPS], _WARM_UP_SHARE_OF_TIME * seconds)
        timings[name] = _repeat(search, arguments[name][_WARM_UPS:], seconds)
        note(f"  {title}: {timings[name].median_ms:.1f} ms")
    return timings


def _repeat(
    search: Callable[..., int | Iterable[Row]], arguments: Sequence[Arguments], seconds: float
) -> Timings:
    """Stops only after a whole round of wildcard forms, so that every system gets the same mix."""
    timings = Timings()
    deadline = time.perf_counter() + seconds
    for done, each in enumerate(arguments, 1):
        start = time.perf_counter()
        found = search(*each)
        timings.milliseconds.append(1000 * (time.perf_counter() - start))
        timings.answers.append([(found,)] if isinstance(found, int) else sorted(found))
        if done % _WILDCARD_FORMS == 0 and time.perf_counter() > deadline:
            break
    return timings


def check_total(searches: dict[str, Timings], reads: int) -> None:
    """Fail unless the counts per checkpoint add up to the reads loaded."""
    counted = sum(int(count) for _, count, _ in searches["per_checkpoint"].answers[0])
    if counted != reads:
        raise BenchmarkError(f"{reads:,} reads were loaded, but {counted:,} are found.")


def check_agreement(
    systems: dict[str, dict[str, Timings]], arguments: dict[str, list[Arguments]]
) -> None:
    """Fail unless every two systems agree on each repetition that both ran."""
    for one, other in combinations(systems, 2):
        for name, title in TITLES.items():
            answers = systems[one][name].answers, systems[other][name].answers
            for asked, first, second in zip(arguments[name][_WARM_UPS:], *answers, strict=False):
                if difference := _difference(first, second):
                    raise BenchmarkError(
                        f"ANSWERS DIFFER. {title} {asked}: {one} and {other} give {difference}."
                    )


def _difference(first: Answer, second: Answer) -> str | None:
    if len(first) != len(second):
        return f"{len(first)} and {len(second)} rows"
    for one, other in zip(first, second, strict=True):
        if not all(map(_same, one, other)):
            return f"{one} and {other}"
    return None


def _same(one: object, other: object) -> bool:
    if isinstance(one, float) and isinstance(other, float):
        return isclose(one, other, abs_tol=_MEAN_SPEED_TOLERANCE_KMH)
    return one == other
