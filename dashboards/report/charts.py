"""Choosing figures from the factors that a campaign has: lines against a number if there is one, or else bars."""

from collections.abc import Iterator, Mapping, Sequence

from ...testbed.results.formatting import Row, extent
from .bars import bar_figure
from .lines import DASHES, Panel, line_figure
from .section import Plot
from .study import Study
from .tables import limit_key

MAX_BARS, MAX_BAR_FIGURES, MAX_PANELS = 36, 4, 24

_MIN_POINTS_FOR_LINE = 3


def plots(study: Study, name: str, columns: Mapping[str, str], label: str, scale: float = 1) -> list[Plot]:
    """`columns` gives, for each channel or other title, its column of cells.csv."""
    cells = [
        cell
        for cell in study.cells
        if not cell["runs"] or any(extent(cell, each) is not None for each in columns.values())
    ]
    if not study.generic_figures or not any(cell["runs"] for cell in cells):
        return []
    x = _numeric_factor(study, cells)
    draw = _lines(study, cells, x, columns, label, scale) if x else _bars(study, cells, columns, label, scale)
    return [Plot(f"{name}{plot.name}", plot.caption, plot.figure) for plot in draw]


def _numeric_factor(study: Study, cells: Sequence[Row]) -> str | None:
    """The one with the most values, of those that every cell has."""
    counts = {
        name: len(values)
        for name in study.varied
        if all(type(value) in (int, float) for value in study.factors[name])
        and None not in (values := {cell[name] for cell in cells})
        and all(map(study.description.factor(name).is_number, values))
    }
    best = max(counts, key=counts.__getitem__, default=None)
    return best if best and counts[best] >= _MIN_POINTS_FOR_LINE else None


def _bars(study: Study, cells: Sequence[Row], columns: Mapping[str, str], label: str, scale: float) -> Iterator[Plot]:
    starts = range(0, len(cells), MAX_BARS)
    for number, start in enumerate(starts[:MAX_BAR_FIGURES], 1):
        part = cells[start : start + MAX_BARS]
        which = f" Cells {start + 1} to {start + len(part)} of {len(cells)}." if len(starts) > 1 else ""
        if number == MAX_BAR_FIGURES < len(starts):
            which += " The rest are in the table alone."
        caption = f"{label}. {study.whiskers}{which} {limit_key(part)}".strip()
        yield Plot(f"-{number}" if number > 1 else "", caption, bar_figure(study, part, columns, label, scale))


def _lines(
    study: Study, cells: Sequence[Row], x: str, columns: Mapping[str, str], label: str, scale: float
) -> Iterator[Plot]:
    others = sorted((name for name in study.varied if name != x), key=lambda name: name != study.leading_factor)
    levels = {name: list(dict.fromkeys(cell[name] for cell in cells if cell[name] is not None)) for name in others}
    lined = others[:1] + [name for name in others[1:] if len(levels[name]) <= len(DASHES)][:1]
    series = {name: levels[name] for name in lined}
    facets = _facets(study, cells, [name for name in others if name not in lined])
    caption = f"{label}, against {x}. {study.whiskers}"
    if len(facets) == 1:
        panels = [Panel(title, cells, column) for title, column in columns.items()]
        yield Plot("", caption, line_figure(study, panels, x, series, label, scale=scale, same_scale=True))
        return
    if len(facets) > MAX_PANELS:
        caption += f" The first {MAX_PANELS} of {len(facets)} panels; the table has every cell."
    for title, column in columns.items():
        panels = [Panel(words, rows, column) for words, rows in facets[:MAX_PANELS]]
        titled = f"{title}: {label}" if title else label
        across = 2 if len(panels) <= 4 else 3 if len(panels) in (5, 6, 9) else 4
        figure = line_figure(study, panels, x, series, titled, across=across, scale=scale, same_scale=True)
        yield Plot(f"-{_file_name(title)}" if title else "", f"{title}: {caption}" if title else caption, figure)


def _facets(study: Study, cells: Sequence[Row], factors: Sequence[str]) -> list[tuple[str, list[Row]]]:
    """A cell to which a factor does not apply, as plain HTTP has no cipher, is drawn beside each of its values."""
    groups: dict[tuple[object, ...], list[Row]] = {}
    for cell in cells:
        groups.setdefault(tuple(cell[name] for name in factors), []).append(cell)
    partial_keys = [key for key in groups if None in key]
    facets = {key: list(rows) for key, rows in groups.items()}
    for partial in partial_keys:
        matches = [
            key for key in groups if key != partial and all(a in (None, b) for a, b in zip(partial, key, strict=True))
        ]
        for key in matches:
            if key in facets:
                facets[key] += groups[partial]
        if matches:
            del facets[partial]
    ordered = sorted(
        facets, key=lambda key: [(0, each, "") if isinstance(each, int | float) else (1, 0, str(each)) for each in key]
    )
    return [(study.format_cell(dict(zip(factors, key, strict=True))), facets[key]) for key in ordered]


def _file_name(title: str) -> str:
    return "".join(character if character.isalnum() else "_" for character in title)
