"""What each cell's operations cost."""

from ....testbed.results.formatting import extent, withheld
from .. import charts, tables
from ..section import Section
from ..study import Study


def above_idle(study: Study) -> Section | None:
    about = (
        f"This is what one more {study.operation} costs a device that is switched on anyway. It is the energy measured "
        "during the work, less what the device would have drawn at rest in the same time."
    )
    columns = tables.energy_columns(study, net=True)[0].values()
    if any(withheld(cell, column) for cell in study.cells for column in columns):
        about += (
            " Some energies are too small to tell from the noise of the idle power. For those, the table gives the "
            "detection limit, and the figure draws an arrow. cells.csv keeps the measured number."
        )
    return _section(study, "Energy above idle", about, net=True) if study.loaded else None


def total(study: Study) -> Section | None:
    about = "This is all that the meter saw during the work, idle power included. A slow choice therefore costs more."
    if study.shared_cores and not all(map(study.is_emulated, study.cells)):
        about += " On the virtual bench, any other program that slows a run down also raises its total."
    return _section(study, "Total energy", about, net=False)


def sensor_error(study: Study) -> Section | None:
    table = tables.error_table(study)
    about = (
        "The intervals on this page show only how much the repeats differ. A sensor can also read too high or too low "
        "in every run, and the table gives the worst case from its data sheet and its shunt resistor's tolerance. "
        "More repeats do not shrink this error, but it mostly cancels when two choices are compared."
    )
    return Section("Sensor error", [about], tables=[table]) if table.rows else None


def _section(study: Study, title: str, about: str, *, net: bool) -> Section | None:
    columns, unit, scale = tables.energy_columns(study, net=net)
    if not any(extent(cell, column) is not None for cell in study.cells for column in columns.values()):
        return None
    table = tables.energy_table(study, net=net)
    label = f"{unit} per {study.operation}, {'above idle' if net else 'total'} ({study.energy_label})"
    return Section(title, [about], figures=charts.plots(study, table.name, columns, label, scale), tables=[table])
