"""What the dashboards share, and what the SDK lacks for InfluxDB."""

from typing import Any

from grafana_foundation_sdk.builders import barchart, common, dashboard
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.cog.variants import Dataquery
from grafana_foundation_sdk.models import common as common_models
from grafana_foundation_sdk.models import dashboard as models

from ..influx.names import OWN_TAGS

UID = "gatewatt"
SOURCE = common_models.DataSourceRef(type_val="influxdb", uid=UID)
# Without a time range, InfluxDB 3 lists only the tags of the last 24 hours.
ALL_TIME, SHOWN_TIME = "time >= 0", "time >= ${__from}ms AND time <= ${__to}ms"
_FILTERS = {"factor": "value", "factor2": "value2", "factor3": "value3"}  # variables: a tag, and its chosen values
ALL = models.VariableOption(text="All", value="$__all")


class Target(Dataquery, Builder[Dataquery]):
    """A raw InfluxQL query. The SDK has no builder for InfluxDB."""

    def __init__(self, query: str, ref_id: str = "A", **options: object) -> None:
        self._content = {"refId": ref_id, "query": query, "rawQuery": True, "resultFormat": "time_series", **options}

    def build(self) -> Dataquery:
        return self

    def to_json(self) -> dict[str, object]:
        return {"datasource": SOURCE, **self._content}


def tag_in(variable: str) -> str:
    """The tag that a variable names, in quotes."""
    return f"${{{variable}:doublequote}}"


def matches(variable: str, tag: str = "") -> str:
    """The regex format escapes whatever a campaign is called.

    The tag must exist: in InfluxDB 3, not even `.*` matches one that no point has.
    """
    tag = tag or f'"{variable}"'
    return f"{tag} =~ /^${{{variable}:regex}}$/"


ONE_CAMPAIGN = matches("campaign_id")
CHOSEN_CELLS = " AND ".join([ONE_CAMPAIGN, *(matches(values, tag_in(tag)) for tag, values in _FILTERS.items())])


def board(title: str, name: str, description: str) -> dashboard.Dashboard:
    others = dashboard.DashboardLink("gatewatt").type(models.DashboardLinkType.DASHBOARDS).tags([UID])
    made = dashboard.Dashboard(f"gatewatt: {title}").uid(f"{UID}-{name}").description(description)
    return made.tags([UID]).link(others).tooltip(models.DashboardCursorSync.CROSSHAIR).timezone("browser")


def variable(name: str, query: str) -> dashboard.QueryVariable:
    made = dashboard.QueryVariable(name).datasource(SOURCE).query(query).definition(query)
    return made.refresh(models.VariableRefresh.ON_DASHBOARD_LOAD).sort(models.VariableSort.NATURAL_ASC)


def tag_variable(
    name: str, measurement: str, *conditions: str, tag: str = "", time: str = ALL_TIME
) -> dashboard.QueryVariable:
    tag = tag or f'"{name}"'
    where = " AND ".join([*conditions, time])
    return variable(name, f'SHOW TAG VALUES FROM "{measurement}" WITH KEY = {tag} WHERE {where}')


def any_of(made: dashboard.QueryVariable) -> dashboard.QueryVariable:
    """`.*` also matches a cell to which the factor does not apply."""
    return made.multi(True).include_all(True).all_value(".*").current(ALL)


def factor_variable(name: str, measurement: str) -> dashboard.QueryVariable:
    """Offers the campaign's factors, and `cell`, which every campaign has."""
    made = variable(name, f'SHOW TAG KEYS FROM "{measurement}" WHERE {ONE_CAMPAIGN} AND {ALL_TIME}')
    made.regex(f"/^(?!(?:{'|'.join(tag for tag in OWN_TAGS if tag != 'cell')})$).*/")
    return made.current(models.VariableOption(text="cell", value="cell"))


def campaign_board(title: str, name: str, description: str, listed_in: str, filtered_in: str) -> dashboard.Dashboard:
    """Shows one whole campaign, filtered by its factors. A time range could silently leave runs out, so it has none."""
    variables = [
        tag_variable("campaign", listed_in),
        tag_variable("campaign_id", listed_in, matches("campaign")).label("id"),
    ]
    for index, (tag, values) in enumerate(_FILTERS.items()):
        variables.append(factor_variable(tag, filtered_in).label("and" if index else "where"))
        variables.append(any_of(tag_variable(values, filtered_in, ONE_CAMPAIGN, tag=tag_in(tag))).label("is"))
    made = board(title, name, description).timepicker(dashboard.TimePicker().hidden(True))
    return made.variables([*variables]).refresh("1m")


def legend() -> common.VizLegendOptions:
    shown = common.VizLegendOptions().show_legend(True).display_mode(common_models.LegendDisplayMode.LIST)
    return shown.placement(common_models.LegendPlacement.BOTTOM)


def transformation(name: str, **options: Any) -> models.DataTransformerConfig:
    return models.DataTransformerConfig(id_val=name, options=options)


WITHOUT_TIME = transformation("organize", excludeByName={"Time": True})


def bars(title: str, description: str, query: str, unit: str) -> barchart.Panel:
    panel = barchart.Panel().title(title).description(description).datasource(SOURCE).unit(unit).legend(legend())
    return panel.with_target(Target(query, resultFormat="table")).with_transformation(WITHOUT_TIME).height(10)
