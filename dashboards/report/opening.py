"""The top of the page, which templates/answer.html.j2 lays out."""

from collections.abc import Sequence
from dataclasses import dataclass

from .notices import warnings
from .section import Section
from .study import Study


@dataclass(frozen=True)
class Opening:
    warnings: Sequence[str]
    findings: Sequence[str]


def opening(study: Study, sections: Sequence[Section]) -> Opening:
    return Opening(list(warnings(study)), [finding for section in sections for finding in section.findings])
