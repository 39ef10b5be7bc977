"""A search's answers as tables, whose columns do not depend on whether there are rows."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import polars as pl
from msgspec.structs import replace

from wayside.app.track import Track
from wayside.cli.notes import note
from wayside.model.errors import InvalidInputError
from wayside.model.streams import CHECKPOINTS, READS, TIME
from wayside.query.request import MAX_PAGE_READS, READ_COLUMNS, Answer, Search

_TYPES = {
    **READS.types,
    **CHECKPOINTS.types,
    **dict.fromkeys(["first", "last", "left"], TIME),
    **dict.fromkeys(["plate_read", "match"], pl.String()),
    **dict.fromkeys(["reads", "cameras", "trip"], pl.Int64()),
    "seconds": pl.Float64(),
}
_GROUP_COLUMNS = ("plate", "reads", "cameras", "first", "last")
_PASSAGE_COLUMNS = (
    "trip", "time", "checkpoint", "name", "district", "latitude", "longitude", "speed", "seconds",
    "reads",
)  # fmt: skip


def tables_of(ask: Callable[[Search], Answer], search: Search, rows: int) -> Iterator[pl.DataFrame]:
    if len(search.facet) + search.stats + bool(search.group) > 1:
        raise InvalidInputError("Choose one of --facet, --group and --stats.")
    if search.stats:
        yield pl.DataFrame([ask(replace(search, limit=0)).stats])
    elif search.facet:
        name = search.facet[0]
        values = ask(replace(search, limit=0)).facets[name]
        table = pl.DataFrame(values, ["value", "count", "mean_speed"], infer_schema_length=None)
        yield table.with_columns(pl.col(pl.Float64).round(1)).rename({"value": name})
    else:
        yield from _pages(ask, search, rows)


def table_of_track(track: Track) -> pl.DataFrame:
    if track.shown < track.total:
        note(f"From the newest {track.shown:,} of {track.total:,} reads; narrow --from and --to.")
    return _table(track.passages, _PASSAGE_COLUMNS)


def _pages(ask: Callable[[Search], Answer], search: Search, rows: int) -> Iterator[pl.DataFrame]:
    columns = (*(_GROUP_COLUMNS if search.group else READ_COLUMNS), *["match"] * search.fuzzy)
    left = rows
    while True:
        answer = ask(replace(search, limit=min(left, MAX_PAGE_READS)))
        page = _table(answer.groups or answer.reads, columns)
        yield page
        left -= len(page)
        if not answer.next:
            return
        if not left:
            note(f"These are the first {rows:,} rows, of {answer.total:,} reads. See --limit.")
            return
        search = replace(search, cursor=answer.next)


def _table(records: list[dict[str, Any]], columns: tuple[str, ...]) -> pl.DataFrame:
    times = [name for name in columns if _TYPES[name] == TIME]
    types: Mapping[str, Any] = {n: pl.String if n in times else _TYPES[n] for n in columns}
    return pl.DataFrame(records, types).with_columns(pl.col(times).str.to_datetime("%+").cast(TIME))
