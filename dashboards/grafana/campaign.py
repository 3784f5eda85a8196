"""The Campaign dashboard. Only runs that are ok have `energy` points, so no query can average a failed one in."""

from collections.abc import Mapping

from grafana_foundation_sdk.builders import barchart, dashboard, table
from grafana_foundation_sdk.models import common
from grafana_foundation_sdk.models.dashboard import VariableHide, VariableSort

from .parts import (
    ALL,
    CHOSEN_CELLS,
    ONE_CAMPAIGN,
    SOURCE,
    WITHOUT_TIME,
    Target,
    bars,
    campaign_board,
    matches,
    tag_in,
    tag_variable,
    transformation,
    variable,
)

_FROM = f'FROM "energy" WHERE {CHOSEN_CELLS} AND {matches("channel")}'
_NET = 'mean("net_joules_per_operation")'
_NOISE = (
    'count("below_joules_per_operation") AS "undetected"',  # only a run under its detection limit has this field
    'min("net_joules_per_operation") AS "least"',  # the first release wrote no limit, but its noise may be negative
    'sum("gatewatt.detected") AS "detected", count("net_joules_per_operation") AS "measured"',
)
# A count of no points is null, not 0, and fill(0) would also turn what is unknown into 0. InfluxDB 1 can test for that
# null, which serves the points of earlier releases. InfluxDB 3 cannot, so each run says if it was detected.
_DETECTED = '("detected" = "measured" OR ("undetected" > 0) != true) AND "least" > 0'
_UNDETECTED = '"undetected" > 0 OR "least" <= 0'
_LEFT_OUT = "Whatever holds a run under its detection limit is left out, and is in the table of those cells."


def build() -> dashboard.Dashboard:
    each_cell = f'FROM "energy" WHERE {CHOSEN_CELLS}', '"cell", "channel", "meter"'
    runs_and_total = {"runs": 'count("operations")', "J per operation": 'mean("joules_per_operation")'}
    net = {"J above idle per operation": _NET, "standard deviation": 'stddev("net_joules_per_operation")'}
    limit = {"detection limit of one run, J per operation": 'max("detection_limit_joules_per_operation")'}
    cells = _where(_DETECTED, runs_and_total | net, *each_cell)
    undetected = _where(_UNDETECTED, runs_and_total | limit, *each_cell)
    channels_joules = "/^${channel:regex}_(net_|detection_limit_)?joules$/"
    runs = (
        f'SELECT "run", "cell", "status", "operations", "seconds", {channels_joules} FROM "result" WHERE {ONE_CAMPAIGN}'
    )
    about = "Energy and throughput of one campaign. The report has the intervals."
    return (
        campaign_board("Campaign", "campaign", about, listed_in="result", filtered_in="energy")
        .with_variable(tag_variable("channel", "energy", ONE_CAMPAIGN))
        # Each channel has its own, and a joined log's differs from the campaign's.
        .with_variable(
            tag_variable("meter", "energy", ONE_CAMPAIGN, matches("channel")).hide(VariableHide.HIDE_VARIABLE)
        )
        .with_variable(_varied_factor("against").multi(True).include_all(True).current(ALL))
        .with_variable(_varied_factor("compare"))
        .with_panel(_against())
        .with_panel(_by_cell("Throughput: operations a second ($meter)", "operations_per_second", "ops"))
        .with_panel(
            _by_cell("Operations per mWh, idle power included: $channel ($meter)", "operations_per_mwh", "short")
        )
        .with_panel(_table("Cells", cells).description(_LEFT_OUT).with_transformation(WITHOUT_TIME))
        .with_panel(_table("Under the detection limit", undetected).with_transformation(WITHOUT_TIME))
        .with_panel(
            _table("Runs of every cell, earlier attempts included: $channel ($meter)", runs)
            .description("As in runs.csv. A net energy under the detection limit beside it is noise.")
            .filterable(True)
        )
    )


def _varied_factor(name: str) -> dashboard.QueryVariable:
    return variable(name, f'SELECT "tag" FROM "factor" WHERE {ONE_CAMPAIGN}').sort(VariableSort.DISABLED)


def _where(condition: str, columns: Mapping[str, str], source: str, groups: str) -> str:
    outer = ", ".join(f'"{name}"' for name in columns)
    return f"SELECT {outer} {_from_groups(condition, columns, source, groups)} GROUP BY {groups}"


def _from_groups(condition: str, columns: Mapping[str, str], source: str, groups: str) -> str:
    """Keeps or drops whole groups: leaving out only the runs that came out low would raise the mean."""
    inner = ", ".join([*(f'{function} AS "{name}"' for name, function in columns.items()), *_NOISE])
    return f"FROM (SELECT {inner} {source} GROUP BY {groups}) WHERE {condition}"


def _against() -> barchart.Panel:
    """Grafana repeats it for each factor that varies."""
    factor, series = tag_in("against"), tag_in("compare")
    has_it = f"{factor} != ''"  # a factor need not apply to every cell
    groups = _from_groups(_DETECTED, {"joules": _NET}, f"{_FROM} AND {has_it}", f"{factor}, {series}")
    query = f'SELECT "joules", {factor} AS "level", {factor} AS "order", {series} AS "series" {groups}'
    title = "Energy above idle per operation, against $against: $channel ($meter)"
    return (
        bars(title, f"Each bar is a mean over every factor that the filters leave open. {_LEFT_OUT}", query, "joule")
        # Tags are text, in which 1024 comes before 512. Words are no numbers, and stay in their order.
        .with_transformation(
            transformation("convertFieldType", conversions=[{"targetField": "order", "destinationType": "number"}])
        )
        .with_transformation(transformation("sortBy", sort=[{"field": "order"}]))
        .with_transformation(
            transformation(
                "groupingToMatrix", rowField="level", columnField="series", valueField="joules", emptyValue="null"
            )
        )
        # The matrix's columns inherit the name that the data source gave their values, and would all be "joules".
        .display_name("${__field.name}")
        .axis_soft_min(0)
        .repeat("against")
        .repeat_direction("h")
        .max_per_row(2)
        .span(24)
    )


def _by_cell(title: str, field: str, unit: str) -> barchart.Panel:
    query = f'SELECT mean("{field}") AS "{field}" {_FROM} GROUP BY "cell"'
    panel = bars(title, "The mean of each cell's runs.", query, unit)
    return panel.orientation(common.VizOrientation.HORIZONTAL).axis_soft_min(0).span(12)


def _table(title: str, query: str) -> table.Panel:
    return table.Panel().title(title).datasource(SOURCE).with_target(Target(query, resultFormat="table")).span(24)
