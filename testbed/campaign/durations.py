"""How long each part of a run lasts at least: as the settings say, or as the slowest meter needs."""

from collections.abc import Iterable
from dataclasses import dataclass

from ...power.traceformat import ChannelHeader
from ..results.energy import MIN_SAMPLES
from .campaign import Settings
from .idle_history import LONGEST_IDLE_SECONDS

# Past this, the default settings leave too few samples, and the meter's blur outlasts the quiet around a message.
_SLOW_SECONDS = 0.02
_LEAST_BASE_SECONDS = 0.5
_IDLE_SHARE_FOR_LOG = 0.75  # of the load. A log that is fast enough for the load then has enough idle too
UNEVEN_SHARE = 0.4  # of the shortest such idle: the most by which a rest with no meter is made longer

# In samples of a slow meter.
_LOAD, _EACH_IDLE = MIN_SAMPLES + 2, MIN_SAMPLES // 2 + 2
_SETTLING, _MOST_REST = 4, 12
_MARGINS = 11.5  # its blur on each side of both idle windows, and the waits for their last samples


def is_slow(sample_seconds: float) -> bool:
    return sample_seconds > _SLOW_SECONDS


def periods_seconds(channels: Iterable[ChannelHeader]) -> list[float]:
    return [channel.period_ns / 1e9 for channel in channels]


def margins_seconds(sample_seconds: float) -> float:
    """What a slow meter adds to a run outside its windows and its rest."""
    return _MARGINS * sample_seconds * is_slow(sample_seconds)


@dataclass(frozen=True)
class Durations:
    settings: Settings
    sample_seconds: float = 0  # of the slowest meter

    @property
    def is_slow(self) -> bool:
        return is_slow(self.sample_seconds)

    @property
    def load_seconds(self) -> float:
        return self._at_least(self.settings.min_seconds, _LOAD)

    @property
    def idle_seconds(self) -> float:
        """On each side of the load."""
        return self._at_least(self.settings.rest_seconds / 4, _EACH_IDLE)

    @property
    def base_seconds(self) -> float:
        return self._at_least(max(self.settings.rest_seconds, _LEAST_BASE_SECONDS), _EACH_IDLE)

    @property
    def settling_seconds(self) -> float:
        return self._at_least(self.settings.rest_seconds / 2, _SETTLING)

    @property
    def max_rest_seconds(self) -> float:
        return self._at_least(self.settings.max_rest_seconds, _MOST_REST)

    @property
    def notice(self) -> str:
        """Empty unless the meter makes a window longer than the settings do."""
        usual = Durations(self.settings)
        if (self.load_seconds, self.idle_seconds) == (usual.load_seconds, usual.idle_seconds):
            return ""
        return (
            f"The slowest meter gives a sample every {self.sample_seconds:.3g} s, so each load needs at least "
            f"{self.load_seconds:.3g} s, with {self.idle_seconds:.3g} s of idle on each side."
        )

    def idle_for_log_seconds(self, load_seconds: float) -> float:
        """On each side of a load that no meter watches."""
        load_seconds = max(self.settings.min_seconds, min(load_seconds, LONGEST_IDLE_SECONDS / _IDLE_SHARE_FOR_LOG))
        return max(self.settings.rest_seconds, _IDLE_SHARE_FOR_LOG * load_seconds)

    @property
    def notice_for_log(self) -> str:
        least = max(self.settings.min_seconds, _SLOW_SECONDS)
        slower = f" If your meter logs one sample a second, give --set min_seconds={_LOAD}." if least < _LOAD else ""
        return (
            f"No meter is read. Record with your own meter, at {_LOAD / least:.3g} samples a second or more, from "
            f"before the first run until after the last.{slower}"
        )

    def _at_least(self, seconds: float, samples: int) -> float:
        return max(seconds, samples * self.sample_seconds * self.is_slow)
