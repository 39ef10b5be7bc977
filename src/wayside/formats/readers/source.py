"""A file's content as bytes or as UTF-8 text, however it was compressed or encoded."""

import codecs
import gzip
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, BinaryIO, cast

from wayside.model.errors import InvalidInputError, TooLargeError

BLOCK_BYTES = 4 * 2**20
MAX_RECORD_BYTES = 16 * 2**20
"""The longest line, or element of a JSON array."""

_GZIP_MAGIC = b"\x1f\x8b"
_ENCODINGS = {
    "utf_8": "UTF-8",
    "utf_16": "UTF-16",
    "utf_16_le": "UTF-16",
    "utf_16_be": "UTF-16",
    "cp1251": "Windows-1251",
    "cp1252": "Windows-1252",
}
_WORD_BEYOND_ASCII = re.compile(
    rb"[A-Za-z]{0,20}[\x80-\xff][A-Za-z\x80-\xff]*(?=[^A-Za-z\x80-\xff])"
)
_SAMPLE_WORDS = 200
_SAMPLE_BYTES = 4096
_PADDING = b" 0" * 30 + b" "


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
        stream, decoder = self._open(view), None
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        while block := stream.read(BLOCK_BYTES):
            if decoder is None and block.isascii() and b"\0" not in block and not self._encoding:
                text = block.decode()  # Says nothing yet about the encoding.
            elif decoder is None:
                self._encoding = self._encoding or self._detect(block)
                decoder = codecs.getincrementaldecoder(self._encoding)("surrogateescape")
                text = decoder.decode(block).removeprefix("\ufeff")
            else:
                text = decoder.decode(block)
            yield newlines.decode(text).encode(errors="surrogateescape"), view.tell() / self.size
        if decoder and (rest := decoder.decode(b"", final=True)):
            yield rest.encode(errors="surrogateescape"), 1.0

    def lines(self) -> Iterator[tuple[bytes, float]]:
        """Like `text`, but each block is whole lines and ends with a line end."""
        rest = b""
        for block, progress in self.text():
            first, end = block.find(b"\n"), block.rfind(b"\n") + 1
            self.check_length(len(rest) + (first if end else len(block)))
            if end:
                yield rest + block[:end], progress
            rest = block[end:] if end else rest + block
        if rest:
            yield rest + b"\n", 1.0

    def check_length(self, record_bytes: int) -> None:
        """Refuse a record that is too long to hold in memory."""
        if record_bytes > MAX_RECORD_BYTES:
            raise TooLargeError(
                f"{self.name} has a line or record longer than {MAX_RECORD_BYTES // 2**20} MB. "
                "Check that it is a table, and that its quotes and brackets are closed."
            )

    def _open(self, view: "_View") -> BinaryIO:
        return cast(BinaryIO, gzip.GzipFile(fileobj=view) if self._compressed else view)

    def _detect(self, block: bytes) -> str:
        from charset_normalizer import from_bytes

        match = from_bytes(_sample(block), cp_isolation=list(_ENCODINGS), threshold=100).best()
        if match is None:
            raise InvalidInputError(
                f"{self.name} is not a table in a known format or encoding. "
                "If it is text, pass --encoding, such as --encoding koi8-r."
            )
        if match.encoding != "utf_8":
            self.notes.append(f"read as {_ENCODINGS[match.encoding]}; --encoding changes that")
        return match.encoding


def _sample(block: bytes) -> bytes:
    """What the detector judges. It expects prose, and takes a dense table of plates for noise."""
    if b"\0" in block[:_SAMPLE_BYTES]:
        return block[:_SAMPLE_BYTES]
    words = islice(
        _WORD_BEYOND_ASCII.finditer(block + b"\n" * (len(block) < BLOCK_BYTES)), _SAMPLE_WORDS
    )
    return b"".join(word[0] + _PADDING for word in words)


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
