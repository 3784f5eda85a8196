import os
import socket
from dataclasses import replace
from pathlib import Path

import pytest

from gatewatt.dashboards.influx.address import database_at
from gatewatt.dashboards.influx.client import Database
from gatewatt.power.errors import BadInput
from gatewatt.testbed.bench.inventory import Host
from gatewatt.testbed.views.destination import Destination, campaign_home, open_destination, round_trip
from tests.commands import gatewatt
from tests.dashboards.influx.servers import TOKEN, login, real_influxdb, stand_in


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with real_influxdb(tmp_path_factory.mktemp("influxdb")) as server:
        yield server


def refusal(url, monkeypatch, monitor=None, **secrets):
    for name, value in secrets.items():
        monkeypatch.setenv(f"GATEWATT_INFLUX_{name.upper()}", value)
    with pytest.raises(BadInput) as caught, open_destination(url, monitor):
        pass
    return str(caught.value)


def test_a_wrong_password_is_named_before_a_campaign_starts(server, tmp_path):
    secrets = login(server) | {"GATEWATT_INFLUX_PASSWORD": "hunter2"}
    arguments = ("run", "quick", "--out", tmp_path / "results", "--influx", server.database.url)
    said = gatewatt(*arguments, env=os.environ | secrets, status=2).stderr

    assert "GATEWATT_INFLUX_PASSWORD" in said and "hunter2" not in said
    assert not (tmp_path / "results").exists()


def test_a_missing_login_a_token_for_1x_and_a_reader_are_told_apart(server, monkeypatch):
    url = server.database.url
    assert "without a password or token" in refusal(url, monkeypatch)
    assert "1.x takes GATEWATT_INFLUX_USER" in refusal(url, monkeypatch, token=TOKEN)
    assert "not authorized to write" in refusal(
        url, monkeypatch, token="", user="reader", password=server.reader.password
    )


@pytest.mark.parametrize("version", ["v2.7.12", "3.4.1"])
def test_a_wrong_token_is_named(version, monkeypatch):
    with stand_in(version) as later:
        said = refusal(later.url, monkeypatch, token="wrong-one")
    assert "refused the token" in said and "wrong-one" not in said


def test_influxdb_3_0_is_told_to_be_upgraded(monkeypatch):
    with stand_in("3.0.3") as early:
        assert "3.1 or later" in refusal(early.url, monkeypatch, token=TOKEN)


def test_a_missing_bucket_is_named(monkeypatch):
    with stand_in() as later:
        assert "no database 'lab'" in refusal(f"{later.url}/?db=lab", monkeypatch, token=TOKEN)


def test_a_url_with_no_influxdb_behind_it_is_named(server, monkeypatch):
    with socket.socket() as closed, stand_in(version="") as other:
        closed.bind(("127.0.0.1", 0))
        assert "Connection refused" in refusal(f"http://127.0.0.1:{closed.getsockname()[1]}", monkeypatch)
        assert "not as InfluxDB does" in refusal(other.url, monkeypatch)
    assert "--influx URL cannot be used" in refusal(server.database.url.replace("http", "https"), monkeypatch)
    assert "--influx URL cannot be used" in refusal(f"{server.database.url}/grafana", monkeypatch)


@pytest.mark.parametrize(
    "url",
    [
        "http://me:hunter2@127.0.0.1:1",
        "http://me:hunter2/x@127.0.0.1:1",
        "me:hunter2@127.0.0.1:1",
        "http://127.0.0.1:1?u=me&p=hunter2",
        "127.0.0.1:1",
        "ftp://127.0.0.1:1",
        "http://127.0.0.1:99999",
        "http://[::1",
        "http://127.0.0.1:1/a b",
        "http://a..b",
        "",
    ],
)
def test_a_malformed_url_or_one_with_a_secret_is_refused_without_repeating_it(url):
    with pytest.raises(BadInput, match="--influx URL") as caught:
        database_at(url)
    assert "hunter2" not in str(caught.value)


def test_the_url_may_name_the_user_a_prefix_and_the_database(monkeypatch, tmp_path):
    (tmp_path / "password").write_text("pass word\r\n", encoding="utf-16")
    monkeypatch.setenv("GATEWATT_INFLUX_PASSWORD_FILE", str(tmp_path / "password"))
    database = database_at(" HTTPS://me@127.0.0.1:1/influx/?db=my%20lab ")

    assert database == Database("https://127.0.0.1:1/influx", "my lab", "me", "pass word")
    assert "pass word" not in repr(database)


@pytest.mark.parametrize(
    ("secrets", "expected"),
    [
        ({"password": "x"}, "no user"),
        ({"user": "me", "password": "x", "token": "y"}, "Unset one"),
        ({"token": "a\nb"}, "on one line"),
        ({"token_file": "/dev/null"}, "on one line"),
        ({"token_file": "/"}, "cannot be read"),
    ],
)
def test_secrets_that_cannot_be_right_are_refused(secrets, expected, monkeypatch):
    assert expected in refusal("http://127.0.0.1:1", monkeypatch, **secrets)


def test_without_influxd_the_remedies_are_named_and_off_needs_none(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    said = refusal(None, monkeypatch)
    assert "gatewatt setup" in said and "--influx off" in said
    with open_destination("OFF", Host("unused", {})) as destination:
        assert destination == Destination()


def test_a_point_makes_the_round_trip(server):
    assert round_trip(Destination(private=True)).startswith("1.")
    with pytest.raises(Exception, match="database not found") as caught:
        round_trip(Destination(replace(server.database, name="absent")))
    assert caught.value.exit_status == 1


def test_a_monitor_that_was_never_provisioned_is_named(monkeypatch):
    assert "gatewatt provision" in refusal(None, monkeypatch, Host("new-monitor", {}))


@pytest.mark.parametrize("campaign_id", ["..", "../../x", "/etc", ""])
def test_a_manifest_cannot_choose_where_its_influxdb_is_kept(campaign_id):
    assert campaign_home(campaign_id).resolve().parent == Path(os.environ["XDG_STATE_HOME"], "gatewatt/campaigns")
