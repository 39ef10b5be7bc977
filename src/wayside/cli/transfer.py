"""Reads one file into a desk, or previews it, and tells the user what happened."""

import hashlib
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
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
_PARTS_AHEAD = 3
"""Enough for the next file's first batch to be read while this file's last is written."""


@dataclass(frozen=True)
class _Part:
    fingerprint: str
    batch: Batch | None
    """None after a file's last batch."""
    share: float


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


def transfer(
    desk: "Desk | RemoteDesk", paths: list[Path], schema: Schema, options: FileOptions
) -> None:
    """Each file is an import of its own. A file that cannot be read at all leaves none behind."""
    total = sum(path.stat().st_size for path in paths) or 1
    done = 0
    parts = _ahead(part for path in paths for part in _parts(path, schema, options))
    with progress("Importing") as advance, closing(parts):
        for path in paths:
            size = path.stat().st_size
            _store(
                desk, path, schema, parts, partial(_advance, advance, done / total, size / total)
            )
            done += size


def _advance(advance: Callable[[float], None], start: float, span: float, share: float) -> None:
    advance(start + span * share)


def _store(
    desk: "Desk | RemoteDesk",
    path: Path,
    schema: Schema,
    parts: Iterator[_Part],
    advance: Callable[[float], None],
) -> None:
    part, tally = next(parts), Tally()
    number = desk.begin_import(schema.name, path.name, part.fingerprint)
    try:
        while part.batch is not None:
            _show_rejects(part.batch, tally.rejected)
            tally += desk.add_to_import(number, part.batch)
            advance(part.share)
            part = next(parts)
    except (WaysideError, KeyboardInterrupt):
        note(f"Import {number} is partial. Run it again, or: wayside import --undo {number}")
        raise
    desk.finish_import(number)
    note(
        f"{path.name}: {tally.new:,} new {schema.name}, {tally.revised:,} revised,"
        f" {tally.known:,} duplicates, {tally.rejected:,} rejected (import {number})."
    )
    if tally.rejected:
        note(f'To list them: wayside query "SELECT * FROM rejects WHERE import_id = {number}"')
        if tally == Tally(rejected=tally.rejected):
            raise InvalidInputError(f"Every row of {path.name} was rejected.")


def _parts(path: Path, schema: Schema, options: FileOptions) -> Iterator[_Part]:
    with _reader(path, schema, options) as reader:
        fingerprint = _fingerprint(path, options)
        for batch in _numbered(reader.batches(), schema):
            yield _Part(fingerprint, batch, reader.progress)
    yield _Part(fingerprint, None, 1)


def _ahead(parts: Iterator[_Part]) -> Generator[_Part]:
    """The next parts are read while this one is written."""
    with ThreadPoolExecutor(1) as reading:
        coming = deque(reading.submit(next, parts, None) for _ in range(_PARTS_AHEAD))
        while part := coming.popleft().result():
            yield part
            coming.append(reading.submit(next, parts, None))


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
    digest.update(
        repr(replace(options, zone=options.zone or options.city_zone, city_zone=None)).encode()
    )
    return digest.hexdigest()
