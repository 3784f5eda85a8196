"""The real programs, through smbus2 and the relay library, on the real clock."""

import errno
import json
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import smbus2

import gatewatt.power
from gatewatt.power.emulator import EmulatedBus, Ina219Chip, Ina226Chip
from gatewatt.power.energy import valid_steps
from gatewatt.power.i2c import explain, read_bus_hz
from gatewatt.power.trace import read_trace
from gatewatt.power.traceformat import Flag, Header
from tests.power.rig import (
    CLIENT,
    SECOND,
    SERVER,
    VOLTS,
    as_kind,
    board_command,
    constant,
    on_bus,
    ramp,
    run_on_bus,
    whole,
)

SOURCE = Path(gatewatt.power.__file__).parent


@contextmanager
def sampling(folder, *flags, **options):
    command = board_command("sampler", "--out", folder / "power.trace", *flags, **options)
    with subprocess.Popen(command, env=on_bus(folder)) as sampler:
        try:
            until(folder, lambda channel: len(channel.watts) > 5)
            yield sampler
        finally:
            sampler.terminate()
            sampler.send_signal(signal.SIGCONT)


def until(folder, condition):
    for _ in range(3000):
        path = folder / "power.trace"
        if path.exists() and path.stat().st_size and condition(read_trace(path).channels["server"]):
            return
        time.sleep(0.01)
    raise AssertionError("the trace never showed it")


def recovered_from(flag):
    return lambda channel: (channel.flags & flag).any() and not np.isnan(channel.watts[-5:]).any()


@pytest.mark.parametrize("mode", ["energy", "waveform"])
@pytest.mark.realtime
def test_a_known_waveform_comes_back_from_two_kinds_of_chip(tmp_path, mode):
    # Above 0.42 A, where the INA226 counts what its settings register holds, and is read twice to tell them apart.
    load = ramp(period=0.5, low=0.45, high=0.75)
    chips = {0x40: Ina219Chip(load), 0x41: Ina226Chip(load)}
    command = board_command(
        "sampler",
        "--mode",
        mode,
        "--seconds",
        2,
        "--out",
        tmp_path / "t",
        sensors=[SERVER, as_kind(CLIENT, "ina226")],
    )
    with EmulatedBus(tmp_path, chips=chips, hz=100_000, wire_time=True):
        run_on_bus(tmp_path, command, check=True)
    trace = read_trace(tmp_path / "t")
    assert abs(trace.header.epoch_offset_ns - (time.time_ns() - time.monotonic_ns())) < SECOND
    for channel in trace.channels.values():
        steps = np.column_stack((channel.time_ns[:-1], channel.time_ns[1:]))[valid_steps(channel)]
        assert whole(channel).joules == pytest.approx(sum(load.joules(*step) for step in steps), rel=0.01)
        assert channel.meter == "simulated"
    assert [(chip.config, chip.calibration) for chip in chips.values()] == [(0x399F, 0), (0x4127, 0)]
    assert mode == "energy" or [chip.repeated_reads for chip in chips.values()] == [0, 0]


@pytest.mark.parametrize("mode", ["energy", "waveform"])
@pytest.mark.realtime
def test_it_carries_on_through_faults_and_ends_cleanly(tmp_path, mode):
    with EmulatedBus(tmp_path, chips={0x40: Ina219Chip(constant())}) as bus, sampling(tmp_path, "--mode", mode) as run:
        bus.brown_out(0x40)
        until(tmp_path, recovered_from(Flag.RESET))
        for flag, harm, repair in (
            (Flag.NO_ANSWER, lambda: bus.unplug(0x40), lambda: bus.plug(0x40)),
            (Flag.BUS_ERROR, bus.lock, bus.unlock),
        ):
            harm()
            until(tmp_path, lambda channel, flag=flag: (channel.flags & flag).any())
            repair()
            until(tmp_path, recovered_from(flag))
        run.send_signal(signal.SIGSTOP)
        time.sleep(0.3)
        run.send_signal(signal.SIGCONT)
        resumed_ns = time.monotonic_ns()
        until(tmp_path, lambda channel: channel.time_ns[-5] > resumed_ns and recovered_from(Flag.STALLED)(channel))
    channel = read_trace(tmp_path / "power.trace").channels["server"]
    assert run.returncode == 0
    assert channel.watts[~np.isnan(channel.watts)] == pytest.approx(0.4 * VOLTS)
    assert whole(channel).gap_seconds > 0.25


@pytest.mark.parametrize("mode", ["energy", "waveform"])
@pytest.mark.realtime
def test_a_transfer_cut_short_is_a_gap_and_not_the_last_answer_again(tmp_path, mode):
    with EmulatedBus(tmp_path, chips={0x40: Ina219Chip(constant())}) as bus, sampling(tmp_path, "--mode", mode):
        bus.cut_short(3)
        until(tmp_path, recovered_from(Flag.BUS_ERROR))
    channel = read_trace(tmp_path / "power.trace").channels["server"]
    assert channel.watts[~np.isnan(channel.watts)] == pytest.approx(0.4 * VOLTS)


@pytest.mark.realtime
def test_after_sigkill_the_trace_holds_its_last_second(tmp_path):
    asked_ns = []
    chip = Ina219Chip(lambda _, end_ns: asked_ns.append(end_ns) or (5, 0.2))
    with EmulatedBus(tmp_path, chips={0x40: chip}), sampling(tmp_path) as sampler:
        time.sleep(1.2)
        sampler.kill()
    written = len(read_trace(tmp_path / "power.trace").channels["server"].time_ns)
    assert len(asked_ns) - written < 30 < written


def test_it_ends_when_its_pipe_is_closed(tmp_path):
    with (
        EmulatedBus(tmp_path, chips={0x40: Ina219Chip(constant())}),
        subprocess.Popen(board_command("sampler", "--out", "-"), env=on_bus(tmp_path), stdout=-1, stderr=-1) as sampler,
    ):
        assert Header.decode(sampler.stdout.readline()).channels[0].name == "server"
        sampler.stdout.close()
        assert (sampler.wait(30), sampler.stderr.read()) == (0, b"")


def test_a_second_sampler_and_an_existing_file_are_refused(tmp_path):
    with EmulatedBus(tmp_path, chips={0x40: Ina219Chip(constant())}):
        with sampling(tmp_path):
            assert "another gatewatt sampler" in run_on_bus(tmp_path, board_command("sampler", "--out", "-")).stderr
        before = (tmp_path / "power.trace").read_bytes()
        assert run_on_bus(tmp_path, board_command("sampler", "--out", tmp_path / "power.trace")).returncode == 2
        assert (tmp_path / "power.trace").read_bytes() == before


def posing(identity):
    chip = Ina226Chip(constant())
    chip.identity = identity
    return chip


@pytest.mark.parametrize(
    ("chip", "sensor", "words"),
    [
        (Ina219Chip(constant()), replace(SERVER, address=0x44), "nothing answers.*i2cdetect"),
        (Ina219Chip(constant()), replace(SERVER, bus=7), "/dev/i2c-7 does not exist.*overlays"),
        (Ina219Chip(constant()), as_kind(SERVER, "ina226"), "Set `chip: ina219`"),
        (Ina226Chip(constant()), SERVER, "an INA226.*Set `chip: ina226`"),
        (posing({0xFE: 0x5449, 0xFF: 0x2270}), SERVER, "INA260.*Set `chip: ina260`"),
        (posing({0xFE: 0x5449, 0xFF: 0x3220}), as_kind(SERVER, "ina226"), "INA3221.*Set `chip: ina3221`"),
        (posing({0x3E: 0x5449, 0x3F: 0x2371}), SERVER, "INA237.*kind: hwmon"),
        (posing({}), SERVER, "is not an INA219"),
        (None, SERVER, "locked.*ETIMEDOUT"),
    ],
)
def test_a_bad_start_is_one_line_with_its_remedy(tmp_path, chip, sensor, words):
    with EmulatedBus(tmp_path, chips={0x40: chip}) as bus:
        if not chip:
            bus.lock()
        done = run_on_bus(tmp_path, board_command("sampler", "--out", "-", sensors=[sensor]))
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert re.search(f"^sensor server .*{words}", done.stderr)
    assert not chip or chip.config == chip.reset_config


def test_refusals_by_the_kernel_are_explained():
    assert "i2c group" in explain(OSError(errno.EACCES, ""), 1)
    assert "kernel driver" in explain(OSError(errno.EBUSY, ""), 1)


@pytest.mark.realtime
def test_check_tells_each_wrong_wiring(tmp_path):
    loads = [constant(), constant(-0.3), constant(0.3, 1.0), constant(0.001), constant(4)]
    sensors = [replace(SERVER, name=str(n), address=0x40 + n) for n in range(6)]
    with EmulatedBus(tmp_path, chips={0x40 + n: Ina219Chip(load) for n, load in enumerate(loads)}):
        good, *bad = json.loads(run_on_bus(tmp_path, board_command("check", sensors=sensors), check=True).stdout)
    assert (good["ok"], good["problem"], good["meter"]) == (True, None, "simulated")
    for finding, word in zip(bad, ["backwards", "ground", "no current", "smaller shunt", "nothing"], strict=True):
        assert not finding["ok"] and word in finding["problem"]


@pytest.mark.realtime
def test_a_copy_of_the_folder_works_with_only_the_standard_library_and_smbus2(tmp_path):
    shutil.copytree(SOURCE, tmp_path / "power")
    (tmp_path / "smbus2").symlink_to(Path(smbus2.__file__).parent)
    python, sensor = [sys.executable, "-S", "-E", "-m"], ["--sensor", "shunt_ohms=0.1"]
    with EmulatedBus(tmp_path, chips={0x40: Ina219Chip(constant())}):
        run = partial(run_on_bus, tmp_path, cwd=tmp_path, check=True)
        run([*python, "power.sampler", *sensor, "--seconds", "0.5", "--out", "t"])
        assert json.loads(run([*python, "power.check", *sensor]).stdout)[0]["ok"]
    assert np.nanmean(read_trace(tmp_path / "t").channels["sensor"].amps) == pytest.approx(0.4)


def test_the_bus_speed_comes_from_the_device_tree(tmp_path):
    (tmp_path / "i2c-1/of_node").mkdir(parents=True)
    (tmp_path / "i2c-1/of_node/clock-frequency").write_bytes(bytes.fromhex("00061a80"))
    assert (read_bus_hz(1, tmp_path), read_bus_hz(0, tmp_path)) == (400_000, 100_000)
