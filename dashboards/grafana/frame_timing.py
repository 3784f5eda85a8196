"""The Frame timing dashboard."""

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
    tag_in,
    tag_variable,
)

_STEPS = (
    "tcp_handshake",
    "client_hello",
    "server_hello",
    "certificate",
    "server_key_exchange",
    "server_hello_done",
    "client_key_exchange",
    "server_change_cipher_spec",
    "first_data",
    "last_data",
    "close",
)
_FROM = f'FROM "connection" WHERE {CHOSEN_CELLS} AND {matches("capture")}'
_MEDIANS = ", ".join(f'median("{step}") AS "{step}"' for step in _STEPS)


def build() -> dashboard.Dashboard:
    groups = f'{tag_in("compare")}, "tls_version", "cipher_suite"'
    suites = f'SELECT count("frames") AS "connections", {_MEDIANS} {_FROM} GROUP BY {groups}'
    steps = table.Panel().title("Steps by $compare and suite: median seconds from the first frame")
    steps.datasource(SOURCE).with_target(Target(suites, resultFormat="table")).with_transformation(WITHOUT_TIME)
    spread = ", ".join(f'percentile("last_frame", {share}) AS "{share}th percentile"' for share in (50, 90, 99))
    return (
        campaign_board(
            "Frame timing", "frames", "When each step of a connection crossed the wire.", "connection", "connection"
        )
        # A probe's connections come one at a time and a full capture's under load, so they are never mixed.
        .with_variable(tag_variable("capture", "connection", ONE_CAMPAIGN))
        .with_variable(factor_variable("compare", "connection"))
        .with_panel(steps.span(24).height(8))
        .with_panel(_by_cell("Handshake steps: median time from the first frame", _MEDIANS, "s").span(24).height(14))
        .with_panel(_by_cell("Length of a connection", spread, "s"))
        .with_panel(_by_cell("Bytes on the wire in a connection", 'median("bytes") AS "median"', "bytes"))
    )


def _by_cell(title: str, selection: str, unit: str) -> barchart.Panel:
    panel = bars(title, "", f'SELECT {selection} {_FROM} GROUP BY "cell"', unit)
    return panel.show_value(common.VisibilityMode.NEVER).axis_soft_min(0).span(12)
