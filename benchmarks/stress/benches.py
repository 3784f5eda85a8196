"""The benches that are put under stress. Each runs the campaign of its own name, and says whether all was well."""

import contextlib
import os
import shutil
from pathlib import Path

import yaml

from benchmarks.witness import ROLES, Hosts, Witness, virtual_hosts
from gatewatt.power.emulator import Ina226Chip, Ina228Chip
from gatewatt.testbed.bench.virtual.model import SHUNT_OHMS
from gatewatt.testbed.results.folder import Folder
from tests.hosts.bench import SENSORS, HostBench, emulated_sensors, fresh_bench, provision, write_inventory

from . import faults, judge, meters
from .trial import campaign, disturb

OWN_CHANNELS = {role: role for role in ROLES}
GATEWAY = """
server { listen 443 ssl; ssl_protocols TLSv1.2 TLSv1.3; ssl_certificate /etc/gateway.pem;
  ssl_certificate_key /etc/gateway.key; access_log off; location = / { return 200 "up\\n"; } }"""


def three_boards(out: Path, minutes: float) -> bool:
    """The paper's bench over SSH, with an INA219 and an INA228. The PC also reads a PPK2 on the client."""
    with fresh_bench() as bench, contextlib.ExitStack() as stack:
        bench.bus.plug(SENSORS["client"]["address"], Ina228Chip(bench.model.supply("client"), SHUNT_OHMS))
        sensors = SENSORS | {"client": SENSORS["client"] | {"kind": "ina228"}}
        inventory = bench.inventory(meter={"gatewatt_sensors": sensors})
        provision(inventory)
        kit = meters.Kit(bench.network.folder / "ppk2", bench.model.supply("client"))
        stack.callback(kit.unplug)
        _add_pc(inventory, kit=kit.sensor)
        witness = Witness(meter_ahead_ns=bench.meter.number * 3600 * 10**9)
        stack.enter_context(witness.watching(lambda: _hosts(bench)))
        boards = (bench.server, bench.client)
        with campaign(out, "--bench", inventory) as controller:
            possible = (
                faults.of_program("the server", "nginx|apache2", bench.server.pid)
                | faults.of_program("the generator", "siege|load ", bench.client.pid)
                | faults.of_hosts(bench.server, (*boards, bench.meter), boards)
                | faults.of_bus(bench.bus)
                | faults.of_kit(kit)
                | faults.of_monitor(bench.meter)
            )
            level = disturb(controller, out, minutes, possible, {**_hosts(bench).pids, "meter": bench.meter.pid})
        right = judge.none_wrong(judge.against_witness(out, witness, OWN_CHANNELS | {"kit": "client"}))
        return judge.influxdb_holds_the_samples(out, inventory, "server") and right and level


def closed_gateway(out: Path, minutes: float) -> bool:
    """One board that reads its own INA226, and a gateway that allows no login, which slow meters watch from the PC."""
    with fresh_bench() as bench, contextlib.ExitStack() as stack:
        bus = stack.enter_context(emulated_sensors(bench.client, bench.model))
        bus.chips = {SENSORS["client"]["address"]: Ina226Chip(bench.model.supply("client"), SHUNT_OHMS)}
        bus.plug(SENSORS["client"]["address"])
        own_sensor = {"gatewatt_sensors": {"client": SENSORS["client"] | {"kind": "ina226"}}}
        inventory = write_inventory(
            bench.network, server=(bench.server, _start_gateway(bench)), client=(bench.client, own_sensor)
        )
        provision(inventory)
        witness = Witness()
        stack.enter_context(witness.watching(lambda: _hosts(bench)))
        shelly, tasmota = (
            stack.enter_context(meters.plug(model, witness, "server")) for model in ("shelly", "tasmota")
        )
        files = meters.SensorFiles(bench.network.folder / "hwmon", witness, "server")
        stack.enter_context(files.renewing())
        slow = {
            "server": {"kind": "shelly", "url": shelly.url},
            "tasmota": {"kind": "tasmota", "url": tasmota.url},
            "hwmon": files.hwmon,
            "printed": files.command,
        }
        _add_pc(inventory, **slow)
        with campaign(out, "--bench", inventory, "--influx", "off") as controller:
            possible = (
                faults.of_program("the gateway's worker", "nginx nginx: worker", bench.server.pid)
                | faults.of_program("the generator", "load ", bench.client.pid)
                | faults.of_program("the PC's sampler", faults.SAMPLER, controller.pid)
                | faults.of_hosts(bench.server, [bench.client], [bench.server, bench.client])
                | faults.of_bus(bus)
                | faults.of_plugs(shelly, tasmota)
                | faults.of_files(files)
            )
            level = disturb(controller, out, minutes, possible, {"client": bench.client.pid}, calm_seconds=(40, 90))
        roles = dict.fromkeys(slow, "server") | OWN_CHANNELS
        return judge.none_wrong(judge.against_witness(out, witness, roles)) and level


def slow_link(out: Path, minutes: float) -> bool:
    """A sensor's sparse readings on the virtual bench, across the relay."""
    witness = Witness()
    with campaign(out, "--influx", "off") as controller, witness.watching(lambda: virtual_hosts(controller.pid)):
        possible = (
            faults.of_program("the relay", "relay ", controller.pid)
            | faults.of_program("the server", "nginx|mosquitto|coap-server", controller.pid)
            | faults.of_program("the device", "device ", controller.pid)
            | faults.of_program("the sampler", faults.SAMPLER, controller.pid)
            | faults.of_program("the bench", r"python.*virtual\.hub", controller.pid)
        )
        level = disturb(controller, out, minutes, possible, {})
    return judge.none_wrong(judge.against_witness(out, witness, OWN_CHANNELS)) and level


def microcontroller(out: Path, minutes: float) -> bool:
    """Firmware in QEMU. It would take a whole core, so it gives way to the other benches."""
    os.nice(19)
    calm = out.parent / "calm" / out.name
    with campaign(calm, "--influx", "off", "--set", "repeats=1") as controller:
        assert controller.wait() == 0, controller.said()
    with campaign(out, "--influx", "off") as controller:
        possible = faults.of_program("QEMU", "qemu", controller.pid)
        level = disturb(controller, out, minutes, possible, {}, calm_seconds=(1, 10), phases=["probe"])
    return judge.none_wrong(judge.against_calm(judge.good_runs(out), list(Folder(calm).runs()))) and level


def _hosts(bench: HostBench) -> Hosts:
    return Hosts(bench.model, {"server": bench.server.pid, "client": bench.client.pid})


def _add_pc(inventory: Path, **sensors: dict) -> None:
    """After provisioning, which must leave this machine alone."""
    groups = yaml.safe_load(inventory.read_text())
    groups.setdefault("meter", {"hosts": {}})["hosts"]["pc"] = {
        "ansible_connection": "local",
        "gatewatt_sensors": sensors,
    }
    inventory.write_text(yaml.safe_dump(groups))


def _start_gateway(bench: HostBench) -> dict[str, str]:
    """Gives its variables."""
    address = bench.server.address_under_test
    bench.server.run(
        f"""cat > /tmp/site
        (apt-get update; apt-get install --yes nginx openssl; cp /tmp/site /etc/nginx/sites-enabled/default
        openssl req -x509 -newkey rsa:4096 -nodes -keyout /etc/gateway.key -out /etc/gateway.pem -subj /CN=gateway \\
            -addext subjectAltName=IP:{address}) < /dev/null > /dev/null 2>&1""",
        input=GATEWAY,
    )
    bench.server.reboot()
    authority = shutil.copy(bench.server.root / "etc/gateway.pem", bench.network.folder)
    return {"gatewatt_access": "none", "gatewatt_address": address, "gatewatt_ca": str(authority)}


BENCHES = {
    "three-boards": three_boards,
    "closed-gateway": closed_gateway,
    "slow-link": slow_link,
    "microcontroller": microcontroller,
}
