"""What `manifest.json`, `run.json` and `progress.json` hold.

People keep these files for years: add fields with defaults, and never change what a field means.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

from ...workloads.bench import NodeRecord
from ...workloads.description import Description
from ...workloads.modelled import Modelled
from ...workloads.values import Value
from .format1 import described_by_first_release

FORMAT = 1
VIRTUAL = "virtual"  # the bench that has no inventory
NO_METER = "none"  # as `--meter` takes it, and the label of a folder that waits for a log
BUSY_OTHER_PERCENT = 5
BUSY_STEAL_PERCENT = 5


@dataclass(frozen=True)
class CampaignRecord:
    """A campaign with every default resolved."""

    name: str
    workload: str
    factors: dict[str, list[Value]]
    settings: dict[str, Value]
    cell_count: int
    exclude: list[dict[str, list[Value]]] = field(default_factory=list)
    add: list[dict[str, list[Value]]] = field(default_factory=list)
    command: dict[str, Any] = field(default_factory=dict)  # the workload's own block of the campaign file, if any
    description: Description | None = None  # the first release wrote none: read `Manifest.description`

    @property
    def run_count(self) -> int:
        """`precision` may add to it."""
        return self.cell_count * int(self.settings["repeats"])

    @property
    def levels(self) -> dict[str, list[Value]]:
        """Every value of each factor, those of added cells included."""
        return {
            name: list(dict.fromkeys([*values, *(value for added in self.add for value in added.get(name, ()))]))
            for name, values in self.factors.items()
        }


@dataclass(frozen=True)
class Placement:
    """Where a campaign lies on a log's clock. The first four fields decide the energy; the rest are for people."""

    unix_ns: int  # the start of the first load
    log_ns: int  # the same moment on the log's clock
    drift_ppm: float  # by how much that clock runs fast
    margin_ns: int  # how far outside its window a load may show
    offset_seconds: float  # as `join --offset` takes it
    given: bool  # by the user
    confirmed: bool  # by the loads in the log
    runs_found: int
    runs_covered: int
    correlation: float | None  # the median of the runs that were found
    scatter_seconds: float | None  # of their starts


@dataclass(frozen=True)
class Joined:
    """Another meter's log, which gives a channel to some or all of the runs."""

    channel: str
    number: int
    log: str  # its file
    log_channel: str
    hints: dict[str, Any]  # the flags that it was read with
    placement: Placement
    files: dict[str, str] = field(default_factory=dict)  # name: SHA-256


@dataclass(frozen=True)
class PluginRecord:
    """A workload or a meter that is not built in."""

    type: str  # "workload" or "meter"
    name: str
    package: str
    version: str
    notice: str = ""  # a meter's, for a reader who lacks the plug-in

    def __str__(self) -> str:
        return f"{self.package} {self.version}"


@dataclass(frozen=True)
class Block:
    """One bench or day of a merged campaign, as its own manifest described it."""

    name: str
    campaign_id: str
    created: str
    bench: str
    nodes: dict[str, NodeRecord]
    meters: dict[str, dict[str, Value]]  # without the joined ones
    repeats: int
    seed: int
    first_run: int = 0  # its runs follow one another from this number
    shift_ns: int = 0  # views move it by this much in time, so that benches that ran at once do not overlap
    plugins: list[PluginRecord] = field(default_factory=list)


@dataclass(frozen=True)
class Original:
    """What a merged run was in the folder in which it was measured."""

    id: str
    repeat: int
    seal: str


@dataclass(frozen=True)
class Manifest:
    format: int
    id: str
    created: str
    gatewatt: str
    campaign: CampaignRecord
    bench: str  # VIRTUAL, or the inventory's path
    nodes: dict[str, NodeRecord]  # by role
    meters: dict[str, dict[str, Value]]  # by channel; each has at least `meter`
    untied_runs: int = 0  # runs up to this number were made before runs named their campaign
    seal: str = ""  # SHA-256 of the rest of manifest.json; the first release wrote none
    joined: list[Joined] = field(default_factory=list)  # their channels are among `meters`
    blocks: list[Block] = field(default_factory=list)  # if it was merged; `bench`, `nodes` and `meters` are the first's
    plugins: list[PluginRecord] = field(default_factory=list)

    @property
    def plugin_versions(self) -> dict[str, str]:
        return {f"the plug-in for the {each.type} {each.name}": str(each) for each in self.plugins}

    @property
    def description(self) -> Description:
        campaign = self.campaign
        return campaign.description or described_by_first_release(campaign.workload, tuple(campaign.factors))

    @property
    def own_meters(self) -> dict[str, dict[str, Value]]:
        """Those that are read while the campaign runs."""
        joined = {each.channel for each in self.joined}
        return {name: meter for name, meter in self.meters.items() if name not in joined}

    @property
    def meter(self) -> str:
        return meter_label(self.meters)


def meter_label(meters: dict[str, dict[str, Value]]) -> str:
    """One word for them all. One simulated channel makes the whole simulated."""
    names = sorted({str(channel["meter"]) for channel in meters.values()})
    return "simulated" if "simulated" in names else "+".join(names) or NO_METER


@dataclass(frozen=True)
class Window:
    """A stretch of the meter's monotonic clock."""

    start_ns: int
    end_ns: int

    @property
    def seconds(self) -> float:
        return (self.end_ns - self.start_ns) / 1e9


@dataclass(frozen=True)
class ClockReading:
    """One node's clocks against the controller's monotonic clock."""

    controller_ns: int
    offset_ns: int  # the node's monotonic clock minus the controller's
    uncertainty_ns: int
    epoch_offset_ns: int  # the node's own idea of Unix time minus its monotonic clock


@dataclass(frozen=True)
class ClockMapping:
    before: ClockReading
    after: ClockReading


@dataclass(frozen=True)
class ChannelResult:
    meter: str
    samples: int
    rate_hz: float
    coverage: float | None
    gap_seconds: float
    clipped_seconds: float
    min_volts: float | None
    calibration: dict[str, Value]
    joules: float | None = None
    net_joules: float | None = None
    idle_watts: float | None = None
    error_joules: float | None = None  # the sensor's systematic error, which repeats do not shrink
    net_error_joules: float | None = None
    net_uncertainty_joules: float | None = None  # one standard error, from the noise of the idle beside the load
    resolution_joules: float | None = None  # what half a count of the meter could hide
    detection_limit_joules: float | None = None
    events: int | None = None  # how many were measured one by one; 0 if the window was measured whole
    stalled: bool = False  # it has too many gaps, all because the sampler was kept from running


@dataclass(frozen=True)
class JoinedRun:
    result: ChannelResult
    note: str = ""  # why it has no energy
    trace: str = ""  # the SHA-256 of its part of the log, as a trace


@dataclass(frozen=True)
class JoinedRuns:
    runs: dict[str, JoinedRun]  # by id


@dataclass(frozen=True)
class NodeResult:
    cpu_seconds: float
    cpu_percent: float
    celsius: float | None
    throttled: bool | None
    sampler_cpu_percent: float | None = None  # on a board that reads sensors itself; not a part of `cpu_percent`


@dataclass(frozen=True)
class MachineLoad:
    """What else a node's machine did around a window, in percent of all its cores."""

    other_cpu_percent: float
    steal_percent: float  # taken from a virtual machine by its host

    @property
    def busy(self) -> bool:
        return self.other_cpu_percent >= BUSY_OTHER_PERCENT or self.steal_percent >= BUSY_STEAL_PERCENT


@dataclass(frozen=True)
class Run:
    id: str
    cell: dict[str, Value | None]  # None where a factor does not apply
    repeat: int
    attempt: int
    method: int
    started_ns: int  # Unix time
    status: Literal["ok", "failed"]
    reason: str = ""
    kind: str = "measured"  # or "reference", which is not counted
    operations: int | None = None
    counts: list[int] = field(default_factory=list)  # of each stretch of load in the window
    batch: int | None = None  # the count that the cell asks for
    rest_seconds: float | None = None
    rested: bool | None = None  # false if the rest reached its maximum before the boards were idle
    spent_seconds: float | None = None  # the whole run, from preparing to integrating
    window: Window | None = None
    idle_window: Window | None = None  # before the load
    idle_after_window: Window | None = None
    active_windows: dict[str, Window] = field(default_factory=dict)  # by channel: all the time that shows the load
    tail_seconds: float | None = None  # the part of the window in which work went on after the load had ended
    base_idle_watts: dict[str, float] = field(default_factory=dict)  # by channel, with none of our programs running
    epoch_offset_ns: int | None = None  # add to the meter's clock for Unix time
    clocks: dict[str, ClockMapping] = field(default_factory=dict)
    # For each channel that a second host reads: the most by which its samples are misplaced on the meter's clock.
    clock_uncertainty_ns: dict[str, int] = field(default_factory=dict)
    channels: dict[str, ChannelResult] = field(default_factory=dict)
    nodes: dict[str, NodeResult] = field(default_factory=dict)
    machines: dict[str, MachineLoad] = field(default_factory=dict)  # by role, the meter's included
    link_mbits: int | None = None  # the speed of the link under test, where it is known
    includes_capture: bool = False  # the client was capturing while it was measured
    dropped_frames: int | None = None  # of a whole-run capture
    results: dict[str, Value | None] = field(default_factory=dict)  # the workload's own
    modelled: dict[str, Modelled] = field(default_factory=dict)  # by channel, where an emulator stands for a meter
    files: dict[str, str] = field(default_factory=dict)  # name: SHA-256
    block: str = ""  # its name, in a merged folder
    original: Original | None = None
    campaign_id: str = ""  # the manifest's id; the first release wrote none
    manifest_digest: str = ""  # SHA-256 of the parts of the manifest that may not change
    seal: str = ""  # SHA-256 of the rest of run.json


@dataclass(frozen=True)
class Progress:
    state: Literal["running", "paused", "stopped", "finished"]
    done: int  # runs that are ok or failed
    failed: int
    total: int
    seconds_left: float
    message: str = ""  # why it is paused
    run: str = ""
    cell: dict[str, Value | None] = field(default_factory=dict)
    repeat: int = 0
    phase: str = ""  # prepare, probe, rest, load or record
    phase_started_ns: int = 0  # Unix time
    pid: int = 0
