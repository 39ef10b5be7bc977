"""HTTP request bodies to one batch.

Many bodies are decoded at once, because converting a column costs about as much for one row as for
a thousand. A body is first decoded whole; only one with a fault is taken apart row by row.
"""

import codecs
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter
from typing import Any

import msgspec
import polars as pl

from wayside.formats.convert import Conventions, reject_table, sift
from wayside.formats.records import JSON_ERRORS, column_of, describe_error, describe_value
from wayside.model.batches import Batch
from wayside.model.errors import InvalidInputError, TooLargeError, WaysideError
from wayside.model.streams import Kind, Schema

MAX_EVENTS_PER_BODY = 500_000
_MAX_OBJECTS_PER_BODY = 4 * MAX_EVENTS_PER_BODY
"""Nested ones included. They can be counted before any memory is spent on them."""

_FORMS = "Send one JSON object, an array of objects, or one object per line."
_ANY_VALUE = msgspec.json.Decoder(msgspec.Raw)
_ANY_ARRAY = msgspec.json.Decoder(list[msgspec.Raw])
_ANY_OBJECT = msgspec.json.Decoder(dict[str, msgspec.Raw])
_FIELD_IN_ERROR = re.compile(r"at `\$\.(\w+)`$")


class Rejected(msgspec.Struct):
    """A row that was not accepted; `row` counts from 0 within its body."""

    row: int
    reason: str


class Receipt(msgspec.Struct):
    """The answer to one body."""

    accepted: int
    rejected: list[Rejected]


@dataclass(frozen=True)
class Decoded:
    """The rows of all bodies in order, and an answer for each body."""

    batch: Batch
    receipts: list[Receipt | WaysideError]


def decode_events(bodies: Sequence[bytes], schema: Schema, zone: str | None) -> Decoded:
    """Decode bodies that are each an object, an array or NDJSON. No body affects another."""
    decoder = _decoder(schema)
    events: list[Any] = []
    starts: list[int] = []
    receipts: list[Receipt | WaysideError] = []
    faults: dict[int, dict[int, str]] = defaultdict(dict)
    for index, body in enumerate(bodies):
        starts.append(len(events))
        try:
            decoded, undecodable = decoder.decode(body)
        except WaysideError as error:
            receipts.append(error)
            if isinstance(error, InvalidInputError) and body.strip():
                faults[index] = {0: str(error)}
            continue
        events += decoded
        receipts.append(Receipt(len(decoded), []))
        if undecodable:
            faults[index] = undecodable

    rows, invalid = sift(decoder.frame(events), schema, Conventions(zone))
    for position, reason in invalid.iter_rows():
        index = bisect_right(starts, position) - 1
        faults[index].setdefault(position - starts[index], reason)
    rejects = [
        reject
        for index in sorted(faults)
        for reject in _settle(bodies[index], receipts[index], faults[index])
    ]
    return Decoded(Batch(rows, reject_table(rejects)), receipts)


def _settle(
    body: bytes, receipt: Receipt | WaysideError, faults: dict[int, str]
) -> list[tuple[int, str, bytes]]:
    """Enter a body's faults on its receipt, and return them with their payloads."""
    if isinstance(receipt, WaysideError):
        return [(0, str(receipt), body)]
    receipt.accepted -= len(faults)
    receipt.rejected = [Rejected(row, faults[row]) for row in sorted(faults)]
    pieces = _split(body)
    return [(each.row, each.reason, bytes(pieces[each.row])) for each in receipt.rejected]


class _Decoder:
    """Decodes the events of one schema, skipping keys that it does not have."""

    def __init__(self, schema: Schema) -> None:
        self._fields = {field.name: field for field in schema.fields}
        members = [
            (
                name,
                str | float | None if field.kind is Kind.NUMBER else str | int | float | None,
                None,
            )
            for name, field in self._fields.items()
        ]
        event: Any = msgspec.defstruct("Event", members, gc=False)
        self._blank = event()
        self._event = msgspec.json.Decoder(event)
        self._document = msgspec.json.Decoder(event | list[event])

    def decode(self, body: bytes) -> tuple[list[Any], dict[int, str]]:
        """A body's events, and why some rows gave none. Those hold a blank, which `sift` drops."""
        if len(body) > 2 * _MAX_OBJECTS_PER_BODY and body.count(b"{") > _MAX_OBJECTS_PER_BODY:
            raise TooLargeError(f"The body has over {_MAX_OBJECTS_PER_BODY:,} JSON objects.")
        events = self._decode_whole(body)
        if not events:
            return self._decode_rows(_split(body))
        _check_count(len(events))
        return events, {}

    def frame(self, events: list[Any]) -> pl.DataFrame:
        """The events as raw columns."""
        return pl.DataFrame(
            [
                column_of(list(map(attrgetter(name), events)), field)
                for name, field in self._fields.items()
            ]
        )

    def _decode_whole(self, body: bytes) -> list[Any] | None:
        try:
            document = self._document.decode(body)
        except JSON_ERRORS:
            try:
                return self._event.decode_lines(body)
            except JSON_ERRORS:
                return None
        return document if type(document) is list else [document]

    def _decode_rows(
        self, pieces: Sequence[bytes | msgspec.Raw]
    ) -> tuple[list[Any], dict[int, str]]:
        events, faults = [], {}
        for row, piece in enumerate(pieces):
            try:
                events.append(self._event.decode(piece))
            except JSON_ERRORS as error:
                events.append(self._blank)
                faults[row] = self._explain(piece, error)
        return events, faults

    def _explain(self, piece: bytes | msgspec.Raw, error: Exception) -> str:
        if named := _FIELD_IN_ERROR.search(str(error)):
            try:
                value = _ANY_OBJECT.decode(piece)[named[1]]
            except JSON_ERRORS as deeper:
                return f"the row {describe_error(deeper)}"
            return describe_value(self._fields[named[1]], bytes(value))
        return f"the row {describe_error(error)}"


@lru_cache(maxsize=64)
def _decoder(schema: Schema) -> _Decoder:
    return _Decoder(schema)


def _split(body: bytes) -> Sequence[bytes | msgspec.Raw]:
    """The rows of a body, as sent."""
    body = body.removeprefix(codecs.BOM_UTF8).strip()
    if not body:
        raise InvalidInputError(f"The body is empty. {_FORMS}")
    pieces: Sequence[bytes | msgspec.Raw]
    try:
        pieces = _ANY_VALUE.decode_lines(body)
        if len(pieces) == 1 and body.startswith(b"["):
            pieces = _ANY_ARRAY.decode(body)
    except JSON_ERRORS as error:
        pieces = _split_broken_lines(body)
        if not pieces:
            raise InvalidInputError(f"The body {describe_error(error)}. {_FORMS}") from None
    _check_count(len(pieces))
    return pieces


def _split_broken_lines(body: bytes) -> list[bytes | msgspec.Raw]:
    """The rows of NDJSON with broken lines; nothing if the body is no NDJSON."""
    lines = [line for line in map(bytes.strip, body.splitlines()) if line]
    if lines[0] == b"{" or (body.startswith(b"[") and _values_in(lines[0]) is None):
        return []  # One document, broken or cut short: its lines are not its rows.
    _check_count(len(lines))
    pieces: list[bytes | msgspec.Raw] = []
    has_object = False
    for line in lines:
        values = _values_in(line)
        pieces += values or [line]
        has_object |= values is not None and line.startswith(b"{")
    return pieces if has_object else []


def _values_in(line: bytes) -> list[msgspec.Raw] | None:
    try:
        return _ANY_VALUE.decode_lines(line)
    except JSON_ERRORS:
        return None


def _check_count(events: int) -> None:
    if events > MAX_EVENTS_PER_BODY:
        raise TooLargeError(
            f"The body has {events:,} events. Send at most {MAX_EVENTS_PER_BODY:,} at a time."
        )
