"""The runs of a campaign that repeat the paper's, and what each of them measured."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from ....pcap.timing import STEPS, read_connections
from ....power.errors import BadInput
from ....testbed.results.cells import by_cell, first_stage, good, net_of, per_operation, rates, summarise
from ....testbed.results.detection import NetEnergy, net_energy, together
from ....testbed.results.folder import Folder, damaged
from ....testbed.results.record import Run
from ...capture import PROBE
from ...values import Cell
from ..workload import Web
from .published import CLIENTS, PAYLOADS, REQUESTS, SECURITIES, SERVERS, Key
from .verdicts import Samples, withhold_undetected

SIDES = ("server", "client")
PROBED_CLIENTS, PROBED_PAYLOADS = 16, (512, 131072)  # a probe is the same whatever the clients, so one count serves


@dataclass(frozen=True)
class Measured:
    samples: Samples
    limited_by: object
    nets: Mapping[str, NetEnergy | None]  # by quantity
    cell: Cell


def paper_cells(folder: Folder, runs: Sequence[Run]) -> dict[Key, Measured]:
    """The quantities are `server`, `client` and `both` (joules a request, and each with `_net`), `rate`,
    `wire_bytes`, `frames`, and for the cells of Figures 21 to 23 the seconds of `payload_time` and of each step.
    """
    chosen: dict[Key, list[Run]] = {}
    groups = [kept for attempts in by_cell(folder.manifest, runs).values() if (kept := good(attempts))]
    # Of cells that differ only in their count of requests, the last is the nearest to the paper's.
    for kept in sorted(groups, key=lambda kept: -abs(int(kept[0].cell.get("requests") or 0) - REQUESTS)):
        if key := key_of(kept[0]):
            chosen[key] = kept
    return {key: _measure(folder, key, kept) for key, kept in chosen.items()}


def _measure(folder: Folder, key: Key, runs: Sequence[Run]) -> Measured:
    manifest, stage = folder.manifest, first_stage(folder.manifest)
    nets = {f"{side}_net": net_of(manifest, runs, side) for side in SIDES}
    nets["both_net"] = net_energy(together(runs, SIDES, stage), stage)
    return Measured(
        withhold_undetected(_samples(folder, key, runs), nets),
        summarise(manifest, runs)[0]["limited_by"],
        nets,
        runs[0].cell,
    )


def key_of(run: Run) -> Key | None:
    key = Key._make(run.cell.get(name) for name in Key._fields)
    known = key.server in SERVERS and key.security in SECURITIES and key.payload in PAYLOADS and key.clients in CLIENTS
    return key if known and _at_defaults(run.cell, but=(*Key._fields, "requests")) else None


def _at_defaults(cell: Cell, but: Sequence[str]) -> bool:
    """Whether every factor, but for those named, is as it would be if the campaign had not mentioned it."""
    defaults = Web().default_cell({name: cell.get(name) for name in but})
    return all(value is None or value == defaults.get(name) for name, value in cell.items() if name not in but)


def _samples(folder: Folder, key: Key, runs: Sequence[Run]) -> Samples:
    samples = {"rate": rates(runs)}
    for suffix, quantity in (("", "joules"), ("_net", "net_joules")):
        samples |= {f"{side}{suffix}": per_operation(runs, side, quantity) for side in SIDES}
        sides = ([joules for side in SIDES for joules in per_operation([run], side, quantity)] for run in runs)
        samples[f"both{suffix}"] = [sum(each) for each in sides if len(each) == len(SIDES)]
    for name in ("wire_bytes", "frames"):
        samples[name] = [float(value) for run in runs if (value := run.results.get(name)) is not None]
    if key.clients == PROBED_CLIENTS and key.payload in PROBED_PAYLOADS:
        probes = [_step_seconds(folder, run) for run in runs]
        usual = [step for step in (*STEPS, "payload_time") if all(step in probe for probe in probes)]
        samples |= {step: [probe[step] for probe in probes] for step in usual}
    return samples


def _step_seconds(folder: Folder, run: Run) -> dict[str, float]:
    """The medians of a probe's few connections, which are one sample between them."""
    path = folder.run_folder(run.id) / PROBE
    if not path.is_file():
        raise damaged(path, "it is missing")
    faults: list[str] = []
    try:
        connections = [dict(each.steps) for each in read_connections(path, faults.append)]
    except BadInput:
        raise damaged(path, "it is not a capture") from None
    if faults or not connections:
        raise damaged(path, faults[0] if faults else "it holds no connection")
    for steps in connections:
        if {"response", "last_data"} <= steps.keys():
            steps["payload_time"] = steps["last_data"] - steps["response"]
    shared = [step for step in connections[0] if all(step in steps for steps in connections)]
    return {step: median(steps[step] for steps in connections) / 1e9 for step in shared}
