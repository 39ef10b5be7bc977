"""The streets between the junctions, and the routes that drivers take along them."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from wayside.simulator.arrays import HOUR_S, Flags, Floats, Indexes, Points
from wayside.simulator.terrain import Terrain

ROUTE_HABITS = 6
"""How many opinions there are of which streets are quick."""

_BRIDGES = 3
_STREET_KMH = 40.0
_ARTERIAL_KMH = 62.0
_WINDING = 1.1
"""A street's length over the straight line between its ends."""
_HABIT_SPREAD = 0.22


@dataclass(frozen=True)
class Network:
    """A planar, connected street map. Every matrix is indexed [from, to]."""

    terrain: Terrain
    streets: Flags
    arterials: Flags
    length_km: Floats
    free_kmh: Floats
    rush_delay: Floats
    """The extra travel time at the height of the rush hour, as a share of the free time."""
    next_junction: Indexes
    """[habit, here, destination]: where a driver goes next."""


def build_network(rng: np.random.Generator, terrain: Terrain) -> Network:
    """Join neighbouring junctions, keep few bridges, and widen the ring and the avenues."""
    length_km = _WINDING * np.abs(terrain.points[:, None] - terrain.points)
    neighbours = _gabriel_graph(terrain.points)
    bank = terrain.river.offset(terrain.points) > 0
    crossings = neighbours & (bank[:, None] != bank)
    bridges = _choose_bridges(terrain, neighbours & ~crossings, crossings)
    streets = neighbours & ~crossings | bridges
    arterials = _main_roads(terrain, np.where(streets, length_km, np.inf)) | bridges
    free_kmh = np.where(arterials, _ARTERIAL_KMH, _STREET_KMH) * rng.normal(1, 0.06, streets.shape)
    free_s = np.where(streets, HOUR_S * length_km / free_kmh, np.inf)
    habits = [free_s * rng.lognormal(0, _HABIT_SPREAD, free_s.shape) for _ in range(ROUTE_HABITS)]
    centrality = np.exp(-np.abs(terrain.points) / terrain.radius_km)
    crowding = centrality * np.where(arterials, 1.0, 0.5) + bridges
    rush_delay = crowding * rng.lognormal(0, 0.4, streets.shape)
    routes = np.stack([_shortest_routes(cost) for cost in habits])
    return Network(terrain, streets, arterials, length_km, free_kmh, rush_delay, routes)


def _gabriel_graph(points: Points) -> Flags:
    """Join two points if no other lies in the circle between them: planar and connected."""
    squared = np.abs(points[:, None] - points) ** 2
    joined = np.array([(row + squared).min(axis=1) >= row for row in squared])
    np.fill_diagonal(joined, False)
    return joined


def _shortest_routes(cost: Floats) -> Indexes:
    """The next junction on the cheapest way between each pair (Floyd-Warshall); -1 if none."""
    best = cost.copy()
    np.fill_diagonal(best, 0)
    following = np.where(np.isfinite(best), np.arange(len(best)), -1)
    for via in range(len(best)):
        detour = best[:, via, None] + best[via]
        following = np.where(detour < best, following[:, via, None], following)
        np.minimum(best, detour, out=best)
    return following


def _choose_bridges(terrain: Terrain, on_land: Flags, crossings: Flags) -> Flags:
    """Crossings spread along the river, and any more that a cut-off quarter needs."""
    quarter = (_shortest_routes(np.where(on_land, 1.0, np.inf)) >= 0).argmax(axis=1)
    ends = np.argwhere(np.triu(crossings))
    ends = ends[np.argsort((terrain.points[ends].mean(axis=1) / terrain.river.course).real)]
    spread = ((np.arange(_BRIDGES) + 0.5) * len(ends) / _BRIDGES).astype(int)[: len(ends)]
    bridges = np.zeros_like(crossings)
    for rank, (a, b) in enumerate([*ends[spread], *ends]):
        if rank < len(spread) or quarter[a] != quarter[b]:
            bridges[a, b] = bridges[b, a] = True
            quarter[quarter == quarter[a]] = quarter[b]
    return bridges


def _main_roads(terrain: Terrain, length_km: Floats) -> Flags:
    """The streets that lead from each junction of a main road to its next."""
    following = _shortest_routes(length_km)
    main = np.zeros(length_km.shape, np.bool_)
    for road in terrain.main_roads:
        for here, goal in pairwise(road):
            while here != goal:
                main[here, following[here, goal]] = True
                here = following[here, goal]
    return main | main.T
