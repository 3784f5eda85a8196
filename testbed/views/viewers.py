"""The pages that are open, so that a campaign's end can wait until each has its last results."""

import threading
import time

from ...dashboards.live.server import Query

_SILENCE_SECONDS = 10  # after which a page counts as closed
_MAX_VIEWERS = 100


class Viewers:
    def __init__(self) -> None:
        self._seen: dict[str, float] = {}
        self._changed = threading.Condition()

    def note(self, query: Query) -> None:
        if viewer := query.get("viewer"):
            with self._changed:
                self._seen.pop(viewer, None)
                self._seen[viewer] = time.monotonic()
                if len(self._seen) > _MAX_VIEWERS:
                    del self._seen[next(iter(self._seen))]

    def leave(self, query: Query) -> None:
        with self._changed:
            self._seen.pop(query.get("viewer", ""), None)
            self._changed.notify_all()

    def wait_until_left(self, deadline: float) -> None:
        with self._changed:
            while self._seen:
                seconds = min(max(self._seen.values()) + _SILENCE_SECONDS, deadline) - time.monotonic()
                if seconds <= 0:
                    return
                self._changed.wait(seconds)
