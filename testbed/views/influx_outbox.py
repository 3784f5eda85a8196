"""Lines on their way to InfluxDB, joined into few writes.

InfluxDB 3 answers a write only at its next flush, which comes once a second, so the number of writes sets the pace.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ...dashboards.influx.client import Client, Rejected

MAX_WRITE_BYTES = 8_000_000  # before compression; InfluxDB 3 takes 10 MiB


@dataclass
class _Write:
    batches: list[tuple[Path, bytes]] = field(default_factory=list)  # each with the folder that it came from
    size: int = 0


class Outbox:
    def __init__(self, client: Client, refused: Callable[[Path, Rejected], None]) -> None:
        self.points = 0  # that InfluxDB has taken
        self.writes_at_once = 1
        self._client, self._refused = client, refused
        self._writes: list[_Write] = []

    def has_room_for(self, lines: bytes) -> bool:
        return len(self._writes) < self.writes_at_once or self._fits_last_write(lines)

    def add(self, folder: Path, lines: bytes) -> None:
        if not lines:
            return
        if not self._fits_last_write(lines):
            self._writes.append(_Write())
        self._writes[-1].batches.append((folder, lines))
        self._writes[-1].size += len(lines)

    def send(self) -> None:
        """Empties the outbox. After an InfluxError, what was not written is still in it."""
        while self._writes:
            sending, waiting = self._writes[: self.writes_at_once], self._writes[self.writes_at_once :]
            again: list[_Write] = []
            failure = None
            for write, error in zip(sending, self._write_together(sending), strict=True):
                if error is None:
                    self.points += sum(lines.count(b"\n") for _, lines in write.batches)
                elif not isinstance(error, Rejected):
                    again.append(write)
                    failure = error
                elif len(write.batches) > 1:  # one bad batch must not keep the others out
                    again += [_Write([batch], len(batch[1])) for batch in write.batches]
                else:
                    self._refused(write.batches[0][0], error)
            self._writes = again + waiting
            if failure:
                raise failure

    def send_as_one(self, last_lines: bytes) -> bool:
        """Tries to send everything and these lines in a single write. If that cannot be done, nothing changes."""
        if len(self._writes) != 1 or not self._fits_last_write(last_lines):
            return False
        body = b"".join(lines for _, lines in self._writes[0].batches) + last_lines
        try:
            self._client.write(body)
        except Rejected:
            return False
        self.points += body.count(b"\n")
        self._writes.clear()
        return True

    def _fits_last_write(self, lines: bytes) -> bool:
        return bool(self._writes) and self._writes[-1].size + len(lines) <= MAX_WRITE_BYTES

    def _write_together(self, writes: list[_Write]) -> list[Exception | None]:
        errors: list[Exception | None] = [None] * len(writes)

        def write(index: int) -> None:
            try:
                self._client.write(b"".join(lines for _, lines in writes[index].batches))
            except Exception as error:
                errors[index] = error

        # Unlike an executor's, these threads do not keep Ctrl-C waiting for a slow server.
        threads = [threading.Thread(target=write, args=(index,), daemon=True) for index in range(len(writes))]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        return errors
