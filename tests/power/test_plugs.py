"""Shelly and Tasmota, over HTTP on loopback."""

import json
import subprocess
import threading
from urllib.parse import quote

import numpy as np
import pytest

from gatewatt.power import meters
from gatewatt.power.check import check
from gatewatt.power.energy import integrate, rejection_reason
from gatewatt.power.errors import BadInput
from gatewatt.power.meter import Sampling
from gatewatt.power.plug import http
from gatewatt.power.sensors import distinct, parse_sensor, sensor_from_flag
from tests.power.plugs import WANTS_PASSWORD, PlugServer
from tests.power.rig import SECOND, START, Simulation, constant, square, whole

pytestmark = pytest.mark.slow
MODELS = ("shelly", "old_shelly", "tasmota")
PASSWORD = "s3cr,et=&@ /#%41é"


def plug_at(server, **keys):
    return parse_sensor("server", {"kind": server.model.removeprefix("old_"), "url": server.url} | keys)


def serve(model, load=None, clock=None, **options):
    load, now = load or constant(0.5, 5), (lambda: clock.now() / 1e9) if clock else lambda: 200
    return PlugServer(model, lambda seconds: load.joules(START - 10 * SECOND, seconds * 1e9), now=now, **options)


def record(server, clock, seconds, **keys):
    with plug_at(server, **keys).open(Sampling(now=clock.now)) as reader:
        clock.readers = [reader]
        return clock.record(seconds)["server"]


@pytest.fixture
def clock():
    return Simulation({}, sensors=())


@pytest.mark.parametrize("model", MODELS)
def test_a_known_waveform_comes_back(model, clock):
    load = square(20, low=0.4, high=1.1)
    with serve(model, load, clock) as server:
        energy = integrate(record(server, clock, 63), START + 2 * SECOND, START + 62 * SECOND)
    assert energy.joules == pytest.approx(load.joules(START, START + 60 * SECOND), rel=0.005)
    assert (energy.gap_seconds, energy.error_joules) == (0, None)


@pytest.mark.parametrize(("digits", "step"), [(0, 1), (2, 0.01)])
def test_tasmotas_resolution_is_that_of_its_digits(digits, step):
    with serve("tasmota") as server:
        server.digits = digits
        with plug_at(server).open(Sampling()) as reader:
            assert reader.header.resolution_watts == step


def test_a_frozen_plug_is_a_gap_until_it_moves_again(clock):
    with serve("shelly", clock=clock) as server:
        clock.at(10, lambda: setattr(server, "frozen_at", server.now()))
        clock.at(40, lambda: setattr(server, "frozen_at", None))
        channel = record(server, clock, 50)
    assert integrate(channel, START + 17 * SECOND, START + 39 * SECOND).joules is None
    assert integrate(channel, START + 42 * SECOND, START + 48 * SECOND).joules == pytest.approx(15)
    assert "(stale)" in rejection_reason(whole(channel), channel.limits)


def test_watts_that_stand_still_while_the_energy_says_otherwise_are_a_gap(clock):
    with serve("shelly", constant(2, 5), clock) as server:
        true = server.reading
        server.reading = lambda: (2.5, true()[1])
        assert integrate(record(server, clock, 20), START + 5 * SECOND, START + 19 * SECOND).joules is None


@pytest.mark.parametrize(("model", "refresh"), [("shelly", 1), ("shelly", 60), ("old_shelly", 1), ("tasmota", 1)])
def test_a_steady_load_is_not_stale_however_seldom_its_count_moves(model, refresh, clock):
    with serve(model, clock=clock, refresh=refresh) as server:
        assert whole(record(server, clock, 130)).gap_seconds == 0


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("refresh", "interval", "late"), [(5, 1, True), (10, 1, True), (5, 5, False), (2, 1, False)])
def test_a_plug_that_renews_far_less_often_than_it_is_asked_names_interval(model, refresh, interval, late, clock):
    with serve(model, square(37, low=0.4, high=1.1), clock, refresh=refresh) as server:
        channel = record(server, clock, 100, interval=interval)
    reason = rejection_reason(integrate(channel, START + 75 * SECOND, START + 90 * SECOND), channel.limits)
    assert ("(stale)" in reason and "set `interval`" in reason) if late else reason is None


@pytest.mark.parametrize("model", MODELS)
def test_a_password_works_however_it_is_given_and_is_shown_nowhere(model, tmp_path):
    (tmp_path / "secret").write_text(f"\ufeff{PASSWORD}\r\n")
    with serve(model, password=PASSWORD) as server:
        host, kind = server.url.removeprefix("http://"), plug_at(server).kind
        ways = [
            plug_at(server, password=PASSWORD),
            plug_at(server, password_file=str(tmp_path / "secret")),
            plug_at(server, url=f"http://admin:{quote(PASSWORD, safe='')}@{host}/"),
            plug_at(server, url=f"{host}/cm?cmnd=status%208&user=admin&password={quote(PASSWORD)}"),
            sensor_from_flag(f"name=server,password={PASSWORD},url={server.url}/rpc/Shelly.GetStatus,kind={kind}"),
        ]
        for plug in ways:
            assert check(plug).watts == 2.5
            with plug.open(Sampling()) as reader:
                assert "s3cr" not in f"{plug} {plug!r} {plug.device} {reader.header}"
        assert {plug.location for plug in ways} == {f"url {server.url}"}
        assert "wants a password. Give it as `password`" in check(plug_at(server)).problem
        refused = check(plug_at(server, password="s3cr")).problem
        assert "refuses the password" in refused and "s3cr" not in refused


def test_curl_reads_the_same_shelly_and_one_challenge_serves_many_readings(clock):
    with serve("shelly", clock=clock, password="open sesame") as server:
        url = f"{server.url}/rpc/Shelly.GetStatus"
        answer = subprocess.check_output(["curl", "-sf", "--noproxy", "*", "--digest", "-u", "admin:open sesame", url])
        server.nonces.clear()
        with plug_at(server, password="open sesame").open(Sampling(now=clock.now)) as reader:
            clock.readers = [reader]
            clock.at(5, server.nonces.clear)  # as when it restarts
            watts = clock.record(10)["server"].watts
        assert np.all(watts == json.loads(answer)["switch:0"]["apower"]) and len(server.nonces) == 1


@pytest.mark.parametrize("model", ["shelly", "tasmota"])
def test_one_of_several_meters_has_to_be_chosen(model):
    with serve(model) as server:
        server.outlets = 2
        assert "with `input`: 1 for" in check(plug_at(server)).problem
        assert "with `input`" in check(plug_at(server, input=3)).problem
        assert check(plug_at(server, input=2)).watts == 2.5
        distinct(parse_sensor(f"n{n}", {"kind": model, "url": server.url, "input": n}) for n in (1, 2))


@pytest.mark.parametrize(
    ("model", "answer", "words"),
    [
        ("shelly", (200, "<html>a router</html>"), "does not answer as a Shelly"),
        ("shelly", (404, ""), "does not answer as a Shelly"),
        ("shelly", (200, "[1]"), "does not answer as a Shelly"),
        ("shelly", (200, '{"switch:0": {"apower": null}}'), "does not answer as a Shelly"),
        ("shelly", (200, '{"switch:0": {"apower": NaN}}'), "does not answer as a Shelly"),
        ("shelly", (200, '{"switch:0": {"output": true}, "sys": {}}'), "measures no power"),
        ("shelly", (200, '{"switch:0": {}, "em1:0": {"act_power": 3.4}}'), "clamps of a Shelly EM"),
        ("shelly", (200, '{"switch:0": {"apower": 0.0}}'), "switch its relay on"),
        ("shelly", (401, "", "Digest"), "does not answer as a Shelly"),
        ("shelly", (302, ""), "HTTP status 302"),
        ("tasmota", (404, ""), "does not answer as a Tasmota"),
        ("tasmota", (200, '{"StatusSNS": {"Time": "2026"}}'), "measures no power"),
        ("tasmota", (200, WANTS_PASSWORD), "refuses the password"),
        ("tasmota", None, "hung up"),
    ],
)
def test_a_wrong_device_gives_its_cause(model, answer, words):
    with serve(model) as server:
        server.override = lambda *request: answer
        assert words in check(plug_at(server, password="x")).problem


def test_a_plug_that_times_out_or_is_away_gives_its_cause(monkeypatch):
    monkeypatch.setattr(http, "TIMEOUT_SECONDS", 0.05)
    with serve("shelly") as server:
        released = threading.Event()
        server.override = lambda *request: released.wait(60) and None
        assert "did not answer in 0.05 s. Check its address" in check(plug_at(server)).problem
        released.set()
    assert "cannot be reached (Connection refused)" in check(plug_at(server)).problem


@pytest.mark.parametrize("url", ["ftp://admin:s3cr@plug", "http://plug:s3cr", "http://plug,pasword=s3cr", "plug:99999"])
def test_a_bad_url_is_refused_without_being_repeated(url):
    with pytest.raises(BadInput, match="not a plug's address") as refusal:
        sensor_from_flag(f"kind=shelly,url={url}")
    assert "s3cr" not in str(refusal.value)


def test_a_report_of_several_kinds_says_once_what_each_leaves_out():
    notice = meters.notice("ina219+ppk2+shelly+tasmota")
    assert notice.count("power supply's losses") == 1 and "only the current" in notice
