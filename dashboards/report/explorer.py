"""What the page's explorer is given: each cell's mean for every metric, and the repeats that a ratio needs."""

import math
from collections.abc import Sequence
from typing import Any

from ...testbed.results import statistics
from ...testbed.results.cells import first_stage, net_of
from ...testbed.results.comparer import Comparer
from ...testbed.results.formatting import below
from ...testbed.results.metrics import Metric, offered
from ...testbed.results.pairs import looks
from ...testbed.results.record import Manifest, Run
from .chosen.quantities import Quantity, source_of, unit_for, words_for
from .study import Study

_DIGITS = 10  # far more than a meter gives, and half the bytes of a whole float


def explorer_data(study: Study) -> dict[str, Any] | None:
    """None if no good run has a number to show."""
    comparer, manifest = study.comparer, study.comparer.manifest
    kept = [comparer.groups.get(comparer.values_of(cell), []) for cell in study.cells]
    levels = {name: _levels(study, name) for name in study.factors}
    if not (metrics := [found for each in offered(manifest) if (found := _metric(comparer, each, kept))]):
        return None
    return {
        "looks": len(looks(manifest.campaign)),
        "firstStage": first_stage(manifest),
        "ratioStage": first_stage(manifest) if manifest.campaign.settings.get("precision") else None,
        "factors": [_factor(study, name, values) for name, values in levels.items()],
        "cells": [
            {
                "levels": [None if cell[name] is None else known.index(cell[name]) for name, known in levels.items()],
                "rounds": [run.repeat for run in runs],
                "blocks": [run.block for run in runs],
                "rivals": comparer.rivals.get(comparer.values_of(cell), 0),
                "failed": cell["failed"],
                "emulated": sorted({channel for run in runs for channel in run.modelled}),
            }
            for cell, runs in zip(study.cells, kept, strict=True)
        ],
        "metrics": metrics,
    }


def _levels(study: Study, name: str) -> list[Any]:
    """Those that have run, numbers rising and the rest in the campaign's order. A workload may have resolved others."""
    seen = dict.fromkeys(cell[name] for cell in study.cells if cell[name] is not None)
    values = [value for value in dict.fromkeys([*study.factors[name], *seen]) if value in seen]
    return sorted(values) if all(map(study.description.factor(name).is_number, values)) else values


def _factor(study: Study, name: str, values: Sequence[Any]) -> dict[str, Any]:
    return {
        "name": name,
        "varied": name in study.varied and bool(values),
        "leading": name == study.leading_factor,
        "texts": [study.format_value(name, value) for value in values],
        "phrases": [study.format_cell({name: value}) for value in values],
        "numbers": values if all(map(study.description.factor(name).is_number, values)) else None,
    }


def _metric(comparer: Comparer, metric: Metric, cells: Sequence[Sequence[Run]]) -> dict[str, Any] | None:
    manifest = comparer.manifest
    means = [_mean(manifest, metric, runs) for runs in cells]
    if not any(means):
        return None
    unit, scale = unit_for(metric.unit, (mean.get("bound") or mean["value"] for mean in means if mean))
    words = words_for(manifest, metric)
    source = source_of(manifest, metric, [run for runs in cells for run in runs])
    return {
        "name": metric.name,
        "channel": metric.channel if metric.energy else "",
        "title": words if metric.energy else f"{metric.channel} {words}".strip(),
        "label": f"{metric.channel} {Quantity(metric, words, source, unit, scale).label}".strip(),
        "unit": unit,
        "scale": scale,
        "means": means,
        "margins": [_margin(comparer, metric, runs) for runs in cells],
        "repeats": [[_short(next(iter(metric.measure([run])), None)) for run in runs] for runs in cells],
    }


def _margin(comparer: Comparer, metric: Metric, runs: Sequence[Run]) -> float | None:
    if not runs or metric.unit != "J" or not metric.energy:
        return None
    margin = comparer.margin([comparer.values_of(runs[0].cell)], [metric.channel], net=metric.energy == "net")
    return _short(margin) if math.isfinite(margin) else None


def _mean(manifest: Manifest, metric: Metric, runs: Sequence[Run]) -> dict[str, Any] | None:
    if not (values := metric.measure(runs)):
        return None
    net = net_of(manifest, runs, metric.channel) if metric.energy == "net" else None
    if net and net.bound is not None:
        return {"value": None, "bound": _short(net.bound), "text": below(net.bound)}
    found = net.estimate if net else statistics.mean(values, first_stage(manifest))
    numbers = {"value": found.value, "low": found.low, "high": found.high, "limit": net and net.detection_limit}
    return {name: _short(number) for name, number in numbers.items() if number is not None}


def _short(number: float | None) -> float | None:
    return None if number is None else float(f"{number:.{_DIGITS}g}")
