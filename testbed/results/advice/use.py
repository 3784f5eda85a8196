"""The deployment that advice is asked for."""

from dataclasses import dataclass

from ....pcap.radio.profile import Profile
from ....power.errors import Failure
from ....workloads.bench import ROLES
from ..record import Manifest

DAY_SECONDS = 86_400
USUAL_PER_DAY = 1440  # operations, unless the user says how often
BOTH = "both"


class Unanswered(Failure):
    """The folder cannot answer, but another campaign may."""


@dataclass(frozen=True)
class Use:
    spared: str  # a channel, or both
    per_day: float  # operations
    size: int | None = None  # in bytes; the smallest that was measured, if None
    battery_joules: float | None = None
    idle_watts: float | None = None  # in place of the bench's
    life_days: float | None = None
    radio: Profile | None = None  # to be counted, which no radio is unless the user names it
    spaced: bool = False  # whether the user gave an interval, and not only a count

    @property
    def interval_seconds(self) -> float:
        return round(DAY_SECONDS / self.per_day, 9)


def spared_channels(manifest: Manifest, spared: str) -> list[str]:
    """Any other channel may measure a side once more, as a wall plug does, so only the sides are added together."""
    if spared in manifest.meters:
        return [spared]
    return [name for name in manifest.meters if name in ROLES] or list(manifest.meters)[:1]
