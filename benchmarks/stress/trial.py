"""Running one campaign while faults are injected, and watching whether what it uses grows."""

import contextlib
import signal
import threading
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from subprocess import Popen

from gatewatt.testbed.results.folder import Folder
from tests.commands import progress, started, wait_for

from .faults import Faults, rng
from .growth import footprints, stayed_level

PHASES = ("load", "load", "load", "prepare", "probe", "rest")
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
                    levels[name].append(footprints(pid))
            time.sleep(1)
    assert time.monotonic() > deadline, "the campaign never went on after a fault"
    time.sleep(_RECOVERY_SECONDS)
    controller.send_signal(signal.SIGINT)
    status = controller.wait(300)
    out.with_suffix(".log").write_text(controller.said())
    assert status == 130 and "Traceback" not in controller.said(), controller.said()[-2000:]
    print(f"{counts.total()} faults: {dict(counts)}")
    return stayed_level(levels, runs=len(Folder(out).run_folders()))
