"""A bench on which a campaign takes milliseconds, and its true joules are known.

Everything above the targets' capabilities and the sampler's records is the real code. Its boards run no programs.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self, cast

from ..testbed.bench.no_recorder import NoRecorder
from ..testbed.bench.recorder import Recorder
from ..testbed.bench.usage import read_usage
from ..testbed.bench.virtual.untidy import Untidiness
from ..testbed.campaign.estimate import Estimator
from ..testbed.campaign.file import load_campaign
from ..testbed.campaign.opening import OpenCampaign, check_needs
from ..testbed.campaign.runner import Runner
from ..testbed.campaign.session import resumed_manifest
from ..testbed.campaign.tracker import Tracker
from ..testbed.campaign.watchers import Watchers
from ..testbed.results.cells import summarise
from ..testbed.results.energy import describe_meter
from ..testbed.results.folder import MANIFEST, Folder
from ..testbed.results.plugins import plugins_in_use
from ..testbed.results.record import FORMAT, Manifest, Progress
from ..testbed.results.resume_check import check_campaign, check_plugins
from ..testbed.results.store import Store
from ..workloads.base import shell_on
from ..workloads.bench import Bench
from ..workloads.protocol import QUIET_SECONDS, Execution, Forecast, Load
from ..workloads.pulses.workload import Pulses
from ..workloads.values import Cell, Value
from .fake_devices import CORE_WATTS, SECOND, SIDES, Board, FakeClock, FakeRecorder


@dataclass
class Requests:
    """A load whose true cost is known. The server works on each request, at once or after `delay_seconds`."""

    server_joules: float = 0.002
    client_joules: float = 0.002  # which sets the pace, unless there is an interval
    interval_seconds: float = 0
    delay_seconds: float = 0
    batch: int = 1
    before_load: Callable[["FakeBench"], object] = lambda bench: None
    bench: Any = field(default=None, repr=False)  # the fake bench fills it in
    probe_first = False
    may_defer: bool = False

    def probe(self) -> dict[str, Value | None]:
        return {}

    def run(self, count: int, deadline_seconds: float) -> Execution:
        clock, server, client = self.bench.clock, self.bench.boards["server"], self.bench.boards["client"]
        client.message()
        if self.bench.phase == "load":
            self.before_load(self.bench)
        busy_ns = round(self.client_joules / CORE_WATTS * SECOND)
        each_ns = round(self.interval_seconds * SECOND) or busy_ns
        quiet_seconds = QUIET_SECONDS if self.interval_seconds else 0
        start_ns = clock.now_ns + round(quiet_seconds * SECOND)
        starts_ns = range(start_ns, end_ns := start_ns + count * each_ns, each_ns)
        for time_ns in starts_ns:
            client.work(time_ns, self.client_joules)
            server.work(time_ns + round(self.delay_seconds * SECOND), self.server_joules)
        clock.sleep((end_ns - clock.now_ns) / SECOND + quiet_seconds)
        client.message()
        ahead_ns = client.ahead_ns
        events = tuple((each + ahead_ns, each + busy_ns + ahead_ns) for each in starts_ns if self.interval_seconds)
        return Execution(count, "client", start_ns + ahead_ns, end_ns + ahead_ns, quiet_seconds, events)


class Scripted(Pulses):
    """Stands in the catalogue as the pulses workload, and runs the load that it is given."""

    needs = shell_on()

    def __init__(self, load: Requests) -> None:
        self.load = load

    def forecast(self, cell: Cell) -> Forecast:
        return Forecast(batch_seconds=0.01 * self.load.batch, file_bytes=0)

    def prepare(self, bench: Bench, cell: Cell, seed: int, folder: Path) -> AbstractContextManager[Load]:
        return nullcontext(self.load)


class FakeBench:
    """Runs a whole campaign in milliseconds. It is also the campaign's watcher: it keeps the phase and the notices."""

    def __init__(self, folder: Path, *settings: str, load: Requests | None = None) -> None:
        """With no load, the workload must be one that runs no program: `idle`, or another that the settings name."""
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "campaign.yml").write_text(
            "workload: pulses\nfactors: {node: none}\n" if load else "workload: idle\n"
        )
        self.campaign = load_campaign(str(folder / "campaign.yml"), settings)
        if load:
            self.campaign = replace(self.campaign, workload=Scripted(replace(load, bench=self)))
        self.clock = FakeClock()
        roles = (*SIDES, "meter")
        self.boards = {role: Board(role, self.clock, 7777 * SECOND * place) for place, role in enumerate(roles, 1)}
        chosen = self.campaign.settings
        self.recorder = FakeRecorder(self.clock, self.boards, Untidiness.read(chosen.untidy, chosen.seed))
        self.targets, self.metered = dict(self.boards), True
        self.phase = ""
        self.notices: list[tuple[str, str]] = []
        self.on_phase: Callable[[str], object] = lambda phase: None
        self._out = folder / "results"

    def show(self, progress: Progress) -> None:
        self.phase = progress.phase
        self.on_phase(progress.phase or progress.state)

    def notify(self, event: str, message: str) -> None:
        self.notices.append((event, message))

    def run(self, budget_seconds: float | None = None) -> Self:
        with Runner(self._open_campaign) as runner:
            opened = runner.opened
            manifest = Manifest(
                FORMAT, "fake", "2026-01-01", "0", self.campaign.record(), "fake", opened.nodes, opened.meters
            )
            manifest = replace(manifest, plugins=plugins_in_use(self.campaign.workload.name, opened.meters))
            if (self._out / MANIFEST).exists():
                earlier = Folder(self._out)
                check_campaign(earlier, self.campaign.record(earlier.manifest.campaign))
                check_plugins(earlier, manifest.plugins)
                manifest = resumed_manifest(self.campaign, earlier.manifest, "fake")
            self._out.mkdir(exist_ok=True)
            store = Store(self._out, manifest)
            store.begin()
            watchers, estimator = cast(Watchers, self), Estimator(self.campaign)
            with Tracker(self.campaign, store, watchers, estimator, budget_seconds, self.clock) as tracker:
                runner.run(store, tracker)
        self.folder, self.progress = store.folder, tracker.progress
        self.runs = store.counted_runs()
        self.cells = summarise(store.folder.manifest, self.runs)
        return self

    def net(self, channel: str) -> tuple[Any, ...]:
        """The first cell's joules above idle for an operation: mean, low, high and detection limit."""
        name, cell = f"{channel}_net_joules_per_operation", self.cells[0]
        columns = (name, f"{name}_low", f"{name}_high", f"{channel}_detection_limit_joules")
        return tuple(math.nan if cell[column] is None else cell[column] for column in columns)

    @contextmanager
    def _open_campaign(self) -> Iterator[OpenCampaign]:
        self.recorder.restart()
        bench = Bench("fake", self.targets, time=self.clock)
        check_needs(self.campaign, bench)
        read_usage(bench, SIDES)  # which fails while a board is away
        nodes = {role: target.describe() for role, target in bench.items()}
        recorder = cast(Recorder, self.recorder) if self.metered else NoRecorder(bench)
        meters = {each.name: describe_meter(each) for each in recorder.header.channels}
        yield OpenCampaign(self.campaign, bench, recorder, nodes, meters)
