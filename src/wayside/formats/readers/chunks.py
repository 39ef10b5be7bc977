"""What every reader gives: a run of rows under the file's own column names."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from wayside.formats.convert import payloads_of
from wayside.model.streams import Field

HEADER_SEARCH_ROWS = 100

Reject = tuple[int, str, bytes]
"""A row's number in the file, the reason and the payload."""


@dataclass(frozen=True)
class Hints:
    """What a reader needs to find the table in a file."""

    recognise: Callable[[Sequence[str]], int]
    """How many fields a row would name if it were the header."""
    sheet: str | None


@dataclass
class Chunk(ABC):
    """Some rows of a file. A reader gives at least one chunk if the file has columns."""

    names: list[str]
    """The columns; nested ones by their dotted paths."""
    rows: pl.Series
    """The number of each row, as a person would look for it."""
    rejects: list[Reject]
    """Rows that could not be split into columns, and so are not among `rows`."""
    progress: float

    def has(self, name: str) -> bool:
        """Whether `name` is a column or a path to one."""
        return name in self.names

    @abstractmethod
    def column(self, name: str, field: Field) -> tuple[pl.Series, dict[int, str]]:
        """A column's values, and the reason at each position whose value has a hopeless type."""

    @abstractmethod
    def payloads(self, positions: list[int]) -> list[bytes]:
        """Some rows as sent, as JSON."""


@dataclass
class FrameChunk(Chunk):
    """Rows that are in columns already."""

    frame: pl.DataFrame

    def has(self, name: str) -> bool:
        return self._find(name) is not None

    def column(self, name: str, field: Field) -> tuple[pl.Series, dict[int, str]]:
        found = self._find(name)
        assert found is not None
        return found, {}

    def payloads(self, positions: list[int]) -> list[bytes]:
        return payloads_of(self.frame[positions])

    def _find(self, name: str) -> pl.Series | None:
        if name in self.frame.columns:
            return self.frame[name]
        first, *steps = name.split(".")
        column: pl.Series | None = self.frame.get_column(first, default=None)
        for step in steps:
            if column is not None and column.dtype == pl.Struct and step in column.struct.fields:
                column = column.struct.field(step)
            elif column is not None and column.dtype == pl.List and step.isdecimal():
                column = column.list.get(int(step), null_on_oob=True)
            else:
                return None
        return column


def rank_header(cells: Sequence[str], hints: Hints) -> tuple[int, int]:
    """A header names more fields than a title does; failing that, it has more cells."""
    return hints.recognise(cells), sum(bool(cell.strip()) for cell in cells)


def grid_chunk(
    header: Sequence[str],
    cells: pl.DataFrame,
    rows: pl.Series,
    rejects: list[Reject],
    progress: float,
) -> FrameChunk:
    """Name columns of text by their header, and drop empty rows and repeats of the header."""
    names = list(_distinct_names(header))
    cells.columns = names
    first = cells.to_series().str.strip_chars().fill_null("")
    if (first == "").any() or (first == header[0].strip()).any():
        text = [pl.nth(index).str.strip_chars().fill_null("") for index in range(len(names))]
        empty = pl.all_horizontal(cell == "" for cell in text)
        repeat = pl.all_horizontal(
            cell == name.strip() for cell, name in zip(text, header, strict=True)
        )
        keep = cells.select(~(empty | repeat)).to_series()
        cells, rows = cells.filter(keep), rows.filter(keep)
    return FrameChunk(names, rows, rejects, progress, cells)


def _distinct_names(header: Sequence[str]) -> Iterator[str]:
    seen = set()
    for number, cell in enumerate(header, start=1):
        name = " ".join(cell.split()) or f"column {number}"
        while name in seen:
            name += f" (column {number})"
        seen.add(name)
        yield name
