"""Rows on their way from a decoder to the writer."""

from dataclasses import dataclass

import msgspec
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


class Tally(msgspec.Struct, frozen=True):
    """What became of some rows."""

    new: int = 0
    revised: int = 0
    known: int = 0
    rejected: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        pairs = zip(msgspec.structs.astuple(self), msgspec.structs.astuple(other), strict=True)
        return Tally(*(a + b for a, b in pairs))
