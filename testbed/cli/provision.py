"""`gatewatt provision`."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...power.errors import BadInput, Failure
from ..messages import say

if TYPE_CHECKING:
    from ..bench.inventory import Inventory

PLAYBOOKS = Path(__file__).resolve().parents[2] / "ansible"
_UNREACHABLE = 4  # ansible-playbook's exit status
_FIXED = {"ANSIBLE_HOST_KEY_CHECKING": "true", "ANSIBLE_INVENTORY_ENABLED": "yaml,ini", "LC_ALL": "C.UTF-8"}
_PREFERRED = {
    "ANSIBLE_CALLBACK_RESULT_FORMAT": "yaml",
    "ANSIBLE_DISPLAY_SKIPPED_HOSTS": "false",
    "ANSIBLE_HOST_PATTERN_MISMATCH": "ignore",  # a bench need not have every group
    "ANSIBLE_TIMEOUT": "60",  # for a login, and for sudo, on a board that is busy with its first boot
    "PYTHONWARNINGS": "ignore",  # Ansible's libraries' notices to its developers
}


def provision(
    inventory: Annotated[
        Path | None, typer.Argument(metavar="INVENTORY", help="The bench's Ansible inventory, in YAML or INI.")
    ] = None,
    bench: Annotated[
        Path | None,
        typer.Option(metavar="INVENTORY", help="Another way to name the inventory, as in the other commands."),
    ] = None,
    check: Annotated[bool, typer.Option("--check", help="Show what would change, and change nothing.")] = False,
    undo: Annotated[
        bool,
        typer.Option("--undo", help="Undo the settings that provisioning made. Packages, InfluxDB and Grafana stay."),
    ] = False,
    ask_become_pass: Annotated[
        bool, typer.Option("--ask-become-pass", "-K", help="Ask for the password that sudo needs on the hosts.")
    ] = False,
    limit: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Provision only this group or host. May be repeated.")
    ] = None,
    extra_vars: Annotated[
        list[str] | None,
        typer.Option(
            "--extra-vars",
            "-e",
            metavar="KEY=VALUE",
            help="Override an Ansible variable. @FILE reads several from a file.",
        ),
    ] = None,
    verbose: Annotated[
        int,
        typer.Option(
            "--verbose", "-v", count=True, help="Show more of Ansible's output. Repeat it for more, up to -vvvv."
        ),
    ] = 0,
) -> None:
    """Install and set up what a bench's hosts need.

    It may reboot a board that reads I2C sensors, but never this machine. A host
    that no sensor measures keeps its governor and services.

    \b
    Example:
      gatewatt provision inventory.yml --ask-become-pass
    """
    from ..bench.inventory import as_ansible_reads_it, read_inventory

    if (inventory and bench) or not (inventory := inventory or bench):
        raise BadInput("provision needs one inventory. Name it, as in `gatewatt provision inventory.yml`.")
    names = [name for entry in limit or () for name in entry.split(",")]
    _check_names(names, described := read_inventory(inventory))
    options = [f"--extra-vars={json.dumps(plugin_variables(described))}"]
    options += [f"--extra-vars={entry}" for entry in extra_vars or ()] + ["--verbose"] * verbose
    options += [f"--limit={','.join(names)}"] if names else []
    options += ["--check", "--diff"] if check else []
    options += ["--ask-become-pass"] if ask_become_pass else []
    with as_ansible_reads_it(inventory) as source:
        status = _play(PLAYBOOKS / ("undo.yml" if undo else "site.yml"), [f"--inventory={source}", *options])
    if status == _UNREACHABLE:
        raise Failure(
            "a host that is marked unreachable above could not be logged in to. Check that `ssh USER@ADDRESS` works "
            "with a key and knows the host's fingerprint, then run this again."
        )
    if status:
        raise Failure(
            "the playbook stopped at the task that is marked fatal above. Fix that and run this again; "
            "if sudo wants a password, add --ask-become-pass."
        )
    if not (check or undo):
        say(f"Provisioned. Next: gatewatt doctor --bench {inventory}")


def plugin_variables(bench: "Inventory") -> dict[str, dict[str, list[str]]]:
    """The playbook knows only what the built-in meters and workloads need."""
    from ...workloads.bench import ROLES
    from ...workloads.catalogue import WORKLOADS

    added = [offer.name for offer in WORKLOADS.offers if not offer.is_built_in and not WORKLOADS.problem(offer)]
    programs = [WORKLOADS[name].programs(None) for name in added]
    return {
        "gatewatt_meter_packages": {meter.kind: list(meter.packages) for meter in bench.sensors},
        "gatewatt_meter_groups": {meter.kind: list(meter.groups) for meter in bench.sensors},
        "gatewatt_plugin_packages": {
            role: sorted({each.package for needed in programs for each in needed.get(role, ())}) for role in ROLES
        },
    }


def _check_names(names: list[str], bench: "Inventory") -> None:
    known = dict.fromkeys([*bench.groups, *(host.name for hosts in bench.groups.values() for host in hosts)])
    for name in names:
        if name not in known:
            raise BadInput(f"--limit: {bench.path} has no group or host {name!r}. Use one of {', '.join(known)}.")


def _play(playbook: Path, options: list[str]) -> int:
    program = Path(sys.executable).with_name("ansible-playbook")
    argv = [program if program.exists() else program.name, *options, playbook]
    with subprocess.Popen(argv, env=_PREFERRED | dict(os.environ) | _FIXED) as ansible:
        try:
            return ansible.wait()
        finally:
            ansible.terminate()  # after an interruption; Ansible then ends its workers
