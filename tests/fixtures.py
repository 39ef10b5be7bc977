"""Fixtures shared by the whole suite."""

import pytest

from tests.harness import Local, Server


@pytest.fixture
def local(tmp_path):
    """A data folder opened in this process."""
    with Local(tmp_path / "data") as opened:
        yield opened


@pytest.fixture
def server(tmp_path):
    """`wayside serve` in its own process, on an empty folder."""
    with Server(tmp_path / "data") as running:
        yield running
