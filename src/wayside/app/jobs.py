"""What a server does by itself."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Self

from wayside.app.centre import Centre

_INDEX_SECONDS = 1.0
_ANALYSIS_SECONDS = 60.0
_FIRST_ANALYSIS_SECONDS = 2.0
_REST_PER_WORK = 4
"""Analysis rests this many times as long as it worked, which leaves the cores to the users."""

_log = logging.getLogger(__name__)


class Jobs:
    """Runs each job on its own thread while the block lasts. A job that fails runs again later."""

    def __init__(self, centre: Centre) -> None:
        self._centre = centre
        self._stopping = threading.Event()
        schedule = [
            (centre.plate_index.maintain, 0, _INDEX_SECONDS),
            (centre.analysis.follower.catch_up, 0, _INDEX_SECONDS),
            (self._analyze, _FIRST_ANALYSIS_SECONDS, _ANALYSIS_SECONDS),
        ]
        self._threads = [threading.Thread(target=self._repeat, args=job) for job in schedule]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join()

    def _repeat(self, job: Callable[[], None], pause: float, interval: float) -> None:
        while not self._stopping.wait(pause):
            try:
                job()
            except Exception:
                _log.exception("A background job failed, and will run again")
            pause = interval

    def _analyze(self) -> None:
        for day in reversed(self._centre.analysis.stale_days()):
            started = time.monotonic()
            self._centre.analysis.rebuild(day)
            if self._stopping.wait((time.monotonic() - started) * _REST_PER_WORK):
                return
