"""`advise` for a deployment, on invented folders whose true costs are known."""

import json
import math
import re
from dataclasses import replace
from pathlib import Path

import pytest

from gatewatt.pcap.radio.profile import find_profile
from gatewatt.testbed.campaign.file import load_campaign
from gatewatt.testbed.results.advice.battery import read_days
from gatewatt.testbed.results.radio import keep_profile
from gatewatt.testbed.results.record import Block
from gatewatt.workloads.primitive.advice import PrimitiveAdvisor
from gatewatt.workloads.primitive.algorithms import ALGORITHMS
from tests.dashboards.report.invented import Truth, campaign_of, faint, invent, manifest_of, runs_of, save
from tests.released.archives import unpack
from tests.testbed.results.calling import quickly

DAY = 86_400
JOULES = {"full": 0.010, "resumed": 0.006, "keep-alive": 0.001}  # of the client, for a reading after a sleep
UP, DOWN = {"full": 1000, "resumed": 800, "keep-alive": 300}, {"full": 2000, "resumed": 600, "keep-alive": 100}
LATENCY = {"full": 0.4, "resumed": 0.3, "keep-alive": 0.1}
PING_JOULES, PING_UP, PING_DOWN = 0.0004, 156, 90
WARM = 0.5  # of those joules, back to back
MODEM = "wake: 1 s at 1 W\ntail: 2 s at 0.5 W\nidle: 1 mW\n"
MQTT = "workload: telemetry\nfactors: {tls: 1.3, session: [full, resumed, keep-alive], %s}\n"


def pings(cell):
    return max(0, math.ceil(cell["interval"] / cell["keepalive"]) - 1) if cell["keepalive"] else 0


def reading(cell):
    joules = JOULES[cell["session"]] * (1 if cell["interval"] else WARM) * (2 if cell["client_auth"] else 1)
    return Truth(client=joules + pings(cell) * PING_JOULES, seconds=cell["interval"] or LATENCY[cell["session"]])


def with_columns(run):
    session, count = run.cell["session"], pings(run.cell)
    up, down = UP[session] + count * PING_UP, DOWN[session] + count * PING_DOWN
    results = {"wire_bytes": up + down, "bytes_up": up, "bytes_down": down, "latency_seconds": LATENCY[session]}
    results |= {"keepalives": count, "readings_sent": run.operations, "readings_lost": 0}
    if run.cell.get("radio"):
        results |= {"radio_exchange_joules": 0.5 * LATENCY[session], "radio_exchange_seconds": LATENCY[session]}
    return replace(run, results=results)


def folder_of(path, text, truth=reading, columns=with_columns, edit=list, **changes):
    (path / "modem.yml").write_text(MODEM)
    (path / "campaign.yml").write_text(text)
    campaign = campaign_of(str(path / "campaign.yml"))
    runs = edit(list(map(columns, runs_of(campaign, truth, noise=0.002))))
    folder = save(path / "results", manifest_of(campaign, **changes), runs)
    for run in runs:
        keep_profile(find_profile("modem.yml", path), folder.run_folder(run.id))
    return folder.path


def advise(folder, *flags, by="session", spare="client"):
    rows = json.loads(quickly("advise", folder, "--spare", spare, *flags, "--format", "json").stdout)
    return {row[by]: row for row in rows}


def offered(done, path):
    """The cells of the campaign that it printed, which `plan` must accept."""
    (file := path / "next.yml").write_text(done.stdout[done.stdout.index("# This campaign") :])
    quickly("plan", file)
    campaign = load_campaign(str(file))
    assert not campaign.left_out
    return campaign.cells


@pytest.fixture(scope="module")
def paced(tmp_path_factory):
    text = MQTT % "interval: [0, 10 s], radio: modem.yml" + "add: [{session: keep-alive, interval: 130 s}]"
    return folder_of(tmp_path_factory.mktemp("paced"), text)


def test_staying_connected_wins_until_its_pings_cost_more_than_reconnecting(paced):
    assert list(advise(paced, "--every", "10s")) == ["keep-alive", "resumed", "full"]
    hourly = advise(paced, "--every", "1h")
    assert list(hourly) == ["resumed", "full", "keep-alive"]
    kept = hourly["keep-alive"]
    assert (kept["pings"], kept["beyond_measured"], kept["processor_source"]) == (59, "interval", "simulated+modelled")
    assert kept["processor_joules_per_day"] == pytest.approx(24 * (0.001 + 59 * PING_JOULES), rel=0.01)
    assert kept["megabytes_up_per_month"] == pytest.approx(720 * (300 + 59 * PING_UP) / 1e6)
    assert kept["megabytes_down_per_month"] == pytest.approx(720 * (100 + 59 * PING_DOWN) / 1e6)


def test_the_pings_of_a_cell_are_taken_out_for_a_shorter_interval(paced):
    (kept,) = advise(paced, "--every", "30s", "--where", "interval=130s").values()
    assert kept["net_joules_per_connection"] == pytest.approx(0.001, rel=0.02)
    assert kept["megabytes_per_month"] == pytest.approx(2880 * 30 * 400 / 1e6)


def test_each_repeat_has_its_own_share_of_bytes_up(tmp_path):
    def resent(run):
        up = 4000 if run.repeat == 1 else 1000
        return replace(run, results={"wire_bytes": up + 2000, "bytes_up": up, "bytes_down": 2000})

    row = advise(folder_of(tmp_path, "workload: telemetry\nrepeats: 3", columns=resent), "--every", "1min", by="rank")[
        1
    ]
    assert (row["megabytes_up_per_month"], row["megabytes_down_per_month"]) == pytest.approx((86.4, 86.4))


def test_a_ping_that_no_cells_tell_is_modelled_and_marked(tmp_path):
    folder = folder_of(tmp_path, MQTT % "interval: 10 s, keepalive: 30")
    rows = advise(folder, "--every", "5min")
    assert len(rows) == 3, "a keepalive of its own does not part a kept cell from the others"
    assert rows["keep-alive"]["net_joules_per_connection"] == pytest.approx(10 * 0.001, rel=0.01)
    assert rows["keep-alive"]["beyond_measured"] == "interval, pings"
    cells = offered(quickly("advise", folder, "--every", "5min"), tmp_path)
    assert {(cell["session"], cell["interval"], cell["keepalive"]) for cell in cells} == {
        *(("full", 300, None), ("resumed", 300, None), ("keep-alive", 300, 30))
    }


def test_a_measured_interval_needs_no_mark_and_back_to_back_is_only_a_bound(paced):
    done = quickly("advise", paced, "--every", "10s")
    assert "beyond" not in done.stdout and "≥" not in done.stdout and "This campaign" not in done.stdout
    flags = ("--every", "10s", "--where", "interval=0")
    assert advise(paced, *flags)["full"]["beyond_measured"] == "back to back"
    done = quickly("advise", paced, *flags, "--battery", "10Wh")
    assert "≥ " in done.stdout and "≤ " in done.stdout and "cold caches" in done.stderr


def test_the_radio_and_the_latency_of_another_size_are_bounds_too(paced):
    flags = ("--spare", "client", "--every", "10s", "--max-latency", "1s", "--where", "session=full")
    shown = quickly("advise", paced, *flags, "--bytes", "8KiB").stdout
    assert "≥ 400 " in shown and "≥ 19065 " in shown


def test_a_day_is_idle_and_processor_and_the_radio_only_when_it_is_named(paced):
    flags = ("--every", "10s", "--idle", "2mW", "--battery", "10Wh")
    alone = advise(paced, *flags)["full"]
    # Each reading wakes it, keeps it up for 0.4 s, and leaves it 6.6 s asleep after the tail.
    idle, processor, radio = 0.002 * DAY, 8640 * 0.010, 8640 * (1 + 0.2 + 1 + 0.0066)
    assert alone["radio_joules_per_day"] == pytest.approx(radio)
    assert alone["total_joules_per_day"] == pytest.approx(idle + processor, rel=0.005)
    assert alone["client_days"] == pytest.approx(36_000 / (idle + processor), rel=0.005)
    whole = advise(paced, *flags, "--radio", paced.parent / "modem.yml")["full"]
    assert whole["total_joules_per_day"] == pytest.approx(idle + processor + radio, rel=1e-4)
    assert whole["client_days_low"] < whole["client_days"] == pytest.approx(36_000 / whole["total_joules_per_day"])
    assert whole["net_joules_per_day"] == alone["net_joules_per_day"]
    sources = [whole[f"{part}_source"] for part in ("idle", "processor", "radio", "traffic")]
    assert sources == ["given", "simulated", "modelled", "measured"]


def test_each_ping_wakes_the_radio_and_only_the_client_has_one(paced):
    flags = ("--every", "5min", "--radio", paced.parent / "modem.yml", "--battery", "10Wh", "--idle", "1mW")
    rows = advise(paced, *flags, spare="both")
    assert rows["keep-alive"]["rank"] == 3
    assert rows["keep-alive"]["radio_joules_per_day"] == pytest.approx(288 * (5 * 2 + 0.05 + 0.285), rel=0.001)
    assert rows["full"]["server_days"] == pytest.approx(36_000 / (86.4 + 288 * 0.004), rel=0.001)


def test_the_battery_for_a_life_lasts_that_long(paced):
    flags = ("--every", "10s", "--idle", "1mW")
    row = advise(paced, *flags, "--life", "2y")["full"]
    assert row["client_battery_watt_hours"] == pytest.approx(730.5 * (86.4 + 86.4) / 3600, rel=0.005)
    days = advise(paced, *flags, "--battery", f"{row['client_battery_watt_hours']:.4f} Wh")["full"]["client_days"]
    assert days == pytest.approx(730.5, rel=1e-4)
    assert list(advise(paced, *flags, "--battery", "25Wh", "--life", "2y")) == ["keep-alive"]


def test_settings_are_for_the_side_that_is_spared(paced):
    client, server, both = (quickly("advise", paced, "--spare", side).stdout for side in ("client", "server", "both"))
    assert "For the device" in client and "mosquitto.conf" not in client
    assert "For the device" not in server and "mosquitto.conf" in server
    assert "For the device" in both and "mosquitto.conf" in both


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        (["--max-latency", "50ms"], 1, "Either raise --max-latency to 101 ms, or"),
        (["--max-latency", "50ms", "--client-auth"], 1, "drop --client-auth and raise --max-latency to 101 ms"),
        (["--every", "10s", "--idle", "1mW", "--battery", "1Wh", "--life", "1y"], 1, "shorten --life to 37.8 days"),
        (["--battery", "1Wh", "--life", "1y"], 1, "energy (simulated), with the bench's idle power"),
        (["--where", "session=full", "--where", "session=resumed"], 2, "session is given two values"),
        (["--max-latency", "200"], 2, "seconds or milliseconds"),
        (["--every", "10s", "--connections", "5"], 2, "Keep one"),
        (["--every", "0"], 2, "--every: 0 is out of range"),
        (["--life", "5"], 2, "such as 90d"),
        (["--radio", "5g"], 2, "Name one of lte"),
        (["--radio", "lte", "--spare", "server"], 2, "--radio is the client's"),
        (["--link", "lora"], 2, "--link: "),
    ],
)
def test_a_need_that_nothing_meets_or_a_bad_flag_says_what_to_change(paced, flags, status, words):
    done = quickly("advise", paced, "--spare", "client", *flags, status=status)
    assert words in done.stderr
    assert ("This campaign" in done.stdout) == ("--client-auth" in flags)


@pytest.mark.parametrize(
    ("flags", "words", "wanted"),
    [
        (["--post-quantum"], "drop --post-quantum", {"group": "X25519MLKEM768", "tls": "1.3"}),
        (["--client-auth", "--auth", "certificate"], "drop --client-auth", {"client_auth": True}),
        (["--strength", "192"], "lower --strength to 128", {"security": "ecdsa-p384", "cipher": "aes-256-gcm"}),
        (["--flash", "64KiB"], "drop --flash, which was not measured", {"target": "cortex-m4"}),
        (["--link", "nb-iot", "--bytes", "64"], "no good run has link nb-iot", {"link": "nb-iot", "payload": 64}),
        (["--where", "loss=5%", "--where", "rtt=80ms"], "has loss 5%", {"loss": 0.05, "rtt": 0.08}),
        (["--radio", "lte-m"], "needs a capture", {"radio": "lte-m"}),
    ],
)
def test_what_the_folder_cannot_answer_gets_a_campaign_that_would(paced, flags, words, wanted):
    done = quickly("advise", paced, "--every", "20s", *flags, status=1)
    assert words in done.stderr
    cells = offered(done, paced.parent)
    assert all((wanted | {"interval": 20}).items() <= cell.items() for cell in cells)
    assert {cell["session"] for cell in cells} >= {"full", "keep-alive"}


def test_json_stays_alone_on_standard_output(paced):
    done = quickly("advise", paced, "--every", "20s", "--format", "json")
    assert json.loads(done.stdout) and "workload: telemetry" in done.stderr


def test_latency_and_a_tickets_life_leave_sessions_out(paced):
    assert list(advise(paced, "--every", "1h", "--max-latency", "350ms")) == ["resumed", "keep-alive"]
    assert "Left out: 1 whose session ticket would have expired" in quickly("advise", paced, "--every", "3h").stdout


def test_a_shared_key_and_a_client_certificate_are_ranked_together(tmp_path):
    text = "workload: telemetry\nfactors: {security: [psk, ecdsa-p256], client_auth: [false, true]}"
    rows = advise(folder_of(tmp_path, text), "--client-auth", by="key")
    assert list(rows) == [None, "ecdsa-p256"] and all(row["client_auth"] for row in rows.values())


def test_nothing_under_its_detection_limit_is_ranked_or_given_a_total(tmp_path):
    edit = faint(lambda cell: cell["session"] == "keep-alive", sides=("client",))
    folder = folder_of(tmp_path, MQTT % "interval: 10 s", edit=edit)
    for every in ("10s", "1h"):
        kept = advise(folder, "--every", every, "--life", "1y")["keep-alive"]
        names = ("rank", "processor_joules_per_day", "total_joules_per_day", "client_battery_watt_hours")
        assert [kept[name] for name in names] == [None] * 4
    assert "below " in quickly("advise", folder, "--spare", "client", "--every", "1h").stdout


def test_the_spread_between_benches_enters_the_intervals(tmp_path):
    def on_two_benches(runs, merged):
        def moved(run):
            factor, client = 1.1 if run.repeat > 3 else 1, run.channels["client"]
            client = replace(client, net_joules=factor * client.net_joules, idle_watts=factor)
            return replace(run, channels=run.channels | {"client": client}, block="ab"[run.repeat > 3] * merged)

        return list(map(moved, runs))

    def widths(merged):
        (path := tmp_path / str(merged)).mkdir()
        blocks = [Block(name, name, "", "virtual", {}, {}, 3, 1) for name in "ab" * merged]
        text = MQTT % "interval: 10 s" + "repeats: 6"
        folder = folder_of(path, text, edit=lambda runs: on_two_benches(runs, merged), blocks=blocks)
        row = advise(folder, "--every", "5min")["keep-alive"]
        return [row[f"{part}_joules_per_day_high"] - row[f"{part}_joules_per_day"] for part in ("idle", "processor")]

    assert all(between > 5 * pooled for between, pooled in zip(widths(True), widths(False), strict=True))


def test_webs_sessions_are_ranked_for_an_interval_and_a_client_gets_no_server_settings(tmp_path):
    factors = ("server=nginx", "security=ecdsa-p256", "session=full,resumed,keep-alive", "payload=512")
    folder = invent(tmp_path / "r", "quick", *factors, truth=lambda cell: Truth(client=JOULES[cell["session"]])).path
    rows = advise(folder, "--every", "10s")
    assert list(rows) == ["keep-alive", "resumed", "full"]
    assert rows["full"]["beyond_measured"] == "back to back, concurrency"
    assert rows["full"]["megabytes_per_month"] == pytest.approx(8640 * 30 * 3000 / 1e6)
    assert "keepalive_timeout 7d" in rows["keep-alive"]["lines"]
    done = quickly("advise", folder, "--every", "10s", "--spare", "client")
    assert "curl " in done.stdout and "nginx's" not in done.stdout
    assert {(cell["rate"], cell["clients"]) for cell in offered(done, tmp_path)} == {(0.1, 1)}


def test_a_handshake_campaign_is_offered_for_a_higher_strength(tmp_path):
    folder = invent(tmp_path / "r", "suites", "level=normal", "repeats=1").path
    cells = offered(quickly("advise", folder, "--strength", "128", "--where", "payload=64", status=1), tmp_path)
    assert {cell["payload"] for cell in cells} == {64}


def test_the_first_releases_folders_give_traffic_each_way_from_their_captures(tmp_path):
    unpack("1", tmp_path)
    for name in ("web", "handshake", "command"):
        row = advise(tmp_path / name, "--every", "10s", "--allow-deprecated", by="rank")[1]
        up, down = row["megabytes_up_per_month"], row["megabytes_down_per_month"]
        assert up + down == pytest.approx(row["megabytes_per_month"])
        assert 1.5 * up < down < 3 * up, "the server sends the certificate"


COMMAND = """
factors: {rank: [fast, "slow, 🐢"], link: cable, interval: 3, payload: [100, 300]}
command:
  keys: ecdsa-p256
  server: [serve, "{port}"]
  port: 8443
  deadline: 5 s
  client: [send, "{address}", "{rank}", "{link}", "{interval}", "{payload}"]
"""


def test_a_commands_factors_are_ranked_and_keep_their_names(tmp_path):
    def truth(cell):
        return Truth(client=1e-5 * cell["payload"] * (1 if cell["rank"] == "fast" else 2))

    def seen(run):
        suite = "TLS_ECDHE_ECDSA_WITH_AES_128_" + ("CBC_SHA" if run.cell["rank"] == "fast" else "GCM_SHA256")
        return replace(run, results={"tls_version": "1.2", "cipher_suite": suite, "tls_group": "x25519"})

    folder = folder_of(tmp_path, COMMAND, truth, seen)
    rows = advise(folder, "--bytes", "200", "--allow-deprecated", "--strength", "128", by="gatewatt.rank")
    assert [(row["rank"], row["link"]) for row in rows.values()] == [("fast", "cable"), ("slow, 🐢", "cable")]
    assert rows[1]["net_joules_per_connection"] == pytest.approx(0.002, rel=0.01)
    assert "send ADDRESS 'slow, 🐢' cable 3 100" in quickly("advise", folder, "--forward-secrecy").stdout
    (cell,) = offered(quickly("advise", folder, "--every", "10s", "--link", "lte", status=1), tmp_path)
    assert cell == {"rank": "slow, 🐢", "link": "cable", "interval": 3, "payload": 100} | {
        "gatewatt.interval": 10,
        "gatewatt.link": "lte",
    }


def test_primitives_are_ranked_within_one_purpose_and_a_memory(tmp_path):
    costs = {"aes-128-gcm": (2, 9000), "chacha20-poly1305": (1, 12_000), "aes-128-ccm": (3, 5000), "sha-256": (0.1, 1)}
    text = f"workload: primitive\nfactors: {{library: mbedtls, target: [linux, m4], algorithm: [{', '.join(costs)}]}}"

    def sized(run):
        memory = {"code_bytes": costs[run.cell["algorithm"]][1], "read_only_bytes": 100, "stack_bytes": 500}
        return replace(run, results=memory if run.cell["target"] != "linux" else {})

    folder = folder_of(tmp_path, text, lambda cell: Truth(server=1e-3 * costs[cell["algorithm"]][0]), sized)

    def order(*flags):
        return list(advise(folder, *flags, by="algorithm", spare="server"))

    assert order() == ["chacha20-poly1305", "aes-128-gcm", "aes-128-ccm"]
    assert order("--where", "purpose=hash") == ["sha-256"]
    assert order("--flash", "9100", "--ram", "500") == ["aes-128-gcm", "aes-128-ccm"]
    failed = quickly("advise", folder, "--where", "purpose=aead", "--flash", "4KiB", status=1)
    assert "raise --flash to 5100" in failed.stderr
    assert re.search(r"≥ .*\(back to back\)", quickly("advise", folder, "--every", "1s").stdout)
    assert "has no traffic" in quickly("advise", folder, "--radio", "lte", status=2).stderr


def test_every_primitive_has_a_strength_and_a_documented_purpose():
    advisor, cells = PrimitiveAdvisor(), {name: {"library": "openssl", "algorithm": name} for name in ALGORITHMS}
    found = {name: advisor.configuration(cell) for name, cell in cells.items()}
    assert {name for name, each in found.items() if not 80 <= each.strength_bits <= 256} == {"random"}
    assert [found[name].post_quantum for name in ("x25519", "ml-kem-768-keygen", "aes-256-gcm")] == [False, True, True]
    manual = (Path(__file__).parents[3] / "docs/advise.md").read_text()
    assert all(f"`{advisor.circumstances(cell)['purpose']}`" in manual for cell in cells.values())


@pytest.mark.parametrize(("text", "days"), [("90d", 90), ("18 Months", 547.875), ("2.5 y", 913.125), ("36h", 1.5)])
def test_a_life_is_read_as_people_write_it(text, days):
    assert read_days(text) == pytest.approx(days)
