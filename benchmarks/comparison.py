"""Takes one system through the comparison: load, settle, search, weigh."""

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from benchmarks import dataset, results, searches
from benchmarks.options import Options, note
from benchmarks.processes import empty_folder
from benchmarks.results import Load, SystemResult

CORES = len(os.sched_getaffinity(0))


class System(Protocol):
    """A system under test, with a folder of its own. It runs only inside `load` and `serving`."""

    def load(self, data: dataset.Dataset, reads: int) -> Load:
        """Fill the empty folder. The clock stops when the reads are synced and searchable."""

    def serving(self) -> AbstractContextManager[searches.Searcher]:
        """Start, and wait for background work to end."""

    def disk_bytes(self) -> int:
        """The size of the reads with their indexes."""


def load_in_parallel(send: Callable[[Path], object], files: list[Path]) -> None:
    """Give a peer one file per core at a time."""
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(send, files))


def timed_load(reads: int, load: Callable[[], object]) -> Load:
    """Time a load, with nothing left over for the disk to write from earlier work."""
    os.sync()
    start = time.perf_counter()
    peak_bytes = load()
    seconds = time.perf_counter() - start
    return Load(reads, seconds, peak_bytes if isinstance(peak_bytes, int) else None)


def load_or_reuse(folder: Path, reuse: bool, load: Callable[[], Load]) -> Load:
    """Fill a system's folder afresh, unless it is complete and may be reused."""
    name = f"{folder.name}-load"
    if reuse and (earlier := results.saved(folder.parent, name, Load)):
        return earlier
    results.forget(folder.parent, name)
    empty_folder(folder)
    loaded = load()
    results.save(folder.parent, name, loaded)
    note(f"  Loaded {loaded.reads_per_s:,.0f} reads/s")
    return loaded


def compare(system: System, folder: Path, options: Options) -> SystemResult:
    """Measure one system on the shared data set."""
    data = dataset.prepare(options.folder, options.reads)
    load = load_or_reuse(folder, options.reuse, lambda: system.load(data, options.reads))
    with system.serving() as searcher:
        timings = searches.measure(searcher, searches.draw_arguments(data.sample), options.seconds)
    searches.check_total(timings, options.reads)
    return SystemResult(load, system.disk_bytes(), timings)
