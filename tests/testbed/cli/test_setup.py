import csv
import sys

import pytest

from gatewatt.testbed import packages
from tests.testbed.results.calling import quickly


@pytest.fixture
def listed(monkeypatch):
    """The packages that a bare machine is told to install."""
    monkeypatch.setattr(packages, "missing", list)

    def ask(*arguments):
        printed = quickly("setup", *arguments, "--check", "--format", "csv", status=1).stdout
        return {row["package"] for row in csv.DictReader(printed.splitlines())}

    return ask


def test_a_campaign_needs_only_its_own_programs(listed):
    quick = listed("quick")
    assert {"nginx", "apache2-bin", "siege", "influxdb", "wireshark-common", "iproute2", "gcc"} <= quick
    assert not quick & {"libmbedtls-dev", "mosquitto", "tshark", "valgrind"}
    assert "apache2-bin" not in listed("quick", "--set", "server=nginx")
    assert quick < listed() <= listed("--all")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["quikc"], "Did you mean quick"), (["quick", "--all"], "either"), (["--set", "gzip=on"], "Name one")],
)
def test_bad_input(arguments, message):
    assert message in quickly("setup", *arguments, status=2).stderr


def test_a_missing_python_extra_is_named_and_left_to_the_user(monkeypatch):
    monkeypatch.setattr(packages, "missing", lambda programs: [])
    assert "is installed" in quickly("setup", "secure-element", "--check").stderr
    monkeypatch.setitem(sys.modules, "cryptoauthlib", None)
    assert "cryptoauthlib (pip)" in quickly("setup", "secure-element", "--check", status=1).stdout
    assert "-m pip install cryptoauthlib" in quickly("setup", "secure-element", status=1).stderr
    assert "is installed" in quickly("setup", "quick").stderr
