import html
import re
from dataclasses import replace

import pytest

from gatewatt.dashboards.report import charts, notices
from gatewatt.dashboards.report.build import rebuild, study_of
from gatewatt.dashboards.report.sections import effects, health
from gatewatt.power.emulator import Ina219Chip
from gatewatt.testbed.results.drift import Drift
from gatewatt.testbed.results.folder import Folder
from gatewatt.testbed.results.record import Window
from gatewatt.workloads.web.report import baseline, totals
from gatewatt.workloads.web.workload import Web
from tests.commands import gatewatt, table
from tests.dashboards.report.invented import Truth, campaign_of, failed, invent, manifest_of, runs_of, save, typical
from tests.power import rig

pytestmark = pytest.mark.slow
NET = {"server": "server_net_joules_per_operation"}
HOSTILE = "=cmd|'/c calc'!A1 <script>alert(1)</script> $\\frac{ 100%"


def text_of(folder):
    page = re.sub(r"<(style|script).*?</\1>|<[^>]*>", " ", (folder / "report.html").read_text(), flags=re.S)
    return " ".join(html.unescape(page).split())


def drawn(axes):
    """Each line's points, without whiskers and rings."""
    return [line.get_xydata().tolist() for line in axes.lines if line.get_linestyle() != "None"]


def test_a_partial_folder_with_failures_gives_a_whole_report_that_says_so(tmp_path):
    def edit(runs):
        return [failed(runs[0], HOSTILE), replace(runs[1], rested=False), *runs[2:20]]

    record = replace(campaign_of("quick").record(), name=HOSTILE)
    folder = invent(tmp_path / "r", "quick", edit=edit, campaign=record).path
    done = gatewatt("report", folder)
    assert len(done.stdout.splitlines()) <= 20
    assert "(simulated)" in done.stdout
    text = text_of(folder)
    for words in ("artial: 20 of 30 runs", "20 runs, 1 failed", "1 run began before the bench was idle", HOSTILE):
        assert words in done.stderr
        assert words in text
    assert (
        text.index("Energy is simulated")
        < text.index("Findings")
        < text.index("than rsa-2048, the server typically uses 50% less")
    )
    assert "openssl 3.0.19" in text

    page = (folder / "report.html").read_text()
    assert "<script>alert" not in page
    assert not re.findall(r'(?:href|src)="(?!data:|#)([^"]*)"', page)
    assert b"/Type3" not in (folder / "figures/energy-total.pdf").read_bytes()
    assert table(folder / "tables/noted-runs.csv")[0]["reason"] == f"'{HOSTILE}"
    row, cell = table(folder / "tables/energy-above-idle.csv")[1], table(folder / "cells.csv")[1]
    assert float(row["server mJ high"]) == pytest.approx(1e3 * float(cell["server_net_joules_per_operation_high"]))

    first = {path: path.read_bytes() for path in folder.glob("*/*.*")}
    rebuild(Folder(folder))
    assert {path: path.read_bytes() for path in first} == first


@pytest.mark.parametrize("edit", [lambda runs: [], lambda runs: list(map(failed, runs))])
def test_a_folder_without_a_good_run_has_no_findings(tmp_path, edit):
    folder = invent(tmp_path / "r", "quick", "clients=16", edit=edit)
    rebuild(folder)
    assert "There is no answer" in text_of(folder.path)


def test_the_papers_campaign_has_every_figure_and_table_with_intervals(tmp_path):
    study = study_of(invent(tmp_path / "r", "paper-short", "repeats=2"))
    sections = [section for section in Web().sections(study) if section.title.startswith("The paper")]
    plots = {plot.name: plot for section in sections if section for plot in section.figures}
    assert list(plots) == [f"paper-figure-{number:02}" for number in range(8, 24)]
    assert all(axes.collections for plot in plots.values() for axes in plot.figure.axes)
    tables = {each.name: len(each.rows) for section in sections if section for each in section.tables}
    assert [tables[f"paper-table-{number}"] for number in range(3, 7)] == [60, 60, 18, 24]
    # Figure 11, above idle: 3200 requests of RSA, each (2 + payload / 64 KiB) × 4 mJ.
    rsa_nginx = dict(drawn(plots["paper-figure-11"].figure.axes[1])[2])
    assert rsa_nginx[65536] == pytest.approx(3200 * 0.012 / 3.6, rel=0.03)


@pytest.mark.parametrize(("meter", "beside"), [("simulated", False), ("ina219", True)])
def test_only_measured_energy_stands_beside_the_papers(tmp_path, meter, beside):
    energies, ratios = totals.section(study_of(invent(tmp_path / "r", "quick", "clients=32", meter=meter))).tables
    assert (
        ("paper" in energies.headings) == ("17.28" in {str(entry) for row in energies.rows for entry in row}) == beside
    )
    assert meter in energies.caption
    assert ["apache", "ecdsa-p256", "server", "0.39"] in [list(map(str, row[:4])) for row in ratios.rows]


def test_a_number_with_three_values_gives_lines_and_other_factors_give_panels(tmp_path):
    study = study_of(invent(tmp_path / "r", "quick", "payload=1k,8k,64k", "tls=1.2,1.3", "repeats=2"))
    (plot,) = charts.plots(study, "energy", NET, "J")
    assert [axes.get_title() for axes in plot.figure.axes] == ["tls 1.2", "tls 1.3"]
    for axes in plot.figure.axes:  # plain HTTP has no version, and is in both
        assert [[x for x, _ in points] for points in drawn(axes)] == [[1024, 8192, 65536]] * 6
        looks = {(line.get_marker(), line.get_linestyle()) for line in axes.lines if line.get_linestyle() != "None"}
        assert len(looks) == 6  # without colour


def test_cells_limited_by_the_client_or_the_link_are_marked(tmp_path):
    def truth(cell):
        return {"http": Truth(wire_bytes=12_000), "rsa-2048": Truth(cpu_percent=(20, 70))}.get(
            cell["security"], Truth()
        )

    (bars,) = charts.plots(study_of(invent(tmp_path / "a", "quick", "server=nginx", truth=truth)), "energy", NET, "J")
    assert [label.get_text() for label in bars.figure.axes[0].get_yticklabels()] == [
        "http ‡",
        "rsa-2048 †",
        "ecdsa-p256",
    ]
    assert "† Limited by the client. ‡ Limited by the link." in bars.caption
    (lines,) = charts.plots(study_of(invent(tmp_path / "b", "quick", "clients=1,2,4", truth=truth)), "energy", NET, "J")
    assert {"limited by the client", "limited by the link"} < {
        text.get_text() for text in lines.figure.legends[0].texts
    }


def test_findings_do_not_pass_noise_off_as_an_effect(tmp_path):
    *_, ecdsa, apache = effects.section(study_of(invent(tmp_path / "a", "quick"))).findings
    assert "the server typically uses 50% less (sure in both comparisons)" in ecdsa
    assert apache == "There was no clear difference with “server apache rather than nginx”."
    assert "(untested)" in effects.section(study_of(invent(tmp_path / "b", "quick", "repeats=1"))).findings[-1]


@pytest.mark.parametrize(
    ("low", "high", "words"), [(-6.2, 3, "one of up to 7% could hide"), (-1687, 1684, "too few, or differ too much")]
)
def test_finding_no_drift_comes_with_how_much_could_have_been_missed(low, high, words):
    assert words in health.drift_verdict([Drift({}, "server", True, [], [], (low + high) / 2, low, high, shown=False)])


def test_drift_and_clusters_are_warned_of(tmp_path):
    def edit(runs):
        rising = runs_of(campaign_of("quick", "server=nginx", "security=rsa", "repeats=8"))
        references = [
            replace(
                run, id=f"{100 + at:07}", kind="reference", repeat=0, operations=round(run.operations * (1 - at / 30))
            )
            for at, run in enumerate(rising)
        ]
        return [*(failed(run) if run.cell["security"] == "http" else run for run in runs), *references]

    study = study_of(invent(tmp_path / "r", "quick", edit=edit))
    warnings = " ".join(notices.warnings(study))
    assert "cluster: 10 of 10 with security http, against 0 of 20" in warnings
    assert "the bench drifted" in warnings
    assert [len(points) for points in drawn(health.drift(study).figures[0].figure.axes[0])[:4]] == [8] * 4


def test_figure_7_is_drawn_from_the_traces(tmp_path):
    amps = {None: 0.2, "http": 0.3, "ecdsa-p256": 0.5}
    campaign = campaign_of("baseline", "repeats=2")
    window = Window(rig.START + 10**8, rig.START + 10**8 + 3 * 10**9)
    runs = [
        replace(run, window=window, channels={"server": run.channels["server"]}) for run in runs_of(campaign, typical)
    ]
    folder = save(tmp_path / "r", manifest_of(campaign, meters={"server": {"meter": "simulated"}}), runs)
    for run in runs:
        bench = rig.Simulation({0x40: Ina219Chip(rig.constant(amps[run.cell["security"]]))})
        bench.run(3.2)
        bench.save(folder.run_folder(run.id) / "power.trace")
    figure = baseline.section(study_of(folder)).figures[0].figure
    assert [text.get_text() for text in figure.legends[0].texts] == ["idle", "http", "ecdsa-p256"]
    for points, each in zip(drawn(figure.axes[0]), amps.values(), strict=True):
        assert dict(points) == pytest.approx(dict.fromkeys((0.5, 1.5, 2.5), each * rig.VOLTS), rel=0.02)


def test_a_rate_of_zero_is_unlimited_only_where_its_workload_says_so(tmp_path):
    (path := tmp_path / "own.yml").write_text("command: {client: 'true {rate}'}\nfactors: {rate: [0, 5, 10]}\n")
    own = study_of(invent(tmp_path / "own", str(path)))
    web = study_of(invent(tmp_path / "web", "quick", "server=nginx", "security=rsa", "rate=0,5,10"))
    assert [study.provenance["factors"]["rate"] for study in (own, web)] == ["0, 5, 10", "unlimited, 5, 10"]
    assert ["against rate" in charts.plots(study, "energy", NET, "J")[0].caption for study in (own, web)] == [
        True,
        False,
    ]


def test_a_meters_own_label_and_notice_reach_the_page(tmp_path):
    folder = invent(tmp_path / "r", "quick", meter="rapl", edit=lambda runs: [])
    rebuild(folder)
    page = (folder.path / "report.html").read_text()
    assert "quick (RAPL, whole package)" in page
    assert "<b>Energy is that of the whole processor package</b>, from RAPL: server, client and" in page
