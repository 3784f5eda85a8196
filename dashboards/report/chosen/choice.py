"""The numbers that an author has asked for, and what a reader must be told with them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ....power.errors import BadInput
from ....power.wording import unknown
from ....testbed.results import cautions
from ....testbed.results.blocks import disagreements
from ....testbed.results.cells import good, summarise
from ....testbed.results.folder import Folder
from ....testbed.results.formatting import counted
from ....testbed.results.levels import find_factor, names_in
from ....testbed.results.metrics import QUANTITIES, Metric, choose, power_of
from ....testbed.results.modelled import of_one_model
from ....testbed.results.validate import validated_runs
from .amounts import NO_RATIO, NO_VALUE, Amount, mean_of, ratio_of
from .quantities import Quantity, source_of, unit_for, words_for
from .selection import Entry, Selection


@dataclass(frozen=True)
class Request:
    """Each field is the flag of that name, as it was written."""

    where: Sequence[str] = ()
    channel: Sequence[str] = ()
    metric: Sequence[str] = ()
    energy: str = "net"
    baseline: Sequence[str] = ()
    separate_intervals: bool = False


class Choice:
    def __init__(self, folder: Folder, request: Request) -> None:
        manifest, runs = folder.manifest, validated_runs(folder)
        if not manifest.meters and not request.metric:
            raise BadInput(f"{folder.path} was run with no meter, so it has no energy yet. {cautions.JOIN_A_LOG}.")
        if not good(runs):
            raise BadInput(f"{folder.path} has no good run yet. Run the campaign again to resume it.")
        self.manifest, self._counted = manifest, runs
        self.selection = Selection(manifest, runs, request.where, request.baseline)
        self.entries = self.selection.entries
        self._runs = list({run.id: run for each in self.entries for run in (*each.runs, *each.baseline)}.values())
        if not good(self._runs):
            raise BadInput(f"every run of the chosen cells failed. The last reason: {self._runs[-1].reason}")
        metrics = self._metrics(request)
        pairs = [each for each in self.entries if each.baseline and each.baseline is not each.runs]
        self._among = 1 if request.separate_intervals else max(1, len(metrics) * len(pairs))
        found = {metric: {entry: self._amount(entry, metric) for entry in self.entries} for metric in metrics}
        names = {metric: words_for(manifest, metric) for metric in metrics}
        self.amounts: dict[Quantity, dict[Entry, Amount]] = {}
        for metric, amounts in found.items():
            alike = (
                each.extent for other in metrics if names[other] == names[metric] for each in found[other].values()
            )
            unit, scale = ("", 1) if self.selection.baseline else unit_for(metric.unit, alike)
            words = names[metric] + (f", relative to {self.baseline}" if self.baseline else "")
            quantity = Quantity(metric, words, source_of(manifest, metric, self._runs), unit, scale)
            self.amounts[quantity] = {entry: amount.scaled(scale) for entry, amount in amounts.items()}
        self.quantities = list(self.amounts)

    @property
    def baseline(self) -> str:
        return self.selection.words(self.selection.baseline)

    @property
    def every_amount(self) -> list[Amount]:
        return [amount for amounts in self.amounts.values() for amount in amounts.values()]

    def factors(self, **flags: Sequence[str]) -> list[list[str]]:
        """The factors that each flag names."""
        found = [
            [find_factor(f"--{flag}", each, self.manifest) for each in names_in(names)] for flag, names in flags.items()
        ]
        for name, count in Counter(name for names in found for name in names).items():
            if count > 1:
                raise BadInput(f"{name} is named twice, in --{' or --'.join(flags)}. Give it one place.")
        return found

    def caption(self) -> str:
        """Such as "Energy above idle per request (mJ, simulated), of the server and the client."."""
        channels: dict[str, list[str]] = {}
        for quantity in self.quantities:
            channels.setdefault(quantity.label, []).extend(filter(None, [quantity.metric.channel]))
        return " ".join(
            f"{capitalised(label)}{': ' * bool(names)}{', '.join(names)}." for label, names in channels.items()
        )

    def notes(self, shown: Sequence[str], intervals: str, rough: str) -> Iterator[str]:
        """`shown` are the factors on its axes. `intervals` and `rough` are how it shows an interval, and none."""
        if fixed := self.selection.fixed(shown):
            yield f"With {fixed}."
        if followers := self.selection.followers(shown):
            yield f"These cells also differ in {', '.join(followers)}."
        amounts, counts = self.every_amount, {len(good(entry.runs)) for entry in self.entries} - {0, 1}
        if spans := [each.estimate for each in amounts if each.estimate and each.estimate.low is not None]:
            runs = f"{min(counts)} to {max(counts)} runs" if len(counts) > 1 else counted(max(counts), "run")
            blocks = len({run.block for run in self._runs})
            merged = f" on {blocks} benches or days" if blocks > 1 else ""
            together = ", which hold together" if self._among > 1 else ""
            exact = all(each.low == each.high for each in spans)
            yield (
                f"Each value was the same in {runs}{merged}."
                if exact
                else f"{intervals} 95% intervals of {runs}{merged}{together}."
            )
        if any(amount.lacks_interval for amount in amounts):
            cause = "too few runs" if self.baseline else "a single run"
            yield f"{rough} marks a value with no interval, from {cause}."
        if unresolved := sum(amount.unresolved for amount in amounts):
            yield f"In {counted(unresolved, 'ratio')}, the difference is under the meter's detection limit."
        if failed := len(self._runs) - len(good(self._runs)):
            yield f"{counted(failed, 'failed run')} {'is' if failed == 1 else 'are'} left out."
        if any(
            each.metric.energy and not of_one_model([good(self._runs)], each.metric.channel) for each in self.amounts
        ):
            yield "The energies of an emulated microcontroller and of a Linux host come from unrelated models."

    def warnings(self) -> Iterator[str]:
        """For the author, who may want to measure again before publishing."""
        manifest, metrics = self.manifest, [quantity.metric for quantity in self.quantities]
        if (done := len(self._counted)) < manifest.campaign.run_count:
            yield f"the campaign is partial: {done} of {manifest.campaign.run_count} runs are done"
        if failed := [run for run in self._runs if run.status != "ok"]:
            yield f"{len(failed)} of {len(self._runs)} runs failed, and are left out. The last: {failed[-1].reason}"
        if any(amount.gap == NO_RATIO for amount in self.every_amount):
            yield "there is no ratio where either side is under the detection limit, or the baseline is missing"
        if not any(metric.drifts for metric in metrics):
            return
        yield from cautions.joined_logs(manifest, self._runs) if any(each.energy for each in metrics) else ()
        yield from (*cautions.busy(self._runs), *disagreements(manifest, self._runs))
        cells = summarise(manifest, self._runs)
        if outliers := sum(bool(cell["outliers"]) for cell in cells):
            yield f"a run stands out from its repeats in {counted(outliers, 'cell')}, and is in the mean"
        limits = Counter(cell["limited_by"] for cell in cells)
        for limit in ("client", "link") if any(each.energy == "total" or each.unit == "/s" for each in metrics) else ():
            if limits[limit]:
                yield f"the {limit} limited the throughput in {counted(limits[limit], 'cell')}"

    def _amount(self, entry: Entry, metric: Metric) -> Amount:
        if self.selection.baseline:
            return ratio_of(self.manifest, entry, metric, self._among)
        return mean_of(self.manifest, entry.runs, metric)

    def _metrics(self, request: Request) -> list[Metric]:
        manifest, kept = self.manifest, good(self._runs)
        if request.energy not in (kinds := [*QUANTITIES, "both"]):
            raise BadInput(f"--energy: {unknown('kind', request.energy, kinds)}")
        energies = list(QUANTITIES) if request.energy == "both" else [request.energy]
        metrics = choose([manifest], names_in(request.metric), names_in(request.channel), energies)
        # With no load there is no energy above idle, and there are no operations to share the rest among.
        if not manifest.description.has_load or not any(run.operations for run in kept):
            metrics = list(
                {each.name: each for each in (power_of(one.channel) if one.energy else one for one in metrics)}.values()
            )
        empty = [each for each in metrics if mean_of(manifest, kept, each).gap == NO_VALUE]
        if empty and (request.metric or request.channel or empty == metrics):
            raise BadInput(f"no chosen cell has a number for {empty[0].name}. Choose another --metric or --channel.")
        return [each for each in metrics if each not in empty]


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
