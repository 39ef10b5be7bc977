import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from wayside.simulator.city import City

cities = st.builds(City, st.integers(0, 2**32), st.integers(2, 80), st.just(1))
seeded = settings(derandomize=True, deadline=None, max_examples=25)


@seeded
@given(cities)
def test_routes_between_any_junctions_arrive_along_streets(city: City) -> None:
    network = city.network
    for following in network.next_junction:
        here, goal = np.nonzero(~np.eye(len(following), dtype=bool))
        for _ in range(len(following)):
            ahead = following[here, goal]
            assert (ahead >= 0).all()
            assert network.streets[here, ahead].all()
            here, goal = ahead[ahead != goal], goal[ahead != goal]
        assert len(here) == 0


@seeded
@given(cities)
def test_streets_of_any_city_never_cross(city: City) -> None:
    start, end = city.network.terrain.points[np.argwhere(city.network.streets).T]

    def side(points: np.ndarray) -> np.ndarray:
        return ((points - start[:, None]) / (end - start)[:, None]).imag

    straddles = side(start) * side(end) < -1e-9
    assert not (straddles & straddles.T).any()


@seeded
@given(cities)
def test_registries_of_any_city_have_unique_keys(city: City) -> None:
    assert city.checkpoints["name"].is_unique().all()
    assert city.cameras["camera"].is_unique().all()
    assert set(city.cameras["checkpoint"]) == set(city.checkpoints["checkpoint"])


def test_river_by_default_has_few_bridges() -> None:
    network = City().network
    bank = network.terrain.river.offset(network.terrain.points) > 0
    assert 2 <= network.streets[bank][:, ~bank].sum() <= 4
