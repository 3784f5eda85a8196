"""The report of `telemetry`, on invented runs whose answers are worked by hand."""

import math
from dataclasses import replace

import pytest

from gatewatt.dashboards.report.build import rebuild, study_of
from gatewatt.workloads.telemetry.analysis.pings import laid_out_bytes
from gatewatt.workloads.telemetry.factors import scenario_of
from gatewatt.workloads.telemetry.report import sections
from tests.commands import table
from tests.dashboards.report.invented import Truth, faint, invent

# A wake-up is 1 J, a tail 5 J, and a byte 1 µJ.
PROFILE = "wake: 1 s at 1 W\ntail: 5 s at 1 W\nsend: 1 uJ/B\nreceive: 1 uJ/B\n"
JOULES = {"full": 0.0105, "resumed": 0.0035, "keep-alive": 0.001}
BYTES = {"full": 3400, "resumed": 1400, "keep-alive": 400}
SECONDS = {"full": 0.4, "resumed": 0.3, "keep-alive": 0.1}
PING_JOULES, PING_BYTES = 0.0004, 280


def pings(cell):
    return scenario_of(cell).pings_per_reading


def with_results(run):
    session, count = run.cell["session"], pings(run.cell)
    size = BYTES[session] + count * PING_BYTES
    results = {
        "wire_bytes": size,
        "bytes_up": size - 100,
        "bytes_down": 100,
        "round_trips": 1,
        "readings_sent": run.operations,
        "readings_lost": 0,
        "latency_seconds": SECONDS[session],
        "keepalives": count,
        "keepalive_bytes": PING_BYTES if count else None,
        "radio_joules": 1.0,
        "radio_wakeups": 0,
        "radio_exchange_joules": SECONDS[session] + size / 1e6,
        "radio_exchange_seconds": SECONDS[session],
    }
    return replace(run, results=results)


@pytest.fixture
def folder(tmp_path):
    def make(*settings, edit=list, noise=1e-4):
        (tmp_path / "modem.yml").write_text(PROFILE)
        factors = "{session: [full, resumed, keep-alive], tls: 1.3, interval: 10 s, radio: modem.yml}"
        (tmp_path / "c.yml").write_text(f"workload: telemetry\nrepeats: 3\nfactors: {factors}\n")
        made = invent(
            *(tmp_path / "results", str(tmp_path / "c.yml"), *settings),
            truth=lambda cell: Truth(client=JOULES[cell["session"]] + pings(cell) * PING_JOULES),
            noise=noise,
            edit=lambda runs: edit([*map(with_results, runs)]),
        )
        for path in made.run_folders():
            (path / "radio.yml").write_text(PROFILE)
        return made

    return make


def break_evens(folder):
    return {(each.kept["interval"], each.rival): each for each in study_of(folder).analyses["break_evens"]}


def test_a_measured_ping_gives_the_same_answer_from_either_interval(folder):
    found = break_evens(folder("interval=10,130"))
    for interval in (10, 130):
        full, resumed = found[interval, "full"], found[interval, "resumed"]
        assert (full.energy.value, resumed.energy.value) == (24 * 60, 7 * 60)  # 23.75 and 6.25 pings are saved
        assert (full.bytes.value, resumed.bytes.value) == (11 * 60, 4 * 60)  # 10.7 and 3.6
        assert full.ping_energy_measured and full.ping_bytes_measured
        # The first ping comes at 60.1 s, and keeps the radio awake until the next reading. By 60.4 s that has used up
        # the 0.3 s of the radio's time that it saved.
        assert full.radio.value == pytest.approx(60.4, abs=0.2)


def test_without_one_the_ping_is_estimated_and_the_page_says_so(folder):
    made = folder()
    found = break_evens(made)[10, "full"]
    assert (found.energy.value, found.bytes.value) == (10 * 60, 13 * 60)  # 9.5 readings; 3000 B of pings of 246 B
    rebuild(made)
    page = (made.path / "report.html").read_text()
    assert "A keep-alive&#39;s energy was not detected" in page and "worked out from the protocol" in page
    assert "interval is roughly 10 min for the client&#39;s energy (simulated), 13 min for the bytes" in page
    assert (made.path / "figures/reading.svg").exists()
    assert len(table(made.path / "tables/reading.csv")) == 3


def test_the_radio_is_priced_at_other_intervals_with_the_pings_that_they_need(folder):
    costs = {cell["session"]: repeats[0] for cell, repeats in study_of(folder()).analyses["radio_costs"]}
    assert costs["full"].joules([1, 10, 3600]) == pytest.approx([1.0034, 6.4034, 6.4034])
    assert costs["keep-alive"].joules([1, 10, 600]) == pytest.approx([1.0004, 6.1004, 6.1004 + 9 * 6.000246])


def test_noise_widens_the_interval_around_the_truth(folder):
    energy = break_evens(folder("repeats=5", noise=0.1))[10, "full"].energy
    assert energy.low < 600 < energy.high


def test_an_energy_under_its_detection_limit_gives_no_interval(folder):
    made = folder(edit=faint(lambda cell: cell["session"] == "keep-alive", ["client"]))
    found = break_evens(made)[10, "full"]
    assert (found.energy, found.bytes.value) == (None, 13 * 60)
    assert "the client from below 40 µJ (MQTT" in next(iter(sections(study_of(made)))).findings[0]


def test_without_pings_it_always_pays_and_links_are_never_mixed(folder):
    found = study_of(folder("keepalive=off", "session=full,keep-alive", "radio=none,lte")).analyses["break_evens"]
    assert [each.kept["radio"] for each in found] == ["none", "lte"]
    assert {each.value for pair in found for each in (pair.energy, pair.bytes, pair.radio)} == {math.inf}


@pytest.mark.parametrize(
    ("factors", "size"),
    [
        ({"protocol": "http"}, 132),
        ({"protocol": "mqtt", "tls": "1.3"}, 246),
        ({"protocol": "coap", "security": "none"}, 92),
        ({"protocol": "coap", "security": "psk", "cipher": "aes-128-ccm-8"}, 92 + 2 * 29),
    ],
)
def test_a_pings_bytes(factors, size):
    assert laid_out_bytes(scenario_of(factors)) == size
