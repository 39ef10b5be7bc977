"""Tables on standard output or in a file."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

import polars as pl

from wayside.cli.notes import printable
from wayside.cli.options import Format
from wayside.formats.export import plain_rows, write_table
from wayside.model.errors import InvalidInputError


def chosen_format(format: Format | None, output: Path | None) -> Format:
    ending = output.suffix.lower().removeprefix(".") if output else ""
    return format or (Format(ending) if ending in list(Format) else Format.TABLE)


def show(pieces: Iterable[pl.DataFrame], format: Format | None, output: Path | None) -> None:
    """After a failure, the file that was asked for is as it was before."""
    format = chosen_format(format, output)
    if output is None and format in (Format.PARQUET, Format.XLSX) and sys.stdout.isatty():
        raise InvalidInputError(f"{format} is not text. Add --output FILE.")
    with _replacing(output) if output else nullcontext(sys.stdout.buffer) as sink:
        if format is Format.TABLE:
            _write_aligned(pieces, sink)
        else:
            write_table(pieces, format.value, sink)
        sink.flush()


@contextmanager
def _replacing(output: Path) -> Iterator[BinaryIO]:
    if output.exists() and not output.is_file():  # A pipe or a device.
        with output.open("wb") as sink:
            yield sink
        return
    draft = output.with_name(f"{output.name}.partial")
    try:
        with draft.open("wb") as sink:
            yield sink
        draft.replace(output)
    finally:
        draft.unlink(missing_ok=True)


def _write_aligned(pieces: Iterable[pl.DataFrame], sink: BinaryIO) -> None:
    widths: list[int] = []
    for piece in pieces:
        rows = [["" if v is None else printable(str(v)) for v in row] for row in plain_rows(piece)]
        if not widths:
            header = list(map(printable, piece.columns))
            widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
            rows = [header, ["-" * width for width in widths], *rows]
        pads = [str.rjust if kind.is_numeric() else str.ljust for kind in piece.dtypes]
        for row in rows:
            cells = (pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True))
            sink.write("  ".join(cells).rstrip().encode() + b"\n")
