"""CSV and TSV.

Arrow parses a block in which every line is one complete row. Any other block goes through the
`csv` module, which is slower but can say which line is at fault and carry on after it.
"""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import msgspec
import polars as pl
import pyarrow as pa
import pyarrow.csv

from wayside.formats.readers.chunks import (
    HEADER_SEARCH_ROWS,
    Chunk,
    Hints,
    Reject,
    grid_chunk,
    rank_header,
)
from wayside.formats.readers.source import Source

_DELIMITERS = ",;\t|"
_UNDECODED = re.compile("[\udc80-\udcff]")
_EXCEL_TEXT_FORMULA = r'^="([^"]*)"$'
_OPEN_QUOTE = "the row has a quote that is not closed"


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    header: list[str]
    lines: int
    """The number of the header's last line."""


def read_delimited(source: Source, hints: Hints) -> Iterator[Chunk]:
    """Rows are numbered by the line on which they start."""
    blocks = source.lines()
    head, progress = next(blocks, (b"", 1.0))
    layout = _find_layout(head, hints)
    if layout is None:
        return
    body = head.split(b"\n", layout.lines)[-1]
    line, rest = layout.lines + 1, b""
    for block, share in chain([(body, progress)], blocks, [(None, 1.0)]):
        if block is None and not rest:
            return
        text = rest + (block or b"")
        rejects: list[Reject] = []
        if (cells := _parse_regular(text, layout)) is not None:
            rows, used, rest = pl.int_range(line, line + len(cells), eager=True), len(cells), b""
        else:
            cells, rows, rejects, rest = _parse_irregular(text, layout, line, final=block is None)
            used = text.count(b"\n") - rest.count(b"\n")
        source.check_length(len(rest))
        line += used
        if b"=" in text:
            cells = cells.select(pl.all().str.replace(_EXCEL_TEXT_FORMULA, "$1"))
        yield grid_chunk(layout.header, cells, rows, rejects, share)


def _find_layout(head: bytes, hints: Hints) -> _Layout | None:
    top = head.split(b"\n", HEADER_SEARCH_ROWS)[:HEADER_SEARCH_ROWS]
    lines = [line.decode(errors="replace") + "\n" for line in top]
    layouts = [
        _Layout(delimiter, cells, start + used)
        for start in range(len(lines))
        for delimiter in _DELIMITERS
        for cells, used in [_record_at(lines, start, delimiter)]
        if cells and any(map(str.strip, cells))
    ]
    return max(layouts, key=lambda layout: rank_header(layout.header, hints), default=None)


def _parse_regular(text: bytes, layout: _Layout) -> pl.DataFrame | None:
    """The cells of a block, if each of its lines is one row of the right width."""
    if not text or (b'"' in text and not _quotes_are_plain(text, layout.delimiter)):
        return None
    names = [str(index) for index in range(len(layout.header))]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(text),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(text), column_names=names),
            pyarrow.csv.ParseOptions(delimiter=layout.delimiter, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    if b'"' in text and table.num_rows != text.count(b"\n"):
        return None
    return pl.DataFrame(table)


def _quotes_are_plain(text: bytes, delimiter: str) -> bool:
    """Arrow would keep the quotes in `a, "b"`, and close a quote that is open at the end."""
    last = text[text.rfind(b"\n", 0, -1) + 1 :].decode(errors="replace")
    return f'{delimiter} "'.encode() not in text and _record_at([last], 0, delimiter)[0] is not None


def _parse_irregular(
    text: bytes, layout: _Layout, first_line: int, final: bool
) -> tuple[pl.DataFrame, pl.Series, list[Reject], bytes]:
    """The cells, their line numbers, the rejects, and a last row that goes on in the next block."""
    lines = [line + "\n" for line in text.decode(errors="surrogateescape").split("\n")[:-1]]
    width = len(layout.header)
    least = max(index for index, name in enumerate(layout.header, start=1) if name.strip())
    records, numbers, rejects, start = [], [], [], 0
    while start < len(lines):
        cells, used = _record_at(lines, start, layout.delimiter)
        if cells is None and start + used == len(lines) and not final:
            break
        if cells is None or (used > 1 and not least <= len(cells) <= width):
            # Most likely a stray quote, which must not swallow the rows after it.
            rejects.append(
                (first_line + start, _unsplittable(lines[start]), _payload(lines[start]))
            )
            used = 1
        elif reason := _fault(cells, least, width):
            rejects.append(
                (first_line + start, reason, _payload("".join(lines[start : start + used])))
            )
        elif len(cells) >= least:
            records.append(cells if len(cells) == width else (cells + [""] * width)[:width])
            numbers.append(first_line + start)
        start += used
    frame = pl.DataFrame(records, {str(index): pl.String for index in range(width)}, orient="row")
    rest = "".join(lines[start:]).encode(errors="surrogateescape")
    return frame, pl.Series(numbers, dtype=pl.Int64), rejects, rest


def _record_at(lines: list[str], start: int, delimiter: str) -> tuple[list[str] | None, int]:
    """The cells of the row that starts at a line, or None, and how many lines were read."""
    if '"' not in lines[start]:
        return lines[start][:-1].split(delimiter), 1
    following = map(lines.__getitem__, range(start, len(lines)))
    reader = csv.reader(following, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return next(reader), reader.line_num
    except csv.Error:
        pass
    try:  # Text after a closing quote is harmless within one line.
        cells = next(csv.reader([lines[start]], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return None, 1
    return (None, reader.line_num) if cells[-1].endswith("\n") else (cells, 1)


def _fault(cells: list[str], least: int, width: int) -> str | None:
    content = "".join(cells)
    if _UNDECODED.search(content):
        return "the row has bytes that are not text in the file's encoding: check --encoding"
    if (len(cells) < least and content.strip(" \t\x1a\0")) or "".join(cells[width:]).strip():
        return f"the row has {len(cells)} cells, but the header has {least}"
    return None


def _unsplittable(line: str) -> str:
    limit = csv.field_size_limit()
    return _OPEN_QUOTE if len(line) <= limit else f"the row has a cell over {limit:,} characters"


def _payload(text: str) -> bytes:
    sent = text.removesuffix("\n").encode(errors="surrogateescape")
    return msgspec.json.encode(sent.decode(errors="backslashreplace"))
