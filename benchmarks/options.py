"""What one run was asked to do, and how it reports trouble and progress."""

import hashlib
import sys
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from wayside import simulator


class BenchmarkError(Exception):
    """A system failed or gave a wrong answer, so its figures mean nothing."""


@dataclass(frozen=True)
class Options:
    """The command line."""

    work: Path
    reads: int
    scale_reads: int
    seconds: float
    reuse: bool
    solr: str

    @cached_property
    def folder(self) -> Path:
        """Holds one data set with its stores and results; a change to the data starts another."""
        sources = sorted(Path(simulator.__file__).parent.glob("*.py"))
        sources.append(Path(__file__).with_name("dataset.py"))
        digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources))
        return self.work.resolve() / f"{self.reads}-{digest.hexdigest()[:8]}"


def note(message: str) -> None:
    """Tell of progress on standard error."""
    print(time.strftime("%H:%M:%S"), message, file=sys.stderr, flush=True)
