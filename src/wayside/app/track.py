"""One vehicle's way through the city."""

from typing import Any

import msgspec
import polars as pl

from wayside.catalog.network import Places
from wayside.formats.export import plain_records
from wayside.model.streams import TIME
from wayside.query.request import Answer
from wayside.traffic.legs import MAX_LEG, passages

MAX_TRACK_READS = 2_000


class Track(msgspec.Struct):
    plate: str
    total: int
    """Reads in the range. Only the newest `shown` of them make up `passages`."""
    shown: int
    passages: list[dict[str, Any]]
    """Oldest first: `trip, time, left, checkpoint, name, district, latitude, longitude, reads,
    speed, seconds`. `seconds` is the time since the previous passage, and null as a trip starts."""


def track_of(plate: str, found: Answer, places: Places) -> Track:
    types = {"time": pl.String, "checkpoint": pl.String, "speed": pl.Float64}
    reads = pl.DataFrame(found.reads, schema=types).with_columns(
        pl.col("time").str.to_datetime("%+").cast(TIME), plate=pl.lit(plate)
    )
    gap = pl.col("time") - pl.col("left").shift()
    seconds = pl.when(gap <= MAX_LEG).then(gap.dt.total_milliseconds() / 1000)
    passed = (
        passages(reads)
        .with_columns(seconds=seconds, trip=seconds.is_null().cum_sum())
        .join(places.checkpoints, on="checkpoint", how="left", maintain_order="left")
        .drop("plate", "heading")
    )
    return Track(plate, found.total, len(reads), plain_records(passed))
