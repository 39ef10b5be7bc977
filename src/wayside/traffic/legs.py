"""From reads to passages, and from passages to legs."""

from datetime import datetime, timedelta

import polars as pl

from wayside.model.plates import UNREAD

REPEAT_GAP = timedelta(minutes=2)
"""Reads of one plate at one checkpoint, each this close to the last, are one passage."""

MAX_LEG = timedelta(minutes=30)
"""A longer gap between two passages ends a trip."""


def passages(reads: pl.DataFrame) -> pl.DataFrame:
    """`plate, checkpoint, time, left, reads` from `plate, checkpoint, time`, by plate and time.

    A car read twice, or standing in view, is one passage, from `time` until `left`.
    """
    begins = pl.any_horizontal(
        pl.col("plate").ne_missing(pl.col("plate").shift()),
        pl.col("checkpoint").ne_missing(pl.col("checkpoint").shift()),
        pl.col("time").diff() > REPEAT_GAP,
    )
    ordered = reads.sort("plate", "time", "checkpoint")
    first = ordered.select(begins).to_series().arg_true()
    after = first.shift(-1, fill_value=len(ordered))
    return ordered[first].with_columns(left=ordered["time"].gather(after - 1), reads=after - first)


def legs(reads: pl.DataFrame, start: datetime, end: datetime) -> pl.DataFrame:
    """The legs that depart from `start` until `end`, given reads with `MAX_LEG` of margin after.

    A leg joins two successive passages of one plate at different checkpoints, and runs from the
    last read at the first to the first read at the second. A plate with an unread character could
    be several vehicles, and makes no legs.
    """
    passed = passages(reads.filter(~pl.col("plate").str.contains(UNREAD, literal=True)))
    taken = pl.col("time").shift(-1) - pl.col("left")
    return (
        passed.select(
            "plate",
            from_checkpoint="checkpoint",
            to_checkpoint=pl.col("checkpoint").shift(-1),
            departed="left",
            seconds=taken.dt.total_milliseconds() / 1000,
            is_leg=(pl.col("plate") == pl.col("plate").shift(-1)) & (taken <= MAX_LEG),
        )
        .filter(
            "is_leg",
            pl.col("from_checkpoint") != pl.col("to_checkpoint"),
            pl.col("departed").is_between(start, end, closed="left"),
        )
        .drop("is_leg")
    )
