"""The bounded queue in front of one stream, and the moment to commit."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from wayside.model.batches import Batch
from wayside.model.errors import BusyError, TransientError

MAX_QUEUED_BYTES = 256 * 2**20
MAX_QUEUED_REQUESTS = 50_000

_GROUP_BYTES = 16 * 2**20
_WORTH_A_WRITE_BYTES = 3 * 2**20
_WORTH_A_WRITE_REQUESTS = 800
_BUSY_INTERVAL_SECONDS = 0.07
_CROWD_REQUESTS = 24
_QUIET_SECONDS = 0.002


@dataclass(slots=True)
class Submission:
    payload: bytes | Batch
    """A request's JSON, or a part of an import."""
    size: int
    reply: Callable[[Any], object]
    """Called once, from any thread, with the result or the error."""
    import_id: int = 0


class Lane:
    def __init__(self) -> None:
        self._waiting: deque[Submission] = deque()
        self._changed = threading.Condition(threading.Lock())
        self._closed = False
        self._writing = False
        self._overlapped = False
        self._last_start = 0.0
        self._last_group = 0
        self.queued_bytes = 0

    def put(self, submission: Submission) -> None:
        with self._changed:
            if self._closed:
                raise TransientError("Wayside is shutting down. Send this again in a moment.")
            if self._waiting and (
                self.queued_bytes + submission.size > MAX_QUEUED_BYTES
                or len(self._waiting) >= MAX_QUEUED_REQUESTS
            ):
                raise BusyError("The write queue is full. Send this again in a moment.")
            was_urgent = self._urgent()
            self._waiting.append(submission)
            self.queued_bytes += submission.size
            self._overlapped |= self._writing
            if len(self._waiting) == 1 or (not was_urgent and self._urgent()):
                self._changed.notify_all()

    def take(self) -> list[Submission]:
        """The next requests to write together, or one part of an import. Empty once drained."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closed)
            self._changed.wait_for(lambda: not self._writing or self._urgent())
            self._linger()
            group: list[Submission] = []
            size = 0
            while self._waiting and size < _GROUP_BYTES:
                if group and (group[0].import_id or self._waiting[0].import_id):
                    break
                group.append(self._waiting.popleft())
                size += group[-1].size
            self.queued_bytes -= size
            self._last_start, self._last_group = time.monotonic(), len(group)
            self._overlapped = False
            return group

    def begin_write(self) -> None:
        """Wait for the stream's previous write to end."""
        with self._changed:
            self._changed.wait_for(lambda: not self._writing)
            self._writing = True

    def end_write(self) -> None:
        with self._changed:
            self._writing = False
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _urgent(self) -> bool:
        return (
            self._closed
            or self.queued_bytes >= _WORTH_A_WRITE_BYTES
            or len(self._waiting) >= _WORTH_A_WRITE_REQUESTS
        )

    def _linger(self) -> None:
        """A lone sender is served at once. A small write costs as much as a large one, so:

        - a trickle from independent senders, seen by a request during the last write, is paced;
        - after a write that answered many senders, it waits only while their next requests pour in.
        """
        deadline = self._last_start + _BUSY_INTERVAL_SECONDS
        if self._overlapped and self._last_group < _CROWD_REQUESTS:
            self._changed.wait_for(self._urgent, deadline - time.monotonic())
        elif self._last_group > 1:
            count = 0
            while count < len(self._waiting) and time.monotonic() < deadline and not self._urgent():
                count = len(self._waiting)
                self._changed.wait(_QUIET_SECONDS)
