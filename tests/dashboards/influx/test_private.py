import socket
import stat
import subprocess
import sys
from dataclasses import replace

import pytest

from gatewatt.dashboards.influx.client import Client, Denied, Unavailable
from gatewatt.dashboards.influx.private import PrivateServer
from tests.commands import wait_for
from tests.dashboards.influx.servers import ask, listening, processes_in, real_influxdb


def test_only_the_port_that_asks_for_a_password_can_be_reached(tmp_path):
    def connects(address):
        with socket.socket() as visitor:
            return visitor.connect_ex(address) == 0

    with real_influxdb(tmp_path) as server:
        tried = {(host, port) for bound, port in listening(server) for host in (bound, "127.0.0.1")}
        assert set(filter(connects, tried)) == {("127.0.0.1", server.port)}


def test_no_port_can_be_reached_until_the_passwords_are_set(tmp_path, monkeypatch):
    """Before that, InfluxDB would let anyone make themselves its admin."""
    create_users, hosts = PrivateServer._create_users, []

    def look_first(server, client):
        hosts.extend(host for host, _ in listening(server))
        create_users(server, client)

    monkeypatch.setattr(PrivateServer, "_create_users", look_first)
    with real_influxdb(tmp_path / ("long" * 30)) as server:
        assert {row["user"] for row in ask(server.database, "SHOW USERS")} == {"gatewatt", "reader"}
    assert hosts == ["127.255.255.255"] * 2


def test_it_needs_a_password_and_listens_on_loopback_only(tmp_path, monkeypatch):
    monkeypatch.setenv("INFLUXDB_HTTP_AUTH_ENABLED", "false")
    with real_influxdb(tmp_path / "home") as server:
        with pytest.raises(Denied):
            ask(replace(server.database, user="", password=""), "DROP DATABASE gatewatt")
        with pytest.raises(Denied), Client(server.reader) as client:
            client.write(b"power watts=1")
        assert ask(server.reader, "SELECT * FROM power") == []

        assert all(host.startswith("127.") for host, _ in listening(server))
    assert stat.S_IMODE(server.home.stat().st_mode) == 0o700
    assert stat.S_IMODE((server.home / "influxdb-password").stat().st_mode) == 0o600
    assert server.database.password not in (server.home / "influxd.log").read_text()


def test_it_comes_back_on_the_same_port_with_its_data(tmp_path):
    with real_influxdb(tmp_path) as server, Client(server.database) as client:
        client.write(b"power watts=1.5 7")
    assert not processes_in(tmp_path)
    with real_influxdb(tmp_path):
        assert ask(server.database, "SELECT * FROM power") == [{"time": 7, "watts": 1.5}]


def test_a_second_user_shares_the_server_and_takes_over_when_it_ends(tmp_path):
    with PrivateServer(tmp_path) as second:
        with real_influxdb(tmp_path):
            running = processes_in(tmp_path)
            assert not second.move_if_displaced()
            second.ensure()
            assert processes_in(tmp_path) == running
        second.ensure()
        assert ask(second.database, "SHOW DATABASES") == [{"name": "gatewatt"}]


def test_it_moves_when_another_program_has_its_port(tmp_path):
    with PrivateServer(tmp_path) as server, socket.create_server(("127.0.0.1", server.port)) as other:
        with pytest.raises(Unavailable, match="another program has port"):
            server.ensure()
        assert server.move_if_displaced()
        server.ensure()
        assert server.port != other.getsockname()[1]


def test_a_failure_to_start_names_the_log(tmp_path):
    (tmp_path / "meta").write_text("not a folder")
    with pytest.raises(Unavailable, match=r"did not start: see .*influxd\.log"), real_influxdb(tmp_path):
        pass


def test_it_ends_when_its_owner_is_killed(tmp_path):
    script = (
        "import pathlib, sys; from gatewatt.dashboards.influx.private import PrivateServer\n"
        "server = PrivateServer(pathlib.Path(sys.argv[1])); server.ensure(); print(flush=True); input()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script, tmp_path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as owner:
        owner.stdout.readline()
        assert processes_in(tmp_path)
        owner.kill()
    wait_for(lambda: not processes_in(tmp_path), 30)
