"""A host of the inventory that has `gatewatt_access: serial`."""

import re
import termios
from pathlib import Path

from ...power.errors import BadInput
from ...power.wording import unknown
from ...workloads.firmware.boards import LINUX, TARGET, boards
from ..targets.serial import BAUD, SerialDevice
from .inventory import Host, Inventory


def serial_device(inventory: Inventory, role: str, host: Host) -> SerialDevice:
    try:
        device = _read(role, host, inventory.path.parent)
    except BadInput as error:
        raise BadInput(f"{inventory.path}: {error}") from None
    device.check()
    return device


def _read(role: str, host: Host, folder: Path) -> SerialDevice:
    flashable = {name: board for name, board in boards().items() if board.openocd}
    if not (port := host.text("gatewatt_port")):
        raise BadInput(f"give {host.name} a gatewatt_port: its serial port on this machine, such as /dev/ttyACM0.")
    board = None
    if (name := host.text("gatewatt_board")) and not (board := flashable.get(name.lower().replace("_", "-"))):
        raise BadInput(
            f"gatewatt_board of {host.name}: {unknown('board', name, list(flashable))} "
            "For firmware of your own, give gatewatt_core instead."
        )
    baud = host.whole_number("gatewatt_baud") or BAUD
    if not hasattr(termios, f"B{baud}"):
        raise BadInput(f"gatewatt_baud of {host.name} is {baud}. Use a standard rate, such as {BAUD}.")
    if not re.fullmatch(r"[\w-]*", probe := host.text("gatewatt_probe") or "", re.ASCII):
        raise BadInput(f"gatewatt_probe of {host.name} is {probe!r}. Write the debug probe's serial number.")
    if firmware := host.text("gatewatt_firmware") or "":
        firmware = str(folder / Path(firmware).expanduser())
        if not (board and Path(firmware).is_file()):
            raise BadInput(f"gatewatt_firmware of {host.name} must be an ELF or HEX file, for its gatewatt_board.")
    core = board.target if board else _core(host)
    return SerialDevice(f"{role} {host.name}", port, core, board, baud, probe, firmware)


def _core(host: Host) -> str:
    try:
        if (core := TARGET.read(host.text("gatewatt_core") or LINUX)) != LINUX:
            return str(core)
    except ValueError as error:
        raise BadInput(f"gatewatt_core of {host.name}: {error}") from None
    raise BadInput(
        f"give {host.name} a gatewatt_board, such as nucleo-f411re; or, if it runs firmware of your own, "
        "a gatewatt_core, such as cortex-m4."
    )
