"""An invented city that produces plate reads, the same ones for the same seed."""

from dataclasses import replace
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from wayside.model.errors import InvalidInputError
from wayside.simulator.arrays import HOUR_S
from wayside.simulator.demand import going_out, plan_tours
from wayside.simulator.driving import Traffic
from wayside.simulator.network import build_network
from wayside.simulator.observation import Observer
from wayside.simulator.plate_format import PlateFormat
from wayside.simulator.population import Role, Vehicles, populate, resident_roles
from wayside.simulator.sites import equip
from wayside.simulator.terrain import lay_out

DEFAULT_PLATE_FORMAT = "@###@@59|@###@@159"

_VISITORS_PER_REGULAR = 0.04
_SATURDAY = 5
_ONE_DAY = timedelta(days=1)


class City:
    """Streets, cameras and vehicles.

    `regular_share` of the vehicles drive on most days, and the rest on one day in twenty. Visitors
    come on top of `vehicles`. `PlateFormat` explains `plate_format`.
    """

    def __init__(
        self,
        seed: int = 1,
        checkpoints: int = 60,
        vehicles: int = 8_000,
        zone: str = "Asia/Yekaterinburg",
        plate_format: str = DEFAULT_PLATE_FORMAT,
        misread_rate: float = 0.06,
        regular_share: float = 0.72,
    ) -> None:
        self._plates = PlateFormat(plate_format)
        if checkpoints < 2 or not 1 <= vehicles <= self._plates.size:
            raise InvalidInputError(
                f"A city needs 2 or more checkpoints and 1 to {self._plates.size:,} vehicles with "
                f"plates like {plate_format!r}, not {checkpoints:,} and {vehicles:,}."
            )
        rng = np.random.default_rng(seed)
        self.zone = zone
        self.network = build_network(rng, lay_out(rng, checkpoints))
        sites = equip(rng, self.network)
        self.checkpoints = sites.checkpoints
        self.cameras = sites.cameras
        numbers = rng.choice(self._plates.size, vehicles, replace=False)
        roles = resident_roles(vehicles, regular_share)
        self._seed = seed
        self._issued = frozenset(numbers.tolist())
        self._residents = populate(rng, self.network.terrain, numbers, roles)
        self._daily_visitors = round(_VISITORS_PER_REGULAR * regular_share * vehicles)
        self._observer = Observer(sites, self._plates, misread_rate)
        self._tours_begun_on = lru_cache(maxsize=2)(self._simulate)

    def reads(self, day: date, truth: bool = False) -> pl.DataFrame:
        """One local day's reads in time order. `truth` adds the column `true_plate`."""
        _, overnight = _split(self._tours_begun_on(day - _ONE_DAY), self._epoch_ms(day))
        today, _ = _split(self._tours_begun_on(day), self._epoch_ms(day + _ONE_DAY))
        early, late = _split(today, 1 + overnight["time"].dt.epoch("ms").to_numpy().max(initial=0))
        reads = pl.concat([pl.concat([overnight, early]).sort("time", maintain_order=True), late])
        return reads if truth else reads.drop("true_plate")

    def _simulate(self, day: date) -> pl.DataFrame:
        """The reads of every tour that starts on `day`, some of which fall on the next."""
        rng = np.random.default_rng([self._seed, day.toordinal()])
        weekend = day.weekday() >= _SATURDAY
        vehicles = going_out(rng, self._residents, weekend).join(self._visitors(rng))
        tours = plan_tours(rng, self.network.terrain, vehicles, weekend)
        # Counting back from noon keeps the rush hours in place on the day that the clocks change.
        zero_ms = self._epoch_ms(day, hour=12) - 12 * HOUR_S * 1000
        skipped_s = (self._epoch_ms(day) - zero_ms) / 1000
        tours = replace(tours, start_s=tours.start_s + skipped_s * (tours.start_s < skipped_s))
        passages = Traffic(rng, self.network, tours, weekend).run()
        return self._observer.observe(rng, vehicles, passages, zero_ms)

    def _visitors(self, rng: np.random.Generator) -> Vehicles:
        drawn = rng.integers(self._plates.size, size=self._daily_visitors)
        numbers = np.array(sorted(set(drawn.tolist()) - self._issued), np.intp)
        return populate(rng, self.network.terrain, numbers, np.full(len(numbers), Role.VISITOR))

    def _epoch_ms(self, day: date, hour: int = 0) -> int:
        return 1000 * int(datetime.combine(day, time(hour), ZoneInfo(self.zone)).timestamp())


def _split(reads: pl.DataFrame, epoch_ms: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The reads before a time, and the rest."""
    row = reads["time"].dt.epoch("ms").search_sorted(epoch_ms, side="left")
    return reads[:row], reads[row:]
