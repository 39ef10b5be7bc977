"""Where the river runs and where the junctions lie."""

from dataclasses import dataclass
from math import pi, sqrt, tau

import numpy as np

from wayside.simulator.arrays import Floats, Indexes, Points

BLOCK_KM = 1.1
"""The usual distance between neighbouring junctions."""

_CLOSEST_JUNCTIONS_KM = 0.55 * BLOCK_KM
_RIVER_HALF_WIDTH_KM = 0.55
_RING_SHARE_OF_RADIUS = 0.6
_AVENUES = 5
_SITES_TRIED_PER_JUNCTION = 12


@dataclass(frozen=True)
class River:
    """A meander that passes beside the centre."""

    course: complex
    """The direction of flow, as a unit vector."""
    offset_km: float
    bend_km: float
    phase: float

    def offset(self, points: Points) -> Floats:
        """Kilometres from the middle of the river; the sign tells the bank."""
        turned = points / self.course
        meander = 0.3 * self.bend_km * np.sin(turned.real / self.bend_km + self.phase)
        return np.asarray(turned.imag - self.offset_km - meander)


@dataclass(frozen=True)
class Terrain:
    """The junctions, and the main roads that are to join them."""

    points: Points
    radius_km: float
    river: River
    main_roads: list[Indexes]
    """The junctions along the ring and along each avenue, in order."""


def lay_out(rng: np.random.Generator, junctions: int) -> Terrain:
    """Put junctions along a ring and along avenues from the centre, then fill the gaps."""
    radius_km = BLOCK_KM * sqrt(junctions / pi) * 1.15
    river = River(
        _unit(rng.uniform(0, tau)), 0.3 * radius_km, 0.35 * radius_km, rng.uniform(0, tau)
    )
    roads = [*_avenues(rng, radius_km), _ring(rng, radius_km)]
    points = np.zeros(1, np.complex128)
    for site in np.concatenate(roads):
        if len(points) < junctions and _room(site[None], points, river)[0] > _CLOSEST_JUNCTIONS_KM:
            points = np.append(points, site)
    while len(points) < junctions:
        sites = _scatter(rng, radius_km)
        points = np.append(points, sites[_room(sites, points, river).argmax()])
    nearest = [np.abs(road[:, None] - points).argmin(axis=1) for road in roads]
    return Terrain(points, radius_km, river, nearest)


def _unit(angle: float) -> complex:
    return complex(np.exp(1j * angle))


def _avenues(rng: np.random.Generator, radius_km: float) -> list[Points]:
    """Gently curved roads from the centre to the edge of town."""
    reach = np.arange(0, 1.15 * radius_km, BLOCK_KM)
    angles = (
        (np.arange(_AVENUES) + rng.uniform(-0.2, 0.2, _AVENUES) + rng.random()) * tau / _AVENUES
    )
    return [
        reach * np.exp(1j * (angle + rng.normal(0, 0.15) * reach / radius_km)) for angle in angles
    ]


def _ring(rng: np.random.Generator, radius_km: float) -> Points:
    """A lopsided loop, whose last point is its first."""
    ring_km = _RING_SHARE_OF_RADIUS * radius_km
    angles = np.linspace(0, tau, int(tau * ring_km / BLOCK_KM) + 2)
    bulge = 1 + 0.1 * np.sin(2 * angles + rng.uniform(0, tau))
    return np.asarray(ring_km * bulge * np.exp(1j * angles))


def _scatter(rng: np.random.Generator, radius_km: float) -> Points:
    """Random sites inside a lobed outline."""
    angles = rng.uniform(0, tau, _SITES_TRIED_PER_JUNCTION)
    outline_km = radius_km * (1 + 0.15 * np.sin(3 * angles))
    return np.asarray(outline_km * rng.random(len(angles)) ** 0.6 * np.exp(1j * angles))


def _room(sites: Points, taken: Points, river: River) -> Floats:
    """Kilometres from each site to the nearest junction; nearly none for a site in the water."""
    room = np.abs(sites[:, None] - taken).min(axis=1)
    wet = np.abs(river.offset(sites)) < _RIVER_HALF_WIDTH_KM
    return np.asarray(np.where(wet, room / 100, room))
