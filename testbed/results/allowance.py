"""How much two campaigns may differ with nothing changed. Their repeats cannot show it, so other signs must."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from .cells import comparable, good
from .differences import command_changes, software_changes
from .drift import drifts
from .record import VIRTUAL, Manifest, Run

_MOST_BUSY = 0.9


@dataclass(frozen=True)
class Allowance:
    share: float
    cause: str
    stretched: float | None = None  # for what follows the time that an operation takes, if that is another share
    given: bool = False  # by the user


def seen_within(manifest: Manifest, every_run: Sequence[Run]) -> Iterator[Allowance]:
    if shown := [each for each in drifts(manifest, every_run) if each.shown]:
        moved = max(max(each.percents) - min(each.percents) for each in shown) / 100
        yield Allowance(moved, "the reference cell drifted during a campaign")
    # Other work slows each instruction by up to its share of the machine, and takes that share of the time.
    loads = [[each for each in run.machines.values() if each.busy] for run in good(every_run)]
    shares = [max((each.other_cpu_percent + each.steal_percent for each in busy), default=0) / 100 for busy in loads]
    if shares and (share := min(fmean(shares), _MOST_BUSY)) >= 0.01:
        yield Allowance(share, "a machine was busy", stretched=share / (1 - share))


def common_shift(
    before: Manifest, after: Manifest, cells: Sequence[tuple[Sequence[Run], Sequence[Run]]]
) -> Iterator[Allowance]:
    """The virtual bench's nodes share one processor, so a change in its speed moves all of them one way."""
    if after.bench != VIRTUAL or software_changes(before, after) or command_changes(before, after):
        return
    ratios, channels = [], set()
    for old, new in cells:
        for channel in before.own_meters:
            was, now = comparable(before, good(old), channel, "net_"), comparable(after, good(new), channel, "net_")
            if was and now and fmean(was) > 0 and fmean(now) > 0:
                ratios.append(fmean(now) / fmean(was))
                channels.add(channel)
    if len(channels) > 1 and (least := max(min(ratios), 1 / max(ratios)) - 1) >= 0.01:
        # Nodes were seen to drift by up to twice as much as one another.
        yield Allowance(2 * least, "every channel moved the same way, and no recorded software changed")
