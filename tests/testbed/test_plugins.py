"""Plug-ins that load, and every way in which one may fail to."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from importlib import metadata
from io import BytesIO
from pathlib import Path

import pytest
from typer.testing import CliRunner

from gatewatt import api
from gatewatt.power import meters, plugins
from gatewatt.power.errors import BadInput, Failure
from gatewatt.power.sensors import sensor_from_flag
from gatewatt.testbed.bench import meter_code
from gatewatt.testbed.bench.inventory import read_inventory
from gatewatt.testbed.cli.list import list_installed
from gatewatt.testbed.cli.main import app
from gatewatt.testbed.cli.provision import plugin_variables
from gatewatt.testbed.doctor.examine import examine
from gatewatt.testbed.results.folder import Folder
from gatewatt.testbed.results.plugins import plugin_cautions, plugins_in_use
from gatewatt.testing import FakeBench
from gatewatt.workloads.catalogue import WORKLOADS, campaigns
from tests.plugins import installed, write_plugin
from tests.testbed.results.calling import call, quickly

ROOT = Path(__file__).parents[2]
# A meter and a workload in one file, which imports a neighbour, and prints as a careless author's does.
GOOD = '''"""A lamp.

client: {kind: lamp-meter, watts: 2}
"""
from dataclasses import dataclass
import gatewatt.api as gw
from gatewatt.api import PolledMeter, Program, Workload
from lamp_helper import same
from tests_toy import Blink
print("importing")

@dataclass(frozen=True)
class LampMeter(PolledMeter):
    watts: float
    kind, period_seconds, limits = "lamp-meter", 0.02, gw.Limits()
    label, notice, packages, groups = "a lamp", "It reads the mains.", ("python3-serial",), ("dialout",)
    def read(self):
        print("reading", flush=True)
        return same(self.watts)

class Lamp(Blink):
    name = "lamp"
    def programs(self, cells):
        return {"server": [Program("lampctl", "lamp-tools")]}
'''
FILES = {
    "lamp/__init__.py": GOOD,
    "lamp/unused.py": "",
    "lamp_helper.py": "same = float",
    "tests_toy.py": (ROOT / "tests/workloads/toy.py").read_text().replace("from gatewatt.dashboards", "# "),
    "lamp/campaigns/lamps.yml": "# Both colours.\nworkload: lamp\nfactors: {colour: [red, blue]}\n",
    "lamp/campaigns/quick.yml": "workload: lamp\n",
}
OFFERS = {"workloads": {"lamp": "lamp:Lamp"}, "meters": {"lamp-meter": "lamp:LampMeter"}}
METER = "from dataclasses import dataclass\nfrom gatewatt.api import PolledMeter\n"
WORKLOAD = "from tests_toy import Blink\n"
READ = "\n    def read(self): ..."
# By group and name: the module, and the cause that must be given.
BROKEN = {
    ("workloads", "absent"): ("import no_such_library", "needs the Python module no_such_library, .*line 1"),
    ("workloads", "exits"): ("raise SystemExit('no licence')", "SystemExit: no licence"),
    ("workloads", "syntax"): ("def (", "SyntaxError: .*syntax.py, line 1"),
    ("workloads", "nameless"): ("", "has no attribute 'It'"),
    ("workloads", "number"): ("It = 7", "is not a subclass of gatewatt.api.Workload"),
    ("workloads", "partial"): ("from gatewatt.api import Workload as It", "lacks the method forecast, prepare"),
    ("workloads", "misnamed"): (WORKLOAD + "It = Blink", 'must have `name = "misnamed"`'),
    ("workloads", "late"): (WORKLOAD + "class It(Blink): name, programs = 'late', None", "TypeError"),
    ("workloads", "web"): ("", "its name is taken by gatewatt"),
    ("workloads", "id-le"): ("", "its name is taken by gatewatt"),
    ("workloads", "Big+Name"): ("", "its name must be a small letter"),
    ("meters", "crash"): ("1 / 0", "ZeroDivisionError: division by zero .*crash.py, line 1"),
    ("meters", "text"): ("It = str", "is not a subclass of gatewatt.api.Meter"),
    ("meters", "unread"): (METER + "class It(PolledMeter): ...", "lacks the method read"),
    ("meters", "other"): (METER + "class It(PolledMeter):\n    kind = 'x'" + READ, 'must have `kind = "other"`'),
    ("meters", "plain"): (METER + "class It(PolledMeter):\n    url: str" + READ, "needs `@dataclass"),
    ("meters", "flag"): (METER + "@dataclass(frozen=True)\nclass It(PolledMeter):\n    on: bool" + READ, "key on must"),
    ("meters", "ina219"): ("", "its name is taken by gatewatt"),
    ("meters", "simulated"): ("", "its name is taken by gatewatt"),
}


@pytest.fixture
def lamp(tmp_path):
    with installed(write_plugin(tmp_path / "site", "lamp-kit", FILES, **OFFERS)) as site:
        yield site


@pytest.fixture
def broken(tmp_path):
    """Beside one that works."""
    site, groups = write_plugin(tmp_path / "site", "lamp-kit", FILES, **OFFERS), {"workloads": {}, "meters": {}}
    files = {re.sub(r"\W", "_", name) + ".py": source for (_, name), (source, _) in BROKEN.items()}
    for (group, name), file in zip(BROKEN, files, strict=True):
        groups[group][name] = f"{file.removesuffix('.py')}:It"
    with installed(write_plugin(site, "bad-kit", files, "0.3", **groups)):
        yield


def listed(*arguments):
    return json.loads(call(list_installed, *arguments, "--format", "json").stdout)


def test_the_built_in_ones_come_through_entry_points_and_all_load():
    files = {path.stem for path in (ROOT / "power/meters").glob("[a-z]*.py")}
    own = [point for point in metadata.entry_points(group=meters.GROUP) if point.dist.name == "gatewatt"]
    assert {point.name for point in own} == files
    assert all(point.attr == point.name.title() for point in own)  # as a copy of power/ alone expects
    assert [row["error"] for row in listed() if row["error"]] == []


def test_list_shows_factors_keys_campaigns_and_plugins(lamp):
    rows = {(row["type"], row["name"]): row for row in listed()}
    assert rows["workload", "lamp"]["factors"] == {"colour": "red", "pattern": 1024, "dimming": 0}
    assert (rows["meter", "lamp-meter"]["keys"], rows["meter", "lamp-meter"]["description"]) == (["watts"], "A lamp.")
    assert [rows["campaign", "lamps"][key] for key in ("workload", "description")] == ["lamp", "Both colours."]
    assert rows["plug-in", "lamp-kit"]["provides"] == ["workload lamp", "meter lamp-meter"]
    assert re.search(r"\nlamp +lamp-kit +colour, pattern, dimming\n", call(list_installed).stdout)
    assert "plug-in,lamp-kit,lamp-kit,1.0" in call(list_installed, "plugins", "--format", "csv").stdout


def test_a_shipped_campaign_runs_by_name_and_hides_no_built_in_one(lamp):
    assert json.loads(quickly("plan", "lamps", "--format", "json").stdout)["cells"] == 2
    assert [campaigns()[name].parents[1].name for name in ("quick", "lamp/quick")] == ["web", "lamp"]


def test_each_failure_is_named_with_its_package_and_cause_and_stops_nothing_else(broken):
    errors = {(f"{row['type']}s", row["name"]): row["error"] for row in listed() if row["package"] == "bad-kit"}
    for key, (_, cause) in BROKEN.items():
        assert re.search(f"of the plug-in bad-kit 0.3 cannot be loaded: .*{cause}", errors[key]), errors[key]
    assert call(list_installed, "plugins").stdout.count("\nwarning: ") == len(BROKEN)
    assert [type(WORKLOADS[name]).__name__ for name in ("web", "idle", "lamp")] == ["Web", "Idle", "Lamp"]
    assert quickly("plan", "quick", "--set", "workload=web").stderr == ""
    assert sensor_from_flag("shunt_ohms=0.1").kind == "ina219"
    assert (meters.label("crash+lamp-meter"), meters.notice("crash")) == ("crash+a lamp", "")
    found = examine(None, None, None)
    assert {(each.check, each.status) for each in (next(found) for _ in BROKEN)} == {("plug-in", "warning")}


@pytest.mark.parametrize("text", ["workload: exits", "exits: {its: block}"])
def test_a_campaign_that_needs_a_broken_workload_gets_one_message(broken, tmp_path, text):
    (tmp_path / "c.yml").write_text(text)
    said = quickly("plan", tmp_path / "c.yml", status=2).stderr
    assert "bad-kit 0.3 cannot be loaded: SystemExit: no licence" in said and "\n" not in said


def test_a_sensor_of_a_broken_kind_is_refused_with_the_cause(broken):
    with pytest.raises(BadInput, match=r"the meter 'crash' of the plug-in bad-kit .* ZeroDivisionError"):
        sensor_from_flag("kind=crash")


def test_two_plugins_with_one_name_both_fail(tmp_path):
    write_plugin(tmp_path, "one", FILES, workloads=OFFERS["workloads"])
    with installed(write_plugin(tmp_path, "two", workloads=OFFERS["workloads"])):
        assert "lamp" not in WORKLOADS
        assert [re.findall(r"plug-in (\w+) .* taken by (\w+)", each) for each in WORKLOADS.problems()] == [
            [("one", "two")],
            [("two", "one")],
        ]


def test_nothing_is_loaded_until_it_is_needed(lamp):
    runner = CliRunner()
    assert runner.invoke(app, ["--version"]).stdout == f"gatewatt {metadata.version('gatewatt')}\n"
    assert all(runner.invoke(app, [*words, "--help"]).exit_code == 0 for words in ([], ["run"], ["init"], ["list"]))
    assert WORKLOADS["idle"] and meters.label("ina219") and "lamp-meter" in meters.kinds()
    assert "lamp" not in sys.modules


def test_metadata_from_before_the_entry_points_gives_the_remedy(monkeypatch):
    monkeypatch.setattr(metadata, "entry_points", lambda group: [])
    with pytest.raises(Failure, match=f"-m pip install --editable {ROOT}"):
        plugins.installed(meters.GROUP)


def test_a_host_with_nothing_installed_reads_a_plugins_meter(lamp, tmp_path):
    meter = sensor_from_flag("kind=lamp-meter,watts=2.5")
    with zipfile.ZipFile(BytesIO(meter_code.archive([meter]))) as files:
        files.extractall(host := tmp_path / "host")
        assert [name for name in files.namelist() if re.search("unused|dashboards|testbed|meters/ina", name)] == []
    argv = [sys.executable, "-S", "-E", "-m", meter_code.SAMPLER, "--sensors", "-", "--seconds", "0.3", "--out", "-"]
    done = subprocess.run(argv, cwd=host, env=meter_code.environment([meter]), capture_output=True)
    assert done.returncode == 0 and b"reading" in done.stderr and b"reading" not in done.stdout, done.stderr
    assert json.loads(done.stdout.partition(b"\n")[0])["channels"][0]["meter"] == "lamp-meter"


def test_init_and_provision_treat_it_as_a_built_in_one(lamp, tmp_path):
    quickly("init", tmp_path, "--shape", "alone", "--host", "local", "--meter", "lamp-meter,watts=2")
    assert "A lamp." in (tmp_path / "inventory.yml").read_text()
    assert plugin_variables(read_inventory(tmp_path / "inventory.yml")) == {
        "gatewatt_meter_packages": {"lamp-meter": ["python3-serial"]},
        "gatewatt_meter_groups": {"lamp-meter": ["dialout"]},
        "gatewatt_plugin_packages": {"server": ["lamp-tools"], "client": []},
    }
    assert "lampctl,lamp-tools" in quickly("setup", "lamps", "--check", "--format", "csv", status=1).stdout


def test_another_version_is_named_by_resuming_verify_compare_and_merge(tmp_path):
    def measure(version, name, *settings):
        with installed(write_plugin(tmp_path / "site", "lamp-kit", FILES, version, **OFFERS)):
            return FakeBench(tmp_path / name, "workload=lamp", "repeats=2", *settings).run().folder.path

    old, new, change = measure("1.0", "old"), measure("1.1", "new", "seed=2"), "lamp-kit 1.0, then lamp-kit 1.1"
    with pytest.raises(BadInput, match=r"was lamp-kit 1\.0, and is now lamp-kit 1\.1"):
        measure("1.1", "old", "repeats=3")
    with installed(tmp_path / "site"):
        assert "made with the plug-in lamp-kit 1.0, but 1.1 is installed" in quickly("verify", old).stderr
    compared = quickly("compare", old, new, "--energy", "total")
    assert change in compared.stdout + compared.stderr
    assert change in quickly("merge", old, new, "--out", tmp_path / "both", status=2).stderr
    assert "lamp-kit 1.0, which is not installed" in quickly("advise", old, status=2).stderr
    shutil.rmtree(tmp_path / "site")
    with installed(write_plugin(tmp_path / "site", "stranger", FILES, **OFFERS)):
        assert "here is that of stranger" in quickly("verify", old).stderr


def test_a_meters_notice_reaches_a_reader_who_lacks_it(tmp_path):
    manifest = Folder(FakeBench(tmp_path, "repeats=1").run().folder.path).manifest
    with installed(write_plugin(tmp_path / "site", "lamp-kit", FILES, **OFFERS)):
        manifest.plugins.extend(plugins_in_use("idle", {"client": {"chip": "lamp-meter"}}))
        assert list(plugin_cautions(manifest)) == []
    assert list(plugin_cautions(manifest)) == [
        "the meter lamp-meter comes from the plug-in lamp-kit 1.0, which says: It reads the mains"
    ]


def test_every_public_name_exists_and_is_documented():
    from gatewatt import testing

    manual = (ROOT / "docs/plugins.md").read_text()
    for module in (api, testing):
        assert [name for name in module.__all__ if not (getattr(module, name) and f"`{name}" in manual)] == []
    assert not hasattr(api, "no_such_name")
