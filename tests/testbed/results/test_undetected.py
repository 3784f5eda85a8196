"""Nothing under a detection limit is shown as a number, ranked, or divided by."""

import json
import re
from dataclasses import replace

import pytest

from gatewatt.dashboards.report import export
from gatewatt.dashboards.report.build import study_of
from gatewatt.dashboards.report.lines import UNDETECTED
from gatewatt.dashboards.report.notices import warnings
from gatewatt.dashboards.report.sections import energy
from gatewatt.dashboards.report.sections.effects import section as what_matters
from gatewatt.dashboards.report.sections.health import drift
from gatewatt.dashboards.report.tables import summary_table
from gatewatt.power.steps import Step
from gatewatt.testbed.cli.advise import advise
from gatewatt.testbed.cli.compare import compare
from gatewatt.testbed.results.formatting import below
from gatewatt.testbed.results.notebook import open_results
from gatewatt.testbed.results.step_energy import step_energy
from gatewatt.testbed.views.finished_runs import FinishedRuns
from gatewatt.testbed.views.source import Source
from gatewatt.workloads.handshake.analysis.prices import _net
from gatewatt.workloads.primitive.report import hardware, speed
from gatewatt.workloads.web.report import modern, totals
from tests.dashboards.report.invented import SIDES, Truth, campaign_of, faint, invent, runs_of, with_limit
from tests.testbed.results.calling import call

NET = "server_net_joules_per_operation"
NGINX = ("quick", "server=nginx")


def ecdsa(cell):
    return cell["security"] == "ecdsa-p256"


def texts(table):
    return [list(map(str, row)) for row in table.rows]


def advice(folder, *flags):
    return {row["key"]: row for row in json.loads(call(advise, folder.path, *flags, "--format", "json").stdout)}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return invent(tmp_path_factory.mktemp("faint") / "r", *NGINX, edit=faint(ecdsa))


@pytest.fixture(scope="module")
def study(folder):
    return study_of(folder)


@pytest.mark.parametrize(
    ("limit", "text"),
    [
        (39.01e-6, "40 µJ"),
        (40e-6, "40 µJ"),
        (0.991e-3, "1 mJ"),
        (1.21e-3, "1.3 mJ"),
        (121, "130 J"),
        (3e-11, "0.03 nJ"),
    ],
)
def test_a_limit_is_rounded_up(limit, text):
    assert below(limit) == f"below {text}"


def test_tables_and_findings_give_the_limit_and_no_saving(study):
    table = summary_table(study)
    row = dict(zip(table.headings, texts(table)[-1], strict=True))
    assert (row["security"], row["server mJ"], row["server saving"]) == ("ecdsa-p256", "below 40 µJ", "")
    assert r"below 40 $\mu$J" in export.latex(table)
    assert [row[3] for row in texts(what_matters(study).tables[0]) if row[1] == "ecdsa-p256" and row[4] != "total"] == [
        "client"
    ]
    assert any("1 of 3 configurations (below 40 µJ per request, simulated)" in each for each in warnings(study))


def test_data_keeps_its_numbers_beside_the_limit(folder, study):
    cell = open_results(folder.path).cells.iloc[-1]
    assert abs(cell[NET]) < cell["server_detection_limit_joules"] == pytest.approx(39.2e-6)
    headings, *_, row = export.sheet(summary_table(study))
    sheet = dict(zip(headings, row, strict=True))
    assert (sheet["server mJ"], sheet["server mJ below"]) == pytest.approx((1e3 * cell[NET], 39.2e-3))


def test_a_figure_has_an_upper_limit_in_the_place_of_a_bar_or_a_point(tmp_path, study):
    server, client = energy.above_idle(study).figures[0].figure.axes
    assert (len(server.patches), len(client.patches)) == (2, 3)
    assert [text.get_text() for text in server.texts] == ["below 40 µJ"]
    lined = study_of(invent(tmp_path / "r", *NGINX, "payload=1k,2k,4k", "repeats=2", edit=faint(ecdsa)))
    figure = energy.above_idle(lined).figures[0].figure
    assert UNDETECTED in [text.get_text() for text in figure.legends[0].get_texts()]
    assert not any(y < 0.039 for line in figure.axes[0].lines if line.get_marker() != "_" for y in line.get_ydata())


def test_a_day_is_bounded_too(tmp_path):
    paced = study_of(invent(tmp_path / "r", *NGINX, "security=ecdsa-p256", "rate=0.5", edit=faint(ecdsa)))
    assert "above idle is below 1.7 J (simulated)" in modern.per_day(paced).findings[0]


def test_drift_is_not_sought_in_noise(tmp_path):
    def edit(runs):
        return [replace(with_limit(run, 1e-2), kind="reference") for run in runs]

    study = study_of(invent(tmp_path / "r", *NGINX, "security=http", edit=edit))
    assert {each.net for each in study.analyses["health"].drifts} == {False}
    assert "on the server is below 10 mJ" in drift(study).paragraphs[1]


def test_no_claim_of_the_paper_rests_on_noise(tmp_path):
    edit = faint(lambda cell: ecdsa(cell) and cell["server"] == "nginx", SIDES)
    study = study_of(invent(tmp_path / "r", "quick", "clients=32", edit=edit))
    verdict = next(each for each in study.analyses["paper"].verdicts if each.name == "server-less")
    assert (verdict.outcome, verdict.reason) == ("undecided", "total: supported; above idle: below 40 µJ in 1 pair")
    amounts, ratios = ({tuple(row[:3]): row[-1] for row in texts(table)} for table in totals.section(study).tables)
    assert re.fullmatch(r"below \d+ µWh", amounts["nginx", "ecdsa-p256", "server"])
    assert ratios["nginx", "ecdsa-p256", "both"] == "a request with ecdsa-p256: below 79 µJ"
    assert all(
        row["server_net_requests_per_mwh"] is None
        for row in study.analyses["paper"].cells
        if row["server"] == "nginx" and ecdsa(row)
    )


def test_hardware_under_its_limit_has_no_gain_and_bytes_have_their_own_bound(tmp_path):
    known = {"kernel_driver": "", "comparison_only": False}

    def edit(runs):
        return [
            replace(run, results={"hardware": "instructions" if run.cell["acceleration"] else "none"} | known)
            for run in faint(lambda cell: cell["acceleration"])(runs)
        ]

    path = tmp_path / "aes.yml"
    path.write_text(
        "workload: primitive\nfactors: {library: openssl, algorithm: sha-256, acceleration: [on, off], size: 1000}"
    )
    study = study_of(invent(tmp_path / "r", str(path), edit=edit))
    pays, gains = hardware.section(study).tables
    assert (texts(pays)[0][-1], texts(gains)[0][-1]) == ("not sure", "hardware below 40 µJ")
    section = speed.section(study)
    assert texts(section.tables[0])[0][-3::2] == ["below 40 µJ", "below 40 nJ"]
    assert "and below 40 µJ in 1 cell" in section.findings[0]


def test_a_mean_over_suites_is_not_detected_where_none_of_them_is():
    runs = runs_of(campaign_of("quick", "repeats=1"))
    assert _net([with_limit(run, 1e-4, server=9e-5) for run in runs], "server").bound == pytest.approx(1e-4)
    assert _net([with_limit(run, 1e-4) for run in runs], "server").detected


def test_a_step_is_bounded_by_its_own_spread_and_by_its_cell():
    run = runs_of(campaign_of(*NGINX))[0]
    clear, noise = (
        Step(("a",), "b", False, True, 0, 0.01, 1, (1, 1), joules, (joules - 1e-5, joules + 1e-5))
        for joules in (1e-4, -5e-6)
    )
    assert step_energy(clear, run, "server", None).detected
    assert step_energy(noise, run, "server", None).bound == pytest.approx(1.68e-5, rel=0.01)
    assert step_energy(clear, run, "server", 2e-4).bound == 2e-4


def test_the_live_page_is_given_the_bound(folder):
    finished = FinishedRuns(Source.of_campaign(folder.path))
    finished.count(folder.run_folders())
    assert [cell["energy"]["server"].get("below") for cell in finished.results({})["cells"]] == [
        None,
        None,
        "below 40 µJ",
    ]


def test_advice_lists_it_unranked_and_gives_it_no_days(folder):
    flags = ("--spare", "server", "--battery", "10Wh", "--idle", "0.5mW")
    done = call(advise, folder.path, *flags)
    assert re.search(r"\n-  .*ecdsa-p256 .* below 40 µJ +below 57 mJ +- +unranked", done.stdout)
    assert "Cheapest" not in done.stdout and "An unranked one may cost less" in done.stdout
    assert "That takes a finer meter" in done.stderr
    rows = advice(folder, *flags)
    assert [(row["rank"], row["server_days"] is None) for row in rows.values()] == [(1, False), (None, True)]
    assert abs(rows["ecdsa-p256"]["net_joules_per_connection"]) < rows["ecdsa-p256"]["server_detection_limit_joules"]


def test_a_sum_with_one_side_under_its_limit_is_ranked_and_allows_for_that_side(folder):
    best = advice(folder, "--battery", "10Wh")["ecdsa-p256"]
    assert (best["rank"], best["server_days"], best["client_days"] > 0) == (1, None, True)
    assert best["net_joules_per_connection_high"] - best["net_joules_per_connection"] >= 39.2e-6
    assert "server below 40 µJ" in call(advise, folder.path).stdout


def test_a_negative_side_of_the_first_method_does_not_make_a_sum_the_cheapest(tmp_path):
    def truth(cell):
        return Truth(server=-0.002, client=0.0023) if ecdsa(cell) else Truth()

    rows = advice(invent(tmp_path / "r", *NGINX, "repeats=1", truth=truth))
    assert {key: row["rank"] for key, row in rows.items()} == {"rsa-2048": 1, "ecdsa-p256": None}
    assert (
        rows["ecdsa-p256"]["server_detection_limit_joules"]
        == open_results(tmp_path / "r").cells["server_detection_limit_joules"].iloc[-1]
    )


def test_with_nothing_ranked_nothing_is_recommended(tmp_path):
    done = call(advise, invent(tmp_path / "r", *NGINX, edit=faint(bool, SIDES)).path, "--battery", "10Wh")
    assert "Nothing can be ranked" in done.stdout and "ssl_" not in done.stdout and "±" not in done.stdout


def test_days_are_never_exact(tmp_path):
    folder = invent(tmp_path / "r", *NGINX, "repeats=2", noise=0)
    assert not re.search(
        r"± 0(\.0*)? +\S*$", call(advise, folder.path, "--battery", "10Wh", "--idle", "1mW").stdout, re.M
    )


def test_compare_takes_no_ratio_of_noise_but_a_rise_out_of_it_fails(folder, tmp_path):
    def verdicts(before, after):
        done = call(compare, before.path, after.path, "--energy", "net", "--format", "json")
        (row,) = (row for row in json.loads(done.stdout) if ecdsa(row) and row["channel"] == "server")
        assert (row["change_percent"], row["server_detection_limit_joules"]) == (None, pytest.approx(39.2e-6))
        return row["verdict"], done.status

    def costing(name, joules):
        def edit(runs):
            return [with_limit(run, 39.2e-6, **({"server": joules} if ecdsa(run.cell) else {})) for run in runs]

        return invent(tmp_path / name, *NGINX, edit=edit)

    tiny, larger, clear = costing("tiny", 1e-6), costing("larger", 30e-6), costing("clear", 400e-6)
    assert verdicts(tiny, larger) == ("undecided", 0)
    assert verdicts(folder, clear) == ("worse", 1)
    assert verdicts(clear, folder) == ("better", 0)
    assert re.search("below 40 µJ +400 µJ +worse", call(compare, folder.path, clear.path).stdout)


def test_compare_is_no_pass_if_all_is_noise(tmp_path):
    path = invent(tmp_path / "r", *NGINX, edit=faint(bool, SIDES)).path
    done = call(compare, path, path, "--energy", "net")
    assert (done.status, "every cell is under the detection limit" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("noisy", "longer", "finer"),
    [({"http", "ecdsa-p256"}, True, False), ({"http"}, True, True), (set(), False, True)],
    ids=["noise", "both", "resolution"],
)
def test_longer_runs_are_advised_only_where_noise_sets_the_limit(tmp_path, noisy, longer, finer):
    def with_noise_alone(run):
        channels = {side: replace(result, resolution_joules=0) for side, result in run.channels.items()}
        return replace(run, channels=channels) if run.cell["security"] in noisy else run

    def edit(runs):
        return [with_noise_alone(with_limit(run, 40e-6, server=1e-6, client=1e-6)) for run in runs]

    folder = invent(tmp_path / "r", *NGINX, "security=http,ecdsa-p256", edit=edit)
    compared = call(compare, folder.path, folder.path, "--energy", "net").stderr
    for said in (" ".join(warnings(study_of(folder))), compared):
        assert ("raise min_seconds" in said, "a finer meter" in said) == (longer, finer)
