"""A physical bench, as its Ansible inventory describes it. Ansible itself reads the file, so both agree on it."""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml

from ...power.errors import BadInput
from ...power.meter import Meter
from ...power.text import decode_typed
from ...power.wording import nearest, unknown
from ...power.yaml_text import faulty_line
from ...workloads.bench import ROLES
from ...workloads.values import switch
from .sensors import example_line, parse_sensors

MAX_BYTES = 1 << 20
GROUPS = (*ROLES, "meter", "capture", "monitor")
ACCESS = ("ssh", "none", "serial")  # the values of gatewatt_access

_SENSORS = "gatewatt_sensors"

# After the inventory's own arguments, since ssh keeps the first value that it is given.
_SSH_OPTIONS = (
    "BatchMode=yes",
    "ConnectTimeout=20",
    "ServerAliveInterval=0",  # a keep-alive would wake a board in mid-window
    "ControlPath=none",
    "ClearAllForwardings=yes",
    "RemoteCommand=none",
)


@dataclass(frozen=True)
class Host:
    name: str
    variables: Mapping[str, Any]

    @property
    def local(self) -> bool:
        return self.text("ansible_connection") in ("local", "ansible.builtin.local")

    @property
    def access(self) -> str:
        """How we enter it. "ssh" also stands for a local connection."""
        given = self.variables.get("gatewatt_access", "ssh")
        access = str(given or "none").lower()  # YAML's `no` and an INI file's None are no text
        if access not in ACCESS:
            raise BadInput(f"gatewatt_access of {self.name}: {unknown('value', access, ACCESS)}")
        return access

    @property
    def python(self) -> str:
        chosen = self.text("ansible_python_interpreter") or "auto"
        return "/usr/bin/python3" if chosen.startswith("auto") else chosen

    @property
    def login(self) -> tuple[str, ...]:
        """The same for two names of one machine."""
        if self.access != "ssh":
            return (self.access, self.name)
        address = self.text("ansible_host", "ansible_ssh_host") or self.name
        route = (self.text(name) or "" for name in ("ansible_ssh_common_args", "ansible_ssh_extra_args"))
        return ("local",) if self.local else (address, self.text("ansible_port", "ansible_ssh_port") or "22", *route)

    def text(self, *names: str) -> str | None:
        """The first of these variables that is set."""
        for name in names:
            if (value := self.variables.get(name)) is not None:
                if isinstance(value, dict | list) or "{{" in str(value):
                    raise BadInput(f"{name} of {self.name} must be a plain value, not a template, list or vault.")
                return str(value)
        return None

    def whole_number(self, name: str) -> int | None:
        text = self.text(name)
        if text is not None and not text.isdecimal():
            raise BadInput(f"{name} of {self.name} is {text!r}. Write a whole number, without a unit.")
        return None if text is None else int(text)

    def is_on(self, name: str) -> bool:
        try:
            return bool(switch(self.text(name) or "off"))
        except ValueError:
            raise BadInput(f"{name} of {self.name} is {self.text(name)!r}. Write true or false.") from None

    def ssh_command(self, *extra_options: str) -> list[str]:
        argv = ["ssh", "-T", "-a", "-x", "-oStrictHostKeyChecking=yes", *extra_options]
        for name in ("ansible_ssh_common_args", "ansible_ssh_extra_args"):
            argv += shlex.split(self.text(name) or "")
        for flag, names in (
            ("-l", ("ansible_user", "ansible_ssh_user")),
            ("-p", ("ansible_port", "ansible_ssh_port")),
            ("-i", ("ansible_ssh_private_key_file", "ansible_private_key_file")),
        ):
            if value := self.text(*names):
                argv += [flag, value]
        argv += [f"-o{option}" for option in _SSH_OPTIONS]
        return [*argv, "--", self.text("ansible_host", "ansible_ssh_host") or self.name]


Groups = Mapping[str, tuple[Host, ...]]


@dataclass(frozen=True)
class Inventory:
    path: Path
    groups: Groups  # those of GROUPS that have a host
    sensors: tuple[Meter, ...]
    readers: Mapping[str, Host]  # by sensor. The first one's clock is the timeline
    metered: tuple[str, ...]  # the roles that a sensor is named for, or that have gatewatt_metered

    @property
    def ends(self) -> dict[str, Host]:
        """The server and the client, or the one of them that there is."""
        return {role: self.groups[role][0] for role in ROLES if role in self.groups}

    @property
    def server(self) -> Host | None:
        return self._only("server")

    @property
    def client(self) -> Host | None:
        return self._only("client")

    @property
    def capture(self) -> Host | None:
        return self._only("capture")

    @property
    def monitor(self) -> Host | None:
        return self._only("monitor")

    def without_sensors(self) -> "Inventory":
        """Its boards are still set up as metered ones."""
        return replace(self, sensors=(), readers={})

    def _only(self, group: str) -> Host | None:
        return self.groups[group][0] if group in self.groups else None


def read_inventory(path: Path) -> Inventory:
    listing = _list(path)
    variables = listing.get("_meta", {}).get("hostvars", {})
    ini = path.suffix.lower() not in (".yml", ".yaml", ".json")
    members = {group: sorted(_members(listing, group)) for group in GROUPS}
    groups = {
        group: tuple(Host(name, variables.get(name, {})) for name in names) for group, names in members.items() if names
    }
    _check_groups(path, groups, set(listing) - {"_meta", "all", "ungrouped", *GROUPS}, ini)
    sensors, readers = _read_sensors(path, groups, variables, ini)
    metered = tuple(
        role for role in ROLES if role in groups and (role in readers or groups[role][0].is_on("gatewatt_metered"))
    )
    inventory = Inventory(path.resolve(), groups, sensors, readers, metered)
    _check_separate_hosts(path, inventory)
    if inventory.capture and not inventory.capture.text("gatewatt_capture_interface"):
        line = "gatewatt_capture_interface" + ("=eth1" if ini else ": eth1")
        raise BadInput(f"{path}: name the interface on the mirror port. Add to {inventory.capture.name}:\n  {line}")
    return inventory


@contextmanager
def as_ansible_reads_it(path: Path) -> Iterator[Path]:
    """The path itself; or, where Ansible cannot read its encoding or suffix, a plain copy with the same variables."""
    data = path.read_bytes() if path.is_file() else b""
    plain = decode_typed(data).encode()
    if plain == data and path.suffix == path.suffix.lower():
        yield path.absolute()
        return
    with tempfile.TemporaryDirectory(prefix="gatewatt-") as folder:
        for name in ("group_vars", "host_vars"):
            if (variables := path.absolute().with_name(name)).exists():
                Path(folder, name).symlink_to(variables)
        copy = Path(folder, path.stem + path.suffix.lower())
        copy.write_bytes(plain)
        yield copy


def _list(path: Path) -> dict[str, Any]:
    if not path.exists():
        raise BadInput(f"{path}: no such inventory. Start from ansible/inventory.example.yml.")
    if path.stat().st_size > MAX_BYTES:
        raise BadInput(f"{path} is over 1 MiB, which is too large for the inventory of one bench.")
    program = Path(sys.executable).with_name("ansible-inventory")
    environment = os.environ | {
        "ANSIBLE_INVENTORY_ENABLED": "yaml" if path.suffix.lower() in (".yml", ".yaml", ".json") else "yaml,ini",
        "ANSIBLE_INVENTORY_UNPARSED_FAILED": "true",
        "ANSIBLE_DUPLICATE_YAML_DICT_KEY": "error",
        "ANSIBLE_NOCOLOR": "true",
        "LC_ALL": "C.UTF-8",
    }
    with as_ansible_reads_it(path) as source:
        argv = [program if program.exists() else program.name, "--list", "--inventory", source]
        done = subprocess.run(argv, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if done.returncode:
            raise BadInput(_parse_error_message(path, source, done.stderr))
    return json.loads(done.stdout, object_hook=lambda value: value.get("__ansible_unsafe", value))


def _parse_error_message(path: Path, source: Path, stderr: str) -> str:
    """Ansible gives a reason but no line, so the line is found here."""
    reasons = re.findall(r"Failed to parse inventory with '\w+' plugin: (?:Failed to parse inventory: )?(.+)", stderr)
    reason = (
        (reasons[-1] if reasons else stderr.strip().rpartition("\n")[2]).replace(str(source), str(path)).rstrip(".")
    )
    text, line = source.read_text(errors="replace") if source.is_file() else "", None
    if reason.startswith("YAML"):
        try:
            yaml.compose(text, yaml.SafeLoader)
        except yaml.YAMLError as error:
            line = faulty_line(error, text) if isinstance(error, yaml.MarkedYAMLError) else None
    elif culprit := re.search(r"got: (.+)|'(.+?)'", reason):
        word = re.compile(rf"[^#;]*(?<![\w-]){re.escape(culprit[1] or culprit[2])}(?![\w-])")
        line = next((number for number, each in enumerate(text.splitlines(), 1) if word.match(each)), None)
    place = path if line is None else f"{path}:{line}"
    return f"{place}: Ansible cannot read it: {reason}. ansible/inventory.example.yml shows the form."


def _members(listing: Mapping[str, Any], group: str) -> set[str]:
    entry = listing.get(group, {})
    return set(entry.get("hosts", ())).union(*(_members(listing, child) for child in entry.get("children", ())))


def _check_groups(path: Path, groups: Groups, others: set[str], ini: bool) -> None:
    """`others` are the groups that mean nothing to us."""
    for group in GROUPS:
        hosts = groups.get(group, ())
        if len(hosts) > 1 and group != "meter":
            names = ", ".join(host.name for host in hosts)
            raise BadInput(f"{path}: group {group} has {len(hosts)} hosts ({names}). Keep one.")
        for host in hosts:
            if host.access != "ssh" and group not in ROLES:
                raise BadInput(
                    f"{path}: gatewatt cannot log in to {host.name}, so it cannot be in the group {group}. Use "
                    "another host."
                )
    if not groups.keys() & set(ROLES):
        raise BadInput(_missing_group(path, ROLES[0], others, ini))
    for role in ROLES:
        if role not in groups and get_close_matches(role, [name.lower() for name in others], cutoff=0.8):
            raise BadInput(_missing_group(path, role, others, ini))


def _missing_group(path: Path, group: str, others: set[str], ini: bool) -> str:
    if similar := nearest(group, others):
        return f"{path} has no group {group}. Rename the group {similar} to {group}."
    lines = f"[{group}]\n  {group}-board ansible_host=ADDRESS"
    if not ini:
        lines = f"{group}: {{hosts: {{{group}-board: {{ansible_host: ADDRESS}}}}}}"
    return f"{path} has no host in group {group}. Add:\n  {lines}"


def _read_sensors(
    path: Path, groups: Groups, variables: Mapping[str, Mapping[str, Any]], ini: bool
) -> tuple[tuple[Meter, ...], dict[str, Host]]:
    """The roles' sensors come first; and of the readers, the group meter."""
    dedicated = [host.variables.get(_SENSORS) for host in groups.get("meter", ())]
    sensors: dict[str, Meter] = {}
    readers: dict[str, Host] = {}
    hosts = {host.name: host for group in ("meter", *reversed(ROLES)) for host in groups.get(group, ())}
    for name, own in variables.items():
        if own.get(_SENSORS) and name not in hosts and own[_SENSORS] not in dedicated:
            raise BadInput(
                f"{path}: {name} has {_SENSORS}, but is in no group that reads sensors. Put it in the group meter."
            )
    for host in hosts.values():
        entries, in_meter = host.variables.get(_SENSORS), host in groups.get("meter", ())
        if entries in dedicated and not in_meter:  # it has them from `all`, as the meter does
            continue
        try:
            found = parse_sensors(entries, ini)
            if in_meter and not found and not any(host in groups.get(role, ()) for role in ROLES):
                raise BadInput(f"{_SENSORS} is missing. Take it out of the group meter, or add:\n  {example_line(ini)}")
            for sensor in found:
                _check_reader(sensor, host, groups, readers)
                sensors[sensor.name], readers[sensor.name] = sensor, host
        except BadInput as error:
            raise BadInput(f"{path}: host {host.name}: {error}") from None
    for role in ROLES:
        if role in sensors and role not in groups:
            raise BadInput(
                f"{_missing_group(path, role, set(), ini)}\nOr rename the sensor {role} for what it measures."
            )
    return tuple(sensors[name] for name in dict.fromkeys([*ROLES, *sensors]) if name in sensors), readers


def _check_reader(sensor: Meter, host: Host, groups: Groups, readers: Mapping[str, Host]) -> None:
    if host.access != "ssh":
        raise BadInput(
            f"gatewatt cannot log in to it, so it cannot read a sensor. Move {_SENSORS} to a host that can, "
            "such as this machine (ansible_connection: local) in the group meter."
        )
    if sensor.name in readers:
        raise BadInput(
            f"{readers[sensor.name].name} has a sensor {sensor.name} too. Keep it on the host that reads it."
        )
    measured = groups.get(sensor.name, ()) if sensor.name in ROLES else ()
    if sensor.measures_its_host and any(each.login != host.login for each in measured):
        raise BadInput(
            f"sensor {sensor.name}: {sensor.kind} would measure the meter host, not the {sensor.name}. "
            f"Move it to the {sensor.name}'s own {_SENSORS}, or choose another kind."
        )


def _check_separate_hosts(path: Path, inventory: Inventory) -> None:
    """Whatever else runs on a measured board is counted in its energy."""
    for role in inventory.metered:
        board = inventory.ends[role]
        for group in (*inventory.metered, "capture", "monitor"):
            if group != role and any(host.login == board.login for host in inventory.groups.get(group, ())):
                remedy = "Remove that group"
                if group in ROLES:
                    remedy = "No meter can tell the two apart: give each a host of its own, or meter only one"
                raise BadInput(f"{path}: {board.name} is measured as {role}, so it cannot be {group} too. {remedy}.")
