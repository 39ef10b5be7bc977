"""Decides which incoming rows are new, which are known, and which replace a stored row.

Pure functions on stored-form rows. `content` names the expressions that make up a row as sent.
"""

from dataclasses import dataclass
from datetime import timedelta
from typing import TypeAlias

import polars as pl

from wayside.store.events import slots_of

Content: TypeAlias = dict[str, pl.Expr]

HAS_ID = pl.col("id") != ""


def distinct(rows: pl.DataFrame, content: Content) -> pl.DataFrame:
    """The first of each set of identical rows."""
    slots = pl.Series(slots_of(rows))
    if slots.n_unique() == len(rows):
        return rows
    suspects = slots.is_duplicated().arg_true()
    first = rows[suspects].select(**content).to_struct().is_first_distinct()
    keep = pl.repeat(True, len(rows), eager=True).scatter(suspects, first)
    return rows.filter(keep)


def found_in(rows: pl.DataFrame, known: pl.DataFrame, content: Content) -> pl.Series:
    """For each row, whether `known` has one with the same content."""
    if known.is_empty():
        return pl.repeat(False, len(rows), eager=True)
    marks = known.select(**content).unique().with_columns(_found=True)
    joined = rows.select(**content).join(
        marks, on=list(content), how="left", nulls_equal=True, maintain_order="left"
    )
    return joined["_found"].is_not_null()


@dataclass(frozen=True)
class Contest:
    """What becomes of rows that share an id."""

    winners: pl.DataFrame
    """Incoming rows to store."""
    losers: pl.DataFrame
    """Incoming rows that another row supersedes."""
    displaced: pl.DataFrame
    """Stored rows that an incoming row supersedes."""


def contest(
    incoming: pl.DataFrame, stored: pl.DataFrame, window: timedelta, *, stored_wins: bool = False
) -> Contest:
    """Of the rows with one sender and id, each within `window` of the next, the last to come wins.

    Rows further apart are different events whose sender reused an id.
    """
    if stored.is_empty() and incoming["id"].n_unique() == len(incoming):
        return Contest(incoming, stored, stored)
    key = ["sender", "id", "time"]
    rivals = pl.concat([stored.select(key), incoming.select(key)]).with_row_index("turn")
    is_stored = pl.col("turn") < len(stored)
    rank = pl.col("turn") + is_stored * (len(rivals) * stored_wins)
    new_event = pl.any_horizontal(
        pl.col("sender").ne_missing(pl.col("sender").shift()),
        pl.col("id").ne_missing(pl.col("id").shift()),
        pl.col("time").diff() > window,
    )
    beaten = (
        rivals.filter(HAS_ID)
        .filter(pl.struct("sender", "id").is_duplicated())
        .sort(key)
        .with_columns(event=new_event.cum_sum())
        .filter(rank < rank.max().over("event"))["turn"]
    )
    lost = pl.repeat(False, len(rivals), eager=True).scatter(beaten, True)
    return Contest(
        winners=incoming.filter(~lost[len(stored) :]),
        losers=incoming.filter(lost[len(stored) :]),
        displaced=stored.filter(lost[: len(stored)]),
    )
