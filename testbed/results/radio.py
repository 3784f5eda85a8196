"""A run's modelled radio energy, from its capture."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ...pcap.radio.model import energy_of_exchanges, energy_repeated
from ...pcap.radio.profile import Profile, read_profile
from ...pcap.radio.traffic import Traffic, read_traffic
from ...workloads.failures import RunFailed, TooSlow
from .clocks import capture_to_meter_ns, uncertainty_ns
from .energy import read_events
from .folder import CAPTURE
from .record import Run

_PROFILE = "radio.yml"


def keep_profile(profile: Profile, run_folder: Path) -> None:
    (run_folder / _PROFILE).write_bytes(profile.text.encode())


def kept_profile(run_folder: Path) -> Profile:
    return read_profile(run_folder / _PROFILE, _PROFILE)


def radio_columns(profile: Profile, folder: Path, run: Run) -> dict[str, float]:
    """For one operation of a load that goes on for ever, so that they do not depend on how long the run was."""
    assert run.window
    if run.dropped_frames:
        raise TooSlow(f"the capture dropped {run.dropped_frames} frames, so the radio cannot be modelled")
    period_ns = run.window.end_ns - run.window.start_ns - round((run.tail_seconds or 0) * 1e9)
    traffic = _on_meter_clock(read_traffic(folder / CAPTURE), run)
    traffic = traffic.between(run.window.start_ns, run.window.start_ns + period_ns)
    if not (len(traffic.time_ns) and run.operations):
        raise RunFailed("the capture shows no frame during the load, so the radio cannot be modelled; check the port")
    whole = energy_repeated(profile, traffic, period_ns)
    exchanges, seconds = energy_of_exchanges(profile, traffic, period_ns, read_events(folder))
    return {
        "radio_joules": whole.joules / run.operations,
        "radio_wakeups": whole.wakeups / run.operations,
        "radio_exchange_joules": exchanges.joules / run.operations,
        "radio_exchange_seconds": seconds / run.operations,
    }


def _on_meter_clock(traffic: Traffic, run: Run) -> Traffic:
    """As late as the clocks allow, so that no operation's first frame comes before its start."""
    if not len(traffic.time_ns):
        return traffic
    ends = traffic.time_ns[[0, -1]]
    first, last = (capture_to_meter_ns(run.clocks, int(each)) for each in ends)
    late_ns = sum(uncertainty_ns(run.clocks, role) for role in {"capture", "client"} & run.clocks.keys())
    since_first = np.interp(traffic.time_ns - ends[0], ends - ends[0], (0, last - first)).round().astype(np.int64)
    return replace(traffic, time_ns=first + late_ns + since_first)
