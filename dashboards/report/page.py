"""report.html: one file that needs nothing else."""

import base64
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import jinja2

from . import export
from .opening import opening
from .section import Section
from .sections import all_sections
from .study import Study

_OPEN_ROWS = 40  # a longer table starts folded
_MAX_ROWS = 2000


def render(study: Study, workload_sections: Callable[[Study], Iterable[Section]]) -> Iterator[tuple[str, bytes]]:
    """The page, its figures and its tables, by their paths in the results folder."""
    with export.styled():
        sections = export.labelled(study, all_sections(study, workload_sections(study)))
        drawn = {plot.name: export.svg_and_pdf(plot.figure) for section in sections for plot in section.figures}
    for name, (svg, pdf) in drawn.items():
        yield f"figures/{name}.svg", svg
        yield f"figures/{name}.pdf", pdf
    for table in (table for section in sections for table in section.tables):
        yield f"tables/{table.name}.csv", export.csv(table)
        yield f"tables/{table.name}.tex", export.latex(table).encode()
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    page = templates.get_template("report.html.j2").render(
        study=study,
        sections=sections,
        images={name: base64.b64encode(svg).decode() for name, (svg, _) in drawn.items()},
        opening=opening(study, sections),
        open_rows=_OPEN_ROWS,
        most_rows=_MAX_ROWS,
    )
    yield "report.html", page.encode()
