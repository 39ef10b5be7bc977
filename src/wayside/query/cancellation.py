"""Lets one thread stop the query that another is running."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from wayside.model.errors import InvalidInputError
from wayside.store.engine import Session


class Cancellation:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._cancelled = False
        self._session: Session | None = None

    def cancel(self) -> bool:
        """Says whether it is still running. A call between two statements is missed: repeat it."""
        with self._lock:
            self._cancelled = True
            if self._session:
                self._session.interrupt()
            return self._session is not None

    @contextmanager
    def covering(self, session: Session) -> Iterator[None]:
        with self._lock:
            if self._cancelled:
                raise InvalidInputError("The query was cancelled.")
            self._session = session
        try:
            yield
        finally:
            with self._lock:
                self._session = None
