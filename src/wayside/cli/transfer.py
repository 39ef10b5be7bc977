"""Reads one file into a desk, or previews it, and tells the user what happened."""

import hashlib
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from wayside.cli.notes import note, progress
from wayside.cli.output import show
from wayside.formats.files import FileOptions, FileReader
from wayside.ingest.copies import CopyCounter
from wayside.model.batches import Batch, Tally
from wayside.model.errors import InvalidInputError, WaysideError
from wayside.model.streams import Schema, Stream

if TYPE_CHECKING:
    from wayside.app.desk import Desk
    from wayside.client import RemoteDesk

_PREVIEW_ROWS = 10
_REJECTS_SHOWN = 3


def check(paths: list[Path]) -> None:
    for path in paths:
        if not path.is_file():
            raise InvalidInputError(f"{path} is not a file.")


def preview(path: Path, schema: Schema, options: FileOptions, zone: str) -> None:
    good = bad = 0
    with _reader(path, schema, options) as reader:
        for field, column in reader.columns.items():
            note(f"  {field} <- {column}")
        for batch in reader.batches():
            if not good and len(batch.rows):
                local = pl.col(pl.Datetime).dt.convert_time_zone(zone).dt.to_string("%F %T%.3f %:z")
                head = batch.rows.head(_PREVIEW_ROWS).with_columns(local)
                show([head.select(c for c in head if c.null_count() < len(head))], None, None)
            _show_rejects(batch, bad)
            good, bad = good + len(batch.rows), bad + len(batch.rejects)
    note(
        f"{path.name}: {good:,} good rows and {bad:,} bad. Times are in {zone}. Nothing was stored."
    )


def transfer(desk: "Desk | RemoteDesk", path: Path, schema: Schema, options: FileOptions) -> None:
    with _reader(path, schema, options) as reader, progress(path.name) as advance:
        batches = _numbered(reader.batches(), schema)
        first = next(batches)  # A file that cannot be read at all leaves no import behind.
        number = desk.begin_import(schema.name, path.name, _fingerprint(path, options))
        try:
            tally = _send(desk, number, chain([first], batches), lambda: advance(reader.progress))
        except WaysideError:
            note(f"Import {number} is partial. Run it again, or: wayside import --undo {number}")
            raise
    desk.finish_import(number)
    note(
        f"{path.name}: {tally.new:,} new {schema.name}, {tally.revised:,} revised,"
        f" {tally.known:,} duplicates, {tally.rejected:,} rejected (import {number})."
    )
    if tally.rejected:
        note(
            f'To see the rejected: wayside query "SELECT * FROM rejects WHERE import_id = {number}"'
        )
        if tally == Tally(rejected=tally.rejected):
            raise InvalidInputError(f"Every row of {path.name} was rejected.")


def _send(
    desk: "Desk | RemoteDesk", number: int, batches: Iterator[Batch], advance: Callable[[], None]
) -> Tally:
    """The next batch is read while the last is written."""
    tally = Tally()
    writing: Future[Tally] | None = None
    with ThreadPoolExecutor(1) as writer:
        for batch in batches:
            tally += writing.result() if writing else Tally()
            _show_rejects(batch, tally.rejected)
            writing = writer.submit(desk.add_to_import, number, batch)
            advance()
    return tally + (writing.result() if writing else Tally())


def _numbered(batches: Iterator[Batch], schema: Schema) -> Iterator[Batch]:
    if not isinstance(schema, Stream):
        return batches
    copies = CopyCounter(schema)
    return (replace(batch, rows=copies.number(batch.rows)) for batch in batches)


@contextmanager
def _reader(path: Path, schema: Schema, options: FileOptions) -> Iterator[FileReader]:
    with path.open("rb") as file:
        reader = FileReader(file, path.name, schema, options)
        try:
            yield reader
        finally:  # The reader learns more as it reads.
            for text in reader.notes:
                note(f"{path.name}: {text}")
            if reader.ignored:
                note(f"{path.name}: columns left out: {', '.join(reader.ignored)}")


def _show_rejects(batch: Batch, earlier: int) -> None:
    for row, reason, _ in batch.rejects.head(max(_REJECTS_SHOWN - earlier, 0)).rows():
        note(f"  row {row}: {reason}")


def _fingerprint(path: Path, options: FileOptions) -> str:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(repr(options).encode())
    return digest.hexdigest()
