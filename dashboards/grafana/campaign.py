"""The Campaign dashboard. Only runs that are ok have `energy` points, so no query can average a failed one in."""

from grafana_foundation_sdk.builders import barchart, dashboard, table
from grafana_foundation_sdk.models import common

from .parts import (
    CHOSEN_CELLS,
    ONE_CAMPAIGN,
    SOURCE,
    WITHOUT_TIME,
    Target,
    bars,
    campaign_board,
    factor_variable,
    matches,
    tag_variable,
    transformation,
)

_FROM = f'FROM "energy" WHERE {CHOSEN_CELLS} AND {matches("channel")}'
_NET = 'mean("net_joules_per_operation")'


def build() -> dashboard.Dashboard:
    cells = (
        f'SELECT count("operations") AS "runs", {_NET} AS "J above idle per operation", '
        'stddev("net_joules_per_operation") AS "standard deviation", mean("joules_per_operation") AS "J per operation" '
        f'FROM "energy" WHERE {CHOSEN_CELLS} GROUP BY "cell", "channel", "meter"'
    )
    runs = f'SELECT "run", "cell", "status", "operations", "seconds", /_joules$/ FROM "result" WHERE {CHOSEN_CELLS}'
    return (
        campaign_board("Campaign", "campaign", "Energy and throughput of one campaign. The report has the intervals.")
        .with_variable(tag_variable("channel", "energy", ONE_CAMPAIGN))
        .with_variable(factor_variable("compare", "security"))
        .with_panel(_against("payload"))
        .with_panel(_against("clients"))
        .with_panel(_by_cell("Throughput: operations a second", "operations_per_second", "ops"))
        .with_panel(_by_cell("Requests per mWh, idle power included: $channel ($meter)", "operations_per_mwh", "short"))
        .with_panel(_table("Cells ($meter)", cells).with_transformation(WITHOUT_TIME))
        .with_panel(_table("Runs, earlier attempts included ($meter)", runs))
    )


def _against(factor: str) -> barchart.Panel:
    def convert(kind: str) -> dict[str, str]:
        return {"targetField": factor, "destinationType": kind}

    has_it = f"\"{factor}\" != ''"  # or Grafana would read a cell without the factor as one at 0
    query = f'SELECT {_NET} AS "joules" {_FROM} AND {has_it} GROUP BY "{factor}", "${{compare:raw}}"'
    title = f"Energy above idle per request, against {factor}: $channel ($meter)"
    return (
        bars(title, "Each bar is a mean over every factor that the filters leave open.", query, "joule")
        # Tags are text, in which 1024 comes before 512.
        .with_transformation(transformation("convertFieldType", conversions=[convert("number")]))
        .with_transformation(transformation("sortBy", sort=[{"field": factor}]))
        .with_transformation(transformation("convertFieldType", conversions=[convert("string")]))
        .with_transformation(
            transformation(
                "groupingToMatrix", rowField=factor, columnField="$compare", valueField="joules", emptyValue="null"
            )
        )
        # The matrix's columns inherit the name that the data source gave their values, and would all be "joules".
        .display_name("${__field.name}")
        .axis_soft_min(0)
        .span(12)
    )


def _by_cell(title: str, field: str, unit: str) -> barchart.Panel:
    query = f'SELECT mean("{field}") AS "{field}" {_FROM} GROUP BY "cell"'
    panel = bars(title, "The mean of each cell's runs.", query, unit)
    return panel.orientation(common.VizOrientation.HORIZONTAL).axis_soft_min(0).span(12)


def _table(title: str, query: str) -> table.Panel:
    return table.Panel().title(title).datasource(SOURCE).with_target(Target(query, resultFormat="table")).span(24)
