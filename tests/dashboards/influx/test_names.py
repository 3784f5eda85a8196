import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatewatt.dashboards.influx import schema
from gatewatt.dashboards.influx.names import factor_tags, typed_fields
from gatewatt.testbed.results.folder import Folder
from gatewatt.testbed.results.rows import run_row
from tests.dashboards.grafana.board import lines_of
from tests.dashboards.influx.servers import columns_of, conflicts
from tests.released.archives import unpack

ORIGIN = schema.Origin("virtual", "campaign", "id", "simulated")
REGION = schema.Region("0000001", "cell", "measured", "ok", "", 1, 2)

stems = st.sampled_from(["cipher", "joules", "wall_joules", "method", "time", "cell", "run", "mac", "_field", "a b=,"])
names = st.tuples(
    st.sampled_from(["", "", "factor_", "gatewatt.", "x" * 995]), stems, st.sampled_from(["", "", ".text", ".number"])
).map("".join)
rows = st.dictionaries(names, st.sampled_from([True, 1, 1.5, "word"]), max_size=12)


@settings(max_examples=30)
@given(st.lists(st.tuples(rows, rows), min_size=2, max_size=8))
def test_no_name_has_two_types_whatever_factors_and_columns_are_called(runs):
    lines = b"".join(
        schema.result(ORIGIN, REGION, cell, {"run": "1", **row})
        + schema.energy(ORIGIN, REGION, cell, "a", {"joules": 1})
        for cell, row in runs
    )
    assert conflicts(columns_of(lines)) == []


@pytest.mark.parametrize(
    ("factor", "in_result", "in_energy"),
    [
        ("cipher", "cipher", "cipher"),
        ("method", "method", "method"),
        ("gatewatt.rtt", "gatewatt.rtt", "gatewatt.rtt"),
        ("mac", "factor_mac", "mac"),
        ("wall_joules", "factor_wall_joules", "wall_joules"),
        ("meter", "factor_meter", "factor_meter"),
    ],
)
def test_a_factor_keeps_its_name_where_no_field_has_it(factor, in_result, in_energy):
    assert [*factor_tags("result", {factor: 1}), *factor_tags("energy", {factor: 1})] == [in_result, in_energy]


def test_a_renamed_factor_does_not_hide_another():
    assert factor_tags("result", {"mac": 1, "factor_mac": 2}) == {"factor_factor_mac": 1, "factor_mac": 2}


def test_a_column_keeps_its_name_if_no_factor_can_have_it():
    columns = {"wall_joules": 1, "mac": "SHA1", "cipher": "AES", "method": 2, "lux": 3, "lit": True, "resumed": "yes"}
    assert list(typed_fields("result", columns)) == [
        *("wall_joules", "mac", "gatewatt.cipher", "gatewatt.method", "lux.number", "lit.boolean", "resumed.text")
    ]


@pytest.mark.slow
def test_earlier_releases_campaigns_fit_one_database_under_the_names_that_they_had(tmp_path):
    for release in ("1", "1-method-2"):
        unpack(release, tmp_path / release)
    folders = [Folder(path.parent) for path in tmp_path.rglob("manifest.json")]
    assert {"web", "handshake", "primitive", "telemetry"} <= {folder.manifest.campaign.workload for folder in folders}
    columns = set().union(*(columns_of(lines_of(folder.path)) for folder in folders))
    assert conflicts(columns) == []

    runs = [(folder.manifest, run) for folder in folders for run in folder.counted_runs()]
    had = {name for manifest, run in runs for name, value in run_row(manifest, run).items() if value is not None}
    fields = {name for measurement, name, kind in columns if measurement == "result" and kind != "tag"}
    tags = {name for measurement, name, kind in columns if measurement == "result" and kind == "tag"}
    assert fields - had == {"time", "gatewatt.cipher", "gatewatt.method", "gatewatt.block"}
    assert had - fields - tags == {"method", "block"}
    assert [name for _, name, _ in columns if name.startswith("factor_") or name.endswith((".number", ".text"))] == []
