"""A table as a picture, for a slide or a word processor. It has the lines and columns that its LaTeX has."""

from itertools import accumulate

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D

from ....power.errors import BadInput
from ....testbed.results.formatting import printable
from .. import export
from ..latex_table import Layout
from ..latex_text import ems
from ..wrapping import wrap

_FONT = "STIXGeneral"  # it comes with matplotlib, and is narrower than the font that the layout was made for
_NOTE_SIZE, _MARGIN = 8, 2


def picture(layout: Layout, format: str) -> bytes:
    if layout.misfit:
        raise BadInput("the table does not fit one picture. Give a larger --width, or fewer cells with --where.")
    width = layout.room_points - 2 * _MARGIN
    notes = wrap(printable(" ".join(layout.about)), width / _NOTE_SIZE, ems, cut=True)
    height = layout.height_points + (_NOTE_SIZE + 1) * len(notes) + 3 * _MARGIN
    with export.styled():
        figure = Figure(figsize=(layout.room_points / 72.27, height / 72.27))
        downwards = (
            Affine2D().translate(_MARGIN, -height + _MARGIN).scale(1 / 72.27, -1 / 72.27) + figure.dpi_scale_trans
        )

        def write(x: float, y: float, text: str, size: int, side: str) -> None:
            figure.text(x, y + size, printable(text), transform=downwards, size=size, family=_FONT, ha=side)

        top = 0
        for part in layout.parts:
            tops = list(accumulate(part.row_points, initial=top))
            for y in (tops[0], tops[1], tops[-1] + 1):
                figure.add_artist(Line2D([0, width], [y, y], transform=downwards, color="black", linewidth=0.4))
            widths, left = [part.size * column.ems for column in part.columns], 0
            for column, own in zip(part.columns, widths, strict=True):
                x, side = (left, "left") if column.alignment == "l" else (left + own, "right")
                for y, lines in zip(tops, column.entries, strict=False):
                    for line, text in enumerate(lines):
                        write(x, y + line * (part.size + 2), text, part.size, side)
                left += own + (width - sum(widths)) / max(1, len(widths) - 1)
            top += part.height_points
        for line, text in enumerate(notes):
            write(0, top + line * (_NOTE_SIZE + 1), text, _NOTE_SIZE, "left")
        return export.image(figure, format)
