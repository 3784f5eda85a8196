"""Meters behind a program: `command` and `sigrok`."""

import math
import os
import shlex
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from gatewatt.power.check import check
from gatewatt.power.energy import integrate
from gatewatt.power.errors import MeterError
from gatewatt.power.meter import Sampling
from gatewatt.power.meters import command
from gatewatt.power.meters.command import Command
from gatewatt.power.meters.sigrok import Sigrok
from gatewatt.power.printed import meter as printed
from gatewatt.power.sensors import sensor_from_flag
from tests.power.instruments import Printer
from tests.power.rig import MS, START, whole
from tests.power.supply import Supply


@pytest.fixture
def printer(tmp_path, monkeypatch):
    return Printer(command, lambda seconds: f"{2 + math.sin(seconds * 2 * math.pi):.3f}", tmp_path, monkeypatch)


def record(printer, seconds):
    with printer.reading(Command("server", "meter"), Sampling(now=printer.now)):
        return printer.record(seconds)["server"]


def between(channel, start_ms, end_ms):
    return integrate(channel, START + start_ms * MS, START + end_ms * MS)


def test_a_known_waveform_comes_back_at_the_programs_own_pace(printer):
    channel = record(printer, 2)
    assert between(channel, 1000, 1500).joules == pytest.approx(1 + 1 / math.pi, rel=0.005)
    assert (channel.period_ns, printer.header.channels[0].resolution_watts) == (10 * MS, 0.001)


def test_readings_that_waited_in_a_buffer_are_not_believed(printer):
    printer.at(0.5, lambda: setattr(printer, "holding", True))
    printer.at(1.0, lambda: setattr(printer, "holding", False))
    channel = record(printer, 1.5)
    assert between(channel, 500, 1000).joules is None
    assert between(channel, 1020, 1400).gap_seconds == 0


@pytest.mark.parametrize("junk", ["error 5", "nan", "inf", "2,5", "2.5 V", "1 2", "1e999", "\x00"])
def test_junk_is_a_gap(printer, junk):
    printer.text = lambda seconds: junk if 0.2 < seconds < 0.4 else "2"
    channel = record(printer, 0.6)
    assert between(channel, 210, 390).joules is None and whole(channel).faults == "garbled"
    assert np.nanmax(channel.watts) == 2


@pytest.mark.parametrize("line", ["2.5", "+2.50", "2.5 W", "2500mW", "25e-1"])
def test_watts_may_have_a_unit(line):
    assert Command("server", "meter").parser()(line).watts == 2.5


def test_commas_and_equals_signs_stay_in_a_flags_text():
    run = "awk -F, -v a=1,b=2 '{print $1, $2}' x,name=y"
    assert sensor_from_flag(f"name=a,kind=command,run={run},interval=0.5") == Command("a", run, interval=0.5)
    driver = "scpi-pps:conn=/dev/ttyUSB0:serialcomm=9600/8n1"
    assert sensor_from_flag(f"channels=V1,I1,driver={driver},kind=sigrok") == Sigrok("sensor", driver, "V1,I1")


@pytest.mark.parametrize("run", ["curl -u me:s3cr http://meter", "TOKEN=s3cr meter"])
def test_a_commands_arguments_stay_out_of_results(run):
    assert "s3cr" not in str(Command("server", run))
    assert Command("server", run).location != Command("server", run + "2").location


def lines_until_it_ends(run):
    lines = []
    with closing(Command("server", run).start()) as program:
        while not program.has_ended:
            lines += program.lines(1)
    return lines


def test_a_program_has_a_terminal_and_only_its_whole_lines_count():
    run = r"test -t 1 && printf '\357\273\2771\r\n\n\033[0;39m2\033[0m\n3'; yes error | head -c 200000 >&2"
    assert lines_until_it_ends(run) == ["1", "2"]


def test_all_that_a_program_started_ends_with_it():
    with closing(Command("server", "(trap '' TERM HUP; exec sleep 60) & echo $!; wait").start()) as program:
        while not (lines := program.lines(1)):
            pass
    status, deadline = Path(f"/proc/{lines[0]}/stat"), time.monotonic() + 30
    with pytest.raises((FileNotFoundError, ProcessLookupError)):
        while time.monotonic() < deadline:
            if ") Z " in status.read_text():
                raise ProcessLookupError


BURSTS = "import os, time\nwhile os.write(1, b'2.5\\n' * 20): time.sleep(0.2)"


@pytest.mark.integration
@pytest.mark.parametrize(
    ("run", "words"),
    [
        ("no-such-meter", "not found"),
        ("echo 2.5", "It must keep printing"),
        ("echo broken >&2; exit 3", "ended without a reading (it said 'broken')"),
        ("yes 2.5", "faster than any meter can read"),
        (shlex.join([sys.executable, "-c", BURSTS]), "at a time"),
    ],
)
def test_a_program_that_is_no_meter_is_refused_with_the_cause(run, words):
    assert words in check(Command("server", run)).problem


def test_a_silent_program_is_refused(monkeypatch):
    monkeypatch.setattr(printed, "_FIRST_SECONDS", 0.2)
    problem = check(Command("server", "while sleep 0.05; do echo 2.5; done | cut -c1-3 | cat")).problem
    assert "no reading for 0.2 s" in problem and "flushed at once" in problem


def sigrok_watts(text, **keys):
    parse = Sigrok("server", "driver", **keys).parser()
    return [reading.watts for line in text.split(";") * 2 if (reading := parse(line))]


def test_sigrok_gives_watts_or_their_factors():
    assert sigrok_watts("V1: 5.000 V DC;I1: 400.0 mA DC;FRAME-END") == [2]
    assert sigrok_watts("V: 230 V AC;I: 20 mA AC;P: 1.5 W;E: 3 Wh;T: 20 °C") == [1.5]
    assert sigrok_watts("P1: 3.00 µA DC AUTO", volts=3.3) == pytest.approx([9.9e-6])
    assert np.isnan(sigrok_watts("P1: inf mA DC", volts=3.3)).tolist() == [True]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("V1: 5 V DC;I1: 1 A DC;V2: 12 V DC", "Choose those of one output"),
        ("P1: 3 mA DC", "State the supply's voltage"),
        ("P1: 3 V DC", "neither watts nor amps"),
        ("V: 230 V AC;I: 20 mA AC", "are not watts"),
        ("P1: 3 W HOLD", "no live reading"),
    ],
)
def test_sigrok_readings_that_are_not_the_power_are_refused(text, words):
    with pytest.raises(MeterError, match=words):
        sigrok_watts(text)


@pytest.mark.integration
def test_sigrok_without_its_instrument_or_its_program_gives_the_cause(monkeypatch):
    with Supply(lambda seconds: 0.4, model="Toaster") as supply:
        assert "No devices found" in check(Sigrok("server", supply.driver)).problem
    assert "nonesuch" in check(Sigrok("server", "nonesuch")).problem
    monkeypatch.setenv("PATH", os.devnull)
    assert "apt install sigrok-cli" in check(Sigrok("server", "demo")).problem
