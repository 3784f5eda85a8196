"""From what the user says about a bench to its hosts and their variables."""

import re
import shlex
import socket
from dataclasses import dataclass, field
from pathlib import Path

from ....power.errors import BadInput
from ....power.wording import sentence, unknown
from ....workloads.firmware.boards import boards
from ...results.record import NO_METER
from .sensor import Sensor, read_sensor
from .shapes import Shape

_LOCAL = ("local", "localhost")
_LOGIN = re.compile(r"(?:(\w[\w.-]*)@)?(\w[\w.-]{0,252}|[0-9a-f.]*:[0-9a-f.]*:[0-9a-f:.]*)", re.ASCII | re.IGNORECASE)
# They are kept for documentation, so they lead to nobody's machine.
_EXAMPLES = {"server": "192.0.2.10", "client": "192.0.2.11"}


@dataclass(frozen=True)
class Wishes:
    shape: Shape | None
    meters: tuple[str, ...]
    host: str | None
    peer: str | None
    reader: str | None
    board: str | None


@dataclass
class Host:
    name: str
    variables: dict[str, str | bool]
    sensors: dict[str, Sensor] = field(default_factory=dict)


@dataclass
class Draft:
    shape: Shape
    groups: dict[str, Host] = field(default_factory=dict)
    metered: list[str] = field(default_factory=list)
    logged: list[str] = field(default_factory=list)  # the metered roles whose meter has its own software
    guesses: list[str] = field(default_factory=list)  # what the user must check
    core: str = ""

    def next_steps(self, inventory: Path, campaign: Path) -> list[str]:
        bench, file, out = (shlex.quote(str(each)) for each in (inventory, campaign, campaign.parent / "results/first"))
        flags = f"--bench {bench}" + f" --meter {NO_METER}" * (self.logged == self.metered)
        return [
            f"gatewatt provision {bench} --ask-become-pass",
            f"gatewatt doctor --bench {bench}",
            f"gatewatt plan {file} {flags}",
            f"gatewatt run {file} {flags} --out {out}",
            *(f"gatewatt join {out} LOG --as {role}" for role in self.logged),
        ]


def flashable_boards() -> list[str]:
    return [name for name, board in boards().items() if board.openocd]


def draft(wishes: Wishes) -> Draft:
    bench = Draft(shape := wishes.shape or Shape.client)
    if len(wishes.meters) > len(shape.roles):
        raise BadInput(f"--meter is given {len(wishes.meters)} times, for {' and '.join(shape.roles)}. Drop one.")
    for flag, value, applies in (
        ("--peer", wishes.peer, shape in (Shape.client, Shape.pair, Shape.remote)),
        ("--board", wishes.board, shape is Shape.microcontroller),
    ):
        if value and not applies:
            raise BadInput(f"{flag} means nothing with --shape {shape}. Leave it out, or choose another shape.")
    _add_ends(bench, wishes)
    reader = _login("--reader", wishes.reader) if wishes.reader else None
    for role, text in zip(shape.roles, wishes.meters, strict=False):
        bench.metered.append(role)
        if text.strip().lower().removeprefix("kind=") == NO_METER:
            bench.logged.append(role)
            bench.groups[role].variables["gatewatt_metered"] = True
        else:
            _add_sensor(bench, role, read_sensor(role, text), reader)
    return bench


def _add_ends(bench: Draft, wishes: Wishes) -> None:
    def address(role: str, given: str | None) -> str:
        if not given:
            bench.guesses.append(f"{_EXAMPLES[role]} is only an example. Put in the {role}'s address")
        return given or _EXAMPLES[role]

    def board(name: str, role: str, flag: str, given: str | None) -> Host:
        return Host(name, _login(flag, address(role, given)))

    def closed(flag: str, given: str | None) -> Host:
        place = _address(flag, address("server", given))
        return Host("closed-server", {"gatewatt_access": "none", "gatewatt_address": place})

    host, peer, pc = wishes.host, wishes.peer, Host("pc", _login("", _LOCAL[0]))
    match bench.shape:
        case Shape.client:
            client = board("board", "client", "--host", host)
            if remote := client.variables.get("ansible_host"):
                own = peer or (host and _own_address(str(remote)))
                pc.variables["gatewatt_address"] = _address("--peer", address("server", own))
            bench.groups = {"client": client, "server": pc}
        case Shape.server:
            bench.groups = {"server": board("board", "server", "--host", host), "client": pc}
        case Shape.alone:
            bench.groups = {"server": board("board", "server", "--host", host)}
        case Shape.pair:
            bench.groups["server"] = board("server-board", "server", "--host", host)
            bench.groups["client"] = board("client-board", "client", "--peer", peer)
        case Shape.closed:
            bench.groups = {"server": closed("--host", host), "client": pc}
        case Shape.remote:
            bench.groups = {"client": board("board", "client", "--host", host), "server": closed("--peer", peer)}
        case Shape.microcontroller:
            name = (wishes.board or "").lower().replace("_", "-")
            if name not in (names := flashable_boards()):
                raise BadInput(f"--board: {unknown('board', name, names)}" if name else f"give --board {names[0]}.")
            if not (host or "").startswith("/"):
                raise BadInput("give --host the microcontroller's serial port, such as /dev/ttyACM0.")
            variables = {"gatewatt_access": "serial", "gatewatt_port": host or "", "gatewatt_board": name}
            bench.groups, bench.core = {"server": Host("microcontroller", {**variables})}, boards()[name].target


def _add_sensor(bench: Draft, role: str, sensor: Sensor, reader: dict[str, str | bool] | None) -> None:
    host = bench.groups[role]
    if reader or sensor.is_instrument or not bench.shape.can_be_entered:
        login = reader or _login("", _LOCAL[0])
        same = (each for each in bench.groups.values() if _place(each.variables) == _place(login))
        host = next(same, None) or bench.groups.setdefault("meter", Host("reader" if reader else "pc", login))
    for other in host.sensors.values():
        if other.meter.device == sensor.meter.device:
            raise BadInput(
                f"--meter: {other.meter} and {sensor.meter} are the same device. {sentence(other.meter.if_duplicated)}"
            )
    host.sensors[role] = sensor
    if sensor.assumed:
        values = " and ".join(f"{key} {sensor.entry[key]}" for key in sensor.assumed)
        bench.guesses.append(f"the {role}'s sensor is taken to have {values}, as is usual on a Raspberry Pi")


def _login(flag: str, text: str) -> dict[str, str | bool]:
    if text.strip().lower() in _LOCAL:
        return {"ansible_connection": "local"}
    if not (found := _LOGIN.fullmatch(text.strip())):
        raise BadInput(f"{flag}: give a host name or an IP address, with USER@ before it if you like.")
    return {"ansible_host": found[2], **({"ansible_user": found[1]} if found[1] else {})}


def _place(variables: dict[str, str | bool]) -> tuple[object, ...]:
    return variables.get("ansible_connection"), variables.get("ansible_host")


def _address(flag: str, text: str) -> str:
    if not (found := _LOGIN.fullmatch(text.strip())) or found[1]:
        raise BadInput(f"{flag}: give a host name or an IP address alone.")
    return found[2]


def _own_address(board: str) -> str | None:
    """The one from which this machine would reach the board. Connecting a UDP socket sends nothing."""
    try:
        family, kind, _, _, place = socket.getaddrinfo(board, 22, type=socket.SOCK_DGRAM)[0]
        with socket.socket(family, kind) as unused:
            unused.connect(place)
            return unused.getsockname()[0].partition("%")[0]
    except (OSError, UnicodeError):
        return None
