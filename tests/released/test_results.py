"""The second promise: results that a release stored open, whole."""

import json

import pytest

from gatewatt.testbed.cli.compare import compare
from gatewatt.testbed.results.energy import METHOD
from gatewatt.testbed.results.notebook import open_results
from gatewatt.testbed.results.record import FORMAT
from tests.commands import gatewatt, table
from tests.released.archives import unpack
from tests.testbed.results.calling import call, quickly

pytestmark = pytest.mark.slow
RELEASED = {
    "1": ("web", "handshake", "primitive", "command"),
    "1-method-2": ("telemetry", "microcontroller", "merged", "joined"),
    "1-method-3": ("sparse",),
}


def test_todays_format_and_method_have_an_archive():
    assert f"{FORMAT}-method-{METHOD}" in RELEASED


@pytest.mark.parametrize(("release", "kind"), [(release, kind) for release in RELEASED for kind in RELEASED[release]])
def test_a_released_folder_opens_whole(tmp_path, release, kind):
    folder = unpack(release, tmp_path) / kind
    stored = {name: table(folder / name) for name in ("runs.csv", "cells.csv")}
    quickly("verify", folder)
    quickly("report", folder)
    for name, rows in stored.items():
        for before, after in zip(rows, table(folder / name), strict=True):
            assert {column for column in before if before[column]} <= {column for column in after if after[column]}
    assert list(open_results(folder).runs["status"]) == ["ok"] * len(stored["runs.csv"])


def as_if_written_here(manifest, like):
    """Gives the archive's nodes this machine's processor and versions. Facts that it lacks stay lacking."""
    stored, nodes = json.loads(manifest.read_text()), json.loads(like.read_text())["nodes"]
    for role, node in stored["nodes"].items():
        for part in ("hardware", "software"):
            # Debian 13 has renamed the packages of some libraries, and the first release recorded them all the same.
            packages = [fact for fact in nodes[role][part] if fact.endswith(" package")]
            kept = [fact for fact in node[part] if not fact.endswith(" package")]
            node[part] = {fact: nodes[role][part][fact] for fact in (*kept, *packages)}
    manifest.write_text(json.dumps(stored))


@pytest.mark.integration
def test_a_folder_that_the_first_release_was_killed_in_opens_verifies_resumes_and_compares(tmp_path):
    campaign, old, new = unpack("1-half-finished", tmp_path) / "campaign.yml", tmp_path / "half", tmp_path / "new"
    before = table(old / "runs.csv")
    assert list(open_results(old).runs["status"]) == ["ok", "ok"]
    quickly("verify", old)
    assert "partial" in quickly("report", old).stderr.lower()

    gatewatt("run", campaign, "--out", new, "--influx", "off")
    as_if_written_here(old / "manifest.json", like=new / "manifest.json")
    assert "2 by method 1 and 2 by method" in gatewatt("run", campaign, "--out", old, "--influx", "off").stderr
    after = table(old / "runs.csv")
    assert [(run["repeat"], run["status"]) for run in after] == [("1", "ok"), ("1", "ok"), ("2", "ok"), ("2", "ok")]
    for was, now in zip(before, after, strict=False):
        assert (was["run"], was["server_net_joules"]) == (now["run"], now["server_net_joules"])
    quickly("verify", old)

    # Two repeats may be too few for any verdict on energy, which is exit 1. Bytes hardly vary.
    quickly("compare", old, new, "--metric", "wire_bytes")
    rows = json.loads(call(compare, old, new, "--format", "json").stdout)
    assert {(row["security"], row["channel"]) for row in rows if row["before"] and row["after"]} == {
        (security, channel) for security in ("http", "ecdsa-p256") for channel in ("server", "client")
    }
