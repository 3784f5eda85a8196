"""From what the user names to an open bench. This is the last place that knows which kind it is."""

from contextlib import AbstractContextManager
from pathlib import Path

from ...power.errors import BadInput
from ...power.meter import Meter
from ...power.sensors import find_meter, required_keys
from ...workloads.bench import Bench
from ..results.record import NO_METER, VIRTUAL, Manifest
from .inventory import Inventory, read_inventory
from .physical import open_physical
from .virtual.constants import SENSORS
from .virtual.opening import open_virtual
from .virtual.untidy import FLAT, Untidiness


def find_inventory(name: str | None) -> Inventory | None:
    """None for the virtual bench."""
    return None if name is None or name.lower() == VIRTUAL else read_inventory(Path(name))


def bench_name(inventory: Inventory | None) -> str:
    return str(inventory.path) if inventory else VIRTUAL


def open_bench(
    bench: Inventory | str | None, meter: str | None = None, purpose: str = "gatewatt", untidiness: Untidiness = FLAT
) -> AbstractContextManager[Bench]:
    """`meter` is the kind that `--meter` names. Anyone else who wants the bench is told `purpose`."""
    inventory = bench if isinstance(bench, Inventory) else find_inventory(bench)
    if untidiness != FLAT and (inventory or meter):
        raise BadInput("untidy adds to simulated power, and none is simulated here. Leave it out, or --set untidy=off.")
    if reads_no_meter(meter):
        return open_physical(inventory.without_sensors(), purpose) if inventory else open_virtual((), untidiness)
    if not inventory:
        return open_virtual((_real_meter(meter),) if meter else None, untidiness)
    if meter:
        raise BadInput(
            f"--meter is for the virtual bench; with an inventory it can only be {NO_METER}. Choose the meter with "
            f"`kind` in {inventory.path}."
        )
    return open_physical(inventory, purpose)


def reads_no_meter(meter: str | None) -> bool:
    return (meter or "").lower() == NO_METER


def meter_option(manifest: Manifest) -> str | None:
    """The `--meter` with which a folder was begun, so that it resumes without the flag."""
    if not manifest.own_meters:
        return NO_METER
    kinds = {str(channel["chip"]) for channel in manifest.meters.values() if "chip" in channel}
    real = kinds - {sensor.kind for sensor in SENSORS}
    return real.pop() if real and manifest.bench == VIRTUAL else None


def _real_meter(kind: str) -> Meter:
    meter_class = find_meter(kind.lower(), "--meter")
    if keys := required_keys(meter_class):
        raise BadInput(
            f"--meter {kind}: this kind needs {', '.join(keys)}. Describe it in an inventory, and give that as --bench."
        )
    return meter_class(meter_class.default_name)
