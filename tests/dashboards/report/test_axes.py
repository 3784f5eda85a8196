"""What a reader needs beside a figure's marks: ticks, a legend and a caption."""

import random
from dataclasses import replace

from matplotlib.figure import Figure

from gatewatt.dashboards.report import charts
from gatewatt.dashboards.report.build import study_of
from gatewatt.dashboards.report.lines import plain_logarithmic
from gatewatt.workloads.primitive.report import speed
from tests.dashboards.report.invented import invent


def labels(low, high):
    axes = Figure().add_subplot(xscale="log", xlim=(low, high))
    plain_logarithmic(axes.xaxis)
    return [label.get_text() for label in axes.get_xticklabels()]


def test_any_range_has_a_few_ticks_that_say_their_own_values():
    chance = random.Random(1)
    for _ in range(60):
        low = 10 ** chance.uniform(-3, 6)
        high = low * (1 + 10 ** chance.uniform(-2, 9))
        values = [float(text.replace(",", "")) for text in labels(low, high)]
        assert 3 <= len(set(values)) == len(values) <= 8, (low, high)
        assert low <= min(values) and max(values) <= high


def test_large_numbers_are_written_out_and_a_narrow_range_is_not_left_with_one_tick():
    assert labels(5e3, 2e6) == ["10,000", "100,000", "1,000,000"]
    assert labels(7.5, 10.5) == ["8", "9", "10"]


def test_a_legend_lists_sizes_from_the_smallest(tmp_path):
    def edit(runs):
        return [
            replace(run, results={"hardware": "none", "kernel_driver": "", "comparison_only": False}) for run in runs
        ]

    path = tmp_path / "sizes.yml"
    path.write_text("workload: primitive\nrepeats: 2\nfactors: {library: openssl, algorithm: sha-256, size: [512, 16]}")
    plot, _ = speed.section(study_of(invent(tmp_path / "r", str(path), edit=edit))).figures
    assert [text.get_text() for text in plot.figure.legends[0].get_texts()] == ["16 B", "512 B"]


def test_the_last_bar_figure_says_when_cells_are_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(charts, "MAX_BARS", 2)
    study = study_of(invent(tmp_path / "r", "quick", "repeats=2"))
    for figures, told in ((2, [False, True]), (3, [False] * 3)):
        monkeypatch.setattr(charts, "MAX_BAR_FIGURES", figures)
        plots = charts.plots(study, "energy", {"server": "server_net_joules_per_operation"}, "J")
        assert ["The rest are in the table alone." in plot.caption for plot in plots] == told
