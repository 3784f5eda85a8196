"""The sections that every report may have, one file for each topic."""

from collections.abc import Iterable

from ..section import Section, build_sections
from ..study import Study
from . import effects, energy, health, ranking, step_energy, work

_DETAIL = (
    energy.above_idle,
    energy.total,
    step_energy.section,
    work.section,
    energy.sensor_error,
    health.drift,
    health.runs,
)


def all_sections(study: Study, of_workload: Iterable[Section]) -> list[Section]:
    """In the page's order."""
    own = list(of_workload)
    return [
        *build_sections(study, [ranking.section]),
        *(section for section in own if section.leading),
        *build_sections(study, [effects.section]),
        *(section for section in own if not section.leading),
        *build_sections(study, _DETAIL),
    ]
