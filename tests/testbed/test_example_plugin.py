"""examples/plugin, installed by pip into a scratch folder."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from gatewatt.api import open_results
from tests.commands import BRIEF, gatewatt
from tests.plugins import installed
from tests.testbed.results.calling import quickly

EXAMPLE = Path(__file__).parents[2] / "examples/plugin"


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    """pip builds in the folder that it is given."""
    return shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("example") / "plugin")


@pytest.fixture(scope="module")
def with_plugin(copy):
    site = copy.with_name("site")
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", site, copy], check=True)
    shutil.rmtree(copy / "gatewatt_example")
    return os.environ | {"PYTHONPATH": str(site)}


def test_it_is_under_a_hundred_lines():
    assert 0 < sum(len(path.read_text().splitlines()) for path in EXAMPLE.glob("gatewatt_example/*.py")) < 100


@pytest.mark.integration
def test_it_keeps_the_contracts(copy, with_plugin):
    plain = with_plugin | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run([sys.executable, "-m", "pytest", "tests"], cwd=copy, env=plain, capture_output=True)
    assert done.returncode == 0, done.stdout.decode()
    assert copy.with_name("site").joinpath("gatewatt_example/campaigns/compression.yml").exists()


@pytest.mark.integration
def test_it_measures_and_its_results_open_without_it(copy, with_plugin, tmp_path, monkeypatch):
    """This machine is the client. The supply's channel is not named for it, so its settings are left alone."""
    supply, out = runpy.run_path(copy / "tests/test_contracts.py")["Supply"](tmp_path, monkeypatch), tmp_path / "out"
    flags = ("--bench", tmp_path / "bench.yml", "--out", out, "--set", "codec=zlib", *BRIEF, "--set", "repeats=2")
    with supply.connected():
        host = {"ansible_connection": "local", "gatewatt_sensors": {"supply": {"kind": "scpi"} | supply.keys}}
        (tmp_path / "bench.yml").write_text(yaml.safe_dump({"client": {"hosts": {"pc": host}}}))
        gatewatt("run", copy / "campaign.yml", *flags, env=with_plugin)
    with installed(copy.with_name("site")):
        assert "All 2 runs" in quickly("verify", out).stderr

    results = open_results(out)
    run = results.runs.iloc[0]
    assert run["supply_joules"] == pytest.approx(supply.watts * run["seconds"], rel=0.002)
    assert run["operations"] >= 10 and 100 < run["compressed_bytes"] < 1000
    assert [(each.name, str(each)) for each in results.manifest.plugins] == [
        ("compress", "gatewatt-example 1.0.0"),
        ("scpi", "gatewatt-example 1.0.0"),
    ]
    said = quickly("verify", out).stderr
    assert "gatewatt-example 1.0.0, which is not installed" in said and "The energy of all 2 runs" in said
    assert "not recomputed: operations, compressed_bytes." in said
    assert "per message" in quickly("report", out).stdout
    assert "gatewatt-example 1.0.0" in (out / "report.html").read_text()
    assert "supply" in quickly("compare", out, out, "--energy", "total", "--format", "csv").stdout
