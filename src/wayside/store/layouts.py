"""How each stream's events are laid out as stored rows."""

from dataclasses import dataclass

import polars as pl

from wayside.model.plates import normalise
from wayside.model.streams import COUNTS, READS, Kind, Stream

SENDER_FIELDS = ("camera", "checkpoint")
"""Stored together as one number, `sender`."""

COMMIT = "arrival + toUnixTimestamp64Milli(time) * (origin = 'live')"
"""SQL for a row's commit: its arrival in Unix milliseconds, which rises with every write."""

_BOOKKEEPING = {
    "sender": pl.UInt32(),
    "copy": pl.UInt32(),
    "origin": pl.String(),
    "import_id": pl.UInt32(),
    "commit": pl.Int64(),
}


@dataclass(frozen=True)
class Layout:
    """One column for each field, beside `sender`, `copy` and the columns about arrival."""

    stream: Stream

    @property
    def types(self) -> pl.Schema:
        """The columns of a frame of stored rows."""
        fields = {k: v for k, v in self.stream.types.items() if k not in SENDER_FIELDS}
        return pl.Schema(fields | _BOOKKEEPING)

    def pack(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Converted rows, with their `sender`, as stored rows."""
        text = [field.name for field in self.stream.fields if field.kind is Kind.TEXT]
        return rows.with_columns(pl.col(text).fill_null("")).drop(SENDER_FIELDS, strict=False)

    def as_sent(self) -> dict[str, pl.Expr]:
        """The event's content, recovered from a stored row."""
        names = [field.name for field in self.stream.fields if field.name not in SENDER_FIELDS]
        return {name: pl.col(name) for name in (*names, "sender", "copy")}


class _ReadsLayout(Layout):
    """`plate` is what searches find; the text as sent is kept only where it differs."""

    @property
    def types(self) -> pl.Schema:
        return pl.Schema({**super().types, "plate_read": pl.String()})

    def pack(self, rows: pl.DataFrame) -> pl.DataFrame:
        sent, plate = pl.col("plate"), pl.lit(normalise(rows["plate"]).fill_null(""))
        return (
            super()
            .pack(rows)
            .with_columns(plate=plate, plate_read=pl.when(sent != plate).then(sent))
        )

    def as_sent(self) -> dict[str, pl.Expr]:
        return super().as_sent() | {"plate": pl.coalesce("plate_read", "plate")}


LAYOUTS = {layout.stream.name: layout for layout in (_ReadsLayout(READS), Layout(COUNTS))}
