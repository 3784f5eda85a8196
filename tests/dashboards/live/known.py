"""A results folder whose every joule is known, made by the real store and the real method."""

import itertools
from dataclasses import replace

import numpy as np

from gatewatt.power.trace import RECORDS
from gatewatt.power.traceformat import ChannelHeader, Flag, Header, max_step_ns
from gatewatt.testbed.results.energy import describe_meter, with_energy
from gatewatt.testbed.results.record import (
    CampaignRecord,
    ClockMapping,
    ClockReading,
    Manifest,
    Progress,
    Run,
    Window,
)
from gatewatt.testbed.results.store import Store
from gatewatt.workloads.description import Description
from tests.pcap import build

MS = 1_000_000
EPOCH_NS = 1_750_000_000_000 * MS
MARKUP = '<script>alert(1)</script> "a", b <img src=x onerror=alert(2)>'
FACTORS = {"server": ["nginx", "apache"], "security": ["http", "rsa-2048"]}
CHANNELS = {"server": 10, "client": 10}  # milliseconds between samples
RUN_MS, LOAD_FROM_MS, LOAD_TO_MS = 4000, 1500, 2500
_CLOCK = ClockReading(0, 0, 100_000, EPOCH_NS)


def start_ms(number):
    """Of a run's trace, in Unix time."""
    return EPOCH_NS // MS + number * RUN_MS


class Known:
    """Channel n, from 1, idles at n W. In run r the first draws r / 10 W more for one second, and the others never."""

    def __init__(self, path, name="known", channels=CHANNELS):
        self.path = path
        headers = [
            ChannelHeader(each, "simulated", "", ms * MS, None, max_step_ns(ms * MS), watts_per_count=1e-3)
            for each, ms in channels.items()
        ]
        self._header = Header("boot", "energy", EPOCH_NS, tuple(headers))
        campaign = CampaignRecord(name, "web", FACTORS, {"repeats": 3}, 4, description=Description("request"))
        meters = {each.name: describe_meter(each) for each in headers}
        path.mkdir(exist_ok=True)
        self.store = Store(path, Manifest(1, f"id-{path}", "2025-06-15", "0.1.0", campaign, "virtual", {}, meters))
        self.store.begin()

    def rounds(self, *repeats):
        for repeat, values in itertools.product(repeats, itertools.product(*FACTORS.values())):
            self.add(*values, repeat)
        return self

    def add(self, server, security, repeat, attempt=1, *, failure="", silent_ms=range(0), probe=True):
        folder = self.store.new_run_folder()
        number = int(folder.name)
        self._write_trace(folder / "power.trace", number, silent_ms)
        if probe:  # half a second into the run, with its third and fourth frames at the same moment
            frames = [data for _, data in build.frames(build.talk((True, build.CLIENT_HELLO), port=50000 + number))]
            times_ns = [(start_ms(number) + 500 + ms) * MS for ms in (0, 1, 2, 2, 3, 4, 5)]
            (folder / "probe.pcapng").write_bytes(build.pcapng(zip(times_ns, frames, strict=True)))

        def window(first_ms, last_ms):
            return Window((number * RUN_MS + first_ms) * MS, (number * RUN_MS + last_ms) * MS)

        run = Run(
            *(folder.name, {"server": server, "security": security}, repeat, attempt, 2, start_ms(number) * MS, "ok"),
            operations=100,
            window=window(LOAD_FROM_MS, LOAD_TO_MS),
            idle_window=window(600, 1400),
            idle_after_window=window(2600, 3400),
            active_windows={each.name: window(1400, 2600) for each in self._header.channels},
            epoch_offset_ns=EPOCH_NS,
            clocks=dict.fromkeys(("meter", "capture"), ClockMapping(_CLOCK, replace(_CLOCK, controller_ns=1))),
        )
        run = with_energy(run, folder / "power.trace")
        self.store.commit(replace(run, status="failed", reason=failure) if failure else run)
        return self

    def say(self, state, done, total):
        self.store.write_progress(Progress(state, done, 0, total, 10))
        return self

    def _write_trace(self, path, number, silent_ms):
        parts = []
        for index, channel in enumerate(self._header.channels):
            ms = np.arange(0, RUN_MS, channel.period_ns // MS)
            records = np.zeros(len(ms), RECORDS)
            records["time_ns"], records["channel"] = (number * RUN_MS + ms) * MS, index
            loaded = (ms >= LOAD_FROM_MS) & (ms <= LOAD_TO_MS) & (index == 0)
            records["first"] = 1000 * (index + 1) + 100 * number * loaded
            records["flags"] = Flag.NO_ANSWER * np.isin(ms, silent_ms) * (index == 0)
            parts.append(records)
        path.write_bytes(self._header.encode() + np.sort(np.concatenate(parts), order="time_ns").tobytes())
