"""The monitor role, against a real InfluxDB. No Grafana runs here: its files are read as it would read them."""

import base64
import configparser
import http.client
import json
import os
import socket
import stat
import urllib.parse
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest
import yaml

from gatewatt.testbed.cli.provision import PLAYBOOKS
from tests.hosts.bench import changes, lone_inventory, lone_meter, provision
from tests.hosts.network import in_network_of


def passwords(host):
    return Path(os.environ["XDG_STATE_HOME"], "gatewatt/monitors", host.name)


def post(host, path, body, user=None, password=None):
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    if user:
        headers["Authorization"] = "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()
    with closing(http.client.HTTPConnection("127.0.0.1", 8086)) as connection:
        connection.sock = in_network_of(host.pid, lambda: socket.create_connection(("127.0.0.1", 8086)))
        connection.request("POST", f"{path}?db=gatewatt", body, headers)
        reply = connection.getresponse()
        return reply.status, reply.read()


def query(host, text, *login):
    return post(host, "/query", urllib.parse.urlencode({"q": text}), *login)


def writer(host):
    return "gatewatt", (passwords(host) / "influxdb-password").read_text().strip()


def test_the_program_writes_and_grafanas_data_source_only_reads(provisioned_bench):
    monitor = provisioned_bench.meter
    (source,) = yaml.safe_load(monitor.read("/etc/grafana/provisioning/datasources/gatewatt.yml"))["datasources"]
    assert (source["uid"], source["url"], source["jsonData"]["dbName"]) == (
        "gatewatt",
        "http://127.0.0.1:8086",
        "gatewatt",
    )
    reader = source["user"], source["secureJsonData"]["password"]

    assert post(monitor, "/write", "role_test watts=1.5 1", *writer(monitor))[0] == 204
    _, reply = query(monitor, "SELECT watts FROM role_test", *reader)
    assert json.loads(reply)["results"][0]["series"][0]["values"][0][1] == 1.5
    assert post(monitor, "/write", "role_test watts=2.5 2", *reader)[0] == 403
    assert query(monitor, "SELECT watts FROM role_test")[0] == 401


def test_only_ssh_listens_beyond_loopback_and_the_backup_port_cannot_be_reached(provisioned_bench):
    monitor = provisioned_bench.meter
    listening = set(monitor.run("ss -Hltn | awk '{print $4}'").split())
    assert {each for each in listening if not each.endswith(":22")} == {"127.0.0.1:8086", "127.255.255.255:8088"}
    for address, cause in (("127.0.0.1", "connection refused"), ("127.255.255.255", "network is unreachable")):
        with pytest.raises(OSError, match=f"(?i){cause}"):
            in_network_of(monitor.pid, partial(socket.create_connection, (address, 8088)))


def test_grafana_gets_a_password_loopback_no_reports_and_every_dashboard(provisioned_bench):
    monitor = provisioned_bench.meter
    config = configparser.ConfigParser()
    config.read_string(monitor.read("/etc/grafana/grafana.ini"))
    assert config["security"]["admin_password"] == (passwords(monitor) / "grafana-password").read_text().strip()
    assert config["server"]["http_addr"] == "127.0.0.1"
    assert set(config["analytics"].values()) == {"false"}
    assert config["plugins"]["preinstall_auto_update"] == "false"

    (provider,) = yaml.safe_load(monitor.read("/etc/grafana/provisioning/dashboards/gatewatt.yml"))["providers"]
    dashboards = sorted((PLAYBOOKS.parent / "dashboards/grafana/json").glob("*.json"))
    assert dashboards
    for dashboard in dashboards:
        assert monitor.read(f"{provider['options']['path']}/{dashboard.name}") == dashboard.read_text()


def test_passwords_are_private_on_both_machines(provisioned_bench):
    monitor = provisioned_bench.meter
    files = list(passwords(monitor).iterdir())
    assert [stat.S_IMODE(file.stat().st_mode) for file in files] == [0o600] * 4
    secrets = "".join(file.read_text() for file in files)
    assert len(set(secrets.split())) == 4
    holders = monitor.run("grep -rlFf - /etc /var/log /var/lib/influxdb /home /root /tmp", input=secrets).split()
    assert sorted(holders) == ["/etc/grafana/grafana.ini", "/etc/grafana/provisioning/datasources/gatewatt.yml"]
    assert monitor.run(f"stat --format %G:%a {' '.join(holders)}").split() == ["grafana:640"] * 2


@pytest.fixture(scope="module")
def own_monitor():
    with lone_meter(name="lab-pc") as host:
        yield host


def test_an_influxdb_with_other_duties_is_replaced_only_when_asked(own_monitor):
    host = own_monitor
    host.write("/etc/influxdb/influxdb.conf", "# the lab's\n")
    inventory = lone_inventory(host, monitor={"gatewatt_grafana_install": False})
    refused = provision(inventory, "--limit", "monitor", status=1)
    assert "gatewatt_monitor_replace: true" in refused
    assert host.read("/etc/influxdb/influxdb.conf") == "# the lab's\n"

    output = provision(inventory, "--limit", "monitor", "-e", "gatewatt_monitor_replace=true", "-vvv")
    assert host.run("cat /etc/influxdb/influxdb.conf.*~") == "# the lab's\n"
    assert query(host, "SHOW MEASUREMENTS", *writer(host))[0] == 200
    assert [file.name for file in passwords(host).iterdir() if file.read_text().strip() in output] == []


def test_an_influxdb_that_was_only_installed_is_taken_without_asking():
    with lone_meter(name="set-up-pc") as host:
        host.run("rm /usr/sbin/policy-rc.d; apt-get -qq update; apt-get -qq install --no-install-recommends influxdb")
        command = [lone_inventory(host, monitor={}), "--limit", "monitor", "--check"]
        provision(*command)
        assert not passwords(host).exists()
        host.run("mkdir /var/lib/influxdb/meta")
        assert "already has its own /etc/influxdb/influxdb.conf" in provision(*command, status=1)


def test_a_lost_password_is_made_anew_but_the_administrators_is_asked_for(own_monitor):
    host = own_monitor
    inventory = lone_inventory(host, monitor={"gatewatt_grafana_install": False, "gatewatt_monitor_replace": True})
    provision(inventory, "--limit", "monitor")
    admin = passwords(host) / "influxdb-admin-password"
    admins = admin.read_text()
    admin.unlink()
    (passwords(host) / "influxdb-password").unlink()

    refused = provision(inventory, "--limit", "monitor", status=1)
    admin.write_text(admins)
    assert str(admin) in refused
    provision(inventory, "--limit", "monitor")
    assert query(host, "SHOW MEASUREMENTS", *writer(host))[0] == 200


def test_grafana_comes_from_a_signed_repository_and_starts_configured(own_monitor):
    host = own_monitor
    host.run(Path(__file__).with_name("stand-in-repository.sh").read_text())
    variables = {"gatewatt_grafana_repository": "http://127.0.0.1:8000", "gatewatt_monitor_replace": True}
    inventory = lone_inventory(host, monitor=variables)
    provision(inventory, "--limit", "monitor")
    assert "Signed-By: /etc/apt/keyrings/grafana.asc" in host.read("/etc/apt/sources.list.d/grafana.sources")
    assert host.read("/var/log/grafana-starts") == "http_addr = 127.0.0.1\n"

    assert changes(provision(inventory, "--limit", "monitor", "-e", "gatewatt_grafana_listen=0.0.0.0")) == 2
    assert host.read("/var/log/grafana-starts").splitlines()[1:] == ["http_addr = 0.0.0.0"]
