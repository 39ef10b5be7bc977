"""A file's content as bytes or as UTF-8 text, however it was compressed or encoded."""

import codecs
import gzip
import io
import math
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, BinaryIO, cast

from wayside.model.errors import InvalidInputError, TooLargeError

BLOCK_BYTES = 4 * 2**20
MAX_RECORD_BYTES = 16 * 2**20
"""The longest line, or element of a JSON array."""

_GZIP_MAGIC = b"\x1f\x8b"
_BEYOND_ASCII = re.compile(rb"[\x80-\xff]+(?=[\x00-\x7f])")
_SAMPLE_WORDS = 200
_SAMPLE_BYTES = 4096


class Source:
    """A seekable file that several passes can read at once, each from its start."""

    def __init__(self, file: BinaryIO, name: str, encoding: str | None) -> None:
        if not file.seekable():
            raise InvalidInputError(f"{name} is a pipe. Save it as a file, and import that.")
        if encoding is not None:
            _check_encoding(encoding)
        self.name = name
        self.notes: list[str] = []
        self.size = file.seek(0, io.SEEK_END)
        self._file = file
        self._encoding = encoding
        self._compressed = _View(file, self.size).read(len(_GZIP_MAGIC)) == _GZIP_MAGIC

    def open(self) -> BinaryIO:
        """The content, decompressed."""
        return self._open(_View(self._file, self.size))

    def text(self) -> Iterator[tuple[bytes, float]]:
        """Blocks of the content as UTF-8 with `\\n` line ends, each with the share read so far.

        Bytes that the encoding does not have stay invalid, so that a reader can reject their row.
        """
        view = _View(self._file, self.size)
        after_return = False
        for index, block in enumerate(self._utf8(self._open(view))):
            skipped = codecs.BOM_UTF8 if index == 0 else b"\n" if after_return else b""
            after_return = block.endswith(b"\r")
            block = block.removeprefix(skipped)
            if b"\r" in block:
                block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            yield block, view.tell() / self.size

    def lines(self) -> Iterator[tuple[bytes, float]]:
        """Like `text`, but each block is whole lines and ends with a line end."""
        whole, rest, share = b"", b"", 0.0
        for block, progress in self.text():
            first, end = block.find(b"\n"), block.rfind(b"\n") + 1
            self.check_length(len(rest) + (first if end else len(block)))
            if not end:
                rest += block
                continue
            if whole:
                yield whole, share
            whole, rest, share = rest + block[:end], block[end:], progress
        if whole or rest:
            yield whole + rest + b"\n" if rest else whole, 1.0

    def check_length(self, record_bytes: int) -> None:
        """Refuse a record that is too long to hold in memory."""
        if record_bytes > MAX_RECORD_BYTES:
            raise TooLargeError(
                f"{self.name} has a line or record longer than {MAX_RECORD_BYTES // 2**20} MB. "
                "Check that it is a table, and that its quotes and brackets are closed."
            )

    def _open(self, view: "_View") -> BinaryIO:
        return cast(BinaryIO, gzip.GzipFile(fileobj=view) if self._compressed else view)

    def _utf8(self, stream: BinaryIO) -> Iterator[bytes]:
        decoder = None
        while block := stream.read(BLOCK_BYTES):
            if self._encoding is None and (not block.isascii() or b"\0" in block):
                self._encoding = self._detect(block)  # Plain ASCII says nothing about it.
            if self._encoding in (None, "utf_8"):
                yield block
                continue
            decoder = decoder or codecs.getincrementaldecoder(self._encoding)("surrogateescape")
            yield decoder.decode(block).encode(errors="surrogateescape")
        if decoder:
            yield decoder.decode(b"", final=True).encode(errors="surrogateescape")

    def _detect(self, block: bytes) -> str:
        from charset_normalizer import from_bytes

        match = from_bytes(**_question(block)).best()
        if match is None:
            raise InvalidInputError(
                f"{self.name} is not a table in a known format or encoding. "
                "If it is text, pass --encoding, such as --encoding windows-1252."
            )
        if match.encoding != "utf_8":
            label = "Windows-1251" if match.encoding == "cp1251" else "UTF-16"
            self.notes.append(f"read as {label}; if letters look wrong, pass --encoding")
        return match.encoding


def _question(block: bytes) -> dict[str, Any]:
    """What to ask the detector.

    It scores text as prose, and by that measure takes some valid UTF-8 tables for a Windows code
    page. Scoring a single character leaves only the test of which candidate decodes the sample.
    """
    head = block[:_SAMPLE_BYTES]
    if b"\0" in head:
        wide = ["utf_16", "utf_16_le", "utf_16_be"]
        return {"sequences": head, "cp_isolation": wide, "threshold": math.inf}
    whole = block if len(block) == BLOCK_BYTES else block + b"\n"
    words = islice(_BEYOND_ASCII.finditer(whole), _SAMPLE_WORDS)
    sample = b"".join(b" " + word[0] for word in words)
    return {"sequences": sample, "cp_isolation": ["utf_8", "cp1251"], "steps": 1, "chunk_size": 1}


def _check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except LookupError:
        raise InvalidInputError(
            f"{encoding!r} is not an encoding. Pass one such as utf-8, utf-16 or windows-1251."
        ) from None


class _View(io.RawIOBase):
    """A position of its own in a shared file, which closing leaves open."""

    def __init__(self, file: BinaryIO, size: int) -> None:
        self._file, self._size, self._position = file, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._position)
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
