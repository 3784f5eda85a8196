"""The primitive workload's sections, after Kietzmann et al. (2021) and Yu (2010)."""

from collections.abc import Iterator
from dataclasses import replace

from ....dashboards.report.section import Section, build_sections
from ....dashboards.report.study import Study
from ...firmware.boards import LINUX
from ..libraries import ATECC608
from . import counts, hardware, memory, phases, secure_element, speed, studies

_EVERYWHERE = (speed.section, hardware.section, phases.section, memory.section)
_ON_A_DEVICE = (counts.section, counts.what_fits, studies.section, *_EVERYWHERE)


def sections(study: Study) -> Iterator[Section]:
    """Each target has its own, as has a secure element, since their costs are not to be ranked together."""
    if not study.channels:  # until a log is joined, the times are shown and every energy is empty
        empty = {f"_net_joules_per_{per}{end}": None for per in ("operation", "byte") for end in ("", "_low", "_high")}
        study = replace(study, channels=[""], cells=[{**cell, **empty} for cell in study.cells])
    in_chips = [cell for cell in study.cells if cell["library"] == ATECC608]
    yield from build_sections(replace(study, cells=in_chips), [secure_element.section], leading=True)
    study = replace(study, cells=[cell for cell in study.cells if cell["library"] != ATECC608])
    for target in dict.fromkeys(cell.get("target", LINUX) for cell in study.cells):
        builders = _EVERYWHERE if target == LINUX else _ON_A_DEVICE
        for section in build_sections(_only(study, target), builders, leading=True):
            yield section if target == LINUX else _for_target(section, target)


def _only(study: Study, target: str) -> Study:
    points = [each for each in study.analyses.get("break_even", ()) if each.hardware.get("target", LINUX) == target]
    cells = [cell for cell in study.cells if cell.get("target", LINUX) == target]
    return replace(study, cells=cells, analyses={**study.analyses, "break_even": points})


def _for_target(section: Section, target: str) -> Section:
    core = f"Cortex-{target.removeprefix('cortex-').upper()}"
    return replace(
        section,
        title=f"{core}: {section.title[0].lower()}{section.title[1:]}",
        figures=[replace(plot, name=f"{target}-{plot.name}") for plot in section.figures],
        tables=[replace(table, name=f"{target}-{table.name}") for table in section.tables],
    )
