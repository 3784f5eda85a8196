"""What a section of the report is made of. All text is plain: whatever shows it does the escaping."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from matplotlib.figure import Figure

from ...testbed.results.formatting import Number
from .study import Study


@dataclass(frozen=True)
class Plot:
    name: str  # it is kept as figures/NAME.svg and .pdf
    caption: str
    figure: Figure


@dataclass(frozen=True)
class Table:
    name: str  # it is kept as tables/NAME.csv and .tex
    caption: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str | Number]]
    label_columns: int = 1  # those after them are set flush right, as numbers are
    notes: Sequence[str] = ()  # sentences that every export carries after the caption
    meter: str = ""  # for the CSV's column of that name


@dataclass(frozen=True)
class Section:
    title: str
    paragraphs: Sequence[str] = ()
    findings: Sequence[str] = ()  # sentences for the top of the page
    figures: Sequence[Plot] = ()
    tables: Sequence[Table] = ()
    leading: bool = False  # a workload's section comes before "What matters" if so, and else just after it


def build_sections(
    study: Study, builders: Iterable[Callable[[Study], Section | None]], *, leading: bool = False
) -> Iterator[Section]:
    """A builder gives None for a study that it does not suit."""
    return (replace(section, leading=leading) for build in builders if (section := build(study)))
