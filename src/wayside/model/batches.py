"""Rows on their way from a decoder to the writer."""

from dataclasses import dataclass

import polars as pl

REJECT_TYPES = pl.Schema({"row": pl.Int64(), "reason": pl.String(), "payload": pl.String()})


@dataclass(frozen=True)
class Batch:
    """Converted input: the good rows, and the bad ones beside them."""

    rows: pl.DataFrame
    """Valid rows in the order sent, with the columns of `Schema.types`. Text is trimmed and never
    empty, and `plate` is as sent."""
    rejects: pl.DataFrame
    """`REJECT_TYPES`: each bad row's position, what is wrong with it, and the row as sent."""
