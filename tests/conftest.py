import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.commands import gatewatt

pytest_plugins = ["tests.hosts.fixtures"]

# Tests with these fixtures, or in modules with these helpers, wait for servers, captures or a browser.
_INTEGRATION_FIXTURES = {"player", "recordings"}
_INTEGRATION_HELPERS = {"chromium", "real_influxdb", "PrivateServer", "stand_in"}
# The tests of each of these go to one worker, so that its hosts are provisioned once.
_SHARED_HOSTS = {"provisioned_bench", "shared_meter", "own_monitor"}

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_state(tmp_path_factory):
    """Keeps the tests' InfluxDB data, passwords and Ansible settings apart from the user's own."""
    os.environ["ANSIBLE_CONFIG"] = str(Path(__file__).with_name("hosts") / "ansible.cfg")
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))
    os.environ.pop("PYTHONUNBUFFERED", None)  # many CI machines set it, and users do not


@pytest.fixture(scope="session")
def quick_results(tmp_path_factory, private_state):
    """A finished `quick` campaign with two short repeats. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("quick") / "results"
    gatewatt("run", "quick", "--out", folder, "--set", "repeats=2", "--set", "min_seconds=0.4", "--influx", "off")
    return folder


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name in ("hosts", "ansible") or "provisioned_bench" in item.fixturenames:
            item.add_marker("root")
        if "quick_results" in item.fixturenames:
            item.add_marker("realtime")
        if _INTEGRATION_FIXTURES & set(item.fixturenames) or _INTEGRATION_HELPERS & set(vars(item.module)):
            item.add_marker("integration")
        for hosts in _SHARED_HOSTS.intersection(item.fixturenames):
            if not item.get_closest_marker("xdist_group"):
                item.add_marker(pytest.mark.xdist_group(hosts))
    # The longest start first, so that no worker is left running alone at the end.
    slow = {item.path for item in items if item.get_closest_marker("integration") or item.get_closest_marker("root")}
    items.sort(key=lambda item: ("provisioned_bench" not in item.fixturenames, item.path not in slow))
