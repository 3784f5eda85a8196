"""The two studies' published figures beside ours, and how far the orders agree."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure
from scipy.stats import spearmanr

from ....dashboards.report.dots import Dot, dot_figure
from ....dashboards.report.lines import COLOURS, MARKERS, WIDTH_INCHES, add_legend, plain_logarithmic
from ....dashboards.report.section import Plot, Section, Table
from ....dashboards.report.study import Study
from ....testbed.results.formatting import Number, Row, counted, plain
from . import shared
from .counts import flash_bytes, unit_of, whole
from .published import COMPARISONS, KIETZMANN, LIBRARIES, YU, Comparison, Entry

UNEXPLAINED = "We know of no cause for this."

_LEAST_PAIRS = 3
_MOST_SWAPS = 3
_TIE = 0.05  # two figures closer than this are in no order
_AUTHORS = {YU: "Yu (2010)", KIETZMANN: "Kietzmann et al. (2021)"}
_ABOUT = {
    YU: "Yu timed an STM32F103 at 72 MHz, where flash has two wait states, with IAR's compiler. Only the public keys "
    "and the hashes come from the same libraries as ours, in older releases. UMAC, decryption with a cipher, and "
    "making RSA keys are not measured here. A MAC's figure includes its key set-up.",
    KIETZMANN: "Kietzmann et al. timed an nRF52840 at 64 MHz. These are their figures for software, as far as their "
    "text and tables give numbers, and times include key set-up. Their crypto engines and their energy have no "
    "counterpart in gatewatt's own firmware.",
}


@dataclass(frozen=True)
class Pair:
    entry: Entry
    ours: float


@dataclass(frozen=True)
class Match:
    comparison: Comparison
    pairs: Sequence[Pair]

    @property
    def title(self) -> str:
        return f"{self.comparison.title}, for {self.comparison.optimise}"

    @property
    def in_bytes(self) -> bool:
        return self.comparison.measure in ("flash", "context")

    @property
    def swapped(self) -> list[tuple[Pair, Pair]]:
        """Each has the one that was clearly cheaper for them, and is clearly dearer for us, first."""
        return [
            (first, second)
            for first, second in itertools.permutations(self.pairs, 2)
            if first.entry.published * (1 + _TIE) < second.entry.published and first.ours > second.ours * (1 + _TIE)
        ]


def correlation(pairs: Sequence[Pair]) -> float | None:
    """Spearman's."""
    theirs, ours = [pair.entry.published for pair in pairs], [pair.ours for pair in pairs]
    return float(spearmanr(theirs, ours)[0]) if min(len(set(theirs)), len(set(ours))) > 1 else None  # pyright: ignore


def matches(cells: Sequence[Row]) -> list[Match]:
    unit = unit_of(cells)

    def pairs(comparison: Comparison) -> Iterator[Pair]:
        for entry in comparison.entries:
            wanted = (comparison.target, comparison.optimise, entry.library, entry.algorithm)
            for cell in cells:
                if (cell["target"], cell["optimise"], cell["library"], cell["algorithm"]) != wanted:
                    continue
                if comparison.measure in ("flash", "context") or cell["size"] == entry.size:
                    yield Pair(entry, _value(cell, comparison.measure, unit))
                    break

    return [Match(each, found) for each in COMPARISONS if (found := list(pairs(each)))]


def section(study: Study) -> Section | None:
    cells = shared.measured_cells(study)
    every = matches(cells)
    if not (ranked := [each for each in every if each.comparison.ranked and len(each.pairs) >= _LEAST_PAIRS]):
        return None
    target, unit = cells[0]["target"], unit_of(cells)
    # The modes' comparison repeats one of the ciphers' figures.
    timed = list(
        {
            (each.comparison.optimise, pair.ours, pair.entry.algorithm): pair
            for each in every
            if not each.in_bytes
            for pair in each.pairs
        }.values()
    )
    # Kietzmann's figures each stand beside every library of ours, and are counted once.
    used = dict.fromkeys(pair.entry.library for pair in timed)
    figures = {pair.entry.algorithm for pair in timed} if target == KIETZMANN else timed
    pooled = f", beside both {' and '.join(used)}" * (len(figures) < len(timed))
    findings = [
        f"Over {len(figures)} timed figures of {_AUTHORS[target]}{pooled}, "
        f"the rank correlation with our {unit} (where 1 means the same order) is {overall:.2f}."
        for overall in [correlation(timed)]
        if overall is not None
    ]
    about = (
        f"Their figures are cycles, and ours are {unit}, so only the order is compared, by Spearman's correlation. "
        "That is always high for costs that lie orders of magnitude apart, so the groups below are the harder test. "
        "Two figures within "
        f"{_TIE:.0%} of each other count as being in no order."
    )
    tables = [_orders(ranked), _figures(ranked, unit)]
    plots = _yu_plots(every, unit) if target == YU else []
    if target == KIETZMANN and (libraries := list(_libraries(cells, unit))):
        headings = ["algorithm", "library", "their cycles", f"our {unit}", "context", "flash"]
        tables.append(Table("libraries", "Their libraries and ours, with key set-up.", headings, libraries, 2))
    for name in ("Public keys", "Time", "Flash"):
        if chosen := [each for each in ranked if each.title.startswith(name)]:
            plots.append(_dots(name, chosen, unit))
    return Section(
        f"Beside {_AUTHORS[target]}", [_ABOUT[target], about, *_differences(ranked)], findings, plots, tables
    )


def _value(cell: Row, measure: str, unit: str) -> float:
    if measure in ("flash", "context"):
        return cell["context_bytes"] if measure == "context" else flash_bytes(cell) or 0
    return cell[unit] + (cell[f"key_setup_{unit}"] if measure == "keyed operation" else 0)


def _orders(ranked: Sequence[Match]) -> Table:
    def order(match: Match, theirs: bool) -> str:
        pairs = sorted(match.pairs, key=lambda pair: pair.entry.published if theirs else pair.ours)
        return ", ".join(pair.entry.algorithm for pair in pairs)

    def shown(value: float | None) -> Number:
        return Number("" if value is None else f"{value:.2f}", value)

    rows = [[each.title, order(each, True), order(each, False), shown(correlation(each.pairs))] for each in ranked]
    return Table("orders", "From least to most.", ["group", "their order", "our order", "correlation"], rows, 3)


def _figures(ranked: Sequence[Match], unit: str) -> Table:
    rows = [
        [
            each.title,
            pair.entry.algorithm,
            pair.entry.note,
            pair.entry.library,
            whole(pair.entry.published),
            whole(pair.ours),
            plain(pair.entry.published / pair.ours, 2),
        ]
        for each in ranked
        for pair in each.pairs
    ]
    headings = ["group", "algorithm", "their code", "our code", "theirs", "ours", "theirs over ours"]
    return Table("published", f"Their cycles beside our {unit}; flash and context are in bytes.", headings, rows, 4)


def _libraries(cells: Sequence[Row], unit: str) -> Iterator[list[str | Number]]:
    for (algorithm, size), theirs in LIBRARIES.items():
        if ours := [cell for cell in cells if (cell["algorithm"], cell["size"]) == (algorithm, size)]:
            name = f"{algorithm} on {size} B"
            yield from (
                [name, library, whole(time), "", *map(whole, memory)] for library, (time, *memory) in theirs.items()
            )
            for cell in ours:
                count = cell[unit] + (cell[f"key_setup_{unit}"] or 0)
                memory = (cell["context_bytes"], flash_bytes(cell))
                yield [name, shared.implementation(cell), "", whole(count), *map(whole, memory)]


def _differences(ranked: Sequence[Match]) -> Iterator[str]:
    """A paragraph for each cause, with the pairs that it explains."""
    found: dict[str, dict[str, None]] = {}
    for match in ranked:
        for dearer, cheaper in ((first.entry.algorithm, second.entry.algorithm) for first, second in match.swapped):
            known = (each.text for each in match.comparison.causes if each.explains(dearer, cheaper))
            words = "larger" if match.in_bytes else "slower"
            found.setdefault(next(known, UNEXPLAINED), {})[f"{dearer} is {words} than {cheaper}"] = None
    for cause, swaps in found.items():
        shown = list(swaps)[:_MOST_SWAPS]
        more = f", and likewise in {counted(len(swaps) - len(shown), 'more pair')}" * (len(swaps) > len(shown))
        yield f"Here, unlike there, {'; '.join(shown)}{more}. {cause}"
    if not found:
        yield "No two figures have changed places."


def _dots(name: str, chosen: Sequence[Match], unit: str) -> Plot:
    in_bytes, several = chosen[0].in_bytes, len(chosen) > 1
    theirs, ours, scale = ("theirs", "ours", 1) if in_bytes else ("their cycles", f"our {unit}", 1e-6)
    dots = [Dot(pair.entry.algorithm, theirs, plain(pair.entry.published * scale)) for pair in chosen[0].pairs]
    dots += [
        Dot(pair.entry.algorithm, ours + f", {pair.entry.library}" * several, plain(pair.ours * scale))
        for each in chosen
        for pair in each.pairs
    ]
    figure = dot_figure({"": dots}, "bytes" if in_bytes else "millions")
    return Plot(f"published-{name.lower().replace(' ', '-')}", f"{name}, built for size.", figure)


def _yu_plots(every: Sequence[Match], unit: str) -> list[Plot]:
    plots = []
    for family in ("Ciphers", "MACs"):
        chosen = [each for each in every if each.comparison.title.startswith(family)]
        if len({pair.entry.size for each in chosen for pair in each.pairs}) > 1:
            caption = f"{family} against the size of the message. Solid lines are our {unit}; dashed, Yu's cycles."
            plots.append(Plot(f"published-{family.lower()}", caption, _against_size(chosen, unit)))
    return plots


def _against_size(chosen: Sequence[Match], unit: str) -> Figure:
    aims = list(dict.fromkeys(each.comparison.optimise for each in chosen))
    names = list(dict.fromkeys(pair.entry.algorithm for each in chosen for pair in each.pairs))
    figure, legend = Figure(figsize=(WIDTH_INCHES, 3.8), layout="constrained"), {}
    for axes, aim in zip(figure.subplots(1, len(aims), sharey=True, squeeze=False)[0], aims, strict=True):
        pairs = [pair for each in chosen if each.comparison.optimise == aim for pair in each.pairs]
        for rank, name in enumerate(names):
            own = [pair for pair in pairs if pair.entry.algorithm == name]
            sizes = [pair.entry.size or math.nan for pair in own]
            style = {"color": COLOURS[rank], "marker": MARKERS[rank], "markersize": 4, "linewidth": 1}
            (legend[name],) = axes.plot(
                sizes, [pair.ours / size for pair, size in zip(own, sizes, strict=True)], **style
            )
            theirs = [pair.entry.published / size for pair, size in zip(own, sizes, strict=True)]
            axes.plot(sizes, theirs, linestyle="--", markerfacecolor="white", **style)
        axes.set(xscale="log", yscale="log", xlabel="bytes", title=f"built for {aim}")
        ticks = sorted({pair.entry.size or 0 for pair in pairs})
        plain_logarithmic(axes.xaxis)
        plain_logarithmic(axes.yaxis)
        axes.set_xticks(ticks)
        axes.grid(alpha=0.25)
    figure.axes[0].set_ylabel(f"for a byte: our {unit} (solid),\nYu's cycles (dashed)")
    add_legend(figure, legend)
    return figure
