"""The network as GeoJSON, for every page with a map."""

from typing import Any

from wayside.app.overview import Overview

Json = dict[str, Any]


def position_of(place: Json) -> list[float] | None:
    known = place["longitude"] is not None and place["latitude"] is not None
    return [place["longitude"], place["latitude"]] if known else None


def feature(kind: str, coordinates: Any, **properties: Any) -> Json:
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def streets(city: Overview) -> list[Json]:
    """One line for each linked pair of checkpoints. `share` compares it with the busiest."""
    positions = {place["checkpoint"]: position_of(place) for place in city.checkpoints}
    legs: dict[tuple[str, ...], int] = {}
    for link in city.links:
        ends = tuple(sorted([link["from_checkpoint"], link["to_checkpoint"]]))
        if all(map(positions.get, ends)):
            legs[ends] = legs.get(ends, 0) + link["legs"]
    most = max(legs.values(), default=1)
    return [
        feature("LineString", [positions[end] for end in ends], share=round(count / most, 2))
        for ends, count in legs.items()
    ]
