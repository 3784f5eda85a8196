"""The radio's modelled energy, beside the client's."""

from collections.abc import Iterator

from ....testbed.results import statistics
from ....testbed.results.cells import columns
from ....testbed.results.formatting import Number, Row, joule_unit, measured, plain
from .. import tables
from ..section import Section
from ..study import Study


def sections(study: Study) -> Iterator[Section]:
    joules, wakeups = map(study.description.own_name, ("radio_joules", "radio_wakeups"))
    if all(cell[joules] is None for cell in study.cells):
        return
    unit, scale = joule_unit(cell[joules] for cell in study.cells)

    def modelled(cell: Row) -> Number:
        values = study.repeats(cell, joules)
        return measured(columns(joules, statistics.mean(values) if values else None), joules, scale)

    energies, own_unit, own_scale = tables.energy_columns(study, net=True)
    shown: list[tables.Column] = [
        (f"radio {unit} (modelled)", modelled),
        ("wake-ups (modelled)", lambda cell: plain(cell[wakeups], 2)),
    ]
    if client := energies.get("client"):
        heading = f"client {own_unit} above idle ({study.energy_label})"
        shown.append((heading, lambda cell: measured(cell, client, own_scale)))
    about = (
        f"This is what a radio would spend to carry one {study.operation}, at the pace that was measured. It covers "
        "waking up, sending, and staying awake for a while afterwards. No radio was measured: a model was applied to "
        "the captured traffic, and no other figure includes the result. Do not add it to a meter that already powers "
        "the modem. The intervals show only how the repeats differed; a real radio and network may differ far more."
    )
    table = tables.cell_table(study, "radio", f"The radio's modelled energy per {study.operation}.", shown)
    yield Section("The radio (modelled)", [about], tables=[table])
