"""The top of the page, which templates/answer.html.j2 lays out."""

from collections.abc import Sequence
from dataclasses import dataclass

from .answer import Answer, answer
from .notices import warnings
from .picture import Picture, picture
from .section import Section
from .study import Study


@dataclass(frozen=True)
class Opening:
    answer: Answer
    warnings: Sequence[str]
    picture: Picture | None
    findings: Sequence[tuple[int, Section]]  # the sections that have any, each with its number


def opening(study: Study, sections: Sequence[Section]) -> Opening:
    with_findings = [(number, section) for number, section in enumerate(sections, 1) if section.findings]
    return Opening(answer(study), list(warnings(study)), picture(study), with_findings)
