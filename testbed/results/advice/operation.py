"""What one operation of a measured cell would cost at the asked interval, in each of its repeats."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from ....workloads.advice import KeepAlive
from ....workloads.description import OWN_PREFIX
from ....workloads.failures import RunFailed
from ....workloads.values import Cell
from ..cells import first_stage
from ..detection import Sample, as_terms, net_energy, samples, weighted_sum
from ..energy import read_events
from ..folder import Folder
from ..radio import kept_profile, radio_columns
from ..radio_cost import RadioCost
from ..record import Run
from ..statistics import in_block
from .conditions import CellReader
from .needs import FLASH, LATENCY, RAM
from .pricing import Repeat
from .use import Use

# The keys of a repeat beside its channels, whose names hold no space.
RADIO, BYTES, BYTES_UP, BYTES_DOWN = "the radio", "all bytes", "bytes up", "bytes down"
_SAME_TRAFFIC = 0.002  # signatures differ by a byte or two

Runs = Sequence[Run]  # one cell's good ones
Terms = list[tuple[float, Runs]]  # a weighted sum of cells


@dataclass(frozen=True)
class Operation:
    repeats: list[Repeat]
    pings: int  # before the next operation
    other_pings: bool  # than the cell had
    ping_modelled: bool  # as an operation on the open connection, since no cells tell its energy


class Operations:
    def __init__(self, folder: Folder, reader: CellReader, use: Use, channels: Sequence[str], runs: Runs) -> None:
        """`runs` may hold cells that are not ranked, but tell what a ping costs."""
        self._folder, self._reader, self._advisor, self._use = folder, reader, reader.advisor, use
        self._channels, self._stage = channels, first_stage(folder.manifest)
        self._alike: dict[str, dict[str, list[Run]]] = defaultdict(lambda: defaultdict(list))
        for run in sorted(runs, key=lambda run: run.repeat):
            self._alike[self._kind(run.cell)][str(run.cell)].append(run)

    def of(self, runs: Runs) -> Operation:
        alike = list(self._alike[self._kind(runs[0].cell)].values())
        alive = self._advisor.keepalive(runs[0].cell, [run.results for cell in alike for run in cell])
        pings = alive.pings(self._use.interval_seconds) if alive else 0
        more = pings - self._pings(runs)
        more = more if abs(more) >= 0.5 else 0  # a run's last ping may fall outside its window
        measured = self._measured_ping(alike) if more else None
        ping = measured or self._modelled_ping(runs, alike)
        joules = self._joules(runs, [(1, runs), *((more * weight, cell) for weight, cell in ping if more)])
        others = (
            {name: Sample(in_block(value, run.block)) for name, value in self._figures(run, alive, more, share_up)}
            for run, share_up in zip(runs, self._shares_up(runs), strict=True)
        )
        repeats: list[Repeat] = [own | rest for own, rest in zip(joules, others, strict=True)]
        return Operation(repeats, pings, bool(more), bool(more) and not measured)

    def _kind(self, cell: Cell) -> str:
        ignored = (*self._advisor.pace_factors, self._advisor.size_factor)
        return str({name: value for name, value in cell.items() if name not in ignored})

    def _pings(self, runs: Runs) -> float:
        advisor = self._advisor
        return fmean(advisor.pings_per_operation(run.results) / advisor.sent_per_operation(run.results) for run in runs)

    def _measured_ping(self, alike: Sequence[Runs]) -> Terms | None:
        """The difference between two paced cells of one size that differ in their pings, if it can be detected."""
        paced = [cell for cell in alike if self._advisor.interval_seconds(cell[0].cell)]
        for size in sorted({self._size(cell) for cell in paced}):
            cells = [cell for cell in paced if self._size(cell) == size]
            fewest, most = min(cells, key=self._pings), max(cells, key=self._pings)
            if (more := self._pings(most) - self._pings(fewest)) >= 0.5:
                terms: Terms = [(1 / more, most), (-1 / more, fewest)]
                sums = [weighted_sum((1, side) for side in each.values()) for each in self._joules(most, terms)]
                if (net := net_energy(sums, self._stage)) and net.detected:
                    return terms
        return None

    def _modelled_ping(self, runs: Runs, alike: Sequence[Runs]) -> Terms:
        """As dear as the smallest operation at the same pace."""
        paces = self._advisor.pace_factors
        same = [cell for cell in alike if all(cell[0].cell.get(name) == runs[0].cell.get(name) for name in paces)]
        smallest = min(same, key=self._size)
        return [(1 / (1 + self._pings(smallest)), smallest)]

    def _size(self, runs: Runs) -> int:
        return self._reader.size(runs[0].cell) or 0

    def _joules(self, runs: Runs, terms: Terms) -> list[dict[str, Sample]]:
        """By channel, within each of these runs' rounds. A run enters once, so that its noise is not averaged away."""
        known = {
            (run.id, name): sample
            for _, cell in terms
            for name in self._channels
            for run, sample in zip(cell, as_terms(samples(cell, name), self._stage), strict=True)
        }
        found = []
        for index, run in enumerate(runs):
            weights: Counter[str] = Counter()
            for weight, cell in terms:
                in_round = (each for each in cell if each.repeat == run.repeat)
                partner = run if cell is runs else next(in_round, cell[index % len(cell)])
                weights[partner.id] += weight / self._advisor.sent_per_operation(partner.results)  # pyright: ignore[reportArgumentType]
            found.append(
                {name: weighted_sum((w, known[it, name]) for it, w in weights.items()) for name in self._channels}
            )
        return found

    def _figures(
        self, run: Run, alive: KeepAlive | None, more_pings: float, share_up: float | None
    ) -> Iterator[tuple[str, float]]:
        sent, ping = self._advisor.sent_per_operation(run.results), alive or KeepAlive(0, 0, 0)
        if wire := float(run.results.get("wire_bytes") or 0) / sent:
            yield BYTES, wire + more_pings * (ping.bytes_up + ping.bytes_down)
            if share_up is not None:
                yield BYTES_UP, wire * share_up + more_pings * ping.bytes_up
                yield BYTES_DOWN, wire * (1 - share_up) + more_pings * ping.bytes_down
        if cost := self._radio(run, alive, sent):
            seconds = self._use.interval_seconds
            yield RADIO, float(cost.joules(seconds)) / sent + cost.asleep_joules(seconds)
        if (latency := self._latency_seconds(run)) is not None:
            yield LATENCY, latency
        if memory := self._advisor.memory(run.cell, run.results):
            yield from ((FLASH, memory.flash), (RAM, memory.ram))

    def _shares_up(self, runs: Runs) -> list[float | None]:
        """Reading a capture is slow, so a run with the first one's traffic takes its share."""
        first, totals = self._share_up(runs[0]), [float(run.results.get("wire_bytes") or 0) for run in runs]
        return [
            first if math.isclose(total, totals[0], rel_tol=_SAME_TRAFFIC) else self._share_up(run)
            for run, total in zip(runs, totals, strict=True)
        ]

    def _share_up(self, run: Run) -> float | None:
        with suppress(RunFailed, OSError, ValueError):  # the folder may have been shared without its captures
            if run.results.get("wire_bytes"):
                return self._advisor.share_up(run.cell, run.results, self._folder.run_folder(run.id))
        return None

    def _radio(self, run: Run, alive: KeepAlive | None, sent: float) -> RadioCost | None:
        """With another profile than the run's, its capture is modelled anew."""
        folder, asked = self._folder.run_folder(run.id), self._use.radio
        results = {name.removeprefix(OWN_PREFIX): value for name, value in run.results.items()}
        profile = kept_profile(folder) if results.get("radio_exchange_joules") is not None else None
        if asked and not (profile and profile.text == asked.text):
            profile, results = asked, results | radio_columns(asked, folder, run)
        return profile and RadioCost.of(profile, results, alive, self._advisor.pings_per_operation(run.results), sent)

    def _latency_seconds(self, run: Run) -> float | None:
        """The workload's own, if it has that column; or else how long an operation took."""
        assert run.window and run.operations
        if "latency_seconds" in self._reader.description.column_names:
            return None if (seconds := run.results.get("latency_seconds")) is None else float(seconds)
        if not self._advisor.interval_seconds(run.cell):
            return (run.window.seconds - (run.tail_seconds or 0)) * self._reader.concurrency(run.cell) / run.operations
        events = read_events(self._folder.run_folder(run.id))
        return float(np.median(np.diff(events))) / 1e9 * len(events) / run.operations if len(events) else None
