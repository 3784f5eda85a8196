"""The cells that `--where` keeps, each with the cell that `--baseline` compares it to."""

import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ....power.errors import BadInput
from ....testbed.results.cells import by_cell
from ....testbed.results.levels import Levels, find_factor
from ....testbed.results.record import Manifest, Run
from ....workloads.values import Cell, Value


@dataclass(frozen=True, eq=False)
class Entry:
    cell: Cell
    runs: Sequence[Run]  # failed ones too
    baseline: Sequence[Run] = ()  # the runs of the cell that it is divided by

    def key(self, factors: Sequence[str]) -> tuple[Value | None, ...]:
        return tuple(self.cell[name] for name in factors)


class Selection:
    def __init__(self, manifest: Manifest, runs: Sequence[Run], where: Sequence[str], baseline: Sequence[str]) -> None:
        self.manifest, self._runs = manifest, runs
        self._planned = [name for name, values in manifest.campaign.levels.items() if len(values) > 1]
        self._where: dict[str, list[Value]] = {}
        for factor, values in map(self._read_where, where):
            self._where[factor] = list(dict.fromkeys([*self._where.get(factor, ()), *values]))
        self.baseline: dict[str, Value] = {}
        for factor, value in map(self._read_baseline, baseline):
            if self.baseline.setdefault(factor, value) != value:
                raise BadInput(f"--baseline: {factor} is given two values, and a baseline has one. Keep one.")
        every = [Entry(attempts[0].cell, attempts) for attempts in by_cell(manifest, runs).values()]
        self.entries = [entry for entry in every if self._is_kept(entry.cell)]
        for factor, values in self._where.items():
            if not any(entry.cell[factor] in values for entry in self.entries):
                asked = self.words({name: each[0] for name, each in self._where.items()})
                raise BadInput(f"--where: no cell that has run has {asked}. Ask for less, or measure it.")
        if self.baseline:
            self.entries = list(self._with_baselines(every))
        self._values = {factor: self._ordered(factor) for factor in manifest.campaign.factors}

    def values(self, factor: str) -> list[Value | None]:
        """In the order of `--where`, or else of size or of the campaign. None, where it does not apply, comes first."""
        return self._values[factor]

    def keys(self, factors: Sequence[str], entries: Sequence[Entry] = ()) -> list[tuple[Value | None, ...]]:
        """The combinations of these factors that these cells, or else all, have, in order."""
        ranks = [{value: rank for rank, value in enumerate(self.values(name))} for name in factors]
        found = {entry.key(factors) for entry in entries or self.entries}
        return sorted(found, key=lambda key: [rank[value] for rank, value in zip(ranks, key, strict=True)])

    def others(self, axes: Sequence[str]) -> list[str]:
        """The factors that are on no axis and tell cells apart. Each needs panels or rows, or cells would be mixed."""
        kept = [name for name in self.manifest.campaign.factors if name not in axes and len(self.values(name)) > 1]
        for name in reversed(kept.copy()):
            rest = [*axes, *(each for each in kept if each != name)]
            if not (name in self._planned and self._varies(name)) and len(self.keys(rest)) == len(self.entries):
                kept.remove(name)
        return kept

    def followers(self, shown: Sequence[str]) -> list[str]:
        """Those that the workload set from the factors shown, as `auto` may stand for several values."""
        cells = [run.cell for entry in self.entries for run in (entry.runs[0], *entry.baseline[:1])]
        unnamed = (name for name in self.manifest.campaign.factors if name not in (*shown, *self.baseline))
        return [name for name in unnamed if len({cell[name] for cell in cells} - {None}) > 1]

    def fixed(self, shown: Sequence[str]) -> str:
        """The factors that have one value throughout, in words."""
        found = []
        for name in (name for name in self.manifest.campaign.factors if name not in shown and not self._varies(name)):
            factor, value = self.manifest.description.factor(name), self.values(name)[-1]
            if value is not None and (name in self._planned or not (factor.minor and value == factor.default)):
                found.append(f"{name} {factor.format(value)}")
        return ", ".join(found)

    def words(self, cell: Cell) -> str:
        return self.manifest.description.format_cell(cell)

    def name_of(self, factor: str, value: Value | None) -> str:
        """A value that stands without its factor's name beside it, as in a legend or a heading."""
        return f"{factor} n/a" if value is None else self.words({factor: value})

    def label_of(self, factor: str, value: Value | None) -> str:
        return "n/a" if value is None else self.manifest.description.format_value(factor, value)

    def narrowing(self, factors: Sequence[str]) -> str:
        """The flags that would hold these factors at one value: the combination that most cells have."""
        counts = Counter(entry.key(factors) for entry in self.entries)
        best = max(counts, key=lambda key: (-key.count(None), counts[key]))
        texts = (
            f"{name}={self.label_of(name, value)}"
            for name, value in zip(factors, best, strict=True)
            if value is not None
        )
        return " ".join(f"--where {shlex.quote(text)}" for text in texts)

    def _ordered(self, factor: str) -> list[Value | None]:
        levels: list[Any] = list(self.manifest.campaign.levels[factor])
        if all(map(self.manifest.description.factor(factor).is_number, levels)):
            levels.sort()
        order = [None, *self._where.get(factor, ()), *levels]
        found = dict.fromkeys(entry.cell[factor] for entry in self.entries)
        return sorted(found, key=lambda value: order.index(value) if value in order else len(order))

    def _varies(self, factor: str) -> bool:
        return len(set(self.values(factor)) - {None}) > 1

    def _is_kept(self, cell: Cell, but: Mapping[str, Value] | None = None) -> bool:
        """A cell to which a factor does not apply, as plain HTTP has no cipher, is kept whatever is asked of it."""
        return all(cell[name] in (None, *values) for name, values in self._where.items() if name not in (but or {}))

    def _with_baselines(self, every: Sequence[Entry]) -> Iterator[Entry]:
        """As in `compare`, the two cells are equal in every other factor that applies to both."""
        compared = [name for name in self._planned if name not in self.baseline]
        wanted = self.baseline.items()
        bases = [each for each in every if wanted <= each.cell.items() and self._is_kept(each.cell, self.baseline)]
        keyed, divided = [(base.key(compared), base) for base in bases], False
        for entry in self.entries:
            own = entry.key(compared)
            matches = [entry] if entry in bases else [base for key, base in keyed if agree(key, own)]
            if not matches or None in entry.key(list(self.baseline)):
                yield entry
                continue
            divided |= entry not in bases
            for base in matches:  # with several, the cell stands beside each, under that one's values
                lent = {name: base.cell[name] for name in compared if entry.cell[name] is None and len(matches) > 1}
                yield Entry({**entry.cell, **lent}, entry.runs, base.runs)
        if not divided:
            raise BadInput(
                f"--baseline: no chosen cell differs from one with {self.words(self.baseline)} in "
                f"{' and '.join(self.baseline)} alone. Choose another baseline, or keep more cells with --where."
            )

    def _read_where(self, text: str) -> tuple[str, list[Value]]:
        written, equals, values = (part.strip() for part in text.partition("="))
        levels = Levels(self.manifest, self._runs, find_factor("--where", written, self.manifest))
        if not equals:
            raise BadInput(f"--where takes a factor and a value, as in {levels.factor}={levels.shown[0]}.")
        # A user's own value may hold a comma.
        words = [values] if values in (*levels.known, *levels.shown) else [word.strip() for word in values.split(",")]
        return levels.factor, [_value(levels, "--where", word) for word in words]

    def _read_baseline(self, text: str) -> tuple[str, Value]:
        """A value that only one factor has needs no factor's name."""
        written, equals, value = (part.strip() for part in text.partition("="))
        if equals:
            levels = Levels(self.manifest, self._runs, find_factor("--baseline", written, self.manifest))
            return levels.factor, _value(levels, "--baseline", value)
        every = [Levels(self.manifest, self._runs, name) for name in self._planned]
        owners = [(each.factor, found) for each in every if (found := each.find(written)) is not None]
        if len(owners) != 1:
            example = f", as in {every[0].factor}={every[0].shown[0]}" if every else ""
            cause = f"{' and '.join(dict(owners))} each have" if owners else "no factor that varies has"
            raise BadInput(f"--baseline: {cause} the value {written[:60]!r}. Write FACTOR=VALUE{example}.")
        return owners[0]


def agree(first: Sequence[Value | None], second: Sequence[Value | None]) -> bool:
    """In every factor that applies to both."""
    return all(one is None or other is None or one == other for one, other in zip(first, second, strict=True))


def _value(levels: Levels, flag: str, text: str) -> Value:
    if (value := levels.find(text)) is None:
        raise levels.refusal(flag, text)
    return value
