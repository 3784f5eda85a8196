"""What the live page says of one run: the watts and joules of `runs.csv`, and whatever casts doubt on them."""

import json
from collections.abc import Iterator
from pathlib import Path

from ...dashboards.live.server import BadRequest, Query
from ...power.errors import BadInput
from ..results.files import seal, sha256
from ..results.folder import RUN, TRACE
from ..results.formatting import below, duration, energy_label
from ..results.record import ChannelResult, Run
from .run_entry import damaged
from .source import CAPTURES, Source

_SHOWN_FILES = {TRACE: "power trace"} | {f"{name}.pcapng": name for name in CAPTURES}


def run_details(source: Source, query: Query) -> dict[str, object]:
    assert source.campaign
    number = query.get("run", "")
    folder = source.campaign.run_folder(number)
    try:
        run = source.run(folder) if number.isdecimal() and len(number) < 20 else None
    except BadInput:
        raise BadRequest(damaged(folder)["reason"]) from None
    if not run:
        raise BadRequest("There is no such run.")
    channels = run.channels if run.status == "ok" else {}  # as in runs.csv, a failed run has no energy
    return {
        "run": run.id,
        "status": run.status,
        "reason": run.reason,
        "operations": run.operations,
        "operation": source.campaign.manifest.description.operation,
        "has_load": source.campaign.manifest.description.has_load,
        "seconds": run.window and run.window.seconds,
        "channels": [{"name": name} | _channel(run, result) for name, result in channels.items()],
        "problems": list(_problems(source, folder, run)),
        "notes": list(_notes(source, run)),
    }


def _channel(run: Run, result: ChannelResult) -> dict[str, object]:
    net, limit = result.net_joules, result.detection_limit_joules or 0
    shown = {
        "meter": energy_label(result.meter),
        "joules": result.joules,
        "watts": result.joules / run.window.seconds if result.joules is not None and run.window else None,
        "idle_watts": result.idle_watts,
    }
    if net is None:
        return shown
    if net <= limit:
        return shown | {"below": below(limit), "each_below": run.operations and below(limit / run.operations)}
    return shown | {"net_joules": net, "each_joules": net / run.operations if run.operations else None}


def _problems(source: Source, folder: Path, run: Run) -> Iterator[str]:
    assert source.campaign
    if run.seal and seal(json.loads((folder / RUN).read_bytes())) != run.seal:
        yield f"Its {RUN} has changed since it was written, so these figures may be wrong. Run gatewatt verify."
    for name, title in _SHOWN_FILES.items():
        if name in run.files and not (folder / name).is_file():
            yield f"Its {title} ({name}) is missing. The figures are those that were recorded with it."
        elif name in run.files and sha256(folder / name) != run.files[name]:
            yield f"Its {title} ({name}) is damaged or was changed. The figures are those that were recorded with it."
    for path in source.campaign.traces(run.id):
        if path.parent != folder and not path.is_file():
            yield f"Its part of a joined log ({path.relative_to(source.path)}) is missing, and cannot be drawn."


def _notes(source: Source, run: Run) -> Iterator[str]:
    for name, work in run.modelled.items():
        yield (
            f"The {name} is an emulated device. Its energy is simulated from {work.instructions:,} instructions, "
            "and no power trace shows it."
        )
    if run.status == "ok" and not run.channels:
        yield "No meter was read. Add your meter's log with gatewatt join."
    if shift_ns := source.shift_ns(run.id):
        yield f"It is drawn {duration(-shift_ns / 1e9)} earlier than it ran, so that merged benches do not overlap."
