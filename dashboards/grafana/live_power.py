"""The Live power dashboard."""

from grafana_foundation_sdk.builders import dashboard, timeseries
from grafana_foundation_sdk.models import common
from grafana_foundation_sdk.models.dashboard import VariableRefresh

from .parts import SHOWN_TIME, SOURCE, Target, any_of, board, legend, matches, tag_variable

_CAMPAIGNS = f"{matches('bench')} AND {matches('campaign')}"
_WHERE = f"WHERE {_CAMPAIGNS} AND {matches('channel')} AND $timeFilter"
_GROUP = 'GROUP BY time($__interval), "campaign", "campaign_id", "channel", "meter" fill(null)'


def build() -> dashboard.Dashboard:
    variables = [
        any_of(tag_variable(name, "power_1s", time=SHOWN_TIME)).refresh(VariableRefresh.ON_TIME_RANGE_CHANGED)
        for name in ("bench", "campaign", "channel")
    ]
    mean, peak = ("mean", 'mean("mean_watts")'), ("peak", 'max("max_watts")')
    samples = _panel("Power, sample by sample", "watt", "power", ("mean", 'mean("watts")'), ("peak", 'max("watts")'))
    return (
        board("Live power", "power", "Each channel's power, with runs as regions.")
        .time("now-10m", "now")
        .refresh("5s")
        .timepicker(dashboard.TimePicker().refresh_intervals(["1s", "5s", "30s", "5m"]))
        .variables([*variables])
        .annotation(_regions("Runs", "=", "blue"))
        .annotation(_regions("Failed and unfinished runs", "!=", "red"))
        .with_panel(_panel("Power", "watt", "power_1s", mean, peak).span(24).height(11))
        .with_panel(_panel("Supply voltage", "volt", "power_1s", ("", 'mean("volts")')).decimals(3))
        .with_panel(_panel("Current", "amp", "power_1s", ("", 'mean("amps")')))
        .with_panel(_panel("Sample rate", "hertz", "power_1s", ("", 'mean("rate_hz")')).min(0))
        .with_panel(_panel("Gaps", "s", "power_1s", ("", 'sum("gap_seconds")')).min(0))
        .with_row(dashboard.Row("Raw samples (fold this row away before zooming out to hours)"))
        .with_panel(samples.interval("20ms").time_from("1m").span(24).height(11))
    )


def _panel(title: str, unit: str, measurement: str, *lines: tuple[str, str]) -> timeseries.Panel:
    """An empty step is null and is not bridged, so that a gap looks like one."""
    panel = timeseries.Panel().title(title).datasource(SOURCE).unit(unit).legend(legend()).span(12).height(8)
    for ref_id, (name, selection) in zip("AB", lines, strict=False):
        alias = f"$tag_channel {name}".strip() + " ($tag_meter)"
        panel.with_target(Target(f'SELECT {selection} FROM "{measurement}" {_WHERE} {_GROUP}', ref_id, alias=alias))
    return panel.interval("1s").span_nulls(False).show_points(common.VisibilityMode.AUTO)


def _regions(name: str, comparison: str, colour: str) -> dashboard.AnnotationQuery:
    # Newer versions of Grafana put the measurement's name before each column's, and older ones do not.
    columns = '"run", "label", "end_ms", "end_ms" AS "run.end_ms"'
    query = f"""SELECT {columns} FROM "run" WHERE {_CAMPAIGNS} AND "status" {comparison} 'ok' AND $timeFilter"""
    target = Target(query, "Anno", fromAnnotations=True, textColumn="label", timeEndColumn="run.end_ms", name=name)
    return dashboard.AnnotationQuery().name(name).datasource(SOURCE).icon_color(colour).enable(True).target(target)
