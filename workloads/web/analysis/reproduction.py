"""The numbers behind the paper's Figures 8 to 23 and Tables 3 to 6, from our runs."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ....pcap.timing import STEPS
from ....testbed.results import statistics
from ....testbed.results.bounds import net_columns, ratio_columns
from ....testbed.results.cells import columns, first_stage
from ....testbed.results.comparer import Comparer
from ....testbed.results.energy import JOULES_PER_MWH
from ....testbed.results.folder import Folder
from ....testbed.results.formatting import Row
from ....testbed.results.record import Manifest, Run
from .claims import CLAIMS
from .measurements import SIDES, Measured, paper_cells
from .published import ECDSA, REQUESTS, RSA, Key, published
from .verdicts import Samples, Verdict, judge

_ENERGIES = [f"{side}{suffix}" for side in (*SIDES, "both") for suffix in ("", "_net")]


@dataclass(frozen=True)
class Reproduction:
    """A campaign's cells as Suárez-Albela et al. (2017) present theirs."""

    cells: Sequence[Row]  # an estimate has a column, and two more ending in _low and _high; paper_ ones are theirs
    verdicts: Sequence[Verdict]
    requests: int  # for each client, to which energies are scaled


def reproduction(folder: Folder, runs: Sequence[Run]) -> Reproduction | None:
    if not _follows_the_paper(folder.manifest) or not (measured := paper_cells(folder, runs)):
        return None
    stage = first_stage(folder.manifest)
    comparer = Comparer(folder.manifest, runs)
    samples: dict[Hashable, Samples] = {key: each.samples for key, each in measured.items()}
    cells = [
        key._asdict()
        | {"limited_by": measured[key].limited_by}
        | _measured_columns(key, measured, comparer)
        | _published_columns(key, folder.manifest)
        for key in sorted(measured)
    ]
    return Reproduction(cells, [judge(claim, samples, stage) for claim in CLAIMS], REQUESTS)


def _follows_the_paper(manifest: Manifest) -> bool:
    """Its tables all compare the two signatures, with 16 or 32 clients."""
    levels = manifest.campaign.levels
    return {RSA, ECDSA} <= set(levels["security"]) and bool({16, 32} & set(levels["clients"]))


def _measured_columns(key: Key, measured: Mapping[Key, Measured], comparer: Comparer) -> dict[str, Any]:
    """A run may hold any number of requests, so energy is taken for each one, and scaled to the paper's number."""
    cell, stage = measured[key], first_stage(comparer.manifest)
    own, to_mwh = cell.samples, key.clients * REQUESTS / JOULES_PER_MWH
    plain = measured.get(key._replace(gzip=False)) if key.gzip else None
    rsa = measured.get(key._replace(security=RSA)) if key.security != RSA else None
    row = {}
    for name in ("rate", "wire_bytes", "frames", *(step for step in STEPS if step in own)):
        row |= columns(name, statistics.mean(own[name], stage) if own[name] else None)
    for name in _ENERGIES:
        net = cell.nets.get(name)
        joules = (net.estimate if net else statistics.mean(own[name], stage)) if own[name] else None
        if net:
            row |= net_columns(f"{name}_mwh", net.times(to_mwh), "Wh", 1e-3)
        else:
            row |= columns(f"{name}_mwh", joules and joules.through(lambda each: each * to_mwh))
        row |= columns(f"{name}_requests_per_mwh", joules and _per_mwh(joules))
        with_gzip, bounds = _over(name, cell, plain, ("with gzip", "without gzip"), comparer)
        row |= ratio_columns(f"{name}_gzip_percent", with_gzip and with_gzip.through(lambda it: 100 * (it - 1)), bounds)
        row |= ratio_columns(
            f"{name}_over_rsa", *_over(name, cell, rsa, (f"with {key.security}", f"with {RSA}"), comparer)
        )
    return row


def _over(
    name: str, top: Measured, bottom: Measured | None, words: tuple[str, str], comparer: Comparer
) -> tuple[statistics.Estimate | None, dict[str, float | None]]:
    """One cell's energy over another's, and the bound of each."""
    if not bottom:
        return None, {}
    nets = (cell.nets.get(name) for cell in (top, bottom))
    bounds = {f"a request {word}:": net and net.bound for word, net in zip(words, nets, strict=True)}
    side, _, net = name.partition("_")
    over, under = (comparer.values_of(each.cell) for each in (top, bottom))
    found = comparer.difference(over, under, SIDES if side == "both" else [side], net=bool(net))
    return found.ratio if found else None, bounds


def _per_mwh(joules: statistics.Estimate) -> statistics.Estimate | None:
    """Energy that could be zero gives no upper end, and so no interval."""
    if joules.value <= 0:
        return None
    bounded = joules if (joules.low or 0) > 0 else statistics.Estimate(joules.value)
    return bounded.through(lambda each: JOULES_PER_MWH / each)


def _published_columns(key: Key, manifest: Manifest) -> dict[str, float]:
    """Their milliwatt-hours are withheld from a simulated campaign, so that nothing can show the two side by side."""
    values = published(key)
    if "server_mwh" in values:
        rsa = published(key._replace(security=RSA))
        for table in (values, rsa):
            table["both_mwh"] = table["server_mwh"] + table["client_mwh"]
        if key.security != RSA:
            values |= {f"{side}_over_rsa": values[f"{side}_mwh"] / rsa[f"{side}_mwh"] for side in (*SIDES, "both")}
    shown = [name for name in values if manifest.meter != "simulated" or not name.endswith("_mwh")]
    return {f"paper_{name}": values[name] for name in shown}
