"""The PPK2: its stream in simulated time, and its port on a pseudo-terminal."""

import os
import random
from contextlib import closing

import numpy as np
import pytest
from ppk2_api.ppk2_api import PPK2_API

from gatewatt.power.check import check
from gatewatt.power.emulator.ppk2 import Ppk2Device, on_pty
from gatewatt.power.energy import integrate
from gatewatt.power.errors import BadInput
from gatewatt.power.marker import marked_spans
from gatewatt.power.meter import Sampling
from gatewatt.power.meters.ppk2 import Ppk2
from gatewatt.power.ppk2.port import Port, describe
from gatewatt.power.ppk2.words import LOST, Converter, Framer
from gatewatt.power.sensors import sensor_from_flag
from gatewatt.power.thinning import LONGEST_GROUP, thin, thin_header
from gatewatt.power.trace import decode
from gatewatt.power.traceformat import MODES, RECORD_BYTES
from tests.power.instruments import Kit
from tests.power.rig import MS, SECOND, START, whole

VOLTS, SLEEP_AMPS, WORK_AMPS = 3.3, 3e-6, 3.8e-3
EVERY, LASTS = 0.1, 0.01237


def pulses(seconds):
    working = seconds % EVERY < LASTS
    return np.where(working, WORK_AMPS, SLEEP_AMPS), working << 2 | 0b1011


@pytest.fixture
def kit(tmp_path, monkeypatch):
    kit = Kit(tmp_path, monkeypatch)
    kit.device.signal = pulses
    return kit


def record(kit, seconds, mode="energy", **keys):
    with kit.reading(Ppk2("mcu", "port", VOLTS, marker=2, **keys), Sampling(mode, now=kit.now)):
        return kit.record(seconds)["mcu"]


def damage_once(kit, seconds, change):
    def once(block):
        kit.device.damage = lambda block: block
        return change(block)

    kit.at(seconds, lambda: setattr(kit.device, "damage", once))


def assert_pulses_are_right(channel, least):
    """In time, in length and in energy."""
    spans = marked_spans(channel)
    assert len(spans) >= least
    assert (spans[:, 0] + 50 * MS) % (100 * MS) - 50 * MS == pytest.approx(0, abs=0.2 * MS)
    assert np.diff(spans).ravel() / 1e9 == pytest.approx(LASTS, abs=25e-6)
    assert [integrate(channel, *span).joules for span in spans] == pytest.approx(
        [VOLTS * WORK_AMPS * LASTS] * len(spans), rel=0.005
    )
    assert np.nanmax(channel.amps) < 1.005 * WORK_AMPS


@pytest.mark.parametrize(("mode", "rate_hz"), [("energy", 1010), ("waveform", 100_000)])
def test_pulses_and_microamps_of_sleep_come_back(kit, mode, rate_hz):
    channel = record(kit, 1.05, mode)
    assert_pulses_are_right(channel, 10)
    assert whole(channel).gap_seconds == 0
    assert whole(channel).rate_hz == pytest.approx(rate_hz, rel=0.01)
    asleep = integrate(channel, START + 520 * MS, START + 590 * MS)
    assert asleep.mean_watts == pytest.approx(VOLTS * SLEEP_AMPS, rel=0.01)  # a step of the ADC is 1.5%
    assert asleep.error_joules == pytest.approx(0.2 * asleep.joules + 0.2e-6 * VOLTS * 0.07)
    assert channel.meter == "simulated"


def test_the_device_only_ever_gets_the_users_voltage(kit):
    record(kit, 0.1)
    assert kit.device.powered_at == [3300]
    with pytest.raises(BadInput, match=r"no volts.*will power it"):
        sensor_from_flag("kind=ppk2,port=/dev/ttyACM0")
    with pytest.raises(BadInput, match=r"from 0\.8 to 5"):
        sensor_from_flag("kind=ppk2,port=/dev/ttyACM0,volts=3300")


def test_as_an_ampere_meter_it_supplies_nothing(kit):
    with kit.reading(sensor_from_flag("kind=ppk2,port=p,volts=3.3,mode=Ampere"), Sampling(now=kit.now)):
        assert whole(kit.record(0.2)["sensor"]).joules > 0
    assert kit.device.powered_at == []


def test_another_kit_on_the_same_port_is_not_switched_on(kit):
    other = Ppk2Device(pulses)
    other.calibration["O"] = (100, 70, 60, 50, 80)
    kit.at(0.2, lambda: kit.plug(False))
    kit.at(0.3, lambda: (setattr(kit, "device", other), kit.plug(True)))
    assert integrate(record(kit, 1), START + 250 * MS, START + SECOND).joules is None
    assert other.powered_at == []


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("lost", [1, 2, 3, 4, 40, 255, 1001, 2047])
def test_lost_bytes_are_a_gap_and_move_no_later_sample(kit, mode, lost):
    damage_once(kit, 2.55, lambda block: block[:1] + block[1 + lost :])
    channel = record(kit, 3.6, mode)
    assert lost / 4 * 1e-5 <= whole(channel).gap_seconds < lost / 4 * 1e-5 + 0.02
    assert whole(channel).faults == "lost samples"
    assert_pulses_are_right(channel, 34)


@pytest.mark.parametrize("samples", [64, 512])
def test_a_loss_that_turns_the_counter_right_round_is_seen_by_the_clock(kit, samples):
    damage_once(kit, 2.55, lambda block: block[4 * samples :])
    channel = record(kit, 3.6)
    assert samples * 1e-5 <= integrate(channel, START + 2540 * MS, START + 2580 * MS).gap_seconds < 0.02
    assert_pulses_are_right(channel, 34)


def test_junk_in_place_of_the_stream_is_a_gap(kit):
    kit.at(0.53, lambda: setattr(kit.device, "damage", lambda block: random.Random(block).randbytes(len(block))))
    kit.at(0.77, lambda: setattr(kit.device, "damage", lambda block: block))
    channel = record(kit, 2)
    assert 0.24 <= whole(channel).gap_seconds < 0.45
    assert_pulses_are_right(channel, 15)


def test_a_late_delivery_loses_nothing(kit):
    kit.at(0.5, lambda: kit.advance(120 * MS))
    channel = record(kit, 1.05)
    assert whole(channel).gap_seconds == 0
    assert_pulses_are_right(channel, 10)


@pytest.mark.parametrize("fast_by", [-200e-6, 200e-6])
def test_it_follows_a_crystal_that_is_off(kit, fast_by):
    kit.device = Ppk2Device(pulses, fast_by=fast_by)
    channel = record(kit, 6)
    assert whole(channel).gap_seconds == 0
    assert_pulses_are_right(channel, 58)


def test_a_current_past_its_range_is_clipped(kit):
    kit.device.signal = lambda seconds: (1.5, 0)
    assert whole(record(kit, 0.3)).faults == "clipped"


def test_whatever_bytes_are_lost_no_false_word_comes_out():
    chance = random.Random(1)
    for _ in range(300):
        words = np.array(
            [chance.getrandbits(14) | n % 64 << 18 | chance.getrandbits(8) << 24 for n in range(300)], "<u4"
        )
        data, place = words.tobytes(), chance.randrange(200, 600)
        data, framer, cut = data[:place] + data[place + chance.randrange(1, 200) :], Framer(), chance.randrange(1000)
        found = np.concatenate([framer.feed(data[:cut]), framer.feed(data[cut:])])
        assert len(found) == 297 and 3 <= np.sum(found == LOST) < 58
        assert ((found == words[1:298]) | (found == LOST)).all()


def test_the_overshoot_after_a_change_of_range_is_left_out():
    converter = Converter({}, VOLTS)
    low, high, spike = 100, 100 | 3 << 14, 9000 | 3 << 14
    amps, clean = (converter.amps(np.array([low, *start, high, high], "<u4")) for start in ([spike] * 3, [high] * 3))
    assert amps.tolist() == clean.tolist() and amps[1] > 100 * amps[0]


@pytest.mark.parametrize("mode", MODES)
def test_thinning_keeps_the_energy_in_a_thousand_records_a_second_however_it_is_read(kit, mode):
    damage_once(kit, 0.25, lambda block: block[1:])
    channel = record(kit, 0.5, mode)
    data = thin(kit.header, kit.data)
    thinned = decode(thin_header(kit.header), data).channels["mcu"]
    assert np.diff(thinned.time_ns // MS).min() == 1 and whole(thinned).faults == "lost samples"
    window = thinned.time_ns[[1, 200]]
    assert integrate(thinned, *window).joules == pytest.approx(integrate(channel, *window).joules, rel=1e-5)
    pieces = [(max(0, row - LONGEST_GROUP), row) for row in range(0, len(channel.time_ns), 333)]
    assert data == b"".join(
        thin(kit.header, kit.data[early * RECORD_BYTES : (row + 333) * RECORD_BYTES], row - early)
        for early, row in pieces
    )


@pytest.mark.parametrize("amps", [3e-6, 200e-6, 3.8e-3, 0.03, 0.4])
def test_ppk2_api_reads_the_same_current_from_the_port(amps):
    with on_pty(Ppk2Device(lambda seconds: (amps, 0))) as port:
        peer = PPK2_API(port, timeout=30)
        with closing(peer.ser):
            peer._write_serial([0x19])
            peer._parse_metadata(peer.ser.read_until(b"END\n").decode())
            peer.use_source_meter(), peer.set_source_voltage(3300), peer.toggle_DUT_power("ON"), peer.start_measuring()
            data = peer.ser.read(4000)
        theirs = np.mean(peer.get_samples(data)[0]) / 1e6
        with closing(Port(port)) as ours:  # which finds it still streaming
            converter = Converter(describe(ours), VOLTS)
    assert np.mean(converter.amps(Framer().feed(data))) == pytest.approx(theirs, rel=1e-9)
    assert theirs == pytest.approx(amps, rel=0.005, abs=0.03e-6)


def problem_with(port):
    return check(Ppk2("mcu", str(port), VOLTS)).problem


def test_a_port_that_cannot_be_used_gives_its_cause_and_remedy(tmp_path, monkeypatch):
    assert "Plug in" in problem_with(tmp_path / "absent")
    (tmp_path / "file").write_text("mine")
    assert "not a serial port" in problem_with(tmp_path / "file") and (tmp_path / "file").read_text() == "mine"
    with on_pty(Ppk2Device(pulses)) as port, closing(Port(port)):
        assert "another program is using" in problem_with(port)

    def forbid(*arguments):
        raise PermissionError(13, "Permission denied")

    with monkeypatch.context() as patch:  # root may open anything
        patch.setattr(os, "open", forbid)
        assert "dialout" in problem_with(port)


@pytest.mark.integration
def test_a_wrong_device_is_never_sent_a_voltage():
    ours, theirs = os.openpty()
    assert "does not answer as a PPK2" in problem_with(os.ttyname(theirs))
    assert os.read(ours, 100) == b"\x07\x19"
    os.close(ours), os.close(theirs)
