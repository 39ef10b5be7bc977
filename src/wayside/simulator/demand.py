"""Who goes where on one day."""

from dataclasses import dataclass

import numpy as np

from wayside.simulator.arrays import HOUR_S, MINUTE_S, Floats, Indexes
from wayside.simulator.population import BUS, Role, Vehicles, destinations
from wayside.simulator.terrain import Terrain

_WEEKDAY_TURNOUT = np.array([0.85, 0.95, 0.05, 1.0])
_WEEKEND_TURNOUT = np.array([0.45, 0.8, 0.05, 1.0])
"""The share of vehicles that go out, by role."""

_FLEET_TRIPS = (10, 16)
_FLEET_STOP_S = (3 * MINUTE_S, 30 * MINUTE_S)
_ERRAND_STOP_S = (20 * MINUTE_S, 150 * MINUTE_S)
_WORKING_DAY_S = (8.5 * HOUR_S, 10 * HOUR_S)
_OUTING_START_S = (7 * HOUR_S, 12.5 * HOUR_S, 22 * HOUR_S)
"""Earliest, commonest and latest."""
_START_SPREAD_S = 8 * MINUTE_S
_SECOND_STOP_SHARE = 0.25


@dataclass(frozen=True)
class Tours:
    """Each vehicle's day: a chain of trips that starts and ends at its home."""

    vehicles: Vehicles
    start_s: Floats
    """After local midnight."""
    trips: Indexes
    stops: Indexes
    """[trip, vehicle]: where the trip ends."""
    stay_s: Floats
    """[trip, vehicle]: how long the vehicle then stands."""


def going_out(rng: np.random.Generator, residents: Vehicles, weekend: bool) -> Vehicles:
    """The residents that drive on this day."""
    turnout = _WEEKEND_TURNOUT if weekend else _WEEKDAY_TURNOUT
    return residents.take(np.flatnonzero(rng.random(len(residents)) < turnout[residents.role]))


def plan_tours(
    rng: np.random.Generator, terrain: Terrain, vehicles: Vehicles, weekend: bool
) -> Tours:
    """Commuters go to work, buses shuttle, other fleets roam, and the rest run errands."""
    count = len(vehicles)
    shape = (_FLEET_TRIPS[1], count)
    fleet = vehicles.role == Role.FLEET
    working = (vehicles.role == Role.COMMUTER) & (not weekend)
    buses = vehicles.vehicle_class == BUS

    private_trips = 2 + (rng.random(count) < _SECOND_STOP_SHARE)
    trips = np.where(fleet, rng.integers(*_FLEET_TRIPS, count, endpoint=True), private_trips)
    stops = rng.choice(destinations(rng, terrain, count + 1), shape)
    stops[0, working] = vehicles.work[working]
    stops[0::2, buses] = vehicles.work[buses]
    stops[1::2, buses] = vehicles.home[buses]
    stops[trips - 1, np.arange(count)] = vehicles.home

    stay_s = rng.uniform(*_ERRAND_STOP_S, shape)
    stay_s[:, fleet] = rng.uniform(*_FLEET_STOP_S, (shape[0], fleet.sum()))
    stay_s[0, working] = rng.uniform(*_WORKING_DAY_S, working.sum())

    usual_s = np.abs(vehicles.start_s + rng.normal(0, _START_SPREAD_S, count))
    start_s = np.where(fleet | working, usual_s, rng.triangular(*_OUTING_START_S, count))
    return Tours(vehicles, start_s, trips, stops, stay_s)
