"""Moves all of a day's vehicles through the streets, one junction a step."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wayside.simulator.arrays import DAY_S, HOUR_S, MINUTE_S, Flags, Floats, Indexes
from wayside.simulator.demand import Tours
from wayside.simulator.network import ROUTE_HABITS, Network

_WEEKDAY_PEAKS = ((8.2, 0.9, 1.0), (13.0, 2.5, 0.2), (17.8, 1.2, 1.0))
_WEEKEND_PEAKS = ((14.0, 3.0, 0.25),)
"""Hour, width in hours, and height of each swell of congestion."""

_OTHER_ROUTE_SHARE = 0.2
_SPEED_SPREAD = 0.08
_LONGEST_SIGNAL_WAIT_S = 25.0


class Passages(NamedTuple):
    """Vehicles going past checkpoints, as it truly happened."""

    vehicle: Indexes
    time_s: Floats
    """After local midnight; late tours run past the end of the day."""
    junction: Indexes
    via: Indexes
    """The junction that the vehicle leaves for, or the one it arrives from."""
    arriving: Flags
    speed_kmh: Floats


def _congestion(weekend: bool) -> Floats:
    """For each minute of the day: from 0 on empty streets to about 1 in the rush hour."""
    peaks = _WEEKEND_PEAKS if weekend else _WEEKDAY_PEAKS
    hours = np.arange(0, DAY_S, MINUTE_S) / HOUR_S
    swells = [height * np.exp(-(((hours - at) / width) ** 2) / 2) for at, width, height in peaks]
    return np.asarray(np.sum(swells, axis=0))


class Traffic:
    """One day's driving. A trip starts only when the last has ended, so nobody is in two places."""

    def __init__(
        self, rng: np.random.Generator, network: Network, tours: Tours, weekend: bool
    ) -> None:
        self._rng = rng
        self._network = network
        self._tours = tours
        self._congestion = _congestion(weekend)
        self._clock_s = tours.start_s.copy()
        self._place = tours.vehicles.home.copy()

    def run(self) -> Passages:
        """Drive every tour to its end."""
        steps: list[Passages] = []
        for trip, (stop, stay_s) in enumerate(
            zip(self._tours.stops, self._tours.stay_s, strict=True)
        ):
            vehicle = np.flatnonzero((trip < self._tours.trips) & (stop != self._place))
            steps.extend(self._drive(vehicle, stop[vehicle]))
            self._clock_s += stay_s
        return Passages._make(map(np.concatenate, zip(*steps, strict=True)))

    def _drive(self, vehicle: Indexes, goal: Indexes) -> Iterator[Passages]:
        habit = self._choose_routes(vehicle)
        leaving = True
        while leaving or len(vehicle):
            here = self._place[vehicle]
            ahead = self._network.next_junction[habit, here, goal]
            speed_kmh = self._speed_kmh(vehicle, here, ahead)
            if leaving:
                yield self._passages(vehicle, ahead, speed_kmh, arriving=False)
            wait_s = self._rng.uniform(0, _LONGEST_SIGNAL_WAIT_S, len(vehicle))
            self._clock_s[vehicle] += (
                HOUR_S * self._network.length_km[here, ahead] / speed_kmh + wait_s
            )
            self._place[vehicle] = ahead
            yield self._passages(vehicle, here, speed_kmh, arriving=True)
            onward = ahead != goal
            vehicle, goal, habit, leaving = vehicle[onward], goal[onward], habit[onward], False

    def _choose_routes(self, vehicle: Indexes) -> Indexes:
        return np.where(
            self._rng.random(len(vehicle)) < _OTHER_ROUTE_SHARE,
            self._rng.integers(ROUTE_HABITS, size=len(vehicle)),
            self._tours.vehicles.route_habit[vehicle],
        )

    def _speed_kmh(self, vehicle: Indexes, here: Indexes, ahead: Indexes) -> Floats:
        minute = (self._clock_s[vehicle] / MINUTE_S).astype(np.intp)
        crowding = self._congestion.take(minute, mode="wrap")
        delay = 1 + crowding * self._network.rush_delay[here, ahead]
        pace = self._tours.vehicles.pace[vehicle] * self._rng.lognormal(0, _SPEED_SPREAD, len(here))
        return np.asarray(self._network.free_kmh[here, ahead] * pace / delay)

    def _passages(
        self, vehicle: Indexes, via: Indexes, speed_kmh: Floats, arriving: bool
    ) -> Passages:
        flags = np.full(len(vehicle), arriving)
        return Passages(
            vehicle, self._clock_s[vehicle], self._place[vehicle], via, flags, speed_kmh
        )
