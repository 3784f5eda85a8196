"""What another user of the machine, here `nobody`, can do with a private InfluxDB."""

import os
import pwd
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from gatewatt.dashboards.influx.client import Client
from tests.dashboards.influx.servers import ask, listening, processes_in, real_influxdb

pytestmark = [pytest.mark.root, pytest.mark.xdist_group("other_user")]

POINT = b"confidential,campaign=unpublished watts=1234.5678 7"


def as_nobody(*command):
    nobody = pwd.getpwnam("nobody")
    return subprocess.run(
        list(map(str, command)),
        user=nobody.pw_uid,
        group=nobody.pw_gid,
        extra_groups=[],
        cwd="/",
        env={"PATH": os.defpath, "LC_ALL": "C"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        timeout=120,
    )


def request(server, path, *options):
    """The status and the body."""
    done = as_nobody("curl", "--silent", "--write-out", "%{http_code}", *options, server.database.url + path)
    return int(done.stdout[-3:]), done.stdout[:-3]


@pytest.fixture(scope="module")
def server():
    """Its home begins open to all, in a folder that is open too, so that only gatewatt keeps others out."""
    with TemporaryDirectory() as scratch:
        home = Path(scratch, "home")
        home.mkdir()
        for folder in (home.parent, home):
            folder.chmod(0o777)
        with real_influxdb(home) as server, Client(server.database) as client:
            client.write(POINT)
            yield server
            assert ask(server.database, "SHOW DATABASES") == [{"name": "gatewatt"}]
            assert ask(server.reader, "SELECT watts FROM /.*/") == [{"time": 7, "watts": 1234.5678}]


def test_with_the_password_that_user_can_read(server):
    login = f"{server.reader.user}:{server.reader.password}"
    status, body = request(server, "/query?db=gatewatt&q=SELECT+*+FROM+confidential", "--user", login)
    assert status == 200 and "1234.5678" in body


def test_the_backup_port_takes_no_connection_for_a_backup_or_a_restore(server):
    ((host, port),) = set(listening(server)) - {("127.0.0.1", server.port)}
    for address, cause in ((host, "Network is unreachable"), ("127.0.0.1", "Connection refused")):
        assert cause in as_nobody("bash", "-c", f": </dev/tcp/{address}/{port}").stdout


@pytest.mark.parametrize("login", [(), ("--user", "gatewatt:wrong")])
@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/query", "q=SELECT * FROM confidential"),
        ("/query", "q=SHOW USERS"),
        ("/query", "q=DROP DATABASE gatewatt"),
        ("/query", "q=CREATE USER other WITH PASSWORD 'x' WITH ALL PRIVILEGES"),
        ("/write", "confidential watts=1 8"),
        ("/api/v1/prom/read", ""),
        ("/api/v1/prom/write", ""),
    ],
)
def test_reading_and_writing_need_the_password(server, path, body, login):
    assert request(server, f"{path}?db=gatewatt", "--data", body, *login)[0] == 401


@pytest.mark.parametrize("path", ["/debug/pprof/", "/debug/pprof/heap", "/debug/pprof/all"])
def test_there_are_no_profiles(server, path):
    assert request(server, path)[0] == 404


@pytest.mark.parametrize("path", ["/debug/vars", "/debug/requests?seconds=1", "/metrics", "/ping?verbose=1", "/status"])
def test_the_counters_that_cannot_be_turned_off_hold_no_data_and_no_password(server, path):
    secrets = ("confidential", "unpublished", "1234.5678", server.database.password, server.reader.password, "$2a$")
    status, body = request(server, path)
    assert status in (200, 204)
    assert [secret for secret in secrets if secret in body] == []


def test_its_files_cannot_be_read_and_its_command_lines_hold_no_password(server):
    assert as_nobody("ls", server.home.parent).stdout == "home\n"
    files = [path for path in server.home.rglob("*") if path.is_file()]
    assert {"influxdb-password", "reader-password", "meta.db", "_00001.wal"} <= {path.name for path in files}
    pids = processes_in(server.home)
    files += [f"/proc/{pid}/{name}" for pid in pids for name in ("cwd/influxdb-password", "environ")]
    assert as_nobody("cat", *files).stdout.splitlines() == [f"cat: {path}: Permission denied" for path in files]

    commands = as_nobody("cat", *(f"/proc/{pid}/cmdline" for pid in pids)).stdout
    assert "influxd" in commands and server.database.password not in commands
