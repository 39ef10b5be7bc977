"""Cuts JSON text into records without parsing them, so that one bad record spoils no other."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

import msgspec
import numpy as np
from numpy.typing import NDArray

from wayside.formats.readers.chunks import Chunk, Hints
from wayside.formats.readers.json_records import record_chunk
from wayside.formats.readers.source import Source
from wayside.formats.records import JSON_ERRORS
from wayside.model.errors import InvalidInputError
from wayside.model.streams import REGISTRIES, STREAMS

_Pieces = Iterator[tuple[list[bytes], float]]

_HEAD_BYTES = 2**16
_WRAPPER_KEYS = "|".join(["data", "events", "items", "records", "rows", *STREAMS, *REGISTRIES])
_WRAPPED_ARRAY = re.compile(rf'"(?:{_WRAPPER_KEYS})"\s*:\s*(?=\[\s*[{{\]])'.encode(), re.IGNORECASE)
_STEP = np.zeros(256, np.int8)
_STEP[list(b"[{")], _STEP[list(b"]}")] = 1, -1
_IS_MARK = np.zeros(256, np.bool_)
_IS_MARK[list(b'[]{},"')] = True


def read_json(source: Source, hints: Hints) -> Iterator[Chunk]:
    """NDJSON rows are numbered by line, and the records of any other JSON from 1."""
    first = 1
    for pieces, progress in _pieces(source):
        yield record_chunk(pieces, first, progress)
        first += len(pieces)


def _pieces(source: Source) -> _Pieces:
    head = next(source.text())[0][:_HEAD_BYTES]
    if head.lstrip().startswith(b"["):
        return _elements(source, b"")
    first, second, *_ = *(line.strip() for line in head.split(b"\n") if line.strip()), b"", b""
    if not (first.endswith(b"}") and second):
        for match in _WRAPPED_ARRAY.finditer(head):
            if _scan(head[: match.start()], 0)[2][-1:].tolist() == [1]:
                return _elements(source, head[: match.end()])
    if first.endswith(b"}") or not second or second.startswith(b"{"):
        return ((block.split(b"\n")[:-1], progress) for block, progress in source.lines())
    return _objects(source)


def _objects(source: Source) -> _Pieces:
    """Objects that follow one another, each on any number of lines."""
    rest = b""
    for block, progress in source.text():
        text = rest + block
        positions, steps, depths = _scan(text, 0)
        cuts = [0, *(positions[(steps < 0) & (depths == 0)] + 1).tolist()]
        rest = text[cuts[-1] :]
        source.check_length(len(rest))
        yield [text[start:end] for start, end in pairwise(cuts)], progress
    yield [rest], 1.0


def _elements(source: Source, prefix: bytes) -> _Pieces:
    """The elements of the array that follows `prefix`."""
    blocks = source.text()
    head, share = next(blocks)
    rest = b""
    for block, progress in chain([(head[len(prefix) :].lstrip()[1:], share)], blocks):
        text = rest + block
        positions, steps, depths = _scan(text, 1)
        end = positions[depths == 0][:1].tolist()
        commas = positions[(steps == 0) & (depths == 1) & (positions < (end or [len(text)])[0])]
        cuts = [-1, *commas.tolist(), *end]
        rest = text[cuts[-1] + 1 :]
        source.check_length(len(rest))
        if end:
            _check_ending(source, prefix + b"[]" + rest, blocks)
        yield [text[start + 1 : stop] for start, stop in pairwise(cuts)], progress
        if end:
            return
    raise InvalidInputError(
        f"{source.name} ends inside its JSON array. It is cut short, or a quote or bracket is "
        "not closed."
    )


def _check_ending(source: Source, text: bytes, blocks: Iterator[tuple[bytes, float]]) -> None:
    """Records after the array would be lost without a word."""
    for block, _ in blocks:
        text += block
        source.check_length(len(text))
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except JSON_ERRORS:
        raise InvalidInputError(
            f"{source.name} goes on after its JSON array. Use one array, or one object per line."
        ) from None


def _scan(text: bytes, depth: int) -> Sequence[NDArray[np.int64]]:
    """Each bracket and comma outside strings: its position, its step in depth, the depth after."""
    unescaped = text.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    codes = np.frombuffer(unescaped, np.uint8)
    positions = np.flatnonzero(_IS_MARK[codes])
    quotes = codes[positions] == ord('"')
    positions = positions[~quotes & ~np.logical_xor.accumulate(quotes)]
    steps = _STEP[codes[positions]].astype(np.int64)
    return positions, steps, depth + np.cumsum(steps)
