"""Opening the boards of an inventory: connect, claim, and set the conditions."""

import os
import secrets
import shlex
import socket
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace

from ...power.errors import BadInput
from ...power.meter import Meter
from ...power.sensors import with_default
from ...power.wording import sentence
from ...workloads.bench import CONTROLLER, RELAY, Bench, Target
from ..agent.processes import machine_id
from ..targets.agent import AgentTarget, connect
from ..targets.connection import AgentError, Fault
from ..targets.passive import PassiveTarget
from ..targets.serial import SerialDevice
from . import meter_code
from .closed import closed_server
from .inventory import Host, Inventory
from .link import check_link, interface_towards, link_mbits
from .microcontroller import serial_device
from .netem import Netem, restore_if_left

End = AgentTarget | PassiveTarget | SerialDevice

_LOOPBACK = "127.0.0.1"
_THIS_MACHINE = Host("controller", {"ansible_connection": "local"})  # keeps the time on a bench with no sensor
# Lets this controller take a board back from its own agent, after a lost connection.
_TOKEN = secrets.token_hex(16)

_SSH_REMEDIES = {
    "Host key verification failed": "Log in once with ssh, check the host's fingerprint, and accept it.",
    "Permission denied": "Install your key with ssh-copy-id, load it with ssh-add, and check ansible_user.",
    "Could not resolve": "Check ansible_host in the inventory.",
    "needs Python 3": "Use an image based on Debian 12 or later, or name a newer Python in ansible_python_interpreter.",
    "not found": "Install Python there: run `gatewatt provision`.",
    "No such file": "Install Python there: run `gatewatt provision`.",
}


@contextmanager
def open_physical(inventory: Inventory, purpose: str) -> Iterator[Bench]:
    with ExitStack() as stack:
        ends: dict[str, End] = {}
        for role in reversed(inventory.ends):  # the client first, which looks up a closed server's name
            ends = {role: stack.enter_context(_open_end(inventory, role, ends.get("client"))), **ends}
        readers, meters = _open_readers(stack, inventory, purpose)
        agents = {role: node for role, node in (ends | readers).items() if isinstance(node, AgentTarget)}
        own = machine_id()
        bench = Bench(
            str(inventory.path),
            ends | readers,
            tuple(meters[sensor.name][1] for sensor in inventory.sensors),
            measured=tuple(ends),
            unmetered=frozenset(ends).difference(inventory.metered),
            readers={name: role for name, (role, _) in meters.items()},
            machines={role: CONTROLLER if node.machine == own else node.machine for role, node in agents.items()},
        )
        _set_conditions(inventory, bench, purpose)
        _note_layout(bench, ends, readers)
        bench = _with_link(stack, inventory, bench)
        check_link(bench)
        yield bench


def _open_end(inventory: Inventory, role: str, client: Target | None) -> AbstractContextManager[End]:
    host = inventory.ends[role]
    if host.access == "none":
        server = closed_server(inventory, host, client) if isinstance(client, AgentTarget) else None
        return nullcontext(PassiveTarget(f"{role} {host.name}", server))
    if host.access == "serial":
        return nullcontext(serial_device(inventory, role, host))
    return connect_host(role, host)


def _open_readers(
    stack: ExitStack, inventory: Inventory, purpose: str
) -> tuple[dict[str, AgentTarget], dict[str, tuple[str, Meter]]]:
    """The targets by role; and by channel, the role that reads it and its meter.

    A board that reads sensors has a second agent for that, so its sampler is never taken for a part of the workload.
    """
    readers, meters = {}, {}
    hosts = list({host.name: host for host in inventory.readers.values()}.values()) or [_THIS_MACHINE]
    for number, host in enumerate(hosts, 1):
        role = "meter" if number == 1 else f"meter{number}"
        node = readers[role] = stack.enter_context(connect_host("meter", host))
        i2c_hz = host.whole_number("gatewatt_i2c_hz") or None
        own = [
            with_default(each, "bus_hz", i2c_hz) for each in inventory.sensors if inventory.readers[each.name] is host
        ]
        for sensor in own:
            for other_role, other in meters.values():
                if (readers[other_role].machine, other.device) == (node.machine, sensor.device):
                    raise BadInput(
                        f"{inventory.path}: {other} and {sensor} are the same device. {sentence(other.if_duplicated)}"
                    )
            _claim(node, sensor.device, purpose)
        if own:
            meter_code.install(node, own)
        meters |= {sensor.name: (role, sensor) for sensor in own}
    return readers, meters


def _set_conditions(inventory: Inventory, bench: Bench, purpose: str) -> None:
    """An unmetered end is left as it is."""
    if len({bench.machine(role) for role in bench.metered}) < len(bench.metered):
        raise BadInput(
            f"{inventory.path}: the server and the client are one machine, and no meter can tell the two apart. "
            "Give each a host of its own, or meter only one."
        )
    for role, node in bench.having(AgentTarget, bench.measured).items():
        host = inventory.ends[role]
        if role in bench.metered:
            _claim(node, "board", purpose)
            name, khz = host.text("gatewatt_governor") or "performance", host.whole_number("gatewatt_frequency_khz")
            node.settings |= node.connection.call("set_governor", name=name, frequency_khz=khz)
        if folder := host.text("gatewatt_programs"):
            node.use_programs(folder)
    for role, meters in bench.meters_by_reader().items():
        node = bench.require(role, AgentTarget)
        shared = bench.machine(role) in (CONTROLLER, *map(bench.machine, bench.measured))
        if not shared and any("bus" in meter.entry() for meter in meters):
            # A Raspberry Pi slows its I2C clock while it idles. Without the right to prevent that, it still samples.
            with suppress(AgentError):
                node.settings |= node.connection.call("set_governor", name="performance", frequency_khz=None)


def _note_layout(bench: Bench, ends: Mapping[str, End], readers: Mapping[str, AgentTarget]) -> None:
    """A results folder is bound to these, since a change in any would mix two measurements in one column."""
    for meter in bench.meters:
        if meter.name in ends:
            ends[meter.name].settings["sensor"] = meter.location
        else:
            readers[bench.readers[meter.name]].settings[f"{meter.name} sensor"] = meter.location
    for role, node in ends.items():
        if role in bench.unmetered:
            node.settings["metered"] = False
        elif bench.samplers_on(role):
            node.settings["reads_sensors"] = True
        for other in ends:
            if other != role and bench.machine(other) == bench.machine(role):
                node.settings["shares_machine_with"] = other


def _with_link(stack: ExitStack, inventory: Inventory, bench: Bench) -> Bench:
    """Adds the capture host and the link's speed, if there is a link: a client of ours, and a server to reach."""
    ends = bench.having(AgentTarget, bench.measured)
    server, client, role = ends.get("server"), ends.get("client"), "client"
    if server and isinstance(bench.targets.get("client"), SerialDevice):
        client, role = stack.enter_context(connect_host(RELAY, _THIS_MACHINE)), RELAY
        bench = replace(bench, targets={**bench, RELAY: client}, machines={**bench.machines, RELAY: CONTROLLER})
    if server and client and not inventory.ends["server"].text("gatewatt_address"):
        if bench.machine("server") == bench.machine(role):
            server.address = client.address = _LOOPBACK
        elif not server.address:
            raise BadInput(
                f"{inventory.path}: give {inventory.ends['server'].name} a gatewatt_address: "
                f"the one at which {inventory.ends['client'].name} reaches it."
            )
    if not (client and (server or bench.closed_server)):
        return bench
    interface = interface_towards(client, bench.server_address)
    client.settings |= {"interface": interface, "captures": not inventory.capture}
    capture, machines = client, {**bench.machines, "capture": bench.machine(role)}
    if inventory.capture:
        capture = stack.enter_context(connect_host("capture", inventory.capture))
        interface, machines = inventory.capture.text("gatewatt_capture_interface") or "", bench.machines
    return replace(
        bench,
        targets={**bench, "capture": capture},
        machines=machines,
        capture_interface=interface,
        link_mbits=link_mbits(server, client) if server else None,
        shaper=_shaper(bench, server, client) if server else None,
    )


def _shaper(bench: Bench, server: AgentTarget, client: AgentTarget) -> Netem | None:
    """On the server, where a capture on the client shows the client's own times, unless only the server is metered."""
    if server.machine == client.machine:
        return None
    for node in (server, client):
        restore_if_left(node)
    return Netem(server, client, on_client=bench.unmetered == {"client"})


@contextmanager
def connect_host(role: str, host: Host) -> Iterator[AgentTarget]:
    def launcher(arguments: Sequence[str]) -> list[str]:
        if host.local:
            return [sys.executable, *arguments]
        return [*host.ssh_command(), f"exec {shlex.join([host.python, *arguments])}"]

    with ExitStack() as stack:
        try:
            node = stack.enter_context(connect(f"{role} {host.name}", launcher, host.text("gatewatt_address")))
        except Fault as fault:
            remedies = (remedy for sign, remedy in _SSH_REMEDIES.items() if sign in str(fault))
            raise Fault(f"{fault}. {next(remedies, 'Check its power, its cable and its address.')}") from None
        node.local = host.local
        yield node


def _claim(node: AgentTarget, name: str, purpose: str) -> None:
    owner = f"{purpose} (process {os.getpid()} on {socket.gethostname()})"
    if holder := node.connection.call("claim", name=name, owner=owner, token=_TOKEN):
        raise BadInput(f"{node.name} is in use by {holder}. Wait for that to end, or stop it.")
