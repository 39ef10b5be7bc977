"""A checkpoint at every junction, and its cameras."""

from dataclasses import dataclass
from itertools import product
from math import cos, radians

import numpy as np
import polars as pl

from wayside.model.streams import CAMERAS, CHECKPOINTS
from wayside.simulator.arrays import Flags, Floats, Indexes
from wayside.simulator.network import Network
from wayside.simulator.terrain import Terrain

_CENTRE_LATITUDE = 58.0
_CENTRE_LONGITUDE = 56.25
_KM_PER_DEGREE = 111.2
_OLD_TOWN_SHARE_OF_RADIUS = 0.4
_CYRILLIC_SHARE = 0.15

_COMPASS = np.array(["N", "NE", "E", "SE", "S", "SW", "W", "NW"])
_DISTRICTS = np.array(["Northgate", "Foundry", "Lakeside", "Southfield", "Mill End", "Pinewood"])
_STEMS = (
    "Alder Amber Anvil Aspen Barge Beacon Birch Cedar Chapel Clover Copper Depot Elm Falcon Ferry "
    "Flint Garden Granite Harbour Heron Juniper Kiln Lantern Larch Linden Malachite Maple Market "
    "Meadow Orchard Poplar Quarry Rowan Sable Salt Spruce Station Tanner Timber Willow"
)
_STREET_KINDS = ("Street", "Avenue", "Road", "Boulevard", "Lane")


@dataclass(frozen=True)
class Sites:
    """The registries, and how to find the camera that sees a vehicle."""

    checkpoints: pl.DataFrame
    cameras: pl.DataFrame
    first_camera: Indexes
    """Per checkpoint: its cameras follow each other, lane by lane, one direction then the other."""
    lanes: Indexes
    """Per checkpoint, in each direction."""
    against: Flags
    """[from, to]: whether driving off along this street goes against the heading of `from`."""
    sends_cyrillic: Flags
    """Per camera."""

    def camera(self, at: Indexes, via: Indexes, arriving: Flags, lane_draw: Floats) -> Indexes:
        """The cameras that see vehicles leave for `via`, or arrive from it."""
        lanes = self.lanes[at]
        side = self.against[at, via] ^ arriving
        return np.asarray(self.first_camera[at] + side * lanes + lane_draw * lanes, np.intp)


def equip(rng: np.random.Generator, network: Network) -> Sites:
    """Face each checkpoint along its fastest street, with a camera per direction and lane."""
    points = network.terrain.points
    towards = points - points[:, None]
    axis = points[(network.free_kmh * network.streets).argmax(axis=1)] - points
    checkpoints = _checkpoints(rng, network.terrain, np.round(90 - np.angle(axis, deg=True)) % 360)
    lanes = np.where(network.arterials.any(axis=1), 2, 1)
    return Sites(
        checkpoints=checkpoints,
        cameras=_cameras(checkpoints, lanes),
        first_camera=2 * (np.cumsum(lanes) - lanes),
        lanes=lanes,
        against=(towards / axis[:, None]).real < 0,
        sends_cyrillic=np.repeat(rng.permutation(len(points)), 2 * lanes)
        < _CYRILLIC_SHARE * len(points),
    )


def _checkpoints(rng: np.random.Generator, terrain: Terrain, heading: Floats) -> pl.DataFrame:
    degrees = terrain.points / _KM_PER_DEGREE
    columns = {
        "checkpoint": [f"K{number + 1:03}" for number in range(len(degrees))],
        "name": _names(rng, len(degrees)),
        "latitude": np.round(_CENTRE_LATITUDE + degrees.imag, 6),
        "longitude": np.round(_CENTRE_LONGITUDE + degrees.real / cos(radians(_CENTRE_LATITUDE)), 6),
        "heading": heading,
        "district": _districts(terrain),
    }
    return pl.DataFrame(columns, CHECKPOINTS.types)


def _names(rng: np.random.Generator, count: int) -> list[str]:
    """Street addresses, with no street repeated until all are used."""
    streets = rng.permutation([" ".join(pair) for pair in product(_STEMS.split(), _STREET_KINDS)])
    rounds, picks = np.divmod(np.arange(count), len(streets))
    houses = 100 * rounds + rng.integers(1, 100, count)
    return [f"{house} {street}" for house, street in zip(houses, streets[picks], strict=True)]


def _districts(terrain: Terrain) -> list[str]:
    """The old town, the far bank, and sectors around them."""
    bearing = (90 - np.angle(terrain.points, deg=True)) / 360
    sector = _DISTRICTS[np.round(bearing * len(_DISTRICTS)).astype(int) % len(_DISTRICTS)]
    central = np.abs(terrain.points) < _OLD_TOWN_SHARE_OF_RADIUS * terrain.radius_km
    far_bank = terrain.river.offset(terrain.points) > 0
    return [str(name) for name in np.select([far_bank, central], ["Far Bank", "Old Town"], sector)]


def _cameras(checkpoints: pl.DataFrame, lanes: Indexes) -> pl.DataFrame:
    rows = []
    for site, lane_count in zip(checkpoints.iter_rows(named=True), lanes, strict=True):
        for turn, lane in product((0, 180), range(1, lane_count + 1)):
            direction = _COMPASS[round((site["heading"] + turn) / 45) % len(_COMPASS)]
            name = site["checkpoint"]
            rows.append((f"{name}-{direction}{lane}", name, str(direction), lane, 0.0))
    return pl.DataFrame(rows, CAMERAS.types, orient="row")
