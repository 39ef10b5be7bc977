"""The simulated reads that every system gets, as one CSV file a day."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from pathlib import Path

import polars as pl

from benchmarks.options import note
from wayside.model.plates import normalise
from wayside.model.streams import READS
from wayside.simulator.city import City

COLUMNS = [name for name in READS.types if name != "id"]
ISO_TIME = "%Y-%m-%dT%H:%M:%S%.3fZ"

_FIRST_DAY = date(2025, 1, 1)
_SAMPLED_READS_A_DAY = 2_000


@cache
def city() -> City:
    """A mid-sized city: about 20 M reads a month."""
    return City(checkpoints=200, vehicles=250_000, regular_share=0.058)


def days(reads: int) -> Iterator[pl.DataFrame]:
    """Day after day, the last cut short so that there are exactly `reads` in all."""
    day = _FIRST_DAY
    while reads > 0:
        frame = city().reads(day).head(reads).select(COLUMNS).cast({"speed": pl.Int16})
        yield frame
        reads -= len(frame)
        day += timedelta(days=1)


def write_day(reads: pl.DataFrame, folder: Path, number: int) -> Path:
    """Save one day's reads."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{number:04}.csv"
    reads.write_csv(path, datetime_format=ISO_TIME)
    return path


def sample(reads: pl.DataFrame) -> pl.DataFrame:
    """A few of a day's reads, from which the searches take their parameters."""
    return _normalised(reads.sample(min(len(reads), _SAMPLED_READS_A_DAY), seed=1))


def _normalised(reads: pl.DataFrame) -> pl.DataFrame:
    return reads.with_columns(plate=normalise(reads["plate"]))


@dataclass(frozen=True)
class Dataset:
    """The same reads twice: as the cameras sent them, and with plates normalised for the peers."""

    raw: list[Path]
    normalised: list[Path]
    sample: pl.DataFrame


def prepare(folder: Path, reads: int) -> Dataset:
    """Generate the files, unless an earlier run finished doing so."""
    sample_path = folder / "sample.parquet"
    if not sample_path.exists():
        note(f"Generating {reads:,} reads")
        samples = []
        for number, day in enumerate(days(reads)):
            write_day(day, folder / "raw", number)
            write_day(_normalised(day), folder / "normalised", number)
            samples.append(sample(day))
        pl.concat(samples).write_parquet(sample_path)
    raw, normalised = (sorted((folder / kind).glob("*.csv")) for kind in ("raw", "normalised"))
    return Dataset(raw, normalised, pl.read_parquet(sample_path))
