"""JSON records as columns. Nested values are columns too, named by their dotted paths."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, repeat
from typing import Any

import msgspec
import polars as pl

from wayside.formats.readers.chunks import Chunk, Reject
from wayside.formats.records import JSON_ERRORS, column_of, describe_error, describe_value
from wayside.model.streams import Field

MAX_LISTED_COLUMNS = 500
MAX_LISTED_DEPTH = 4
"""Columns beyond these two limits are found only by `--map`."""

_RECORD = msgspec.json.Decoder(dict[str, Any])
_PLAIN_TYPES = {str, int, float, type(None)}


@dataclass
class RecordChunk(Chunk):
    """Decoded JSON objects, and the text of each."""

    records: list[dict[str, Any]]
    pieces: list[bytes]
    listed: dict[str, list[Any]]

    def has(self, name: str) -> bool:
        return name in self.listed or any(value is not None for value in self._values(name))

    def column(self, name: str, field: Field) -> tuple[pl.Series, dict[int, str]]:
        values = self._values(name)
        if set(map(type, values)) <= _PLAIN_TYPES:
            return column_of(values, field), {}
        faults = {
            position: describe_value(field, msgspec.json.encode(value))
            for position, value in enumerate(values)
            if type(value) not in _PLAIN_TYPES
        }
        plain = [value if type(value) in _PLAIN_TYPES else None for value in values]
        return column_of(plain, field), faults

    def payloads(self, positions: list[int]) -> list[bytes]:
        return [self.pieces[position].strip() for position in positions]

    def _values(self, name: str) -> list[Any]:
        if name in self.listed:
            return self.listed[name]
        values: list[Any] = self.records
        for step in name.split("."):
            values = _step(values, step)
        return values


def record_chunk(pieces: list[bytes], first: int, progress: float) -> RecordChunk:
    """Decode records numbered from `first`, skipping blank ones."""
    rejects: list[Reject] = []
    try:
        records = list(map(_RECORD.decode, pieces))
        rows = pl.int_range(first, first + len(pieces), eager=True)
    except JSON_ERRORS:
        records, numbers = [], []
        for row, piece in enumerate(pieces, start=first):
            try:
                records.append(_RECORD.decode(piece))
                numbers.append(row)
            except JSON_ERRORS as error:
                if piece.strip():
                    rejects.append((row, f"the row {describe_error(error)}", piece.strip()))
        pieces = [pieces[row - first] for row in numbers]
        rows = pl.Series(numbers, dtype=pl.Int64)
    keys = dict.fromkeys(chain.from_iterable(records))
    columns = ((key, list(map(dict.get, records, repeat(key)))) for key in keys)
    leaves = chain.from_iterable(_leaves(key, values, 1) for key, values in columns)
    listed = dict(islice(leaves, MAX_LISTED_COLUMNS))
    return RecordChunk(list(listed), rows, rejects, progress, records, pieces, listed)


def _leaves(path: str, values: list[Any], depth: int) -> Iterator[tuple[str, list[Any]]]:
    """The paths to plain values, through objects and through the first item of each array."""
    types = set(map(type, values)) - {type(None)}
    if not types or types & _PLAIN_TYPES or bool in types or depth == MAX_LISTED_DEPTH:
        yield path, values
    if depth == MAX_LISTED_DEPTH or types <= _PLAIN_TYPES:
        return
    steps = dict.fromkeys(chain.from_iterable(value for value in values if type(value) is dict))
    for step in chain(steps, ["0"] if list in types else []):
        yield from _leaves(f"{path}.{step}", _step(values, step), depth + 1)


def _step(values: list[Any], step: str) -> list[Any]:
    index = int(step) if step.isdecimal() else None
    return [value.get(step) if type(value) is dict else _item(value, index) for value in values]


def _item(value: Any, index: int | None) -> Any:
    return (
        value[index] if type(value) is list and index is not None and index < len(value) else None
    )
