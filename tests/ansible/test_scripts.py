"""The playbook's own checks, on stand-ins for boards that differ from the test hosts."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

COMMON = Path(__file__).parents[2] / "ansible/roles/common"
UNITS = ["cron.service", "ModemManager.service", "bluetooth.service"]


def with_program(folder, name, prints):
    (folder / name).write_text(f"#!/bin/sh\necho '{prints}'\n")
    (folder / name).chmod(0o755)
    return os.environ | {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}


@pytest.mark.parametrize(
    ("device_type", "modems", "spared"),
    [
        ("wlan", "No modems were found", None),
        ("wwan", "", "ModemManager.service"),
        ("ppp", "", "ModemManager.service"),
        ("gadget", "/org/freedesktop/ModemManager1/Modem/0 [Quectel] EG25", "ModemManager.service"),
        ("bluetooth", "", "bluetooth.service"),
    ],
)
def test_what_carries_a_link_is_not_stopped(tmp_path, device_type, modems, spared):
    (tmp_path / "net/link0").mkdir(parents=True)
    (tmp_path / "net/link0/uevent").write_text(f"DEVTYPE={device_type}\nINTERFACE=link0\n")
    script = 'mount --bind "$0" /sys/class/net && mount -t tmpfs none /etc/systemd && sh "$@"'
    command = ["unshare", "-m", "sh", "-c", script, tmp_path / "net", COMMON / "files/hold-units.sh", "check", *UNITS]
    printed = subprocess.check_output(command, env=with_program(tmp_path, "mmcli", modems), text=True)
    held = [line.split()[-1] for line in printed.splitlines() if line.startswith("changed: held")]
    assert held == [unit for unit in UNITS if unit != spared]


@pytest.mark.integration
def test_an_old_python_stops_the_playbook_at_its_survey(tmp_path):
    (tmp_path / "play.yml").write_text(
        f"[{{hosts: all, gather_facts: false, tasks: [{{import_role: {{name: {COMMON}, tasks_from: survey}}}}]}}]"
    )
    (tmp_path / "hosts").write_text("[server]\nboard\n")
    environment = with_program(tmp_path, "python3", "Python 3.10.12") | {"ANSIBLE_REMOTE_TEMP": str(tmp_path / "tmp")}
    command = [Path(sys.executable).with_name("ansible-playbook"), "-i", "hosts", "play.yml"]
    (tmp_path / "ssh").write_text('#!/bin/sh\nfor last; do :; done\nexec sh -c "$last"\n')
    (tmp_path / "ssh").chmod(0o755)
    environment |= {"ANSIBLE_SSH_TRANSFER_METHOD": "piped", "ANSIBLE_SSH_EXECUTABLE": str(tmp_path / "ssh")}
    done = subprocess.run(
        command, cwd=tmp_path, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode and "board has Python 3.10.12, and gatewatt needs 3.11" in done.stdout
