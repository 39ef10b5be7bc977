"""Parquet."""

from collections.abc import Iterator

import polars as pl
import pyarrow as pa

from wayside.formats.readers.chunks import Chunk, FrameChunk, Hints
from wayside.formats.readers.source import Source
from wayside.model.errors import InvalidInputError

_CHUNK_ROWS = 250_000
_CHUNK_BYTES = 64 * 2**20
_READ_BYTES = 2**20


def read_parquet(source: Source, hints: Hints) -> Iterator[Chunk]:
    """Rows are numbered from 1."""
    try:
        yield from _chunks(source)
    except (pa.ArrowException, pl.exceptions.PolarsError, OSError) as error:
        raise InvalidInputError(f"{source.name} cannot be read as Parquet: {error}") from None


def _chunks(source: Source) -> Iterator[Chunk]:
    import pyarrow.parquet as pq

    file = pq.ParquetFile(source.open(), buffer_size=_READ_BYTES, pre_buffer=False)
    total = file.metadata.num_rows
    size = sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups))
    at_once = max(1, min(_CHUNK_ROWS, _CHUNK_BYTES * total // max(size, 1)))
    batches = file.iter_batches(at_once, use_threads=False)
    done = 0
    for batch in batches if total else [file.schema_arrow.empty_table()]:
        frame = pl.DataFrame(batch)
        names = [path for name, dtype in frame.schema.items() for path in _paths(name, dtype)]
        rows = pl.int_range(done + 1, done + 1 + frame.height, eager=True)
        done += frame.height
        yield FrameChunk(names, rows, [], done / max(total, 1), frame)


def _paths(name: str, dtype: object) -> list[str]:
    if isinstance(dtype, pl.Struct):
        return [path for f in dtype.fields for path in _paths(f"{name}.{f.name}", f.dtype)]
    return _paths(f"{name}.0", dtype.inner) if isinstance(dtype, pl.List) else [name]
