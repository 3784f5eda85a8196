"""Running one campaign while faults are injected, and watching whether what it uses grows."""

import contextlib
import re
import signal
import threading
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from subprocess import Popen

import numpy as np

from tests.commands import progress, started, wait_for
from tests.processes import descendants

from .faults import Faults, rng

PHASES = ("load", "load", "load", "prepare", "probe", "rest")
# Processes, descriptors and megabytes by which the last quarter of the time may exceed the second.
_ALLOWED_GROWTH = (1, 5, 20)
_RECOVERY_SECONDS = 60


def campaign(out: Path, *flags: object) -> contextlib.AbstractContextManager[Popen]:
    return started("run", Path(__file__).with_name("campaigns") / f"{out.name}.yml", "--out", out, *flags)


def disturb(
    controller: Popen,
    out: Path,
    minutes: float,
    faults: Faults,
    hosts: dict[str, int],
    calm_seconds: tuple[float, float] = (5, 25),
    phases: Sequence[str] = PHASES,
) -> bool:
    """Ends the campaign with Ctrl-C. True if nothing grew, on the controller or on the hosts."""
    wait_for(lambda: progress(out).get("done") or controller.poll() is not None, seconds=900)
    deadline, counts = time.monotonic() + 60 * minutes, Counter[str]()

    def inject() -> None:
        while time.monotonic() < deadline:
            time.sleep(rng.uniform(*calm_seconds))
            name, phase = rng.choice(list(faults)), rng.choice(phases)
            wait_for(lambda phase=phase: progress(out).get("phase") == phase, seconds=600)
            time.sleep(rng.uniform(0, calm_seconds[0] / 5) if phase == "load" else 0)
            with contextlib.suppress(LookupError):  # its program was not running
                began_ns = time.time_ns()
                faults[name]()
                counts[name] += 1
                log.write(f"{began_ns} {time.time_ns()} {name}\n")

    watched = {"controller": controller.pid, **hosts}
    levels: dict[str, list] = {name: [] for name in watched}
    with out.with_suffix(".faults").open("w", buffering=1) as log:
        injector = threading.Thread(target=inject, daemon=True)
        injector.start()
        while injector.is_alive():
            assert controller.poll() is None, controller.said()[-2000:]
            if progress(out).get("phase") == phases[-1]:
                for name, pid in watched.items():
                    levels[name].append(footprint(pid))
            time.sleep(1)
    assert time.monotonic() > deadline, "the campaign never went on after a fault"
    time.sleep(_RECOVERY_SECONDS)
    controller.send_signal(signal.SIGINT)
    status = controller.wait(300)
    out.with_suffix(".log").write_text(controller.said())
    assert status == 130 and "Traceback" not in controller.said(), controller.said()[-2000:]
    print(f"{counts.total()} faults: {dict(counts)}")
    return stayed_level(levels)


def footprint(pid: int) -> tuple[int, int, float]:
    """Processes, descriptors and resident megabytes, of a process and all below it. InfluxDB is not ours."""
    processes = descriptors = kilobytes = 0
    for member in (pid, *(each for (each, _), name in descendants(pid).items() if name != "influxd")):
        with contextlib.suppress(OSError, TypeError):
            kilobytes += int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{member}/status").read_text())[1])
            descriptors += len(list(Path(f"/proc/{member}/fd").iterdir()))
            processes += 1
    return processes, descriptors, kilobytes / 1000


def stayed_level(levels: dict[str, list]) -> bool:
    """Cells differ in what they start, and a leak raises the least of them, so the lower quartile is compared."""
    print("Processes, descriptors and MB, in each quarter of the time:")
    level = True
    for name, readings in levels.items():
        quarters = [np.quantile(part, 0.25, axis=0) for part in np.array_split(np.array(readings), 4)]
        grew = any(quarters[3] - quarters[1] > _ALLOWED_GROWTH)
        shown = " | ".join(" ".join(f"{value:4.0f}" for value in quarter) for quarter in quarters)
        print(f"  {name:10} {shown}{'  GREW' * grew}")
        level &= not grew
    return level
