"""The guides that need boards, followed on the test hosts, with emulated sensors and shorter campaigns."""

import contextlib
import html
import os
import re
import shutil
import signal

import pytest
import yaml

from gatewatt.power.emulator import EmulatedBus, Ina260Chip, preload_environment
from tests.commands import table, wait_for
from tests.docs.reader import Reader, adding, not_run, overrides, setting
from tests.processes import command_line, descendants

pytestmark = pytest.mark.integration

SHORT = {"min_seconds": 0.3, "rest_seconds": 0.5, "requests": 2}


def init_on(bench, *flags, pc=None):
    """Runs `init`, and then puts the test hosts' logins and addresses into the inventory that it wrote."""

    def init(reader, command):
        printed = adding(*flags)(reader, command)
        inventory = yaml.safe_load((path := reader.folder / "inventory.yml").read_text())
        for role, group in inventory.items():
            (variables,), host = group["hosts"].values(), getattr(bench, role)
            assert (variables.pop("ansible_connection", None) == "local") == (role == pc)
            variables |= {"ansible_host": host.address, "ansible_user": host.user}
            if role != "meter":
                variables["gatewatt_address"] = host.address_under_test
        path.write_text(yaml.safe_dump(inventory | {"all": yaml.safe_load(bench.inventory().read_text())["all"]}))
        return printed

    return init


@pytest.fixture
def bench(provisioned_bench):
    """The hosts' logins and the emulated chips go ahead of other tests, since `doctor` fails a sampler that stalls."""
    hosts = (provisioned_bench.server, provisioned_bench.client, provisioned_bench.meter)
    servers = [pid for host in hosts for (pid, _), name in descendants(host.pid).items() if name == "sshd"]
    tasks = [*servers, *map(int, os.listdir("/proc/self/task"))]
    with contextlib.ExitStack() as stack:
        for task in tasks:
            with contextlib.suppress(OSError):  # it has ended, or this machine allows no higher priority
                usual = os.getpriority(os.PRIO_PROCESS, task)
                os.setpriority(os.PRIO_PROCESS, task, usual - 10)
                stack.callback(restore_priority, task, usual)
        yield provisioned_bench


def restore_priority(task, usual):
    with contextlib.suppress(ProcessLookupError):
        os.setpriority(os.PRIO_PROCESS, task, usual)


@pytest.fixture
def bench_with_ina260(bench):
    board = bench.client
    shutil.copy(preload_environment("/dev")["LD_PRELOAD"], board.root / "usr/lib/i2c-relay.so")
    board.write("/etc/environment", "LD_PRELOAD=/usr/lib/i2c-relay.so\n")
    chips = {0x40: Ina260Chip(bench.model.supply("client"))}
    with EmulatedBus(board.root / "dev", bus=1, chips=chips, hz=100_000):
        yield bench
    board.run("rm -f /dev/i2c-1 /etc/modules-load.d/gatewatt.conf; : > /etc/environment")


def test_one_board_ends_with_the_energy_of_a_request(bench_with_ina260, tmp_path):
    """The server's host stands in for the PC, which `provision` would otherwise change."""
    bench = bench_with_ina260
    changes = {
        "ssh": not_run("a test host is made with its key and its updates"),
        "gatewatt init": init_on(bench, "--peer", bench.server.address_under_test, pc="server"),
        "gatewatt provision": adding("--limit", "client"),  # the fixture has done the server
        "gatewatt run": setting(repeats=2, security="http,rsa-2048", **SHORT),
    }
    Reader(tmp_path, changes).follow("docs/guides/one-board.md")
    cells = table(tmp_path / "results/first/cells.csv")
    joules = {cell["security"]: float(cell["client_net_joules_per_operation"]) for cell in cells}
    assert joules.keys() == {"http", "rsa-2048"} and 0 < joules["http"] < joules["rsa-2048"]
    assert (tmp_path / "results/first/report.html").exists()


def test_the_papers_bench_ends_with_its_figures_and_verdicts(bench, tmp_path):
    two_cells = {"server": "nginx", "security": "rsa-2048,ecdsa-p256", "gzip": "false", "payload": 512, "clients": 16}
    out = tmp_path / "results/paper"

    def run_to_its_end(reader, command):
        printed = setting(repeats=2, **two_cells, **SHORT)(reader, command)
        pid = int(re.search(r"Running as process (\d+)", printed)[1])
        try:
            wait_for(lambda: not command_line(pid), seconds=400)
        finally:
            if command_line(pid):
                os.kill(pid, signal.SIGTERM)
        return printed

    changes = {
        "gatewatt init": init_on(bench),
        "gatewatt provision": adding("--limit", "meter"),  # the fixture has done all three
        "gatewatt doctor": adding("--soak-time", "1s"),
        "gatewatt plan": adding(*overrides(**two_cells, **SHORT)),
        "gatewatt run": run_to_its_end,
    }
    reader = Reader(tmp_path, changes).follow("docs/guides/paper-bench.md")
    assert "finished" in reader.output("gatewatt status")
    assert "The paper's conclusions" in html.unescape((out / "report.html").read_text())
    # Two short repeats need not settle a claim, but the one pair of cells must have been weighed.
    claim = table(out / "tables/paper-conclusions.csv")[0]
    assert claim["pairs measured"] == "1 of 182" and "above idle" in claim["our ratios"]
    assert (out / "figures/paper-figure-22.pdf").exists() and (out / "tables/paper-table-6.tex").exists()
