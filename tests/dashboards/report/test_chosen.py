"""`plot` and `table`, on folders whose right answers are known."""

import csv
import io
import json
import math
import re
import subprocess
from dataclasses import replace

import pytest
from matplotlib.text import Text

from gatewatt.power.errors import BadInput
from gatewatt.testbed.results.notebook import open_results
from gatewatt.workloads.description import Column, Description, FactorDescription
from gatewatt.workloads.modelled import Modelled
from tests.dashboards.report.invented import campaign_of, failed, faint, invent, manifest_of, runs_of, save, with_limit
from tests.testbed.results.benches import bench
from tests.testbed.results.calling import quickly

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
NET = "server_net_joules_per_operation"
MJ = "server energy above idle per request (mJ, simulated)"
HOSTILE = ["=1+1", "$\\frac{ 50% <b>|_x", "_a,b", "--fast"]


@pytest.fixture(scope="module")
def quick(tmp_path_factory):
    return open_results(invent(tmp_path_factory.mktemp("chosen") / "quick", "quick", noise=0.05).path)


@pytest.fixture(scope="module")
def troubled(tmp_path_factory):
    """HTTP at 1 KiB is undetected, RSA at 8 KiB always fails, and ECDSA at 64 KiB has one good run."""

    def edit(runs):
        def fails(run):
            where = run.cell["security"], run.cell["payload"]
            return where == ("rsa-2048", 8192) or (where == ("ecdsa-p256", 65536) and run.repeat > 1)

        runs = faint(lambda cell: (cell["security"], cell["payload"]) == ("http", 1024))(runs)
        return [failed(run) if fails(run) else run for run in runs]

    settings = ("server=nginx", "payload=1k,8k,64k", "tls=1.2,1.3", "repeats=3")
    return open_results(invent(tmp_path_factory.mktemp("chosen") / "troubled", "quick", *settings, edit=edit).path)


def foreign(path, factors, *, columns=(), edit=lambda run: run, **changes):
    """A folder of a workload that is not installed, with one cell for each value of one factor."""
    campaign = campaign_of("quick", "server=nginx", "security=http", "repeats=3")
    ((name, values),) = factors.items()
    description = Description("job", columns=columns, factors={name: FactorDescription()})
    record = replace(campaign.record(), workload="theirs", factors=factors, description=description)
    runs = [
        edit(replace(run, id=f"{3 * at + run.repeat:07}", cell={name: value}))
        for at, value in enumerate(values)
        for run in runs_of(campaign, seed=at)
    ]
    return open_results(save(path, manifest_of(campaign, campaign=record, **changes), runs).path)


def shown(table):
    return [list(map(str, row)) for row in (table.table.headings, *table.table.rows)]


def words(figure):
    return " ".join(text.get_text().replace("\n", " ") for text in figure.findobj(Text))


def whiskers(axes):
    return [list(line.get_ydata()) for line in axes.lines if line.get_gid() == "whisker"]


def test_a_table_holds_the_numbers_of_cells_csv_with_their_unit_and_source(quick, tmp_path):
    flags = ("--rows", "security", "--columns", "server", "--channel", "server")
    quickly("table", quick.path, *flags, "--out", tmp_path / "new/t.CSV")
    rows = list(csv.DictReader((tmp_path / "new/t.CSV").read_text().splitlines()))
    assert [(row["security"], row["meter"]) for row in rows] == [
        (name, "simulated") for name in ("http", "rsa-2048", "ecdsa-p256")
    ]
    cell = quick.cells.query("server == 'apache' and security == 'rsa-2048'").iloc[0]
    for end in ("", " low", " high"):
        assert float(rows[1][f"apache: {MJ}{end}"]) == pytest.approx(1e3 * cell[NET + end.replace(" ", "_")])
    assert float(rows[1][f"apache: {MJ}"]) == pytest.approx(8.03, rel=0.1)
    printed = quickly("table", quick.path, *flags).stdout
    assert "(mJ, simulated)" in printed
    assert re.search(r"security +nginx \(mJ\) +apache \(mJ\)", printed)


def test_bars_and_whiskers_are_the_means_and_their_intervals(quick):
    figure = quick.plot("security", "server", channel="server")
    (axes,), cells = figure.axes, quick.cells
    assert [bar.get_height() for bar in axes.patches] == pytest.approx(list(1e3 * cells[NET]))
    assert whiskers(axes)[4] == pytest.approx([1e3 * cells[f"{NET}_{end}"][4] for end in ("low", "high")])
    assert len({(bar.get_hatch(), round(sum(bar.get_facecolor()), 1)) for bar in axes.patches}) == 2  # in greyscale
    assert "(mJ, simulated)" in words(figure)


@pytest.mark.parametrize("metric", ["net_joules", "operations_per_second"])
def test_ratios_and_their_intervals_are_those_of_compare(quick, metric):
    flags = ("--between", "security=rsa-2048,ecdsa-p256", "--metric", metric, "--fail-above", "900%")
    compared = json.loads(quickly("compare", quick.path, *flags, "--format", "json").stdout)
    table = quick.table("server", where="security=ecdsa-p256", baseline="rsa-2048", metric=metric)
    ours = [(each.value, each.low, each.high) for row in table.table.rows for each in row[1:]]
    assert ours == [(row["ratio"], row["ratio_low"], row["ratio_high"]) for row in compared]
    assert all("relative to rsa-2048" in text for text in (table.latex(), table.markdown(), table.frame.columns[1]))
    alone = quick.table(
        "server", where="security=ecdsa-p256", baseline="rsa-2048", metric=metric, separate_intervals=True
    )
    assert ours[0][1] < alone.table.rows[0][1].low < ours[0][0]


def test_a_baseline_of_two_factors_is_one_cell(quick):
    table = quick.table("security", "server", channel="server", baseline={"security": "http", "server": "nginx"})
    assert str(table.table.rows[0][1]) == "1"
    assert table.table.rows[1][2].value == pytest.approx(2.0078 / 0.1078, rel=0.1)


def test_a_factor_on_no_axis_gets_panels_or_rows_and_is_never_averaged(troubled):
    figure = troubled.plot("payload", "security", channel="server")
    assert [axes.get_title() for axes in figure.axes] == ["server: tls 1.2", "server: tls 1.3"]
    for axes in figure.axes:  # plain HTTP has no version, and is in both
        assert sum(line.get_linestyle() != "None" and not line.get_gid() for line in axes.lines) == 3
    rows = shown(troubled.table("security", "payload", channel="server"))
    assert [row[:2] for row in rows] == [
        ["security", "tls"],
        ["http", "n/a"],
        *([name, tls] for name in ("rsa-2048", "ecdsa-p256") for tls in ("1.2", "1.3")),
    ]


def test_a_factor_that_the_workload_set_from_another_is_named_and_gets_no_rows(tmp_path):
    def resolved(runs):
        return [replace(run, cell=run.cell | {"clients": len(run.cell["link"])}) for run in runs]

    settings = ("server=nginx", "security=http", "link=lte-m,nb-iot")
    results = open_results(invent(tmp_path / "r", "quick", *settings, edit=resolved).path)
    table = results.table("link", channel="server")
    assert [row[0] for row in shown(table)] == ["link", "lte-m", "nb-iot"] and table.table.label_columns == 1
    assert "These cells also differ in clients." in table.markdown()


def test_where_reads_values_as_a_campaign_does_and_sets_their_order(troubled):
    table = troubled.table("payload", "security", channel="server", where=["TLS=1.3", "payload=64KiB, 1k"])
    assert [row[0] for row in shown(table)] == ["payload", "64 KiB", "1 KiB"]
    assert "tls 1.3" in table.markdown()
    same = troubled.table("payload", "security", channel="server", where={"tls": 1.3, "payload": [65536, 1024]})
    assert same.latex() == table.latex()


def test_where_keeps_each_of_several_paths(tmp_path):
    results = foreign(tmp_path / "r", {"build": ["a/old", "b/new", "c/next"]})
    assert list(results.table("build", where="build=a/old,b/new").frame.build) == ["a/old", "b/new"]


def test_failures_are_gaps_the_undetected_is_a_bound_and_one_run_does_not_look_exact(troubled):
    options = {"channel": "server", "where": "tls=1.3"}
    table = troubled.table("security", "payload", **options)
    _, http, rsa, ecdsa = shown(table)
    assert (http[1], rsa[2], ecdsa[3][:7]) == ("below 40 µJ", "failed", "about 8")
    frame, heading = table.frame, f"payload 1 KiB: {MJ}"
    assert math.isnan(frame[heading][0]) and frame[f"{heading} below"][0] == pytest.approx(0.0392)
    assert math.isnan(frame[f"payload 8 KiB: {MJ}"][1])

    figure = troubled.plot("payload", "security", **options)
    lines = [line.get_ydata() for line in figure.axes[0].lines if line.get_linestyle() != "None" and not line.get_gid()]
    assert [[math.isnan(y) for y in line] for line in lines] == [[1, 0, 0], [0, 1, 0], [0, 0, 0]]
    assert sorted(text.get_text() for text in figure.axes[0].texts) == ["×", "≈"]
    assert all(said in words(figure) for said in ("below 40 µJ", "5 failed runs are left out", "no interval"))


def test_no_ratio_rests_on_an_undetected_or_failed_cell(troubled):
    _, http, rsa, ecdsa = shown(
        troubled.table("security", "payload", channel="server", where="tls=1.3", baseline="http")
    )
    assert [http[1], rsa[1], ecdsa[1], rsa[2], http[2]] == ["no ratio", "no ratio", "no ratio", "failed", "1"]


def test_a_cell_with_several_baselines_stands_beside_each(troubled):
    table = troubled.table("security", channel="server", where="payload=64k", baseline="rsa-2048")
    http = table.table.rows[:2]
    assert [row[:2] for row in http] == [["http", "1.2"], ["http", "1.3"]]
    assert [row[2].value for row in http] == pytest.approx([1.1 / 3] * 2, rel=0.05)


def test_an_axis_stops_at_zero_though_an_interval_goes_below_it(tmp_path):
    results = open_results(invent(tmp_path / "r", "quick", "repeats=2", "server=nginx", noise=0.2).path)
    assert results.cells[f"{NET}_low"].min() < 0
    figure = results.plot("security", channel="server")
    assert figure.axes[0].get_ylim()[0] == 0
    assert "goes beyond the axis" in words(figure)
    table = results.table("security", channel="server", baseline="http", separate_intervals=True)
    assert not re.search(r"[ (]-\d", table.markdown() + table.latex())


@pytest.mark.slow
@pytest.mark.parametrize(("ending", "width", "points"), [("pdf", "column", 226.8), ("svg", "252pt", 251.1)])
def test_a_figure_is_made_at_its_printed_width(quick, tmp_path, ending, width, points):
    out = tmp_path / f"figure.{ending}"
    done = quickly("plot", quick.path, "--x", "security", "--by", "server", "--width", width, "--out", out)
    assert "simulated" in done.stdout
    found = re.search(rb'MediaBox \[ 0 0 ([\d.]+)|<svg [^>]*width="([\d.]+)pt', data := out.read_bytes())
    assert float(found[1] or found[2]) == pytest.approx(points, abs=0.1)
    assert b"/Type3" not in data
    quick.plot("security", "server", width=width, out=tmp_path / f"notebook.{ending}")
    assert (tmp_path / f"notebook.{ending}").read_bytes() == data


@pytest.mark.slow
def test_five_channels_and_users_text_stay_readable_and_inside_the_figure(tmp_path):
    names = ("client", "wall", "modem", "client_cpu", "client_memory")
    meters = {name: {"meter": "ina219" if name == "wall" else "simulated"} for name in names}

    def rewired(run):
        return replace(run, channels=dict.fromkeys(names, run.channels["client"]))

    results = foreign(tmp_path / "r", {"mode": HOSTILE}, edit=rewired, meters=meters)
    figure = results.plot("mode", width="page")
    figure.savefig(io.BytesIO(), format="png", dpi=figure.dpi)
    assert [axes.get_title() for axes in figure.axes] == list(names)
    box = figure.get_tightbbox()
    assert min(box.x0, box.y0, figure.get_figwidth() - box.x1, figure.get_figheight() - box.y1) > -0.01
    assert min(text.get_fontsize() for text in figure.findobj(Text) if text.get_text()) >= 7
    assert "simulated" not in words(results.plot("mode", channel="wall"))
    assert "_a,b" in words(results.plot("mode", channel="wall", where="mode=_a,b"))

    table = results.table("mode", channel="wall")
    table.save(tmp_path / "t.csv")
    assert [row[0] for row in csv.reader((tmp_path / "t.csv").read_text().splitlines())][1::3] == ["'=1+1", "'--fast"]
    assert "| \\$\\\\frac{ 50% \\<b\\>\\|\\_x |" in table.markdown()
    assert "-{}-fast &" in table.latex()


def test_a_microcontrollers_counts_are_exact_and_its_energy_is_not_divided_by_a_hosts(tmp_path):
    def counted(run):
        work = {"client": Modelled(1000, 1, 1e-9, 0)} if run.cell["device"] == "m4" else {}
        return replace(run, results={"instructions": 12_345_678, "code_bytes": 40_960}, modelled=work)

    columns = (Column("instructions", "instruction", "instructions for one job"), Column("code_bytes", "B", "code"))
    results = foreign(tmp_path / "r", {"device": ["m4", "linux"]}, columns=columns, edit=counted)
    table = results.table("device", metric="instructions,code_bytes")
    assert shown(table)[:2] == [["device", "instructions for one job", "code (B)"], ["m4", "12345678", "40960"]]
    assert "simulated" not in table.markdown() and "the same in 3 runs" in table.markdown()
    assert "simulated" in results.table("device", metric="seconds").markdown()
    assert "unrelated models" in results.table("device").markdown()
    with pytest.raises(BadInput, match="unrelated models"):
        results.table("device", baseline="linux")


def test_a_users_numbers_written_as_text_make_a_line_in_their_order(tmp_path):
    (axes,) = foreign(tmp_path / "r", {"level": [2, "0.5", "1.5"]}).plot("level", channel="server").axes
    assert list(axes.lines[0].get_xdata()) == [0.5, 1.5, 2]


def test_a_merged_folders_intervals_are_those_of_its_benches(tmp_path, monkeypatch):
    monkeypatch.setattr("gatewatt.dashboards.report.page.render", lambda *_: ())
    settings = ("server=nginx", "security=http,rsa-2048", "repeats=2")
    folders = [bench(tmp_path / f"b{seed}", *settings, seed=seed) for seed in (1, 2)]
    quickly("merge", *folders, "--out", tmp_path / "all")
    results = open_results(tmp_path / "all")
    table = results.table("security", channel="server")
    assert list(table.frame[f"{MJ} high"]) == pytest.approx(list(1e3 * results.cells[f"{NET}_high"]))
    assert "4 runs on 2 benches or days" in table.markdown()


def test_a_campaign_with_no_load_gives_power(tmp_path):
    results = open_results(invent(tmp_path / "r", "quick", "traffic=off", "security=http").path)
    assert shown(results.table("server", channel="client"))[:2] == [["server", "client (W)"], ["nginx", "1.00"]]


@pytest.mark.slow
def test_a_table_fits_its_column_in_a_paper_or_says_why_not(quick, troubled, tmp_path):
    quickly(
        "table",
        quick.path,
        "--rows",
        "server",
        "--columns",
        "security",
        "--baseline",
        "http",
        "--out",
        tmp_path / "a.tex",
    )
    troubled.table("tls", "security,payload", channel="server", out=tmp_path / "b.tex")
    paper = r"\documentclass[twocolumn]{article}\begin{document}\input{a}\par\input{b}\end{document}"
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-draftmode", paper]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "Overfull" not in done.stdout, done.stdout

    results = foreign(tmp_path / "r", {"digest": ["0123456789abcdef" * 4, "none"]})
    said = quickly("table", results.path, "--out", tmp_path / "c.tex").stderr
    assert "--width page" in said and "--width page" in (tmp_path / "c.tex").read_text()
    assert (
        "warning: the table"
        not in quickly("table", results.path, "--width", "page", "--out", tmp_path / "c.tex").stderr
    )


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--x securty", "--x: unknown factor 'securty'. Did you mean security?"),
        ("--x tls --by tls", "tls is named twice"),
        ("--x tls,payload", "one factor each"),
        ("--x tls --where payload=2k", "The choices are 1 KiB, 8 KiB, 64 KiB"),
        ("--x tls --where payload", "as in payload=1 KiB"),
        ("--x tls --where security=http --where tls=1.3", "no cell that has run has http, tls 1.3"),
        ("--x tls --where security=rsa-2048 --where payload=8k", "failed. The last reason: connection refused"),
        ("--x tls --channel wall", "unknown channel 'wall'"),
        ("--x tls --metric cipher_suite", "no chosen cell has a number for cipher_suite"),
        ("--x tls --baseline rsa-4096", "Write FACTOR=VALUE"),
        ("--x tls --baseline server=nginx", "no chosen cell differs"),
        ("--x tls --width 3", "with its unit"),
        ("--x tls --height 3cm", "--height leaves no room"),
        ("--x server", "Show less, as with --where security=rsa-2048 --where tls=1.2 --where 'payload=1 KiB'"),
        ("--x security --by payload --out figure.jpg", "End it in one of .pdf, .svg"),
    ],
)
def test_bad_input_is_named_with_its_remedy_and_nothing_is_written(troubled, tmp_path, monkeypatch, flags, said):
    monkeypatch.chdir(tmp_path)
    assert said in quickly("plot", troubled.path, "--out", "figure.pdf", *flags.split(), status=2).stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_a_figure_gives_its_numbers_and_a_table_gives_a_picture(quick, tmp_path):
    quickly("plot", quick.path, "--x", "security", "--by", "server", "--out", tmp_path / "plot.csv")
    for name in ("table.csv", "table.svg"):
        quickly("table", quick.path, "--rows", "security", "--columns", "server", "--out", tmp_path / name)
    assert (tmp_path / "plot.csv").read_text() == (tmp_path / "table.csv").read_text()
    drawn = re.findall("<!-- (.*) -->", (tmp_path / "table.svg").read_text())
    assert {entry for row in shown(quick.table("security", "server")) for entry in row} <= set(drawn)
    assert "(mJ, simulated)" in " ".join(drawn)


def test_a_folders_own_table_is_not_overwritten(quick):
    assert "own tables" in quickly("table", quick.path, "--out", quick.path / "cells.csv", status=2).stderr


def test_the_notebook_warns_as_the_commands_do(troubled):
    with pytest.warns(UserWarning, match="runs failed, and are left out"):
        troubled.table("payload")


def test_text_that_reads_as_a_number_is_selected_as_either(troubled):
    cells, runs = troubled.cells, troubled.runs
    newer = cells[cells.tls == "1.3"]
    assert len(newer) == 6
    for selected in (
        cells[cells.tls == 1.3],
        cells.query("tls == 1.3"),
        cells[cells.tls.isin([1.3])],
        cells[cells.tls > 1.2],
    ):
        assert selected.equals(newer)
    assert (cells.tls != 1.3).sum() == 9  # with plain HTTP, which has none
    assert (runs.sort_values("payload").query("status == 'ok'").tls == 1.2).sum() == 13
    assert list(runs[runs.run == 2].run) == ["0000002"]
    assert list(cells.groupby("tls").groups) == sorted(set(cells.tls.dropna().str.strip())) == ["1.2", "1.3"]


def test_a_ratio_that_the_meter_cannot_resolve_is_noted(tmp_path):
    def edit(runs):  # a coarse meter, which reads the same in every run
        costs = {"http": 0.002, "rsa-2048": 0.0100, "ecdsa-p256": 0.0098}
        return [with_limit(run, 0.001, server=costs[run.cell["security"]]) for run in runs]

    results = open_results(invent(tmp_path / "r", "quick", "server=nginx", edit=edit).path)
    table = results.table("security", channel="server", baseline="rsa-2048")
    assert "In 1 ratio, the difference is under the meter's detection limit." in table.table.notes
