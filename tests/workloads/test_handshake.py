import gzip
import json
import re
import shutil
from collections import Counter

import pytest

from gatewatt.power.errors import BadInput
from gatewatt.testbed.campaign.file import load_campaign
from gatewatt.workloads.failures import RunFailed
from gatewatt.workloads.handshake import peers, profiling
from gatewatt.workloads.handshake.callgrind import Profile, read_profiles
from gatewatt.workloads.handshake.columns import SERVICES, SIDES
from gatewatt.workloads.handshake.cycles import split
from gatewatt.workloads.handshake.exchanges import EXCHANGES
from gatewatt.workloads.handshake.factors import Session
from gatewatt.workloads.handshake.suites import SUITES
from tests.commands import BRIEF, gatewatt, table
from tests.workloads import strict

pytestmark = pytest.mark.xdist_group("handshake")


def suites(**factors):
    chosen = {"level": "normal"} | factors
    return load_campaign("suites", [f"{name}={value}" for name, value in chosen.items()])


def connect(bench, session, *flags, server_session=None):
    """One connection between programs built with these flags. Gives how each ended."""
    programs = {side: strict.build_peer(bench.shell(side), side, *flags) for side in SIDES}
    commands = peers.distribute_keys(bench, session)
    argv = {side: [programs[side], *commands[side][1:], "--port", "8443", "--connections", "1"] for side in SIDES}
    other = ["--suite", hex(server_session.suite.id)] if server_session else []
    with bench.shell("server").start([*argv["server"], *other]) as server:
        assert server.ready(text=peers.READY), server.stop().stderr
        client = bench.shell("client").run(argv["client"], seconds=300)
        server.ready()
        return client, server.stop()


def test_every_suite_of_the_library_and_every_exchange_at_every_level_completes(player):
    bench, every = player.bench, suites(suite="all", payload=20_000)
    absent = every.workload.unsupported_cells(bench, every.cells, every.wildcards)
    cells = [cell for cell, reason in zip(every.cells, absent, strict=True) if not reason]
    of_tls_12 = [number for number in peers.library_of(bench.shell("server"), "server").suites if number >> 8 != 0x13]
    assert sorted(Session.of(cell).suite.id for cell in cells) == sorted(of_tls_12)
    for cell in (*cells, *suites(level="all").cells):
        for end in connect(bench, Session.of(cell)):
            assert (end.status, end.stopped) == (0, False), (cell, end.stderr)


def test_every_exchange_passes_the_address_sanitizer(player):
    for cell in suites(payload=20_000).cells:
        for end in connect(player.bench, Session.of(cell), *strict.SANITIZER):
            assert (end.status, end.stopped) == (0, False), (cell, end.stderr)


def test_a_server_without_the_suite_is_an_error_not_another_suite(player):
    asked, served = (Session.of(suites(key_exchange=name).cells[0]) for name in ("ECDHE-PSK", "PSK"))
    client, _ = connect(player.bench, asked, server_session=served)
    assert client.status == 1
    assert "cannot complete a handshake" in client.stderr


def test_estimates_repeat_and_a_slow_pass_is_marked_when_reused(player, monkeypatch):
    campaign = suites(key_exchange="ECDHE-ECDSA", level="low", payload=5000)
    monkeypatch.setattr(profiling, "_SLOW_SECONDS", 1e9)
    first = player.play(campaign).results
    monkeypatch.setattr(profiling, "_SLOW_SECONDS", 0)
    second, third = (player.play(campaign).results for _ in range(2))
    assert [each["profile_reused"] for each in (first, second, third)] == [False, False, True]
    for side in SIDES:
        assert first[f"{side}_cycles"] == pytest.approx(second[f"{side}_cycles"], rel=0.03)
        assert third[f"{side}_cycles"] == second[f"{side}_cycles"]
    assert first["tls_group"] == "secp192k1"
    assert first["client_wire_bytes"] + first["server_wire_bytes"] == first["wire_bytes"]
    assert first["client_wire_bytes"] < 5000 < first["server_wire_bytes"]


def test_the_parts_come_to_a_handshake_that_was_profiled_whole(player, monkeypatch):
    campaign = suites(key_exchange="ECDHE-RSA", level="low")
    monkeypatch.setattr(profiling, "_SLOW_SECONDS", 1e9)
    parts = player.play(campaign).results
    monkeypatch.setattr(profiling, "plain_psk", lambda suite: suite)  # the baseline is never split
    folder = player.play(campaign).folder
    for side in SIDES:
        whole = read_profiles(gzip.decompress((folder / f"{side}-callgrind.out.gz").read_bytes()).decode())["baseline"]
        assert sum(parts[f"{side}_{name}_cycles"] for name in SERVICES) == pytest.approx(whole.cycles, rel=0.02)


@pytest.fixture(scope="module")
def normal(tmp_path_factory):
    folder = tmp_path_factory.mktemp("suites") / "results"
    gatewatt("run", "suites", "--set", "level=normal", "--out", folder, *BRIEF)
    return folder


@pytest.mark.integration
def test_the_rest_is_small_and_only_ephemeral_keys_buy_forward_secrecy(normal):
    runs = table(normal / "runs.csv")
    assert sorted(run["key_exchange"] for run in runs) == sorted(EXCHANGES)
    for run, side in ((run, side) for run in runs for side in SIDES):
        parts = {name: int(run[f"{side}_{name}_cycles"]) for name in SERVICES}
        assert parts["rest"] < parts["overhead"]
        assert bool(parts["forward_secrecy"]) == ("DHE" in run["key_exchange"])
        per_byte = float(run[f"{side}_record_cycles_per_byte"])
        assert int(run[f"{side}_break_even_bytes"]) * per_byte == pytest.approx(int(run[f"{side}_cycles"]), rel=0.05)


@pytest.mark.integration
def test_the_order_is_the_thesiss_and_the_report_draws_its_tree(normal):
    for row in table(normal / "tables/rank-correlations.csv"):
        assert float(row["cycles, thesis"]) >= 0.9
    assert len(table(normal / "tables/trees.csv")) == 12
    assert (normal / "figures/tree-normal.pdf").exists()
    assert re.search(r"is the cheapest here too in \d+ of 12", (normal / "report.html").read_text())


@pytest.mark.integration
def test_verify_reads_the_profiles_again(normal, tmp_path):
    gatewatt("verify", normal)
    copy = shutil.copytree(normal, tmp_path / "copy")
    next(copy.glob("runs/*/client-callgrind.out.gz")).write_bytes(b"")
    done = gatewatt("verify", copy, status=1)
    assert "no longer give a result: the client's profile" in done.stdout


@pytest.mark.integration
def test_advice_comes_from_real_results(normal):
    done = gatewatt("advise", normal, "--auth", "certificate", "--spare", "client", "--format", "json")
    assert [row["key_exchange"] for row in json.loads(done.stdout)] == ["ECDHE-RSA", "ECDHE-ECDSA"]
    assert "simulated" in done.stderr


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"outside": Profile(4000, Counter(mbedtls_ecp_mul_restartable=12))}, "in no known operation"),
        ({"sign": Profile(3850)}, "shows decrypt, sign, but RSA has decrypt"),
    ],
)
def test_a_profile_with_other_public_key_work_fails_the_run(changes, message):
    cycles = {"outside": 50, "prf": 100, "decrypt": 5000, "baseline": 100, "long-record": 9000, "short-record": 900}
    profiles = {name: Profile(count) for name, count in cycles.items()}
    assert split(profiles, EXCHANGES["RSA"], "server")["rest_cycles"] == 50
    with pytest.raises(RunFailed, match=message):
        split(profiles | changes, EXCHANGES["RSA"], "server")


def test_cycles_follow_the_thesiss_formula():
    text = (
        "desc: Trigger: Client Request: verify\n"
        "events: Ir Dr Dw I1mr D1mr D1mw ILmr DLmr DLmw Bc Bcm Bi Bim\n"
        "summary: 1000 9 9 1 2 3 1 1 1 9 4 9 5\n"
        "fn=(1) outer\n0 7\ncfn=(2) inner\ncalls=1 0\n0 20 0 0 1\n0 1\nfn=(2)\n0 20 0 0 1\n"
    )
    profile = read_profiles(2 * text)["verify"]
    assert profile.cycles == 2 * (1000 + 10 * (4 + 5) + 10 * (1 + 2 + 3) + 100 * 3)
    assert profile.own == {"outer": 16, "inner": 60}


@pytest.mark.parametrize("spelling", ["ECDHE-RSA-AES128-GCM-SHA256", "tls-ecdhe-rsa-with-aes-128-gcm-sha256", "0xC02F"])
def test_a_suite_is_stored_by_ianas_name(spelling):
    assert [cell["suite"] for cell in suites(suite=spelling).cells] == ["TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"]


def test_a_suite_that_the_library_lacks_is_named_with_the_nearest(player):
    with pytest.raises(BadInput, match=r"no TLS 1.2 suite .* nearest that it has is TLS_ECDHE_RSA_WITH_AES_128_"):
        suites(suite="TLS_ECDHE_RSA_WITH_AES_128_CCM")
    campaign = suites(suite="TLS_ECDHE_RSA_WITH_NULL_SHA")
    assert campaign.workload.unsupported_cells(player.bench, campaign.cells, campaign.wildcards) == [None]
    lacking, nearest = re.findall(r"TLS_\w+", player.missing_requirements(campaign))
    assert lacking == "TLS_ECDHE_RSA_WITH_NULL_SHA"
    assert SUITES[nearest].id in peers.library_of(player.bench.shell("server"), "server").suites
    assert SUITES[nearest].exchange.name == "ECDHE-RSA"
