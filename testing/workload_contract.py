"""What the runner, the manifest, `verify` and the report rely on in every workload."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from ..testbed.bench.opening import open_bench
from ..testbed.campaign.campaign import Campaign
from ..testbed.campaign.file import load_campaign
from ..testbed.campaign.opening import check_needs
from ..testbed.results.record import FORMAT, NO_METER, VIRTUAL, Manifest, NodeRecord
from ..testbed.results.rows import run_columns
from ..testbed.results.store import Store
from ..workloads.base import Workload
from ..workloads.description import Description
from ..workloads.protocol import Tallied
from ..workloads.values import AUTO, Cell, Value

_UNITS = {"bytes": "B", "seconds": "s", "bits": "bit", "cycles": "cycle", "joules": "J"}
_DEADLINE_SECONDS = 120


class DeclarationContract:
    """The part of `WorkloadContract` that runs no cell."""

    name: str
    campaign_text = ""  # the rest of the campaign file, after its `workload:`; without it, every factor's default

    @pytest.fixture
    def campaign(self, tmp_path: Path) -> Campaign:
        (path := tmp_path / "campaign.yml").write_text(f"workload: {self.name}\n{self.campaign_text}")
        return load_campaign(str(path))

    @pytest.fixture
    def workload(self, campaign: Campaign) -> Workload:
        return campaign.workload

    def test_its_factors_and_columns_have_plain_names_that_clash_with_nothing(self, campaign: Campaign) -> None:
        names = [each.name for each in (*campaign.workload.factors, *campaign.workload.columns)]
        assert [name for name in names if not re.fullmatch("[a-z][a-z0-9_]*", name)] == []
        columns = run_columns(_manifest(campaign))
        assert [name for name in columns if columns.count(name) > 1] == []

    def test_a_column_has_a_label_and_the_unit_that_its_name_says(self, workload: Workload) -> None:
        for column in workload.columns:
            assert column.label, column
            assert column.unit == _UNITS.get(column.name.rpartition("_")[2], column.unit), column

    def test_a_factor_reads_its_own_values_back(self, workload: Workload) -> None:
        for factor in workload.factors:
            for value in {factor.default, *factor.every} - {AUTO}:
                assert factor.read(str(value)) == value, factor.name

    def test_every_factor_that_it_refers_to_exists(self, workload: Workload) -> None:
        advisor = workload.advisor
        named = {workload.per_byte_factor, workload.concurrency_factor}
        named |= {*advisor.reads, advisor.size_factor, *advisor.preferred} if advisor else set()
        named |= set(workload.transfer_test.factors) if workload.transfer_test else set()
        factors = {factor.name: factor for factor in workload.factors}
        assert named - {None} <= factors.keys()
        if workload.baseline:
            name, value = workload.baseline
            assert factors[name].read(str(value)) == value

    def test_its_description_survives_the_manifest(self, campaign: Campaign) -> None:
        description = campaign.workload.describe()
        assert TypeAdapter(Description).validate_json(json.dumps(asdict(description))) == description
        assert list(description.factors) == list(campaign.factors)

    def test_it_plans_its_cells_with_programs_only_where_it_needs_a_node(self, campaign: Campaign) -> None:
        workload = campaign.workload
        for cell in campaign.cells:
            assert list(cell) == list(campaign.factors)
            assert workload.forecast(cell).batch_seconds > 0
        every = workload.programs(None)
        for role, programs in workload.programs(campaign.cells).items():
            assert role in (*workload.needs, *workload.roles, "controller", "capture")
            assert set(programs) <= set(every[role])

    def test_a_folder_with_no_run_gives_it_no_section_with_a_finding(self, campaign: Campaign, tmp_path: Path) -> None:
        from ..dashboards.report.build import study_of

        (out := tmp_path / "results").mkdir()
        (store := Store(out, _manifest(campaign))).begin()
        assert [each.title for each in campaign.workload.sections(study_of(store.folder)) if each.findings] == []

    def test_each_campaign_that_it_ships_is_its_own(self, workload: Workload) -> None:
        for path in workload.campaigns():
            assert load_campaign(str(path)).workload.name == self.name, path


class WorkloadContract(DeclarationContract):
    """Subclass it as `TestNAME`, and set `name`. The workload's package must be installed."""

    def test_each_cell_runs_and_its_raw_files_give_its_results_again(self, campaign: Campaign, tmp_path: Path) -> None:
        """On the virtual bench. As in a real run, a warm-up that is not counted comes before two loads that are."""
        workload = campaign.workload
        with open_bench(None, NO_METER) as bench:
            check_needs(campaign, bench)
            for number, cell in enumerate(campaign.workload_cells):
                (folder := tmp_path / str(number)).mkdir()
                with workload.prepare(bench, cell, 1, folder) as load:
                    results = load.probe() if load.probe_first else None
                    load.run(load.batch, _DEADLINE_SECONDS)
                    results = load.probe() if results is None else results
                    counts = [load.batch, 2 * load.batch]
                    loads = [load.run(count, _DEADLINE_SECONDS) for count in counts]
                for done in loads:
                    assert done.clock in (*bench, "controller")
                    assert done.start_ns < done.end_ns
                results = results | {"operations": sum(done.operations for done in loads)}
                results |= load.tally(len(counts)) if isinstance(load, Tallied) else {}
                assert results.keys() <= {"operations", *(column.name for column in workload.columns)}
                check_raw_files(workload, cell, folder, counts, results)


def check_raw_files(
    workload: Workload, cell: Cell, folder: Path, counts: Sequence[int], results: Mapping[str, Value | None]
) -> None:
    """They give the results again, and hold no secret, since results are shared."""
    assert workload.recompute(cell, folder, counts) == results
    for path in folder.iterdir():
        assert path.is_file(), "a run's folder holds only files"
        assert b"PRIVATE KEY" not in path.read_bytes(), path
        assert b"SSL SESSION" not in path.read_bytes(), path


def _manifest(campaign: Campaign) -> Manifest:
    nodes = {role: NodeRecord(role) for role in campaign.workload.roles}
    meters: dict[str, dict[str, Value]] = {role: {"meter": "simulated"} for role in nodes}
    return Manifest(FORMAT, "contract", "2026-01-01T00:00:00+00:00", "0", campaign.record(), VIRTUAL, nodes, meters)
