"""The vehicles and their habits."""

from dataclasses import dataclass, fields
from enum import IntEnum

import numpy as np

from wayside.simulator.arrays import DAY_S, HOUR_S, Floats, Indexes
from wayside.simulator.network import ROUTE_HABITS
from wayside.simulator.terrain import Terrain

CLASSES = ("car", "motorcycle", "taxi", "van", "bus", "truck")
BUS = CLASSES.index("bus")

_PRIVATE_CLASS_SHARES = (0.93, 0.02, 0.0, 0.05, 0.0, 0.0)
_FLEET_CLASS_SHARES = (0.0, 0.0, 0.42, 0.28, 0.14, 0.16)
_CLASS_PACE = np.array([1.0, 1.08, 1.04, 0.97, 0.85, 0.87])
_FLEET_SHARE_OF_REGULARS = 0.11


class Role(IntEnum):
    """How a vehicle spends its days."""

    COMMUTER = 0
    FLEET = 1
    OCCASIONAL = 2
    VISITOR = 3


@dataclass(frozen=True)
class Vehicles:
    """One array element per vehicle."""

    plate_number: Indexes
    role: Indexes
    vehicle_class: Indexes
    home: Indexes
    work: Indexes
    """A commuter's workplace, or the far end of a bus line."""
    start_s: Floats
    """When the working day usually starts, after local midnight."""
    pace: Floats
    """Speed relative to the traffic."""
    route_habit: Indexes

    def __len__(self) -> int:
        return len(self.role)

    def take(self, rows: Indexes) -> "Vehicles":
        """The vehicles at `rows`."""
        return Vehicles(*(getattr(self, field.name)[rows] for field in fields(self)))

    def join(self, other: "Vehicles") -> "Vehicles":
        """These vehicles, then the others."""
        names = [field.name for field in fields(self)]
        return Vehicles(*(np.append(getattr(self, name), getattr(other, name)) for name in names))


def resident_roles(count: int, regular_share: float) -> Indexes:
    """Fleet vehicles, commuters, and the rest, who seldom drive."""
    rank = np.arange(count) / count
    limits = [rank < regular_share * _FLEET_SHARE_OF_REGULARS, rank < regular_share]
    return np.select(limits, [Role.FLEET, Role.COMMUTER], Role.OCCASIONAL).astype(np.intp)


def populate(
    rng: np.random.Generator, terrain: Terrain, plate_number: Indexes, role: Indexes
) -> Vehicles:
    """Give vehicles their habits. Fleets' shifts start evenly around the clock."""
    count = len(role)
    fleet = role == Role.FLEET
    vehicle_class = np.where(
        fleet,
        rng.choice(len(CLASSES), count, p=_FLEET_CLASS_SHARES),
        rng.choice(len(CLASSES), count, p=_PRIVATE_CLASS_SHARES),
    )
    shift_s = DAY_S * np.cumsum(fleet) / (fleet.sum() + 1)
    office_s = HOUR_S * rng.normal(7.9, 0.9, count).clip(5.5, 11)
    remoteness = np.abs(terrain.points) / terrain.radius_km
    return Vehicles(
        plate_number=plate_number,
        role=role,
        vehicle_class=vehicle_class,
        home=np.where(
            role == Role.VISITOR,
            _places(rng, remoteness**8, count),
            _places(rng, 0.4 + remoteness, count),
        ),
        work=destinations(rng, terrain, count),
        start_s=np.where(fleet, shift_s, office_s),
        pace=_CLASS_PACE[vehicle_class] * rng.lognormal(0, 0.07, count),
        route_habit=rng.integers(ROUTE_HABITS, size=count),
    )


def destinations(rng: np.random.Generator, terrain: Terrain, count: int) -> Indexes:
    """Places to go, more of them near the centre."""
    return _places(rng, np.exp(-1.5 * np.abs(terrain.points) / terrain.radius_km), count)


def _places(rng: np.random.Generator, appeal: Floats, count: int) -> Indexes:
    return rng.choice(len(appeal), count, p=appeal / appeal.sum())
