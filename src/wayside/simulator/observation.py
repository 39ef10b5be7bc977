"""What the cameras make of the vehicles that pass them."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wayside.model.streams import READS, TIME
from wayside.simulator.arrays import Flags, Floats, Indexes
from wayside.simulator.driving import Passages
from wayside.simulator.misreads import misread
from wayside.simulator.plate_format import (
    SHARED_LETTERS,
    SHARED_LETTERS_IN_CYRILLIC,
    PlateFormat,
    as_text,
)
from wayside.simulator.population import CLASSES, Vehicles
from wayside.simulator.sites import Sites

_MISSED_SHARE = 0.04
_READ_TWICE_SHARE = 0.01
_NO_PLATE_SHARE = 0.01
_SECOND_READ_DELAY_S = (0.1, 1.5)
_RADAR_ERROR_KMH = 2.0
_PASSAGE_BITS = 32
_DOUBT_WHEN_RIGHT = 0.035
_DOUBT_WHEN_WRONG = 0.13
"""Scales of the gamma-distributed shortfall in confidence; the two overlap, as in real feeds."""


@dataclass(frozen=True)
class Observer:
    """All the cameras of a city."""

    sites: Sites
    plate_format: PlateFormat
    misread_rate: float

    def observe(
        self, rng: np.random.Generator, vehicles: Vehicles, passages: Passages, midnight_ms: int
    ) -> pl.DataFrame:
        """The reads in time order, with `true_plate`."""
        rows, time_ms = _triggers(rng, passages.time_s)
        vehicle = passages.vehicle[rows]
        lane_draw = rng.random(len(passages.vehicle))
        camera = self.sites.camera(passages.junction, passages.via, passages.arriving, lane_draw)[
            rows
        ]
        speed_kmh = rng.normal(passages.speed_kmh[rows], _RADAR_ERROR_KMH)
        reads = self.sites.cameras.drop("clock_offset")[camera].with_columns(
            *self._read_plates(rng, vehicles, vehicle, self.sites.sends_cyrillic[camera]),
            time=pl.Series(midnight_ms + time_ms).cast(TIME),
            speed=pl.Series(speed_kmh.round().clip(min=1)),
            vehicle_class=pl.Series(CLASSES).gather(vehicles.vehicle_class[vehicle]),
            id=pl.lit(None, pl.String),
        )
        return reads.select(*READS.types, "true_plate")

    def _read_plates(
        self, rng: np.random.Generator, vehicles: Vehicles, vehicle: Indexes, cyrillic: Flags
    ) -> pl.DataFrame:
        """`plate`, `confidence` and `true_plate` for each sighting of a vehicle."""
        characters = self.plate_format.spell(vehicles.plate_number)
        wrong = rng.random(len(vehicle)) < self.misread_rate
        misreads = misread(rng, characters[vehicle[wrong]], self.plate_format.alphabet)
        latin = as_text(np.concatenate([characters, misreads]))
        spellings = pl.concat([latin, _in_cyrillic(latin)], rechunk=True)
        spelling = np.where(wrong, len(characters) + np.cumsum(wrong) - 1, vehicle)
        doubt = rng.gamma(2, np.where(wrong, _DOUBT_WHEN_WRONG, _DOUBT_WHEN_RIGHT))
        legible = pl.Series(rng.random(len(vehicle)) >= _NO_PLATE_SHARE)
        return pl.select(
            plate=pl.when(legible).then(spellings.gather(spelling + cyrillic * len(latin))),
            confidence=pl.when(legible).then(pl.Series((1 - doubt).clip(min=0.05).round(2))),
            true_plate=latin.gather(vehicle),
        )


def _triggers(rng: np.random.Generator, time_s: Floats) -> tuple[Indexes, Indexes]:
    """Each read's passage and millisecond, in time order. Some are missed, some read twice."""
    luck = rng.random(len(time_s))
    seen = np.flatnonzero(luck >= _MISSED_SHARE)
    again = np.flatnonzero(luck >= 1 - _READ_TWICE_SHARE)
    read_s = np.append(time_s[seen], time_s[again] + rng.uniform(*_SECOND_READ_DELAY_S, len(again)))
    read_ms = (1000 * read_s).astype(np.intp)
    # Sorting the pairs packed into one number is several times faster than argsort.
    packed = np.sort(read_ms << _PASSAGE_BITS | np.append(seen, again))
    return packed & (1 << _PASSAGE_BITS) - 1, packed >> _PASSAGE_BITS


def _in_cyrillic(plates: pl.Series) -> pl.Series:
    return plates.str.replace_many(list(SHARED_LETTERS), list(SHARED_LETTERS_IN_CYRILLIC))
