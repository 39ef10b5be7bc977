"""Picks a file's reader by its content; the name only settles whether text is JSON."""

import gzip
import zlib
from collections.abc import Callable, Iterator

from wayside.formats.readers.chunks import Chunk, Hints
from wayside.formats.readers.delimited import read_delimited
from wayside.formats.readers.json_text import read_json
from wayside.formats.readers.parquet import read_parquet
from wayside.formats.readers.source import Source
from wayside.formats.readers.workbook import read_workbook
from wayside.model.errors import InvalidInputError

_Reader = Callable[[Source, Hints], Iterator[Chunk]]

_READERS_BY_MAGIC: dict[bytes, _Reader] = {b"PAR1": read_parquet, b"PK\x03\x04": read_workbook}
_OLD_EXCEL_MAGIC = b"\xd0\xcf\x11\xe0"
_DELIMITED_SUFFIXES = (".csv", ".tsv")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")


def read_chunks(source: Source, hints: Hints) -> Iterator[Chunk]:
    """One pass over a file of any format."""
    try:
        reader = _choose(source)
        if hints.sheet is not None and reader is not read_workbook:
            raise InvalidInputError(f"{source.name} is not a workbook: leave out --sheet.")
        yield from reader(source, hints)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InvalidInputError(f"{source.name} is damaged or cut short: {error}.") from None
    except UnicodeError as error:
        raise InvalidInputError(
            f"{source.name} is damaged, or needs another --encoding: {error}."
        ) from None


def _choose(source: Source) -> _Reader:
    magic = source.open().read(len(_OLD_EXCEL_MAGIC))
    if magic == _OLD_EXCEL_MAGIC:
        raise InvalidInputError(
            f"{source.name} is an old or password-protected workbook. Save it as xlsx or CSV."
        )
    if magic in _READERS_BY_MAGIC:
        return _READERS_BY_MAGIC[magic]
    start = next(source.text(), (b"", 1.0))[0].lstrip()
    name = source.name.lower().removesuffix(".gz")
    if start.startswith((b'{"', b"[{")) or (start and name.endswith(_JSON_SUFFIXES)):
        return read_json
    may_be_json = start.startswith((b"{", b"[")) and not name.endswith(_DELIMITED_SUFFIXES)
    return read_json if may_be_json else read_delimited
