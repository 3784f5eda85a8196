"""The widths at which figures and tables are printed."""

from ...power.errors import BadInput
from ...power.quantities import parse_quantity, unit

POINTS_PER_INCH = 72.27  # TeX's
# They fit LaTeX's own two-column article, whose columns are narrower than those of the IEEE and the ACM.
COLUMN_INCHES = 8 / 2.54
PAGE_INCHES = 16.4 / 2.54
PAGE_HEIGHT_INCHES = 8.5

_NAMED = {"column": COLUMN_INCHES, "page": PAGE_INCHES}
_MILLIMETRES = unit(1, "mm") | unit(10, "cm") | unit("25.4", "in") | unit(str(25.4 / POINTS_PER_INCH), "pt")
_LEAST_MM, _MOST_MM = 50, 500


def read_length(flag: str, text: str, least_mm: float = _LEAST_MM) -> float:
    """Inches, from `column`, `page`, or a length such as `8.5cm` or `252pt`."""
    if named := _NAMED.get(text.strip().lower()):
        return named
    millimetres = parse_quantity(text, _MILLIMETRES)
    if millimetres is None or not least_mm <= millimetres <= _MOST_MM:
        raise BadInput(
            f"{flag}: cannot use {text[:60]!r}. Write column, page, or a length from {least_mm / 10:g} to "
            f"{_MOST_MM / 10:g} cm with its unit, such as 8.5cm, 3.5in or 252pt."
        )
    return float(millimetres) / 25.4
