"""Placing a campaign on a log's clock, or saying why that cannot be done."""

from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np

from ....power.errors import BadInput
from ....power.logs import Clock
from ....power.trace import Channel
from ..formatting import counted, duration
from ..record import Placement, Run
from .fit import MOST_MISSING_SHARE, Fit
from .pattern import Line, Pattern
from .profile import Profile, cut
from .search import candidates, grow

_DAY_NS = 86_400 * 10**9
_MOST_ZONE_NS = 15 * 3600 * 10**9  # no time zone lies further from UTC
_FIRST_RUNS = 8
_PARTIAL = "To join the runs that it does cover, and leave the others empty, add --partial"


class Placer:
    """`runs` all have their windows, oldest first. The offset is that of the log's clock as the first load starts."""

    def __init__(self, runs: Sequence[Run], channel: Channel, clock: Clock, origin_ns: int) -> None:
        self._runs, self._channel, self._clock, self._origin_ns = runs, channel, clock, origin_ns
        self._pattern = Pattern.of(runs, origin_ns)
        self._dated = clock in (Clock.UTC, Clock.LOCAL)
        # What the log's clock would read at the origin, with no offset.
        self._zero_ns = origin_ns if self._dated else origin_ns % _DAY_NS if clock is Clock.TIME_OF_DAY else 0

    def place(self, offset: float | None, drift: float | None, partial: bool) -> tuple[Placement, list[Run]]:
        """Also gives the runs whose place in the log is beyond doubt."""
        self._profile = Profile(self._near(round((offset or 0) * 1e9)))
        fit = self._find(drift, partial) if offset is None else self._take(offset, drift)
        self._check_coverage(fit, partial)
        placement = Placement(
            unix_ns=self._origin_ns,
            log_ns=self._log_ns(fit),
            drift_ppm=fit.line.drift * 1e6,
            margin_ns=round(fit.margin_seconds * 1e9),
            offset_seconds=self._offset(fit),
            given=offset is not None,
            confirmed=bool(fit.good),
            runs_found=int(fit.found.sum()),
            runs_covered=int(fit.covered.sum()),
            correlation=float(np.median(fit.correlations[fit.found])) if fit.found.any() else None,
            scatter_seconds=fit.scatter_seconds,
        )
        sure = fit.covered & ~fit.missing if fit.enough else fit.covered
        return placement, [run for run, kept in zip(self._runs, sure, strict=True) if kept]

    def _near(self, offset_ns: int) -> Channel:
        """A dated log may go on for weeks, and hold the same campaign on another day."""
        start_ns = self._origin_ns + offset_ns - _MOST_ZONE_NS
        end_ns = start_ns + round(self._pattern.seconds * 1e9) + 2 * _MOST_ZONE_NS
        first, stop = np.searchsorted(self._channel.time_ns, [start_ns, end_ns])
        if not self._dated or stop - first < 4:
            return self._channel
        return cut(self._channel, *self._channel.time_ns[[first + 1, stop - 1]])

    def _fits(self, drift: float | None) -> list[Fit]:
        """The best first."""
        lines = candidates(self._pattern, self._profile, drift) or [Line(0)]
        fits = [Fit.of(self._pattern, self._profile, line) for line in lines]
        return sorted((fit for fit in fits if not any(each.outdoes(fit) for each in fits)), key=lambda fit: -fit.score)

    def _find(self, drift: float | None, partial: bool) -> Fit:
        best, *others = self._fits(drift)
        rival = best.rival(others, self._pattern) if best.good else None
        if self._dated and abs(self._log_ns(best) - self._origin_ns) > _MOST_ZONE_NS:
            raise self._another_day(best if best.good and not rival else None)
        if best.good and not rival:
            return best
        if self._profile.seconds < self._pattern.seconds and not partial:
            raise BadInput(
                f"it lasts {duration(self._profile.seconds)}, and the campaign {duration(self._pattern.seconds)}. "
                f"Export the whole recording. {_PARTIAL}"
            )
        if rival:
            raise BadInput(
                f"the runs fit it as well with an offset of {self._offset(rival):.3f} s as with "
                f"{self._offset(best):.3f} s, since its loads repeat evenly. Give the right one with --offset, "
                "or export the log with only this campaign in it"
            )
        raise self._poor_fit(max([best, *others], key=lambda fit: fit.found.sum()))

    def _take(self, offset: float, drift: float | None) -> Fit:
        pattern, profile = self._pattern, self._profile
        line = Line((self._zero_ns - profile.origin_ns) / 1e9 + offset, drift or 0)
        fit = Fit.of(pattern, profile, line)
        if drift is None:
            grown = Fit.of(pattern, profile, grow(pattern, profile, line, pattern[:_FIRST_RUNS], None))
            fit = Fit.of(pattern, profile, Line(line.shift, grown.line.drift)) if grown.good else fit
        if fit.good:
            return fit
        best, *others = self._fits(None)
        if best.good:
            remedy = "Correct --offset" if best.rival(others, pattern) else "Give those, or leave both flags out"
            raise BadInput(
                f"with --offset {offset:g} and a drift of {fit.line.drift * 1e6:.0f} ppm, {fit.found.sum()} of "
                f"{counted(len(pattern), 'load')} are where the runs say. With --offset {self._offset(best):.3f} "
                f"--drift {best.line.drift * 1e6:.0f}, {best.found.sum()} are. {remedy}"
            )
        if fit.enough:
            raise self._poor_fit(fit)
        return fit

    def _check_coverage(self, fit: Fit, partial: bool) -> None:
        count, covered = len(self._runs), int(fit.covered.sum())
        if not covered:
            raise BadInput(f"with an offset of {self._offset(fit):g} s, it covers no run. Check --offset and its sign")
        if partial or (fit.inside.all() and count - covered <= MOST_MISSING_SHARE * count):
            return
        first = self._runs[int(fit.covered.argmin())].id
        cause = "it has gaps" if fit.inside.all() else "it ends too soon" if fit.inside[0] else "it starts too late"
        raise BadInput(
            f"it covers only {covered} of {counted(count, 'run')}: {cause}, and run {first} is the first that it "
            f"lacks. Export the whole recording. {_PARTIAL}"
        )

    def _poor_fit(self, fit: Fit) -> BadInput:
        if fit.enough:
            return BadInput(
                f"at best {fit.found.sum()} loads are where the runs say, and {fit.missing.sum()} are not, from run "
                f"{self._runs[int(fit.missing.argmax())].id} on. Either it is another campaign's log, or a clock "
                "jumped. Check the file, or split it at the jump and join each part with --partial"
            )
        if self._profile.mean_watts < 0:
            return BadInput("its power is negative, so the meter was connected backwards. Reverse its sign in the log")
        return BadInput(
            f"it does not show the runs' pattern of load: at best {fit.found.sum()} of "
            f"{counted(len(self._runs), 'load')} fit, which may be chance. Check that it is the log of this campaign, "
            "and of a device that took part. If it is, and the loads are too light to stand out, give --offset"
        )

    def _another_day(self, fit: Fit | None) -> BadInput:
        logged, began = (
            f"{datetime.fromtimestamp(time_ns / 1e9, UTC):%Y-%m-%d %H:%M}"
            for time_ns in (self._profile.origin_ns, self._origin_ns)
        )
        offset = f"--offset {self._offset(fit):.3f}, with which the loads fit" if fit else "--offset"
        return BadInput(
            f"it is from another day: it starts at {logged}, and the campaign began at {began} UTC. Export the log of "
            f"that day. If only the meter's date was wrong, give {offset}"
        )

    def _log_ns(self, fit: Fit) -> int:
        return self._profile.origin_ns + round(fit.line.shift * 1e9)

    def _offset(self, fit: Fit) -> float:
        return (self._log_ns(fit) - self._zero_ns) / 1e9
