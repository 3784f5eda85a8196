"""How warnings about a capture reach the caller."""

from collections.abc import Callable

Warn = Callable[[str], None]


def ignore(_: str) -> None:
    """Receives warnings for a caller that wants none."""
