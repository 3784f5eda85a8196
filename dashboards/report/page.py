"""report.html: one file that needs nothing else."""

import base64
import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import jinja2

from ...testbed.results.folder import REPORT
from . import export, fitting
from .attachments import attach, gzip_url
from .explorer import explorer_data
from .images import image_url
from .opening import opening
from .section import Section
from .sections import all_sections
from .study import Study

_TEMPLATES = Path(__file__).with_name("templates")
_STYLESHEETS = ("style.css", "answer.css", "print.css")
_SCRIPTS = tuple(f"scripts/{name}.js" for name in ("statistics", "files", "words", "figure", "pair", "explorer"))
_MANY_ROWS = 40  # a longer table scrolls in a box of its own


def render(
    study: Study, workload_sections: Callable[[Study], Iterable[Section]], sheets: Mapping[str, bytes]
) -> dict[str, bytes]:
    """The figures, the tables, and last the page, by their paths in the results folder. The page holds `sheets` too."""
    files = {}
    with export.styled():
        sections = export.labelled(study, all_sections(study, workload_sections(study)))
        for plot in (plot for section in sections for plot in section.figures):
            files[f"figures/{plot.name}.svg"], files[f"figures/{plot.name}.pdf"] = export.svg_and_pdf(plot.figure)
    for table in (table for section in sections for table in section.tables):
        files[f"tables/{table.name}.csv"] = export.csv(table)
        files[f"tables/{table.name}.tex"] = export.latex(table).encode()
    return files | {REPORT: _page(study, sections, {**files, **sheets}).encode()}


def _page(study: Study, sections: Sequence[Section], files: Mapping[str, bytes]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    explorer = explorer_data(study)
    templates.filters["digest"] = _digest
    return templates.get_template("report.html.j2").render(
        study=study,
        sections=sections,
        opening=opening(study, sections),
        images={path: image_url(data) for path, data in files.items() if path.endswith(".svg")},
        attachments=attach(files),
        # In base 64, nothing in a user's text can end the element that holds it.
        explorer=explorer and gzip_url(json.dumps(explorer, separators=(",", ":")).encode()),
        style=_joined(_STYLESHEETS),
        script=script(),
        parts=lambda table: fitting.parts(export.with_real_minus(table)),
        most_rows=fitting.MAX_ROWS,
        many_rows=_MANY_ROWS,
    )


def script() -> str:
    return _joined(_SCRIPTS)


def _joined(names: Iterable[str]) -> str:
    return "\n".join((_TEMPLATES / name).read_text(encoding="utf-8") for name in names)


def _digest(source: str) -> str:
    """By which the page's security policy admits this style or script, and no other."""
    return f"sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}"
