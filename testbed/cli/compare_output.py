"""A comparison as a table, as rows, as a Markdown summary for a pull request, and as JUnit XML."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

from ..results.cells import columns
from ..results.comparison import Comparison
from ..results.formatting import below, markdown_text, percent_range, printable, rounded, with_unit
from ..results.modelled import MODELLED
from ..results.record import Manifest, meter_label
from ..results.rows import own_name
from ..results.verdict import Change
from .output import print_table

_MAX_ROWS = 48
_WORST_FIRST = ("worse", "failed", "better", "undecided", "within")


def tally(changes: Sequence[Change]) -> str:
    counts = Counter(change.outcome for change in changes)
    return ", ".join(f"{counts[outcome]} {outcome}" for outcome in _WORST_FIRST if counts[outcome])


@dataclass(frozen=True)
class Shown:
    found: Comparison
    manifests: tuple[Manifest, Manifest]
    subject: str  # what was compared with what
    notes: Sequence[str]
    conclusion: str
    strict: bool

    def rows(self) -> list[dict[str, Any]]:
        """Releases add columns at the end."""
        channels = dict.fromkeys(change.channel for change in self.found.changes if change.energy)

        def later(change: Change) -> dict[str, Any]:
            before, after = (net and net.detection_limit for net in change.nets)
            larger = max((limit for limit in (before, after) if limit is not None), default=None)
            limits = {name: larger if name == change.channel else None for name in channels}
            named = {
                f"{name}_detection_limit_joules": each
                for name, each in (limits | {"before": before, "after": after}).items()
            }
            named |= {"metric": change.metric.name, **columns("ratio", change.ratio), "repeats": change.repeats}
            named |= {"repeats_needed": change.repeats_needed, "drift_percent": 100 * change.drift}
            return {own_name(name, change.cell): value for name, value in named.items()}

        return [
            {**change.cell, "meter": self._meter([change])}
            | {"channel": change.channel or None, "energy": change.energy or None, "unit": change.unit}
            | {"before": change.before, "after": change.after}
            | columns("change_percent", change.percent)
            | {"verdict": change.outcome, "reason": change.reason}
            | later(change)
            for change in self.found.changes
        ]

    def print_table(self) -> None:
        headings, rows, more = self._table()
        print(f"{self._caption}\n")
        print_table(headings, rows)
        print(f"{more}\n" if more else "")

    def markdown(self) -> str:
        headings, rows, more = self._table()

        def line(texts: Sequence[str]) -> str:
            return f"| {' | '.join(texts)} |"

        body = [
            [*map(markdown_text, row[:-1]), f"**{row[-1]}**" if row[-1] in _WORST_FIRST[:2] else row[-1]]
            for row in rows
        ]
        table = "\n".join(map(line, [list(map(markdown_text, headings)), ["---"] * len(headings), *body]))
        parts = [
            f"### gatewatt: {markdown_text(self.conclusion)}",
            markdown_text(f"{self.subject}. {self._caption}"),
            table,
            markdown_text(more),
            "\n".join(f"- {markdown_text(note)}" for note in self.notes),
        ]
        return "\n\n".join(filter(None, parts))

    def junit(self) -> str:
        """What fails the command is a failure, and what else is undecided or missing is skipped."""
        suite = ElementTree.Element("testsuite", name=printable(f"gatewatt: {self.subject}"))

        def case(cell: Any, name: str, verdict: str, message: str, kind: str | None) -> None:
            where = self.manifests[1].description.format_cell(cell, self._varied)
            name = printable(f"{where}: {name}" if where else name)
            element = ElementTree.SubElement(suite, "testcase", classname="gatewatt.compare", name=name, time="0")
            if kind:
                ElementTree.SubElement(element, kind, message=printable(message), type=verdict).text = printable(
                    message
                )
            ElementTree.SubElement(element, "system-out").text = printable(message)

        for change in self.found.changes:
            before, after = _amounts(change)
            label = f" ({self._meter([change])})" if change.unit in ("J", "W") else ""
            facts = [
                f"{change.outcome}: {before or 'none'}, then {after or 'none'}{label}",
                _percent(change),
                change.reason,
            ]
            fails = change.outcome in _WORST_FIRST[:2] or (self.strict and change.open)
            kind = "failure" if fails else "skipped" if change.outcome == "undecided" else None
            case(
                change.cell,
                change.metric.name,
                change.outcome,
                "; ".join(filter(None, [*facts, _needed(change)])),
                kind,
            )
        for cell in self.found.only_before:
            case(
                cell,
                "is still measured",
                "missing",
                "only the old side has it",
                "failure" if self.strict else "skipped",
            )
        ElementTree.SubElement(suite, "system-out").text = "\n".join(map(printable, [self.conclusion, *self.notes]))
        counts = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
        suite.attrib |= {name: str(len(suite.findall(path))) for name, path in counts.items()}
        suites = ElementTree.Element("testsuites")
        suites.append(suite)
        ElementTree.indent(suites)
        return ElementTree.tostring(suites, encoding="us-ascii", xml_declaration=False).decode()

    def _meter(self, changes: Sequence[Change]) -> str:
        """That of these channels alone, since a joined one may be real beside simulated ones."""
        if all(change.metric.modelled for change in changes):
            return MODELLED
        channels = {change.channel for change in changes if change.energy}
        meters = ({name: each.meters[name] for name in channels} or each.meters for each in self.manifests)
        return ", then ".join(dict.fromkeys(map(meter_label, meters)))

    @property
    def _varied(self) -> list[str]:
        cells = [*(change.cell for change in self.found.changes), *self.found.only_before]
        return [name for name in cells[0] if len({cell[name] for cell in cells} - {None}) > 1]

    @property
    def _only_energy(self) -> bool:
        return all(change.energy for change in self.found.changes)

    @property
    def _caption(self) -> str:
        changes = self.found.changes
        metered = [change for change in changes if change.unit in ("J", "W") and not change.metric.modelled]
        labels = [self._meter(metered)] if metered else []
        labels += dict.fromkeys(f"{change.metric.name} {MODELLED}" for change in changes if change.metric.modelled)
        label = f" ({'; '.join(labels)})" if labels else ""
        what = "Energy" if self._only_energy else "Amounts"
        return f"{what} per operation{label}. The intervals hold together 95% of the time."

    def _table(self) -> tuple[list[str], list[list[str]], str]:
        changes, factors = self.found.changes, self._varied
        shown = sorted(changes, key=lambda change: _WORST_FIRST.index(change.outcome))[:_MAX_ROWS]
        rows = [
            [
                *(printable(self.manifests[1].description.format_value(name, change.cell[name])) for name in factors),
                *([change.channel, change.energy] if self._only_energy else [change.metric.name]),
                *_amounts(change),
                _percent(change),
                change.outcome,
            ]
            for change in shown
        ]
        headings = [*factors, *(["channel", "energy"] if self._only_energy else ["metric"])]
        more = f"... and {len(changes) - len(shown)} more with --format csv" if len(changes) > len(shown) else ""
        return [*headings, "before", "after", "change", "verdict"], rows, more


def _amounts(change: Change) -> list[str]:
    """A row has its own unit, so that a small energy beside a large one is not a row of zeros."""
    bounds = [net and net.bound for net in change.nets]
    values = [
        value if bound is None else None for value, bound in zip((change.before, change.after), bounds, strict=True)
    ]
    if change.unit in ("J", "W", "s"):
        texts = with_unit(values, change.unit)
    else:
        scale, unit = (100, "%") if change.unit == "share" else (1, change.unit)
        numbers = ("" if value is None else rounded(value * scale) for value in values)
        texts = [number and f"{number}{' ' * unit[:1].isalpha()}{unit}" for number in numbers]
    return [text if bound is None else below(bound) for text, bound in zip(texts, bounds, strict=True)]


def _percent(change: Change) -> str:
    percent = change.percent and change.percent.through(lambda each: round(each, 9))
    return percent_range(columns("change", percent), "change", decimals=1)


def _needed(change: Change) -> str:
    return f"about {change.repeats_needed} repeats would decide" if change.repeats_needed else ""
