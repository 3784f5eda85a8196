"""The checks, in an order in which each can rely on those before it."""

from collections.abc import Iterator
from dataclasses import replace

from ...dashboards.influx.client import InfluxError
from ...power.errors import BadInput, Failure
from ...power.meters import METERS
from ...workloads.catalogue import WORKLOADS
from ...workloads.finding import Check, Finding
from ..bench.inventory import Inventory
from ..bench.opening import open_bench
from ..bench.physical import connect_host
from ..targets.connection import Fault
from ..views.destination import open_destination, round_trip
from . import link, loading, nodes, sensors


def examine(inventory: Inventory | None, meter: str | None, soak_seconds: float | None) -> Iterator[Finding]:
    for problem in (*WORKLOADS.problems(), *METERS.problems()):
        yield replace(Check("plug-in", "").failed(problem), status="warning")
    logins = list(_logins(inventory)) if inventory else []
    yield from logins
    if any(finding.status == "failed" for finding in logins):
        return
    try:
        with open_bench(inventory, meter, "gatewatt doctor") as bench:
            yield from nodes.layout(bench)
            yield from nodes.programs(bench)
            yield from nodes.conditions(bench)
            yield from nodes.clocks(bench)
            yield from link.link(bench)
            found = list(sensors.each_sensor(bench))
            yield from found
            if bench.meters and all(finding.status != "failed" for finding in found):
                yield from sensors.wiring(bench)
                if soak_seconds:
                    yield from loading.soak(bench, soak_seconds)
    except Failure as error:
        yield Check("bench", "").failed(str(error))
    if not inventory or inventory.monitor:
        yield _influx(inventory)


def _logins(inventory: Inventory) -> Iterator[Finding]:
    """One by one, so that every unreachable host is named at once."""
    for role, hosts in inventory.groups.items():
        for host in (each for each in hosts if each.access == "ssh" and role != "monitor"):
            check = Check("ssh", role)
            try:
                with connect_host(role, host) as node:
                    facts = (node.hardware["board"], node.system["system"], node.hardware["architecture"])
                    yield check.ok(f"{host.name}: {', '.join(str(fact) for fact in facts if fact)}")
            except Fault as fault:
                yield check.failed(str(fault))


def _influx(inventory: Inventory | None) -> Finding:
    check = Check("influxdb", "monitor" if inventory else "private")
    try:
        with open_destination(None, inventory.monitor if inventory else None) as destination:
            return check.ok(f"version {round_trip(destination)} gave back the point written to it")
    except (BadInput, Failure, InfluxError) as error:
        return check.failed(str(error))
