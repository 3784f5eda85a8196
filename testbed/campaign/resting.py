"""Waiting for the boards to be idle, before a load and after it, and measuring that idle."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ...power.above_idle import blur_ns
from ...power.activity import last_burst_end_ns, unbroken_end_ns
from ...power.area import Area
from ...power.thinning import GrowingTrace
from ...workloads.failures import TooSlow
from ...workloads.protocol import QUIET_SECONDS
from ..bench.usage import read_usage, temperatures
from ..results.record import Window
from ..targets.capabilities import Clock
from .durations import Durations, margins_seconds, periods_seconds
from .idle_history import NEGLIGIBLE_POWER, POWER_MARGIN, IdleHistory, mean_watts
from .opening import OpenCampaign

_LEAST_LOOK_SECONDS = 0.1
_LINGERING_SHARE = 0.05  # of a load's power above idle: a board that it has warmed leaks more for a while
_DRIFT_SHARE_PER_HOUR = 0.02  # of idle power


@dataclass(frozen=True)
class Tail:
    """What to expect of the work that goes on after a load."""

    most_seconds: float
    # None where it ends at its first break, so that a later burst is the board's own. Otherwise any burst that is
    # larger than idle has shown is work, and both idle windows last at least this long.
    break_seconds: float | None


@dataclass(frozen=True)
class Rest:
    """One run's. Times are on the meter's clock, and power is read from the run's trace as it is written."""

    opened: OpenCampaign
    history: IdleHistory
    trace: Path

    @cached_property
    def meter_clock(self) -> Clock:
        return self.opened.bench.require("meter", Clock)

    @cached_property
    def durations(self) -> Durations:
        slowest_seconds = max(periods_seconds(self.opened.recorder.header.channels), default=0)
        return Durations(self.opened.campaign.settings, slowest_seconds)

    def now_ns(self) -> int:
        return self.meter_clock.monotonic_ns()

    def watts(self, window: Window) -> dict[str, float]:
        return mean_watts(self._areas(), window)

    def measure_base(self) -> None:
        """With none of our programs running, so that no work of theirs can pass for idle."""
        seconds = self.durations.base_seconds
        celsius = self._celsius()
        with self.opened.bench.quiet(seconds + 1 + margins_seconds(self.durations.sample_seconds)):
            window = self._quiet_window(seconds)
        areas = self._areas()
        watts = mean_watts(areas, window)
        self.history.remember_noise(areas, window)
        self.history.remember_levels(watts, celsius)
        self.history.base_watts = {} if any(map(math.isnan, watts.values())) else watts

    def settle(self, since_ns: int) -> int:
        """Waits until the boards have been idle and cool for half of `rest_seconds`, and says when the rest began.

        The wait for a probe's capture may already have been that long. It gives up at `max_rest_seconds`.
        """
        began_ns, half_ns = self.now_ns(), round(self.durations.settling_seconds * 1e9)
        self._sleep_until(since_ns + half_ns)
        while True:
            self.opened.recorder.check()
            now_ns = self.now_ns()
            watts = self.watts(Window(now_ns - max(half_ns, round(2 * _LEAST_LOOK_SECONDS * 1e9)), now_ns))
            settled = self.history.is_idle(watts, self._steps_watts) and self.history.is_cool(self._celsius())
            if settled or now_ns - began_ns + half_ns > self.durations.max_rest_seconds * 1e9:
                return min(began_ns, now_ns - half_ns)
            self.opened.bench.time.sleep(max(half_ns / 2e9, _LEAST_LOOK_SECONDS))

    def idle_before(self, seconds: float, celsius: Mapping[str, float]) -> tuple[Window, bool | None]:
        """A fresh window, and whether it was idle. To choose one for being low would make every load look dearer."""
        window, areas = self._quiet_window(seconds), self._areas()
        self.history.remember_noise(areas, window)
        watts = mean_watts(areas, window) if seconds else {}
        if rested := self.history.is_idle(watts, self._steps_watts) and self.history.is_cool(celsius):
            self.history.remember_levels(watts, celsius)
        else:  # the bench itself may have changed
            self.history.base_watts = {}
        return window, rested

    def idle_after(
        self, before: Window, load: Window, starts_ns: Mapping[str, int], tail: Tail
    ) -> tuple[Window, dict[str, int]]:
        """The first idle window after the load's work has ended, and when that was on each channel that went on.

        Each channel is watched from its time in `starts_ns`, before which it shows the load or our own messages.
        """
        length_ns = before.end_ns - before.start_ns
        look_ns = max(length_ns, round(_LEAST_LOOK_SECONDS * 1e9))
        start_ns, lenient = max(starts_ns.values()), False
        while True:
            self._wait_for_samples(seen_ns := start_ns + look_ns)
            spans = {name: Window(from_ns, seen_ns) for name, from_ns in starts_ns.items()}
            ends_ns = self._work_ends(before, load, spans, tail, lenient)
            last_ns = max(ends_ns.values(), default=0)
            if last_ns <= start_ns:
                self._sleep_until(seen_ns + self.opened.blur_ns)  # before the next message
                return Window(start_ns, start_ns + length_ns), ends_ns
            if last_ns - load.end_ns <= tail.most_seconds * 1e9:
                start_ns = last_ns + round(QUIET_SECONDS * 1e9)
            elif lenient:
                raise self.unfinished(f"the {max(ends_ns, key=ends_ns.__getitem__)}", "load")
            else:  # idle itself may have moved a little, which the result's uncertainty will show
                lenient = True

    def unfinished(self, who: str, what: str) -> TooSlow:
        seconds = self.durations.max_rest_seconds
        return TooSlow(
            f"{who} was still working {seconds:g} s after the {what} should have ended; "
            "raise max_rest_seconds, or make the load smaller"
        )

    def _work_ends(
        self, before: Window, load: Window, spans: Mapping[str, Window], tail: Tail, lenient: bool
    ) -> dict[str, int]:
        areas, ends_ns = self._areas(), {}
        idle_watts, load_watts = mean_watts(areas, before), mean_watts(areas, load)
        share = POWER_MARGIN if lenient else NEGLIGIBLE_POWER + _DRIFT_SHARE_PER_HOUR * load.seconds / 3600
        for name, area in areas.items():
            idle = self.history.watts(name) if math.isnan(idle_watts[name]) else idle_watts[name]
            margin_watts = max(share * idle, _LINGERING_SHARE * (load_watts[name] - idle), self._steps_watts[name])
            block_ns = 2 * blur_ns(area.period_ns)
            start_ns, seen_ns, level_watts = spans[name].start_ns, spans[name].end_ns, idle + margin_watts
            noise_watts = self.history.noise_watts(name, block_ns / 1e9)
            end_ns = unbroken_end_ns(area, start_ns, seen_ns, level_watts + noise_watts, block_ns)
            if tail.break_seconds is not None:
                least_joules = self.history.burst_joules(name) + margin_watts * area.period_ns / 1e9
                end_ns = last_burst_end_ns(area, end_ns or start_ns, seen_ns, level_watts, least_joules) or end_ns
            if end_ns:
                ends_ns[name] = end_ns
        return ends_ns

    def _quiet_window(self, seconds: float) -> Window:
        """It starts clear of our last message, and ends before the next."""
        start_ns = self.now_ns() + max(round(QUIET_SECONDS * 1e9), self.opened.blur_ns * self.durations.is_slow)
        window = Window(start_ns, start_ns + round(seconds * 1e9))
        self._wait_for_samples(window.end_ns + self.opened.blur_ns)
        return window

    def _wait_for_samples(self, time_ns: int) -> None:
        self._sleep_until(time_ns)
        self.opened.recorder.catch_up(time_ns)

    def _sleep_until(self, time_ns: int) -> None:
        self.opened.bench.time.sleep(max(0, time_ns - self.now_ns()) / 1e9)

    @cached_property
    def _growing(self) -> GrowingTrace:
        return GrowingTrace(self.trace)

    @cached_property
    def _steps_watts(self) -> dict[str, float]:
        """A coarse meter may go up by one step while the power stays as it is."""
        return {each.name: 1.01 * each.resolution_watts for each in self.opened.recorder.header.channels}

    def _areas(self) -> dict[str, Area]:
        return {name: Area(channel) for name, channel in self._growing.channels().items()}

    def _celsius(self) -> dict[str, float]:
        return temperatures(self.opened.bench, read_usage(self.opened.bench, self.opened.bench.metered))
