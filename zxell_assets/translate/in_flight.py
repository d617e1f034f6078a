"""A limit on the requests in flight, which can be lowered while they are."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class InFlight:
    def __init__(self, limit: int) -> None:
        self._limit, self._count, self._changed = limit, 0, threading.Condition()

    @contextmanager
    def place(self) -> Iterator[int]:
        """Yields the limit under which it was given."""
        with self._changed:
            self._changed.wait_for(lambda: self._count < self._limit)
            self._count, limit = self._count + 1, self._limit
        try:
            yield limit
        finally:
            with self._changed:
                self._count -= 1
                self._changed.notify_all()

    def halve(self, too_high: int) -> None:
        """Once, however many requests failed under that limit."""
        with self._changed:
            self._limit = min(self._limit, max(1, too_high // 2))
