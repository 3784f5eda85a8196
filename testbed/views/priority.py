"""Lets the page's short requests go before its long one.

Threads that work at once hand the interpreter to each other at every system call, which slows all of them many times.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Priority:
    def __init__(self) -> None:
        self._urgent = 0
        self._changed = threading.Condition()

    @contextmanager
    def urgent(self) -> Iterator[None]:
        with self._changed:
            self._urgent += 1
        try:
            yield
        finally:
            with self._changed:
                self._urgent -= 1
                self._changed.notify_all()

    def give_way(self) -> None:
        """Long work calls this between its steps."""
        with self._changed:
            self._changed.wait_for(lambda: not self._urgent)
