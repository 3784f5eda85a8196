import json
import random
import re
from contextlib import nullcontext
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from gatewatt.power.errors import BadInput
from gatewatt.testbed.campaign.plan import round_of
from gatewatt.testbed.conditions.programs import Programs
from gatewatt.testbed.results.record import MachineLoad, NodeRecord
from gatewatt.testing import FakeBench, Requests
from gatewatt.workloads.modelled import Modelled
from tests.dashboards.report.invented import SIDES, Truth, campaign_of, failed, faint, invent, typical
from tests.testbed.results.benches import scaled
from tests.testbed.results.calling import quickly
from tests.testbed.results.simulations import sequential_alarms

ONE = ("quick", "server=nginx", "security=rsa-2048")
BUILDS = (*ONE, "programs=/opt/old,/opt/new")
BETWEEN = ("--between", "programs=/opt/old,/opt/new")


def newer(**costs):
    return lambda cell: Truth(**costs) if cell.get("programs") == "/opt/new" else Truth()


def wandering(runs):
    """Each round has its own level, up to twice another's."""

    def moved(run):
        by = 1 + random.Random(run.repeat).random()
        channels = run.channels.items()
        return replace(run, channels={side: replace(each, net_joules=each.net_joules * by) for side, each in channels})

    return list(map(moved, runs))


def rows(*arguments, status=0):
    return json.loads(quickly("compare", *arguments, "--format", "json", status=status).stdout)


@pytest.fixture(scope="module")
def regressed(tmp_path_factory):
    truth = newer(server=0.0046, wire_bytes=3150, frames=17)
    return invent(tmp_path_factory.mktemp("pair") / "r", *BUILDS, truth=truth, edit=wandering).path


def test_a_cells_builds_run_side_by_side_and_swap_places_each_round():
    campaign = campaign_of("quick", "programs=a,b")
    for repeat, order in ((1, "ab"), (2, "ba")):
        cells = [step.cell for step in round_of(campaign, repeat)]
        assert "".join(cell["programs"] for cell in cells) == order * 6
        assert [cell | {"programs": ""} for cell in cells[::2]] == [cell | {"programs": ""} for cell in cells[1::2]]


def test_an_emulated_devices_energy_is_not_compared_with_a_hosts(tmp_path):
    def emulated(runs):
        work = {"client": Modelled(1000, 1, 1e-9, 5e-3)}
        return [replace(run, modelled=work) if run.cell["programs"] == "/opt/new" else run for run in runs]

    folder = invent(tmp_path / "r", *BUILDS, edit=emulated).path
    assert "the client is an emulated microcontroller" in quickly("compare", folder, *BETWEEN, status=2).stderr
    assert {row["channel"] for row in rows(folder, *BETWEEN, "--channel", "server")} == {"server"}


def test_pairs_find_a_regression_that_is_smaller_than_the_drift_and_only_on_its_side(regressed):
    [row] = rows(regressed, *BETWEEN, "--channel", "server", "--energy", "net", status=1)
    assert 1.1 < row["ratio_low"] < 1.15 < row["ratio_high"] < 1.2
    assert row["ratio"] == pytest.approx(row["after"] / row["before"])
    assert rows(regressed, *BETWEEN, "--metric", "client_net_joules_per_operation")[0]["verdict"] == "within"
    assert rows(regressed, "--between", "programs=new,old", "--metric", "net_joules")[0]["verdict"] == "better"


def test_a_count_is_judged_exactly_and_the_limit_itself_passes(regressed):
    found = rows(regressed, "--between", "programs", "--metric", "wire_bytes", "--metric", "frames", status=1)
    assert [(row["after"], row["verdict"]) for row in found] == [(3150, "within"), (17, "worse")]


def test_less_throughput_is_worse(tmp_path):
    path = invent(tmp_path / "r", *BUILDS, truth=newer(seconds=0.00125)).path
    [row] = rows(path, *BETWEEN, "--metric", "operations_per_second", status=1)
    assert row["change_percent"] == pytest.approx(-20, abs=2)


def test_any_factor_is_read_as_a_campaign_reads_it_and_one_that_does_not_apply_is_ignored(tmp_path):
    path = invent(tmp_path / "r", "quick", "server=nginx", "tls=1.2,1.3", "payload=1k,64k", "repeats=3").path
    only = ("--metric", "server_net_joules")
    found = rows(path, "--between", "security=http,RSA_2048", *only, status=1)
    assert sorted((row["payload"], row["tls"]) for row in found) == [
        (n, v) for n in (1024, 65536) for v in ("1.2", "1.3")
    ]
    found = rows(path, "--between", "payload=64 KiB,1k", *only)
    assert next(row["ratio"] for row in found if row["security"] == "http") == pytest.approx(0.1156 / 1.1, rel=0.03)


def test_undecided_says_how_many_repeats_would_decide_and_about_so_many_do(tmp_path):
    def judged(repeats, seed):
        path = invent(tmp_path / f"{repeats}.{seed}", *BUILDS, f"repeats={repeats}", noise=0.1, seed=seed).path
        return quickly("compare", path, *BETWEEN, "--metric", "server_net_joules").stderr

    asked = [found for seed in range(9) if (found := re.search(r"About (\d+) repeats would", judged(5, seed)))]
    typical_count = sorted(int(found[1]) for found in asked)[len(asked) // 2]
    assert 10 < typical_count < 100  # 0.14 a pair, against a margin of 0.05, needs 33
    assert "No regression" in judged(3 * typical_count, 1)


def test_the_repeats_that_would_decide_follow_the_pairs_noise_and_not_the_rounds_drift(tmp_path):
    def exact(runs):
        def joules(run):
            level, ratio = ((1.0, 1.1), (1.2, 1.0), (1.4, 0.93))[run.repeat - 1]
            return run.operations * level * (ratio if run.cell["programs"] == "/opt/new" else 1)

        return [replace(run, channels={"server": replace(run.channels["server"], joules=joules(run))}) for run in runs]

    path = invent(tmp_path / "r", *BUILDS, "repeats=3", edit=exact).path
    [row] = rows(path, *BETWEEN, "--metric", "server_joules")
    assert row["repeats_needed"] == 14  # pairs differ by 8.25%, and t(13) × 8.25% / √14 is the first under 4.94%


def test_a_build_that_fails_is_a_regression(tmp_path):
    def broken(runs):
        return [failed(run, "<exit> 1\x1b") if run.cell["programs"] == "/opt/new" else run for run in runs]

    path = invent(tmp_path / "r", *BUILDS, edit=broken).path
    suite = ElementTree.fromstring(quickly("compare", path, *BETWEEN, "--format", "junit", status=1).stdout)[0]
    assert suite.get("failures") == "4"
    assert "every run now fails: <exit> 1" in suite.find("testcase/failure").get("message")


def test_junit_and_markdown_name_the_regression_and_say_simulated(regressed):
    suite = ElementTree.fromstring(quickly("compare", regressed, *BETWEEN, "--format", "junit", status=1).stdout)[0]
    assert (suite.get("tests"), suite.get("failures")) == ("4", "2")
    assert suite.find("testcase[@name='server_net_joules']/failure").get("message").count("(simulated)") == 1
    text = quickly("compare", regressed, *BETWEEN, "--format", "markdown", status=1).stdout
    assert text.startswith("### gatewatt: regression") and "(simulated)" in text
    assert re.search(r"\| server \| net \| [\d.]+ mJ \| [\d.]+ mJ \| 1\d\.\d% \(.*\) \| \*\*worse\*\* \|", text)


def test_a_users_text_is_no_markdown(tmp_path):
    path = invent(tmp_path / "r", *ONE, "programs=a|<b>,*c*").path
    assert (
        r"\*c\* against programs a\|\<b\>"
        in quickly("compare", path, "--between", "programs", "--format", "markdown").stdout
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((), "either a second results folder"),
        (("--between", "program=a,b"), "Did you mean programs?"),
        (("--between", "programs=/opt/old,/opt/neu"), "Did you mean /opt/new?"),
        (("--between", "programs=/opt/old,/usr/new"), "unknown value"),
        (("--between", "programs=old"), "takes two values"),
        (("--between", "programs=old,old"), "two different"),
        (("--between", "server"), "nginx throughout"),
        ((*BETWEEN, "--metric", "wire_byte"), "Did you mean wire_bytes?"),
        ((*BETWEEN, "--metric", "tls_version"), "no good run with a number for tls_version"),
        ((*BETWEEN, "--channel", "radio"), "The choices are server, client"),
        ((*BETWEEN, "--channel", "client", "--metric", "server_joules"), "leaves out"),
    ],
)
def test_bad_flags_are_refused_with_the_remedy(regressed, flags, message):
    assert message in quickly("compare", regressed, *flags, status=2).stderr


def test_two_campaigns_say_that_drift_is_not_allowed_for_unless_it_is_given(tmp_path):
    before = invent(tmp_path / "a", *ONE, truth=lambda cell: Truth()).path
    after = invent(tmp_path / "b", *ONE, truth=lambda cell: Truth(server=0.005, frames=17), seed=2).path
    assert "cannot allow for drift" in quickly("compare", before, after, status=1).stderr
    assert "could be drift" in quickly("compare", before, after, "--drift", "30%").stderr
    assert "Drift" not in quickly("compare", before, after, "--drift", "30%", "--metric", "frames", status=1).stderr


def with_results(**results):
    return lambda runs: [replace(run, results=run.results | results) for run in runs]


def test_drift_excuses_no_rise_in_instructions(tmp_path):
    (tmp_path / "c.yml").write_text("workload: primitive\nfactors: {library: mbedtls, algorithm: sha-256, target: m4}")
    before, after = (
        invent(tmp_path / str(count), str(tmp_path / "c.yml"), edit=with_results(instructions=count)).path
        for count in (1000, 1150)
    )
    [row] = rows(before, after, "--metric", "instructions", "--drift", "30%", status=1)
    assert (row["ratio_low"], row["drift_percent"]) == (pytest.approx(1.15), 0)


def test_a_radios_energy_is_never_said_to_be_the_meters(tmp_path):
    path = invent(tmp_path / "r", *BUILDS, "radio=lte", meter="ina219", edit=with_results(radio_joules=2)).path
    flags = (*BETWEEN, "--metric", "radio_joules,server_net_joules")
    assert [row["meter"] for row in rows(path, *flags)] == ["modelled", "ina219"]
    assert "(ina219; radio_joules modelled)" in quickly("compare", path, *flags).stdout.lower()
    assert "2.00 J (modelled)" in quickly("compare", path, *flags, "--format", "junit").stdout


def test_a_shift_of_every_node_is_drift_unless_the_software_changed_which_is_no_obstacle(tmp_path):
    before, slower = invent(tmp_path / "a", *ONE).path, {"truth": scaled(1.28), "seed": 2}
    assert "every channel moved" in quickly("compare", before, invent(tmp_path / "b", *ONE, **slower).path).stderr
    built = NodeRecord("host", {"processor": "H3", "cores": 4}, {}, {"programs": "/opt/new"})
    after = invent(tmp_path / "c", *ONE, "min_seconds=3", **slower, nodes=dict.fromkeys(SIDES, built)).path
    said = quickly("compare", before, after, status=1).stderr
    assert "server's programs: none, then /opt/new" in said and "min_seconds: 1.0, then 3.0" in said
    assert rows(before, invent(tmp_path / "d", *ONE, "programs=/opt/new", seed=2).path)


def test_a_busy_machine_excuses_only_so_much(tmp_path):
    def beside_a_hog(name, rise):
        def busy(runs):
            return [replace(run, machines={"server": MachineLoad(50, 0)}) for run in runs]

        return invent(tmp_path / name, *ONE, truth=lambda cell: Truth(server=0.004 * rise), seed=2, edit=busy).path

    before = invent(tmp_path / "a", *ONE, truth=lambda cell: Truth()).path
    assert "since a machine was busy" in quickly("compare", before, beside_a_hog("b", 1.47)).stderr
    quickly("compare", before, beside_a_hog("c", 2), status=1)


def test_a_changed_command_is_named(tmp_path):
    def ran(name, client):
        (tmp_path / "c.yml").write_text(f"command: {{client: {client}}}")
        return invent(tmp_path / name, str(tmp_path / "c.yml"), truth=typical).path

    assert "Command: client: work 1, then work 2" in quickly("compare", ran("a", "work 1"), ran("b", "work 2")).stderr


def test_strict_is_not_failed_by_a_node_that_does_nothing(tmp_path):
    before, after = (
        invent(tmp_path / str(seed), *ONE, seed=seed, edit=faint(lambda cell: True)).path for seed in (1, 2)
    )
    assert "the server does next to nothing" in quickly("compare", before, after, "--strict").stderr


@pytest.mark.parametrize(("rise", "noise", "rounds"), [(0.5, 0, [3]), (0, 0, [3]), (0.05, 0.3, [7])])
def test_a_campaign_goes_on_only_while_it_is_undecided(tmp_path, monkeypatch, rise, noise, rounds):
    settings = ("programs=old,new", "repeats=3", "max_repeats=7", "until_decided=5% of server_net_joules")
    fake, chance = FakeBench(tmp_path, *settings, load=Requests(server_joules=0.001)), random.Random(1)

    def apply(self, bench, values, seed, folder):
        cost = 0.001 * (1 + rise * (values["programs"] == "new"))
        fake.campaign.workload.load.server_joules = cost * chance.uniform(1 - noise, 1 + noise)
        return nullcontext(bench)

    monkeypatch.setattr(Programs, "apply", apply)
    assert [cell["runs"] for cell in fake.run().cells] == rounds * 2
    assert (fake.progress.state, len(fake.run().runs)) == ("finished", 2 * rounds[0])


def test_until_decided_needs_something_to_compare():
    with pytest.raises(BadInput, match="needs something to compare"):
        campaign_of("quick", "until_decided=5%")


def test_repeating_until_decided_raises_no_more_alarms_than_one_look_even_at_the_limit():
    assert sequential_alarms(0.05, 0.08, trials=600) <= 0.035
    assert sequential_alarms(0.05, 0.08, trials=200, corrected=False) > 0.06
    assert sequential_alarms(0.15, 0.08, trials=100) >= 0.9


def test_a_users_placeholder_named_programs_stays_theirs(tmp_path):
    text = "factors: {programs: [1, 2], gatewatt.programs: [a, b]}\ncommand: {client: 'work {programs}'}"
    (tmp_path / "c.yml").write_text(text)
    campaign = campaign_of(str(tmp_path / "c.yml"))
    assert (campaign.conditions.software_key, len(campaign.cells)) == ("gatewatt.programs", 4)


def test_a_users_factor_named_until_decided_stays_theirs(tmp_path):
    (tmp_path / "c.yml").write_text("factors: {until_decided: [1, 2]}\ncommand: {client: 'work {until_decided}'}")
    campaign = campaign_of(str(tmp_path / "c.yml"), "gatewatt.until_decided=5%")
    assert (campaign.settings.until_decided, len(campaign.cells)) == ("5%", 2)
