"""Tells apart the identical plateless rows of one file, which are different vehicles."""

import polars as pl

from wayside.model.plates import illegible
from wayside.model.streams import Stream


class CopyCounter:
    """Numbers them 0, 1, 2... across all batches, so that the same file gets the same numbers."""

    def __init__(self, stream: Stream) -> None:
        self._subject = stream.subject
        self._seen = pl.Series(dtype=pl.UInt64)

    def number(self, rows: pl.DataFrame) -> pl.DataFrame:
        if self._subject is None or rows.is_empty():
            return rows
        plateless = illegible(rows[self._subject])
        anonymous = plateless.filter(rows["id"].gather(plateless).is_null())
        hashes = rows[anonymous].hash_rows()
        before = self._seen.search_sorted(hashes, "right") - self._seen.search_sorted(
            hashes, "left"
        )
        within = hashes.to_frame("hash").select(pl.int_range(pl.len()).over("hash")).to_series()
        self._seen = self._seen.append(hashes).sort()
        copies = pl.zeros(len(rows), pl.UInt32, eager=True).scatter(anonymous, before + within)
        return rows.with_columns(copy=copies)
