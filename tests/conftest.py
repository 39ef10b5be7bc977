"""Rules for the whole suite. Shared fixtures live in tests/fixtures.py.

The embedded engine opens one data folder per process at a time, so a test must close its store
before the next one opens, or run the product in a subprocess.
"""

import os
from collections.abc import Generator
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["tests.fixtures"]

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
NO_SHARED_DATA = "needs the sample data sets in ../shared/data, which are not part of the checkout"

settings.register_profile(
    "wayside", derandomize=True, deadline=None, database=None, max_examples=50
)
settings.load_profile("wayside")


@pytest.fixture(scope="session")
def shared_data() -> Path:
    """The folder of sample data beside the checkout. Skips the test where there is none."""
    if not SHARED_DATA.is_dir():
        pytest.skip(NO_SHARED_DATA)
    return SHARED_DATA


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport() -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    _fail_skip_in_ci(report)
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report() -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    report = yield
    _fail_skip_in_ci(report)
    return report


def _fail_skip_in_ci(report: pytest.TestReport | pytest.CollectReport) -> None:
    """CI installs every program the tests need, so a skip there is a test silently lost."""
    if os.environ.get("CI") != "true" or not report.skipped or hasattr(report, "wasxfail"):
        return
    reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else str(report.longrepr)
    if NO_SHARED_DATA not in reason:
        report.outcome = "failed"
        report.longrepr = f"No test may be skipped when CI=true. {reason}"
