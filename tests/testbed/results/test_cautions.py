from dataclasses import replace

import pytest

from gatewatt.dashboards.report.build import study_of
from gatewatt.dashboards.report.notices import warnings
from gatewatt.testbed.cli.compare import compare
from gatewatt.testbed.results.record import MachineLoad
from tests.dashboards.report.invented import invent
from tests.testbed.results.calling import call

BUSY = {"machines": {"server": MachineLoad(2, 39), "client": MachineLoad(1, 0)}}


def folder_with(path, **changes):
    def edit(runs):
        return [replace(run, **changes) if run.cell["security"] == "http" else run for run in runs]

    return invent(path, "quick", "server=nginx", edit=edit)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (BUSY, "busy in 5 of 15 runs (server): other programs took up to 2% of its CPU time, and up to 39% was stolen"),
        ({"method": 2}, "10 by method 1 and 5 by method 2"),
        ({"files": {}}, "nothing checked 5 of 15 runs on the wire"),
        ({"base_idle_watts": {"server": 0.88, "client": 1.0}}, "the server idled up to 120 mW (simulated) higher"),
        ({"tail_seconds": 1.5}, "in 5 of 15 runs, for up to 1.50 s"),
    ],
)
def test_each_is_said_once_with_its_figures(tmp_path, changes, words):
    (warning,) = warnings(study_of(folder_with(tmp_path / "r", **changes)))
    assert words in warning


def test_what_is_slight_is_not_mentioned(tmp_path):
    slight = {"machines": {"server": MachineLoad(3, 1)}, "base_idle_watts": {"server": 0.995}, "tail_seconds": 0.01}
    assert list(warnings(study_of(folder_with(tmp_path / "r", **slight)))) == []


def test_compare_names_the_busy_folder_and_a_change_of_method(tmp_path):
    before, after = folder_with(tmp_path / "a").path, folder_with(tmp_path / "b", method=2, **BUSY).path
    said = call(compare, before, after).stderr
    assert f"{after}: the machine was busy in 5 of 15 runs" in said and f"{before}: the machine" not in said
    assert f"{before} was measured by method 1, and {after} by method 1 and method 2" in said
    assert "warning" not in call(compare, before, before).stderr


def test_methods_that_take_idle_alike_mix_without_a_warning(tmp_path):
    def folder(name, method_of):
        def edit(runs):
            return [replace(run, method=method_of(run)) for run in runs]

        return invent(tmp_path / name, "quick", "server=nginx", edit=edit)

    before, mixed = folder("a", lambda run: 2), folder("b", lambda run: 2 + run.repeat % 2)
    assert list(warnings(study_of(mixed))) == []
    assert "warning" not in call(compare, before.path, mixed.path).stderr
