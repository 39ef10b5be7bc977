"""Excel workbooks. A sheet is loaded whole, so their size is limited."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from wayside.formats.readers.chunks import HEADER_SEARCH_ROWS, Chunk, Hints, grid_chunk, rank_header
from wayside.formats.readers.source import Source
from wayside.model.errors import InvalidInputError, TooLargeError

MAX_WORKBOOK_BYTES = 500 * 2**20
"""Unpacked. A full sheet of ten columns is about 400 MB."""
MAX_SHEET_CELLS = 30_000_000

_CHUNK_ROWS = 100_000
_SHEET_HEAD_BYTES = 4096
_LAST_CELL = re.compile(rb'dimension ref="\w+:([A-Z]+)([0-9]+)"')


class _Sheet(NamedTuple):
    name: str
    cells: pl.DataFrame
    header_index: int
    fields: int


def read_workbook(source: Source, hints: Hints) -> Iterator[Chunk]:
    """Rows are numbered as Excel shows them."""
    import fastexcel

    try:
        sheet = _choose_sheet(source, hints)
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        cause = str(error).splitlines()[0]
        raise InvalidInputError(
            f"{source.name} cannot be read as an xlsx workbook ({cause}). "
            "If it is a zip archive, unpack it first."
        ) from None
    if sheet is None:
        return
    header = [cell or "" for cell in sheet.cells.row(sheet.header_index)]
    height = sheet.cells.height
    for start in range(sheet.header_index + 1, height + 1, _CHUNK_ROWS):
        cells = sheet.cells.slice(start, _CHUNK_ROWS)
        rows = pl.int_range(start + 1, start + 1 + cells.height, eager=True)
        yield grid_chunk(header, cells, rows, [], (start + cells.height) / height)


def _choose_sheet(source: Source, hints: Hints) -> _Sheet | None:
    """The sheet asked for, or else the first of those whose header names the most fields."""
    import fastexcel

    workbook = fastexcel.read_excel(_content(source))
    names = workbook.sheet_names
    if hints.sheet is not None and hints.sheet not in names:
        raise InvalidInputError(
            f"{source.name} has no sheet {hints.sheet!r}. Pass --sheet with one of: "
            f"{', '.join(names)}."
        )
    best = None
    for name in names if hints.sheet is None else [hints.sheet]:
        cells = workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
        top = cells.head(HEADER_SEARCH_ROWS).fill_null("").rows()
        ranks = [rank_header(row, hints) for row in top]
        if ranks and (best is None or max(ranks)[0] > best.fields):
            best = _Sheet(name, cells, ranks.index(max(ranks)), max(ranks)[0])
    if best and hints.sheet is None and len(names) > 1:
        others = ", ".join(name for name in names if name != best.name)
        source.notes.append(f"read only the sheet {best.name!r}; pass --sheet for: {others}")
    return best


def _content(source: Source) -> bytes:
    stream, content = source.open(), io.BytesIO()
    while content.tell() <= MAX_WORKBOOK_BYTES and (block := stream.read(2**20)):
        content.write(block)
    if content.tell() > MAX_WORKBOOK_BYTES or _unpacks_too_large(zipfile.ZipFile(content)):
        raise TooLargeError(
            f"{source.name} unpacks to more than {MAX_WORKBOOK_BYTES // 2**20} MB, or has a sheet "
            f"that spans more than {MAX_SHEET_CELLS:,} cells. Save it as CSV, which has no limit."
        )
    return content.getvalue()


def _unpacks_too_large(archive: zipfile.ZipFile) -> bool:
    """Empty cells take memory too, so one stray value far from the table can exhaust it."""
    if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
        return True
    sheets = (name for name in archive.namelist() if name.startswith("xl/worksheets/"))
    corners = (_LAST_CELL.search(archive.open(name).read(_SHEET_HEAD_BYTES)) for name in sheets)
    return any(
        _column_number(corner[1]) * int(corner[2]) > MAX_SHEET_CELLS for corner in corners if corner
    )


def _column_number(letters: bytes) -> int:
    return sum((code - ord("A") + 1) * 26**place for place, code in enumerate(reversed(letters)))
