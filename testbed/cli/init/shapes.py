"""The kinds of bench that `init` can describe."""

from enum import StrEnum


class Shape(StrEnum):
    client = "client"
    server = "server"
    alone = "alone"
    pair = "pair"
    closed = "closed"
    remote = "remote"
    microcontroller = "microcontroller"

    @property
    def meaning(self) -> str:
        return {
            Shape.client: "one board, with this machine as its server",
            Shape.server: "one board, with this machine as its client",
            Shape.alone: "one board, with no traffic",
            Shape.pair: "two boards, as server and client",
            Shape.closed: "a server that cannot be logged in to, metered from outside",
            Shape.remote: "one board, as the client of a server that cannot be logged in to",
            Shape.microcontroller: "a microcontroller on a serial port of this machine",
        }[self]

    @property
    def roles(self) -> tuple[str, ...]:
        """Those that may have a meter. The first is the one of `--host`."""
        if self is Shape.pair:
            return ("server", "client")
        return ("client",) if self in (Shape.client, Shape.remote) else ("server",)

    @property
    def can_be_entered(self) -> bool:
        """Whether the measured device can be logged in to, and so read a sensor itself."""
        return self not in (Shape.closed, Shape.microcontroller)

    @property
    def starter(self) -> str:
        """The name of its first campaign."""
        return {Shape.client: Shape.pair, Shape.server: Shape.pair, Shape.remote: Shape.closed}.get(self, self).value
