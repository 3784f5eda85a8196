"""What can go wrong on a bench. Each fault puts things right again, where that is not gatewatt's job.

Processes are signalled from outside their host, so that causing a fault adds no work to what is measured.
"""

import contextlib
import os
import re
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from random import Random

from gatewatt.power.emulator import EmulatedBus
from tests.hosts.host import Host
from tests.power.plugs import PlugServer
from tests.processes import command_line, descendants

from .meters import Kit, SensorFiles

Faults = dict[str, Callable[[], object]]
SAMPLER = r"python.*power\.sampler"

rng = Random(1)


def pause(*seconds: float) -> None:
    time.sleep(rng.choice(seconds))


@contextlib.contextmanager
def one_process(ancestors: Sequence[int], pattern: str) -> Iterator[int]:
    """One that this trial started, whose name and command line begin with the pattern. Raises LookupError if none."""
    running = descendants(rng.choice(ancestors))
    with contextlib.suppress(ProcessLookupError):
        yield rng.choice(
            [pid for (pid, _), name in running.items() if re.match(pattern, f"{name} {command_line(pid)}")]
        )


def of_program(name: str, pattern: str, *ancestors: int) -> Faults:
    def kill() -> None:
        with one_process(ancestors, pattern) as pid:
            os.kill(pid, signal.SIGKILL)

    def stop() -> None:
        with one_process(ancestors, pattern) as pid:
            os.kill(pid, signal.SIGSTOP)
            pause(0.05, 0.5, 3)
            os.kill(pid, signal.SIGCONT)

    return {f"kill {name}": kill, f"stop {name}": stop}


def of_bus(bus: EmulatedBus) -> Faults:
    def unplug() -> None:
        bus.unplug(address := rng.choice(list(bus.chips)))
        pause(0.01, 0.03, 0.3, 5)
        bus.plug(address)

    def lock() -> None:
        bus.lock()
        pause(0.05, 1)
        bus.unlock()

    return {
        "unplug a chip": unplug,
        "brown out a chip": lambda: bus.brown_out(rng.choice(list(bus.chips))),
        "lock the bus": lock,
    }


def of_kit(kit: Kit) -> Faults:
    def unplug() -> None:
        kit.unplug()
        pause(0.1, 5)
        kit.plug()

    def lose(lost_bytes: int) -> None:
        kit.device.damage = lambda block: block[lost_bytes:]
        pause(0.01, 0.1)
        kit.device.damage = lambda block: block

    return {"unplug the PPK2": unplug, "lose the PPK2's bytes": lambda: lose(rng.choice([1, 40, 256, 2048]))}


def of_plugs(*plugs: PlugServer) -> Faults:
    def answer(reply: tuple[int, str] | None) -> None:
        plug = rng.choice(plugs)
        plug.override = lambda path, headers: reply
        pause(1.5, 10)
        plug.override = None

    def freeze() -> None:
        plug = rng.choice(plugs)
        plug.frozen_at = plug.now()
        pause(20, 40)
        plug.frozen_at = None

    return {
        "a plug hangs up": partial(answer, None),
        "a plug answers nonsense": partial(answer, (200, "<html>")),
        "a plug repeats an old value": freeze,
    }


def of_files(files: SensorFiles) -> Faults:
    def empty() -> None:
        files.working = False
        pause(0.5, 5)
        files.working = True

    return {"hwmon and the meter's command give nothing": empty}


def of_hosts(server: Host, logins: Sequence[Host], boards: Sequence[Host]) -> Faults:
    def cut_ssh() -> None:
        (host := rng.choice(logins)).cut_management_link()
        pause(1, 5, 40)
        host.restore_management_link()

    def cut_cable() -> None:
        server.network.run(f"ip link set measured{server.number} down")
        pause(0.3, 1.5, 10)
        server.network.run(f"ip link set measured{server.number} up")

    return {
        "cut SSH": cut_ssh,
        "cut the cable under test": cut_cable,
        "reboot a board": lambda: rng.choice(boards).reboot(down_seconds=3),
        **of_program("an agent or sampler", "python3", *(host.pid for host in logins)),
    }


def of_monitor(monitor: Host) -> Faults:
    def stop() -> None:
        monitor.run("/etc/init.d/influxdb stop < /dev/null > /dev/null 2>&1 || true")
        pause(2, 30)
        monitor.run("/etc/init.d/influxdb start < /dev/null > /dev/null 2>&1")

    return {"stop InfluxDB": stop}
