"""A microcontroller in an inventory. No board has run: QEMU, or a stand-in, is behind each port."""

import os
import random

import numpy as np
import pytest

from gatewatt.power.emulator.ppk2 import Ppk2Device, on_pty
from gatewatt.power.errors import BadInput
from gatewatt.testbed.bench.inventory import Host, Inventory
from gatewatt.testbed.bench.microcontroller import serial_device
from gatewatt.testbed.targets.serial import BAUD, SerialDevice, open_line
from gatewatt.workloads.failures import RunFailed
from gatewatt.workloads.firmware.boards import boards
from gatewatt.workloads.primitive import on_device
from gatewatt.workloads.primitive.factors import Trial
from tests.commands import BRIEF, gatewatt, table
from tests.workloads import strict
from tests.workloads.firmware.stand_ins import OwnFirmware, nucleo

IDLE_AMPS, WORK_AMPS, VOLTS = 1e-3, 3e-3, 3.0


def run(folder, factors, device, *options, sensor=None, status=0):
    meter = f"meter: {{hosts: {{pc: {{ansible_connection: local, gatewatt_sensors: {{server: {sensor}}}}}}}}}"
    (folder / "bench.yml").write_text(
        f"server: {{hosts: {{chip: {{gatewatt_access: serial, {device}}}}}}}\n{meter if sensor else ''}\n"
    )
    (folder / "campaign.yml").write_text(f"workload: primitive\nfactors: {{{factors}}}\n")
    arguments = (
        folder / "campaign.yml",
        "--bench",
        folder / "bench.yml",
        "--out",
        folder / "results",
        *BRIEF,
        *options,
    )
    return gatewatt("run", *arguments, status=status, env=os.environ | {"PATH": f"{folder}:{os.environ['PATH']}"})


@pytest.mark.integration
@pytest.mark.xdist_group("firmware")
def test_a_board_is_flashed_for_each_run_and_an_emulator_on_its_port_reports_no_cycles(tmp_path):
    with nucleo(tmp_path, calls := [], failures={1}) as port:
        done = run(
            tmp_path,
            "target: [cortex-m4, cortex-m3, linux], library: gatewatt, algorithm: xxtea, size: 64",
            f"gatewatt_port: {port}, gatewatt_board: Nucleo-F411RE, gatewatt_metered: true",
            *("--meter", "none", "--set", "repeats=2"),
            status=1,
        )
    assert "not a cortex-m3 on a serial port" in done.stderr and "server is a microcontroller" in done.stderr
    assert [call[:2] for call in calls] == [["-f", "board/st_nucleo_f4.cfg"]] * 2
    failed, good = table(tmp_path / "results/runs.csv")
    assert "OpenOCD cannot reach server chip (open failed)" in failed["reason"]
    assert (good["status"], good["cycles"], good["window_marked_by"]) == ("ok", "", "serial")
    assert int(good["instructions"]) > 3000 and float(good["window_uncertainty_seconds"]) > 0
    gatewatt("verify", tmp_path / "results")


@pytest.mark.realtime
@pytest.mark.parametrize(("marker", "marked_by"), [(", marker: 2", "gpio"), ("", "serial")])
def test_own_firmware_of_known_power_is_measured(tmp_path, marker, marked_by):
    firmware = OwnFirmware(latency_seconds=0.01)

    def signal(seconds):
        working = np.zeros(len(seconds), bool)
        for rise, fall in firmware.pulses[-2:]:
            working |= (rise <= seconds) & (seconds < fall)
        return IDLE_AMPS + WORK_AMPS * working, working << 2

    with firmware.on_port() as port, on_pty(Ppk2Device(signal, buffer_bytes=1 << 20)) as kit:
        done = run(
            tmp_path,
            "target: cortex-m4, library: own, algorithm: [sha-256, aes-128-gcm]",
            f"gatewatt_port: {port}, gatewatt_core: cortex-m4",
            sensor=f"{{kind: ppk2, port: {kit}, volts: {VOLTS}{marker}}}",
        )
    assert "has no aes-128-gcm" in done.stderr
    (found,) = table(tmp_path / "results/runs.csv")
    assert (found["cycles"], found["instructions"], found["code_bytes"]) == (str(firmware.CYCLES), "", "")
    assert (found["hardware"], found["chip"], found["window_marked_by"]) == ("engine", "nRF52840", marked_by)
    true_seconds = int(found["operations"]) * firmware.CYCLES / firmware.HZ
    assert float(found["server_net_joules"]) == pytest.approx(true_seconds * WORK_AMPS * VOLTS, rel=0.02)
    if marker:
        assert float(found["seconds"]) == pytest.approx(true_seconds, abs=5e-4)
    else:
        assert float(found["seconds"]) - true_seconds >= 0.01 <= float(found["window_uncertainty_seconds"])
    gatewatt("verify", tmp_path / "results")
    assert "counted its own cycles" in (tmp_path / "results/report.html").read_text()
    assert "operations/s" in done.stdout and "/s (simulated" not in done.stdout


@pytest.mark.parametrize(("version", "is_left_out"), [("1.2", False), ("gatewatt-mbedtls", True)])
def test_what_an_earlier_run_flashed_is_not_taken_for_the_users_own(monkeypatch, version, is_left_out):
    monkeypatch.setattr(SerialDevice, "_openocd", lambda *_: None)
    trial = Trial.of(strict.cells(target="cortex-m4", library="own", algorithm="sha-256").workload_cells[0])
    with OwnFirmware(version=version).on_port() as port:
        board = SerialDevice("chip", port, "cortex-m4", boards()["nucleo-f411re"])
        reason = on_device.unsupported(board, [trial])[trial]
    assert "holds gatewatt's firmware from an earlier run" in reason if is_left_out else reason is None


@pytest.mark.parametrize("seed", range(6))
def test_no_damaged_answer_is_believed(seed):
    firmware, chance = OwnFirmware(), random.Random(seed)

    def flip(_, answer):
        at = chance.randrange(answer.index(b"ok"), len(answer) - 11)
        return answer[:at] + bytes([answer[at] ^ 1 << chance.randrange(8)]) + answer[at + 1 :]

    with firmware.on_port() as port, open_line(port, BAUD) as line:
        line.greet()
        firmware.damage = flip
        with pytest.raises(RunFailed, match="noisy"):
            line.ask("load 1")


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"gatewatt_port": None}, "give chip a gatewatt_port"),
        ({"gatewatt_core": None}, "give chip a gatewatt_board, such as nucleo-f411re"),
        ({"gatewatt_core": "cortex-m7"}, "gatewatt_core of chip"),
        ({"gatewatt_board": "nucleo-f411"}, "Did you mean nucleo-f411re"),
        ({"gatewatt_baud": 115201}, "Use a standard rate"),
        ({"gatewatt_probe": "1; exit"}, "the debug probe's serial number"),
        ({"gatewatt_firmware": "absent.elf"}, "must be an ELF or HEX file"),
        ({"gatewatt_port": "absent"}, "is not at absent: No such file"),
        ({}, "is not a serial port"),
    ],
)
def test_a_wrong_entry_is_named(tmp_path, variables, message):
    (tmp_path / "file").touch()
    host = Host("chip", {"gatewatt_port": str(tmp_path / "file"), "gatewatt_core": "cortex-m4"} | variables)
    with pytest.raises(BadInput, match=message):
        serial_device(Inventory(tmp_path / "bench.yml", {}, (), {}, ()), "server", host)
