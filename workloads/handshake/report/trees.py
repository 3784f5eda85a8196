"""The four decision trees, drawn from these measurements."""

import itertools
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ....dashboards.report.lines import COLOURS, WIDTH_INCHES
from ....dashboards.report.section import Plot, Section, Table
from ....dashboards.report.study import Study
from ..analysis.trees import Leaf
from .shared import THESIS, prices_of

_QUESTIONS = {"spared": "Spare", "certificate": "Certificate?", "forward_secrecy": "Forward\nsecrecy?"}
_STEP = 0.11  # of the figure's width, from one question to the next
_DIFFERENT = COLOURS[3]


def section(study: Study) -> Section | None:
    prices = prices_of(study)
    if not prices or not (leaves := prices.leaves):
        return None
    different = [leaf for leaf in leaves if not leaf.agrees]
    finding = (
        f"Counting cycles, the key exchange that {THESIS} recommends is the cheapest here too in "
        f"{len(leaves) - len(different)} of {len(leaves)} cases."
    )
    about = (
        "To use a tree, choose the level, the side whose work you want to spare, and whether you need a certificate "
        "and forward secrecy. The branch ends in the key exchanges that offer just that, from the fewest cycles. "
        "Those within 5% share a place. A branch is drawn only if all of its candidates were measured. The thesis's "
        "order comes from its tables A.13 and A.14, by the same rule. The trees rank by cycles alone, so they can "
        "differ from the answer at the top, which ranks by energy and leaves out what is deprecated."
    )
    plots = [
        Plot(f"tree-{level}", f"The cheapest key exchange at the {level} level.", _tree(level, list(group)))
        for level, group in itertools.groupby(leaves, lambda leaf: leaf.level)
    ]
    rows = [
        [
            leaf.level,
            *(_answer(getattr(leaf, name)) for name in _QUESTIONS),
            _order(leaf.ranks),
            _order(leaf.thesis_ranks),
            "same" if leaf.agrees else "differs",
        ]
        for leaf in (*different, *(leaf for leaf in leaves if leaf.agrees))
    ]
    headings = ["level", "spare", "certificate", "forward secrecy", "here", "thesis", "first choice"]
    table = Table("trees", "Every branch, those that differ from the thesis first.", headings, rows, len(headings))
    return Section("Decision trees", [finding, about], [finding], plots, [table])


def _tree(level: str, leaves: Sequence[Leaf]) -> Figure:
    figure = Figure(figsize=(WIDTH_INCHES, 0.7 + 0.34 * len(leaves)), layout="constrained")
    axes = figure.subplots()
    axes.set(xlim=(-0.05, 1), ylim=(len(leaves) - 0.4, -1.6))
    axes.set_axis_off()
    for depth, words in enumerate((*_QUESTIONS.values(), "Cheapest first"), start=1):
        last = depth > len(_QUESTIONS)
        place = (depth - 0.55 * last) * _STEP
        axes.text(place, -0.7, words, ha="left" if last else "center", va="bottom", weight="bold", size="small")
    _branch(axes, level, list(enumerate(leaves)), depth=0)
    return figure


def _branch(axes: Axes, label: str, leaves: Sequence[tuple[int, Leaf]], depth: int) -> float:
    """Draws a node and all that follows from it, and gives the node's height."""
    left, middle = depth * _STEP, (leaves[0][0] + leaves[-1][0]) / 2
    box = {"boxstyle": "round,pad=0.25", "facecolor": "white", "edgecolor": "0.4", "linewidth": 0.6}
    axes.text(left, middle, label, ha="center", va="center", size="small", bbox=box)
    if depth == len(_QUESTIONS):
        leaf = leaves[0][1]
        words = _order(leaf.ranks) + (
            "" if leaf.agrees else f"\ndiffers: the thesis has {_order(leaf.thesis_ranks[:1])}"
        )
        axes.text(
            left + 0.45 * _STEP, middle, words, va="center", size="small", color="k" if leaf.agrees else _DIFFERENT
        )
        return middle
    question = list(_QUESTIONS)[depth]
    for answer, group in itertools.groupby(leaves, lambda each: getattr(each[1], question)):
        height = _branch(axes, _answer(answer), list(group), depth + 1)
        bend = left + _STEP / 2
        axes.plot([left, bend, bend, left + _STEP], [middle, middle, height, height], color="0.5", linewidth=0.7)
    return middle


def _answer(value: bool | str) -> str:
    return value if isinstance(value, str) else "yes" if value else "no"


def _order(ranks: Sequence[Sequence[str]]) -> str:
    return "   ".join(f"{place}. {' = '.join(sorted(names))}" for place, names in enumerate(ranks, start=1))
