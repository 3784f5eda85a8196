"""Energy, bytes and latency for one reading."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from matplotlib.figure import Figure

from ....dashboards.report import tables
from ....dashboards.report.lines import COLOURS, WIDTH_INCHES
from ....dashboards.report.section import Plot, Section
from ....dashboards.report.study import Study
from ....testbed.results.formatting import Number, Row, extent, joule_unit, measured, plain
from ..factors import PROTOCOLS
from .shared import from_to, mean_of, name_of

_ENERGY = "client_net_joules_per_operation"
_MOST_BARS = 48

Measure = Callable[[Row], Number]


def section(study: Study) -> Section | None:
    if not (cells := [cell for cell in study.cells if cell["runs"]]):
        return None

    def repeated(column: str, scale: float = 1) -> Measure:
        return lambda cell: mean_of(study.repeats(cell, column), scale)

    def count(column: str) -> Measure:
        return lambda cell: tables.mean_count(study, cell, column)

    def client(cell: Row) -> Number:
        return measured(cell, _ENERGY, scale) if _ENERGY in cell else Number("")

    unit, scale = joule_unit(extent(cell, _ENERGY) for cell in cells)
    radio_unit, radio_scale = joule_unit(cell.get("radio_joules") for cell in cells)
    latency = f"latency ms{study.time_note}"
    main = {
        f"client {unit} above idle ({study.energy_label})": client,
        f"radio {radio_unit} (modelled)": repeated("radio_joules", radio_scale),
        "bytes": repeated("wire_bytes"),
        latency: repeated("latency_seconds", 1e3),
    }
    details: list[tables.Column] = [
        *((name.replace("_", " "), count(name)) for name in ("bytes_up", "bytes_down")),
        ("round trips", lambda cell: plain(cell["round_trips"], 1)),
    ]
    caption = "One reading that arrived" + (", with 95% intervals." if study.repeated else ", from single runs.")
    table = tables.cell_table(study, "reading", caption, [*main.items(), ("lost", partial(_lost, study)), *details])
    about = (
        "A reading is one message from the device (the client) that reached the server. Its bytes are whole Ethernet "
        "frames, in both directions. Its latency is the time from starting to send it, including any new connection, "
        "until it is acknowledged. At qos 0 nothing is acknowledged, so there is no latency. A connection that is "
        "kept alive is already open, so its figures include any keep-alive messages, but no handshake."
    )
    if any(cell.get("radio_joules") for cell in cells):
        about += " The radio's energy is for the interval that was measured, and no other figure includes it."
    sentences = [
        (f"costs {study.subject('client')} {{}}", unit, client),
        ("makes {} of traffic", "B", main["bytes"]),
        (f"takes {{}} to be acknowledged{study.time_note}", "ms", main[latency]),
    ]
    shown = {label: show for label, show in main.items() if any(str(show(cell)) for cell in cells)}
    which = f" The first {_MOST_BARS} of {len(cells)} cells." if len(cells) > _MOST_BARS else ""
    plot = Plot("reading", f"One reading. {study.whiskers}{which}", _figure(study, cells[:_MOST_BARS], shown))
    return Section(
        "What a reading costs",
        [about],
        [line for each in sentences for line in _range(study, cells, *each)],
        [plot],
        [table],
    )


def _lost(study: Study, cell: Row) -> Number:
    lost, sent = (sum(study.repeats(cell, name)) for name in ("readings_lost", "readings_sent"))
    return Number(f"{lost} of {sent}", lost / sent, unit="shares of 1") if lost else Number("")


def _range(study: Study, cells: Sequence[Row], predicate: str, unit: str, show: Measure) -> Iterator[str]:
    """Over the secured cells, if there are several."""
    secured = [cell for cell in cells if cell["tls"]]
    subject, compared = ("A secured reading", secured) if len(secured) > 1 else ("A reading", cells)
    amounts = [(show(cell), name_of(study, cell)) for cell in compared if show(cell).value is not None]
    if amounts := sorted(amounts, key=lambda each: each[0].limit or each[0].value or 0):
        ends = (f"{amount}{f' {unit}' * (amount.limit is None)} ({name})" for amount, name in (amounts[0], amounts[-1]))
        yield f"{subject} {predicate.format(from_to(ends))}."


def _figure(study: Study, cells: Sequence[Row], measures: Mapping[str, Measure]) -> Figure:
    figure = Figure(figsize=(1.25 * WIDTH_INCHES, 1 + 0.2 * len(cells)), layout="constrained")
    grid = figure.subplots(1, len(measures), sharey=True, squeeze=False)[0]
    for axes, (label, show) in zip(grid, measures.items(), strict=True):
        for row, cell in enumerate(cells):
            if (amount := show(cell)).limit is not None:
                axes.text(0, row, f" {amount}", va="center", size="small")
            elif amount.value is not None:
                axes.barh(row, amount.value, 0.7, color=COLOURS[PROTOCOLS.index(cell["protocol"])])
                if amount.low is not None and amount.high is not None:
                    axes.hlines(row, amount.low, amount.high, color="black", linewidth=0.8)
        axes.set_xlabel(label.replace(" (", "\n("))
        axes.set_xlim(0, None)
        axes.grid(axis="x", alpha=0.25)
    grid[0].set_yticks(range(len(cells)), [name_of(study, cell) for cell in cells], size="small", parse_math=False)
    grid[0].set_ylim(len(cells) - 0.5, -0.5)
    return figure
