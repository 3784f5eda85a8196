"""A telemetry campaign from its file to its tables."""

import shutil

import pytest

from gatewatt.testbed.packages import SEARCH_PATH
from tests.commands import BRIEF, gatewatt, table

pytestmark = pytest.mark.realtime

CAMPAIGN = """
workload: telemetry
factors: {protocol: http, tls: 1.3, interval: 200 ms, readings: 4}
add:
  - {protocol: coap, security: none, session: keep-alive, qos: 0, interval: 0, loss: 10%}
  - {protocol: mqtt, security: none, interval: 0}
retries: 0
"""


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """Its broker acknowledges every reading, and drops it."""
    folder = tmp_path_factory.mktemp("telemetry")
    (broker := folder / "bin" / "mosquitto").parent.mkdir()
    broker.write_text(
        '#!/bin/sh\necho "topic read data" > rules\necho "acl_file $PWD/rules" >> mosquitto.conf\n'
        f'exec {shutil.which("mosquitto", path=SEARCH_PATH)} "$@"\n'
    )
    broker.chmod(0o755)
    (folder / "campaign.yml").write_text(CAMPAIGN)
    gatewatt("run", folder / "campaign.yml", "--programs", folder, "--out", folder / "out", *BRIEF, status=1)
    return folder / "out"


def row(out, protocol, name="runs.csv"):
    return next(each for each in table(out / name) if each["protocol"] == protocol)


def test_a_paced_load_is_measured_by_its_readings(out):
    run = row(out, "http")
    assert (run["status"], run["operations"], run["tls_version"], run["round_trips"]) == ("ok", "4", "1.3", "3")
    # The four intervals take 0.8 s on the client's clock, which drifts from the meter's either way.
    assert float(run["seconds"]) > 0.799 and float(run["client_net_joules"]) > 0
    assert run["client_events"] == "4"


def test_energy_and_bytes_are_divided_by_the_readings_that_arrived(out):
    run = row(out, "coap")
    sent, lost, arrived = (int(run[name]) for name in ("readings_sent", "readings_lost", "operations"))
    assert 0 < lost == sent - arrived < sent / 3
    assert int(run["bytes_up"]) == round(257 * sent / arrived)
    assert (run["bytes_down"], run["tls_version"], run["latency_seconds"]) == ("0", "", "")
    each = float(row(out, "coap", "cells.csv")["client_joules_per_operation"])
    assert each == pytest.approx(float(run["client_joules"]) / arrived, rel=1e-3)


def test_a_server_that_drops_readings_gives_a_failed_run_with_no_energy(out):
    run = row(out, "mqtt")
    assert (run["status"], run["client_joules"]) == ("failed", "")
    assert "the server received 0 of" in run["reason"]


def test_its_raw_files_give_its_results_again(out):
    gatewatt("verify", out)
