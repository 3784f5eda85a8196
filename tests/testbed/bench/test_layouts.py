"""Benches other than three boards, as far as they need no SSH."""

from dataclasses import dataclass, replace
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from gatewatt.power import meters
from gatewatt.power.errors import BadInput
from gatewatt.testbed.bench.closed import closed_server
from gatewatt.testbed.bench.inventory import Host, Inventory
from gatewatt.testbed.bench.usage import machine_loads, node_result, read_machines, temperatures
from gatewatt.testbed.cli.provision import PLAYBOOKS
from gatewatt.testbed.doctor import link
from gatewatt.testbed.doctor.sensors import attribution
from gatewatt.testbed.targets.capabilities import Counters
from gatewatt.workloads.bench import Bench, NodeRecord, Target

SECOND = 10**9


@dataclass
class Agent(Target):
    """On a machine of four cores, whose /proc/stat shows `machine_busy` of them in use."""

    programs: float
    itself: float
    machine_busy: float
    seconds: int = 0
    name, cores, settings = "agent", 4, property(lambda _: {})

    def describe(self):
        return NodeRecord(self.name)

    def read_usage(self):
        now_ns, busy = self.seconds * SECOND, round(100 * self.seconds * self.machine_busy)
        counters = Counters(now_ns, round(self.programs * now_ns), celsius=60, machine_cores=4, busy_ticks=busy)
        return replace(counters, idle_ticks=400 * self.seconds - busy, agent_cpu_ns=round(self.itself * now_ns))


def test_a_boards_own_sampler_is_neither_the_workload_nor_another_program():
    targets = {"client": Agent(1, 0, 1.44), "meter": Agent(0.3, 0.1, 1.44), "server": Agent(0.1, 0, 3)}
    machines = {"client": "pi", "meter": "pi", "server": "pc"}
    sensors = (SimpleNamespace(name="client"),)
    bench = Bench("mine", targets, sensors, unmetered=frozenset(["server"]), machines=machines)
    before = read_machines(bench)
    for agent in targets.values():
        agent.seconds = 10
    after = read_machines(bench)
    result = node_result(targets["client"], before["client"], after["client"], 10)
    assert (result.cpu_percent, result.sampler_cpu_percent) == pytest.approx((25, 10))
    others = {role: load.other_cpu_percent for role, load in machine_loads(bench, before, after).items()}
    assert others == pytest.approx({"client": 1, "meter": 1})  # and the busy PC is nobody's concern
    assert temperatures(bench, after) == {"client": 60}


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"gatewatt_address": "https://gateway.test/x"}, "a host name or an IP address alone"),
        ({"gatewatt_address": "gateway.test:8443"}, "a host name or an IP address alone"),
        ({"gatewatt_path": "/a b\r\nHost: other"}, "write a space as %20"),
        ({"gatewatt_https_port": 70000}, "from 1 to 65535"),
        ({"gatewatt_ca": "absent.pem"}, "No such file"),
        ({"gatewatt_ca": Path(__file__).name}, "it holds none"),
    ],
)
def test_a_closed_servers_mistakes_are_named(variables, message):
    client = SimpleNamespace(connection=SimpleNamespace(call=lambda _, name: name))
    host = Host("gateway", {"gatewatt_address": "192.0.2.1", **variables})
    with pytest.raises(BadInput, match=message):
        closed_server(Inventory(Path(__file__), {}, (), {}, ()), host, client)


@pytest.mark.parametrize(
    ("mode", "status", "words"),
    [
        ({"speed": "", "duplex": "", "wireless": "yes"}, "warning", "includes the radio"),
        ({"speed": "10", "duplex": "half", "wireless": ""}, "warning", "measure the link"),
        ({"speed": "-1", "duplex": "unknown", "wireless": ""}, "warning", "cannot mark"),
        ({"speed": "1000", "duplex": "full", "wireless": ""}, "ok", ""),
    ],
)
def test_doctor_says_what_an_interface_limits(mode, status, words):
    route = SimpleNamespace(status=0, stdout='[{"dev": "if0"}]')
    node = SimpleNamespace(run=lambda *_, **__: route, link_mode=lambda _: mode)
    found = link._interface("client", node, "192.0.2.1")
    assert found.status == status and words in found.remedy


@pytest.mark.parametrize(("rise", "step", "status"), [(1.5, 0, "ok"), (0.01, 0, "failed"), (0, 1, "warning")])
def test_the_wiring_of_a_single_sensor_is_judged(rise, step, status):
    assert attribution("client", {"client": rise}, "plug", step).status == status


@pytest.mark.parametrize("what", ["packages", "groups"])
def test_the_playbook_installs_what_each_kind_of_meter_needs(what):
    listed = yaml.safe_load((PLAYBOOKS / "roles/meter/vars/main.yml").read_text())[f"meter_{what}_by_kind"]
    assert listed == {kind: list(needed) for kind in meters.kinds() if (needed := getattr(meters.find(kind), what))}


def test_mixed_kinds_keep_each_ones_notice():
    assert meters.notice("rapl") and meters.notice("ina219+rapl") == meters.notice("rapl")
