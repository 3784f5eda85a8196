"""The answer at the top of the report, on folders whose truth is known."""

import re
from dataclasses import replace

import pytest

from gatewatt.dashboards.report import export, words
from gatewatt.dashboards.report.answer import answer
from gatewatt.dashboards.report.gather import study_of
from gatewatt.dashboards.report.notices import warnings
from gatewatt.dashboards.report.picture import picture
from gatewatt.dashboards.report.sections import effects, health, ranking
from gatewatt.dashboards.report.tables import summary_table
from gatewatt.testbed.results.advice import ranking as advice
from gatewatt.testbed.results.advice.needs import Needs
from gatewatt.testbed.results.advice.selection import Selection
from gatewatt.testbed.results.advice.use import BOTH, USUAL_PER_DAY, Use
from gatewatt.testbed.results.cells import cell_columns, summarise
from gatewatt.testbed.results.comparer import Comparer
from gatewatt.testbed.results.comparison import compare_within
from gatewatt.testbed.results.formatting import percent, plus_minus
from gatewatt.testbed.results.metrics import energy_of
from gatewatt.testbed.results.spreadsheet import csv_bytes
from gatewatt.testbed.results.standings import standings
from gatewatt.testbed.results.statistics import Estimate
from gatewatt.testbed.results.sure import Difference
from gatewatt.testbed.results.verify import differences
from tests.dashboards.report.invented import Truth, campaign_of, failed, faint, invent, typical, with_limit

NGINX = ("quick", "server=nginx")


@pytest.fixture
def made(tmp_path):
    return lambda *settings, **options: study_of(invent(tmp_path / "r", *settings, **options))


def said(study):
    found = answer(study)
    return " ".join([found.headline, *found.cost, *found.saving, *found.conditions])


def rows(table):
    return [dict(zip(table.headings, map(str, row), strict=True)) for row in table.rows]


def scaled(times, security, repeat=2):
    """An `edit` that multiplies one run's energy above idle on the server."""

    def change(run):
        was = run.channels["server"]
        now = replace(was, net_joules=times * was.net_joules, joules=was.joules + (times - 1) * was.net_joules)
        return replace(run, channels=run.channels | {"server": now})

    return lambda runs: [
        change(run) if (run.cell["security"], run.repeat) == (security, repeat) else run for run in runs
    ]


def without_idle(run):
    return replace(run, channels={side: replace(each, net_joules=None) for side, each in run.channels.items()})


def test_it_names_the_cheapest_secure_choice_its_saving_and_its_tie(made):
    text = said(study := made("quick"))  # ECDSA takes 4 + 2 mJ, RSA 8 + 2, and HTTP 0.4 + 2, on either server
    assert re.match(r"The cheapest secure choice is “\w+, ecdsa-p256”, but it is tied with 1 other\.", text)
    assert re.search(r"surely uses 40% less energy than the most costly secure choice, “\w+, rsa-2048”", text)
    assert re.search(r"saves about (3\.9|4\.0)\d mJ on each request", text)
    assert re.search(r"tied with “\w+, ecdsa-p256”", text) and "is left out as insecure" in text
    assert not re.search(r"\bcells?\b|channel", " ".join([text, *warnings(study)]))
    bars = picture(study).bars
    assert [bar.kind for bar in bars] == ["best", "tied", "plain", "plain", "aside", "aside"]
    assert bars[0].value / bars[3].value == pytest.approx(0.6, abs=0.02)


@pytest.mark.parametrize(
    "campaign",
    [
        ("quick",),
        ("quick", "repeats=2", "payload=1k,4k", "session=resumed,full"),
        ("telemetry", "repeats=3", "radio=none"),
        ("suites", "repeats=2"),
        ("crypto-algorithms", "repeats=2"),
    ],
)
def test_its_order_and_ties_are_those_of_advise(tmp_path, campaign):
    def truth(cell):
        return Truth(server=0.004 * 1.04 ** (sum(map(ord, str(cell))) % 23))

    folder = invent(tmp_path / "r", *campaign, truth=truth)
    selection = Selection(folder, use := Use(BOTH, USUAL_PER_DAY))
    advised = advice.advise(folder, selection.reader, selection.runs, selection.chosen, Needs(), use).ranked
    ours = standings(Comparer(folder.manifest, folder.counted_runs()), ()).rankings[0]
    assert [each.entry.configuration for each in ours.ranked] == [each.configuration for each in advised]
    assert [each in ours.tied for each in ours.ranked[1:]] == [each.tied for each in advised[1:]]
    assert len(advised) > 2


def test_amounts_that_stand_together_share_a_unit(made):
    study = made(*NGINX, truth=lambda cell: Truth(1e-4, 1e-4) if cell["security"] == "http" else typical(cell))
    assert re.search(r"“http” costs 0\.\d+ ± [\d.]+ mJ", said(study))
    assert all(bar.amount.endswith(" mJ") for bar in picture(study).bars)


def test_a_saving_has_the_interval_of_compare_between(tmp_path):
    folder = invent(tmp_path / "r", *NGINX, noise=0.05)
    campaign, metrics = (folder.manifest, folder.counted_runs()), [energy_of("server", "net")]
    (change,) = compare_within(campaign, "security", ("rsa-2048", "ecdsa-p256"), 0, metrics).changes
    table = summary_table(study_of(folder))
    saving = table.rows[-1][table.headings.index("server saving")]
    assert (saving.low, saving.high) == pytest.approx((-change.percent.high, -change.percent.low))


def test_a_sheet_keeps_the_unit_and_the_grade_of_a_saving(made):
    headings, first, *_ = export.labelled_sheet(summary_table(made(*NGINX)))
    row = dict(zip(headings, first, strict=True))
    assert (row["server saving"], row["server saving grade"]) == (pytest.approx(95, abs=0.5), "sure")
    assert "The column 'server saving' is in per cent." in row["about energy-above-idle"]


def test_two_repeats_give_one_account_of_how_sure(made):
    study = made("quick", "repeats=2", noise=0.04)
    savings = [row["server saving"] for row in rows(summary_table(study)) if row["security"] == "http"]
    sure = sum(each.endswith(", sure") for each in savings)
    assert all(re.fullmatch(r"9\d% \(\d+ to \d+\), (sure|likely)", each) for each in savings)
    (row,) = (
        each
        for each in rows(effects.section(study).tables[0])
        if (each["value"], each["channel"], each["energy"]) == ("http", "server", "above idle")
    )
    assert int(row["surely lower"]) == sure
    assert "None could be looked for" in health.runs(study).paragraphs[1]


def test_single_runs_look_neither_sure_nor_exact(made):
    study = made(*NGINX, "repeats=1")
    assert "seems to be “ecdsa-p256”, but a single run cannot rule out chance" in said(study)
    assert "surely" not in said(study)
    assert re.fullmatch(r"about \d+%, untested", rows(summary_table(study))[0]["server saving"])


def test_it_says_when_a_channel_has_another_winner(made):
    costs = {"rsa-2048": Truth(server=0.008, client=0.001), "ecdsa-p256": Truth(server=0.002, client=0.004)}
    text = said(made(*NGINX, truth=lambda cell: costs.get(cell["security"], Truth())))
    assert text.startswith("The cheapest secure choice is “ecdsa-p256”.")
    assert "For the client alone, the answer is different: “rsa-2048” surely uses 75% less energy" in text


def test_it_says_when_other_circumstances_have_another_winner(made):
    def truth(cell):
        return Truth(server=0.001 * cell["payload"] / 1024 * (0.5 if cell["gzip"] else 1) + 0.004 * cell["gzip"])

    study = made(*NGINX, "security=ecdsa", "gzip=off,on", "payload=64k,1k,2k", truth=truth)
    assert said(study).startswith("With payload 1 KiB, the cheapest secure choice is “gzip off”.")
    assert "depends on the circumstances. With payload 64 KiB, “gzip on” is surely cheaper." in said(study)
    assert [row["cheapest"] for row in rows(ranking.section(study).tables[1])] == ["gzip off", "gzip off", "gzip on"]


def test_a_slow_winner_is_not_the_cheapest_in_total(made):
    slow = made(*NGINX, truth=lambda cell: replace(typical(cell), seconds=1 if "ecdsa" in cell["security"] else 0.01))
    assert "idle power during the work is counted too, which favours speed, the answer is different" in said(slow)


def test_what_is_too_small_to_detect_may_be_cheaper_still(made):
    def edit(runs):  # a limit of 20 mJ, where RSA takes 10
        return [with_limit(run, 0.02) if "ecdsa" in run.cell["security"] else run for run in runs]

    study = made(*NGINX, edit=edit)
    assert said(study).startswith("The cheapest secure choice that the meter could detect is “rsa-2048”.")
    assert "to rank “ecdsa-p256”, which may be cheaper still" in said(study)


def test_what_is_too_small_to_detect_leads_if_its_limit_is_under_all_the_rest(made):
    study = made(*NGINX, edit=faint(lambda cell: "ecdsa" in cell["security"], sides=("server", "client")))
    assert said(study).startswith("The cheapest secure choice is probably “ecdsa-p256”, whose energy is too small")
    assert "together below 79 µJ" in said(study) and "could detect is “rsa-2048”, at 10." in said(study)
    assert [(bar.name, bar.kind) for bar in picture(study).bars[:2]] == [("ecdsa-p256", "best"), ("rsa-2048", "plain")]


def test_an_energy_far_under_zero_is_a_fault_and_no_winner(made):
    study = made(*NGINX, truth=lambda cell: Truth(-0.004, 0.002) if "ecdsa" in cell["security"] else typical(cell))
    assert said(study).startswith("The cheapest secure choice that the meter could detect is “rsa-2048”.")
    assert any(each.startswith("the server drew clearly less power") for each in warnings(study))
    assert "no clear difference" not in " ".join(effects.section(study).findings)


def test_no_energy_at_all_is_said_in_whole_sentences(made):
    study = made(*NGINX, truth=lambda _: Truth(0, 0))
    assert "not detected" not in " ".join([said(study), *warnings(study)])
    assert "“http” costs too little to detect" in said(study) and "clearly less" not in " ".join(warnings(study))


def test_the_picture_explains_a_sure_difference_whose_intervals_overlap(made):
    def drifting(runs):
        return [
            with_limit(run, 0, server=typical(run.cell).server * run.repeat, client=0.002 * run.repeat) for run in runs
        ]

    assert "can be sure where they overlap" in picture(made(*NGINX, edit=drifting)).caption


def test_many_ties_with_long_names_are_counted(made):
    text = said(made("telemetry", "repeats=2", "radio=none", truth=lambda _: Truth()))
    assert re.search(r"It is tied with “[^”]+” and \d+ more:", text)


def test_equal_choices_have_no_winner(made):
    study = made("quick", truth=lambda _: Truth())
    assert re.match(r"No secure choice is surely the cheapest: .* measured lowest, but is tied with all 3", said(study))


@pytest.mark.parametrize(
    ("spoil", "text"),
    [(failed, "Every run failed for"), (without_idle, "The energy is not known for")],
)
def test_a_choice_that_could_not_be_ranked_is_named(made, spoil, text):
    study = made(*NGINX, edit=lambda runs: [spoil(run) if "ecdsa" in run.cell["security"] else run for run in runs])
    assert f"{text} “ecdsa-p256”, which could therefore not be ranked." in said(study)


def test_a_winner_that_is_not_secure_is_called_so_at_once(made):
    assert answer(made("quick", "security=http")).headline.endswith(" It is not secure.")


def test_a_winner_that_stays_connected_wins_only_while_it_is_used_often(made):
    def truth(cell):
        return Truth(server=0.001 if cell["session"] == "keep-alive" else 0.004)

    text = said(made("telemetry", "repeats=2", "radio=none", truth=truth))
    assert "only while readings are frequent" in text and re.search(r"needs none is “[^”]*(full|resumed)”", text)
    assert re.search(r"“\w+, security none, ", text)


def test_choices_that_no_bench_measured_together_never_differ_surely(made):
    study = made(*NGINX, edit=lambda runs: [replace(run, block=run.cell["security"]) for run in runs])
    assert "surely uses" not in said(study) and "likely uses 40% less" in said(study)


def test_a_mean_that_is_lowest_only_for_the_rounds_that_it_missed_is_doubted(made):
    def edit(runs):  # the bench costs ten times as much in the rounds in which RSA failed
        late = (run for run in runs if run.repeat > 3)
        dear = [failed(run) if "rsa" in run.cell["security"] else with_limit(run, 0, server=0.1) for run in late]
        return [*(run for run in runs if run.repeat <= 3), *dear]

    study = made(*NGINX, edit=edit)
    assert "side by side, “ecdsa-p256” used less" in said(study) and picture(study).bars[1].note.startswith("tied")
    assert "costs more" not in said(study) + picture(study).bars[1].note


def test_without_its_workload_nothing_is_called_secure(made):
    study = made(*NGINX, campaign=replace(campaign_of(*NGINX).record(), workload="elsewhere"))
    assert said(study).startswith("The cheapest choice is “http”.") and "by energy alone" in said(study)


@pytest.mark.parametrize(
    ("campaign", "options", "headline"),
    [
        (NGINX, {"edit": lambda runs: []}, "There is no answer yet, because no run has finished"),
        (NGINX, {"edit": lambda runs: list(map(failed, runs))}, "There is no answer, because every run failed"),
        (NGINX, {"meters": {}, "edit": lambda runs: [replace(run, channels={}) for run in runs]}, ".* no energy has"),
        (NGINX, {"edit": faint(lambda _: True, ("server", "client"))}, "The work took too little energy to detect"),
        ((*NGINX, "security=rsa"), {}, r"One request costs the server and the client together 10\.\d+ ± "),
        ((*NGINX, "security=http,rsa"), {}, "The only secure choice that has been measured is “rsa-2048”"),
    ],
)
def test_where_there_is_nothing_to_rank_it_says_why(made, campaign, options, headline):
    assert re.match(headline, answer(made(*campaign, **options)).headline)


@pytest.mark.parametrize(("times", "repeats"), [(2.5, 5), (10, 4), (10, 3)])
def test_an_outlier_is_listed_and_marked_at_its_cell(made, times, repeats):
    def truth(cell):
        return replace(typical(cell), seconds=1)  # so that idle power hides it in the total

    study = made(*NGINX, f"repeats={repeats}", truth=truth, edit=scaled(times, "rsa-2048"))
    (row,) = rows(health.runs(study).tables[0])
    assert (row["cell"], row["repeat"]) == ("rsa-2048", "2") and "changes" not in row["reason"]
    assert float(re.search(r"is ([\d.]+) times the median", row["reason"])[1]) == pytest.approx(times, rel=0.05)
    assert [each["outliers"] for each in rows(summary_table(study))] == ["", "1 run", ""]


def test_an_outlier_that_changes_the_answer_is_marked_everywhere(made):
    study = made(*NGINX, "repeats=4", edit=scaled(10, "ecdsa-p256"))
    assert said(study).startswith("No secure choice is surely the cheapest: “rsa-2048” measured lowest")
    assert "Without outliers the answer changes: “ecdsa-p256” would be the cheapest" in next(warnings(study))
    assert rows(summary_table(study))[2]["outliers"] == "1 run, enough to change its rank"
    assert picture(study).bars[1].note == "tied; an outlier changes its rank"
    assert "has rank 2, and would have rank 1" in rows(health.runs(study).tables[0])[0]["reason"]


@pytest.mark.parametrize(("count", "right"), [(0, True), (1, True), (2, False)])
def test_a_table_that_counted_outliers_by_the_first_rule_still_verifies(tmp_path, count, right):
    def edit(runs):
        return [replace(run, started_ns=2 * 10**18) for run in scaled(10, "rsa-2048")(runs)]

    folder = invent(tmp_path / "r", *NGINX, "security=rsa", "repeats=4", edit=edit)
    cells = [cell | {"outliers": count} for cell in summarise(folder.manifest, folder.counted_runs())]
    (folder.path / "cells.csv").write_bytes(csv_bytes(cell_columns(folder.manifest, cells), cells))
    assert any("outliers" in each for each in differences(folder)) != right


def test_findings_own_up_to_those_that_they_leave_out(tmp_path):
    (path := tmp_path / "own.yml").write_text(
        "command: {client: 'true {tool}'}\nfactors: {tool: [a,b,c,d,e,f,g,h,i,j,k]}"
    )
    study = study_of(invent(tmp_path / "r", str(path), truth=lambda cell: Truth(server=2 ** (ord(cell["tool"]) - 106))))
    findings = effects.section(study).findings
    assert findings[0].startswith("With tool k rather than a") and len(findings) == 9
    assert findings[-1] == "That is 8 of 10 such findings. The section's table has the rest."
    assert "It shows 10 of 11" in picture(study).caption


def test_totals_that_hardly_change_have_no_rows(made):
    study = made(*NGINX, truth=lambda cell: replace(typical(cell), seconds=10), noise=0.001)
    assert {row["energy"] for row in rows(effects.section(study).tables[0])} == {"above idle"}


def test_bytes_are_the_mean_of_the_repeats(made):
    def edit(runs):
        return [replace(run, results={"wire_bytes": 1000 if run.repeat > 1 else 2000}) for run in runs]

    assert {row["bytes"] for row in rows(summary_table(made(*NGINX, edit=edit)))} == {"1200"}


@pytest.mark.parametrize(
    ("ratio", "text"),
    [
        ((0.52, 0.481, 0.559), "48% less (95% interval: 44% to 52% less)"),
        ((0.98, 0.951, 1.012), "2% less (95% interval: 5% less to 2% more)"),
        ((0.004, 0.003, 0.005), "99.6% less (95% interval: 99.5% to 99.7% less)"),
        ((2.4, 2.11, 2.71), "2.4 times as much (95% interval: 2.1 to 2.8 times)"),
        ((0.9997, 0.9997, 0.9997), "0.03% less"),
        ((0.5, 1e-9, 1e9), "about 50% less"),
    ],
)
def test_a_difference_in_words(ratio, text):
    found = Difference(Estimate(*ratio), "likely")
    assert words.amount(found) + words.bracketed(found) == text


def test_equal_repeats_have_no_plus_or_minus_and_no_interval_is_not_exact():
    assert plus_minus({"x": 56.7, "x_high": 56.7}, "x") == "56.7"
    assert str(percent({"x": 91.2, "x_low": None, "x_high": None}, "x")) == "about 91%"


def test_a_users_program_is_judged_by_its_traffic_and_an_anonymous_server_is_not_secure(tmp_path):
    (path := tmp_path / "own.yml").write_text("command: {client: 'true {tool}'}\nfactors: {tool: [a, b, c]}")
    exchanges = {"a": "DH_anon", "b": "ECDHE_RSA", "c": "ECDHE_ECDSA"}

    def seen(run):
        suite = f"TLS_{exchanges[run.cell['tool']]}_WITH_AES_128_GCM_SHA256"
        return replace(run, results={"cipher_suite": suite, "tls_version": "1.2", "tls_group": "secp256r1"})

    def truth(cell):
        return Truth(server=0.001 * "_abc".index(cell["tool"]))

    text = said(study_of(invent(tmp_path / "r", str(path), truth=truth, edit=lambda runs: list(map(seen, runs)))))
    assert text.startswith("The cheapest secure choice is “b”.") and "judged from the traffic alone" in text
    assert "left out as insecure: an anonymous key exchange" in text


def test_a_value_that_was_never_measured_is_not_said_to_be_compared(tmp_path):
    study = study_of(invent(tmp_path / "r", *NGINX, "security=http,rsa-2048,ecdsa-p256"))
    assert study.compared == "security (http, rsa-2048 and ecdsa-p256)"
    lacking = replace(study, cells=[cell for cell in study.cells if cell["security"] != "rsa-2048"])
    assert lacking.compared == "security (http and ecdsa-p256)"
