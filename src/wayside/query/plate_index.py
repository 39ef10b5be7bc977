"""Every distinct plate with its number of reads, in memory, for wildcard and fuzzy search.

The store is sorted by plate, which is no help with `*123BC*`. Here a bitmap for each character
marks the plates that contain it; a few ANDs leave a few thousand plates for the regular expression.
"""

import threading
from contextlib import AbstractContextManager, closing
from itertools import chain, islice

import numpy as np
import polars as pl
import pyarrow.compute as pc
from numpy.typing import NDArray

from wayside.query.patterns import Pattern
from wayside.store.engine import Engine

_TYPES = pl.Schema({"plate": pl.String(), "reads": pl.Int32()})
_LOOSE_ROWS = 20_000
_MAX_LOOSE_ROWS = 5_000_000
_MERGE_RATIO = 4
_PREPARED_CHARACTERS = 64
_SAMPLE_ROWS = 2_000

_COUNTS = """SELECT plate, toInt32(count()) AS reads FROM reads WHERE plate != '' GROUP BY plate
    SETTINGS optimize_aggregation_in_order = 1, optimize_use_projections = 0, max_threads = 1"""


class _Segment:
    """Plates and counts that never change. A plate may be in several segments."""

    def __init__(self, counts: pl.DataFrame) -> None:
        self.counts = counts.rechunk()
        self._bitmaps: dict[str, NDArray[np.uint64]] = {}

    def prepare(self) -> "_Segment":
        """Make the common characters' bitmaps now, so that no search waits for them."""
        sample = self.counts["plate"].gather_every(len(self.counts) // _SAMPLE_ROWS + 1)
        for character in islice(set("".join(sample)), _PREPARED_CHARACTERS):
            self._bitmaps[character] = self._containing(character)
        return self

    def candidates(self, pattern: Pattern) -> pl.DataFrame:
        characters = pattern.characters
        if len(characters) <= pattern.fuzzy or self.counts.is_empty():
            return self.counts
        has_all = lacks_one_at_most = ~np.zeros(1, np.uint64)
        for bitmap in map(self._containing, characters):
            if pattern.fuzzy:
                lacks_one_at_most = lacks_one_at_most & bitmap | has_all
            has_all = has_all & bitmap
        mask = lacks_one_at_most if pattern.fuzzy else has_all
        words = np.flatnonzero(mask)
        bits = np.flatnonzero(np.unpackbits(mask[words].view(np.uint8)).view(bool))
        rows = pl.Series(words[bits >> 6] << 6 | bits & 63, dtype=pl.UInt32)
        return pl.DataFrame([column.gather(rows) for column in self.counts.get_columns()])

    def _containing(self, character: str) -> NDArray[np.uint64]:
        if (bitmap := self._bitmaps.get(character)) is not None:
            return bitmap
        packed = np.packbits(self.counts["plate"].str.contains(character, literal=True).to_numpy())
        return np.pad(packed, (0, -len(packed) % 8)).view(np.uint64)


class PlateIndex:
    """Exact at all times: the writer calls `update` before it acknowledges."""

    def __init__(self, engine: Engine, write_lock: AbstractContextManager[object]) -> None:
        self._engine = engine
        self._write_lock = write_lock
        self._lock = threading.Lock()
        self._rebuilding = threading.RLock()
        self._segments: list[_Segment] | None = None
        self._loose: pl.DataFrame | None = None
        """Changes that are in no segment yet; None while nothing is loaded."""

    def update(self, added: pl.Series, removed: pl.Series) -> None:
        with self._lock:
            if self._loose is None:
                return
            for read, step in ((added, 1), (removed, -1)):
                plates = read.filter(read != "")
                steps = np.full(len(plates), step, np.int32)
                self._loose = self._loose.vstack(pl.DataFrame({"plate": plates, "reads": steps}))
            if len(self._loose) > _MAX_LOOSE_ROWS:
                self._segments = self._loose = None

    def forget(self) -> None:
        """The table changed in an unknown way; load it again when next needed."""
        with self._lock:
            self._segments = self._loose = None

    def find(self, pattern: Pattern) -> pl.DataFrame:
        """`plate, reads` for the matches. A plate's rows must be summed, and may sum to zero."""
        segments, loose = self._loaded()
        candidates = loose
        for segment in segments:
            candidates = candidates.vstack(segment.candidates(pattern))
        plates = candidates["plate"].rechunk().to_arrow(compat_level=pl.CompatLevel.oldest())
        matches = pl.Series(pc.match_substring_regex(plates, pattern.regex()))
        return pl.DataFrame([column.filter(matches) for column in candidates.get_columns()])

    def reads_of(self, plate: str) -> int | None:
        """None until the index is loaded: for one plate, asking the store is quicker than that."""
        with self._lock:
            segments, loose = self._segments, self._loose
        if segments is None or loose is None:
            return None
        parts = [loose, *(segment.candidates(Pattern(plate)) for segment in segments)]
        return int(sum(part["reads"].filter(part["plate"] == plate).sum() for part in parts))

    def maintain(self) -> None:
        """Load if need be, and fold recent changes into segments of steadily growing size."""
        with self._rebuilding:
            segments, loose = self._loaded(prepare=True)
            if len(loose) < _LOOSE_ROWS:
                return
            kept, counts = list(segments), _summed(loose)
            while kept and len(kept[-1].counts) < len(counts) * _MERGE_RATIO:
                counts = _summed(pl.concat([kept.pop().counts, counts]))
            kept.append(_Segment(counts).prepare())
            with self._lock:
                if self._segments is segments and self._loose is not None:
                    self._segments, self._loose = kept, self._loose[len(loose) :].rechunk()

    def _loaded(self, *, prepare: bool = False) -> tuple[list[_Segment], pl.DataFrame]:
        while True:
            with self._lock:
                if self._segments is not None and self._loose is not None:
                    return self._segments, self._loose
            with self._rebuilding:
                if self._segments is None:
                    self._load(prepare=prepare)

    def _load(self, *, prepare: bool) -> None:
        with closing(self._engine.stream(_COUNTS)) as pieces:
            # Once a query has begun it sees no later write, so writes wait only until then.
            with self._write_lock:
                first = next(pieces, _TYPES.to_frame())
                with self._lock:
                    self._loose = _TYPES.to_frame()
            segment = _Segment(pl.concat(chain([first], pieces)))
        if prepare:
            segment.prepare()
        with self._lock:
            if self._loose is not None:
                self._segments = [segment]


def _summed(counts: pl.DataFrame) -> pl.DataFrame:
    return counts.group_by("plate").sum().filter(pl.col("reads") != 0)
