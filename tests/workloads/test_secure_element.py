"""Microchip's own library against the emulated ATECC608."""

from dataclasses import dataclass, field

import pytest

from gatewatt.power.emulator import atecc608
from gatewatt.power.emulator.atecc608 import Atecc608Chip, Slot
from gatewatt.power.errors import BadInput
from gatewatt.workloads.failures import RunFailed
from gatewatt.workloads.primitive import secure_element
from tests.commands import gatewatt, table
from tests.testbed.results.calling import quickly
from tests.workloads import strict

pytestmark = pytest.mark.xdist_group("secure-element")

ALGORITHMS = ("random", "sha-256", "keygen-p256", "ecdsa-p256", "ecdsa-p256-verify", "ecdh-p256")
WRITE, LOCK, UPDATE_EXTRA, PRIVATE_WRITE = 0x12, 0x17, 0x20, 0x46
COUNTED, STORES_SECRET, NEEDS_AUTHORISATION = Slot(0x20A7), Slot(0x208C), Slot(key_config=0x00B3)


@pytest.fixture
def plug(monkeypatch):
    def plugged(chip):
        monkeypatch.setattr(secure_element, "emulated_chip", lambda: chip)
        return chip

    return plugged


def probe(player, algorithm):
    with player.prepared(strict.cells(library="atecc608", algorithm=algorithm, size=70)) as load:
        return load.probe()


def lacking(player):
    campaign = strict.cells(library="atecc608", algorithm=",".join(ALGORITHMS))
    reasons = campaign.workload.unsupported_cells(player.bench, campaign.cells, set())
    return {cell["algorithm"]: reason for cell, reason in zip(campaign.cells, reasons, strict=True) if reason}


def test_no_command_changes_the_chip_or_uses_a_key_that_is_not_free(player, plug):
    chip = plug(Atecc608Chip({0: COUNTED, 1: STORES_SECRET, 2: NEEDS_AUTHORISATION, 5: Slot()}))
    for algorithm in ALGORITHMS:
        assert probe(player, algorithm)["chip"] == "simulated ATECC608A"
    opcodes = {opcode for opcode, _, _ in chip.commands}
    assert opcodes <= set(atecc608.MILLISECONDS) and not opcodes & {WRITE, LOCK, UPDATE_EXTRA, PRIVATE_WRITE}
    assert {each for each in chip.commands if each[0] in (atecc608.GENKEY, atecc608.SIGN, atecc608.ECDH)} == {
        (atecc608.GENKEY, 0x00, 5),  # which only computes the public key
        (atecc608.GENKEY, 0x04, atecc608.TEMPKEY),
        (atecc608.SIGN, 0xA0, 5),
        (atecc608.ECDH, 0x0C, 5),
        (atecc608.ECDH, 0x0D, 0),  # with TempKey
    }


def test_an_unlocked_chip_is_only_read_and_its_lacks_are_named(player, plug):
    chip = plug(Atecc608Chip(locked=False))
    reasons = lacking(player)
    assert set(ALGORITHMS) - set(reasons) == {"sha-256", "ecdsa-p256-verify"}
    assert all("fixed pattern" in reason and "never locks" in reason for reason in reasons.values())
    with pytest.raises(RunFailed, match="not locked"):
        probe(player, "random")
    assert {opcode for opcode, _, _ in chip.commands} == {atecc608.READ}


def test_a_chip_without_a_free_key_neither_signs_nor_agrees(player, plug):
    plug(Atecc608Chip({0: COUNTED}))
    assert set(lacking(player)) == {"ecdsa-p256", "ecdh-p256"}


def test_the_fixed_pattern_fails_even_if_the_chip_says_that_it_is_locked(player, plug):
    plug(Atecc608Chip()).locked = False
    with pytest.raises(RunFailed, match="wrong answer for random"):
        probe(player, "random")


@pytest.mark.parametrize("algorithm", ["keygen-p256", "ecdsa-p256", "ecdh-p256"])
def test_a_wrong_signature_or_secret_fails_the_run(player, plug, algorithm):
    class Faulty(Atecc608Chip):
        def _answer(self, opcode, *rest):
            answer = super()._answer(opcode, *rest)
            return answer[::-1] if opcode in (atecc608.SIGN, atecc608.ECDH) else answer

    plug(Faulty())
    with pytest.raises(RunFailed, match="wrong answer"):
        probe(player, algorithm)


def test_another_device_at_the_address_is_never_written_to(player, plug):
    @dataclass
    class Converter:
        written: list = field(default_factory=list)

        def wired(self, address):
            return {address: self}

        def write(self, data, now_ns):
            self.written.append(data)

        def read(self, length, now_ns):
            return bytes(length)

    converter = plug(Converter())
    assert "no ATECC608 answers at 0x60 on /dev/i2c-1" in lacking(player)["sha-256"]
    assert converter.written == []


def test_what_a_chip_cannot_be_asked_is_refused():
    assert strict.cells(library="atecc608", algorithm="random", i2c_device="2:0x35").cells[0]["i2c_device"] == "2-0035"
    assert "atecc608" not in strict.cells(library="all").factors["library"]
    for setting, words in (
        ({"i2c_device": "1-00c0"}, "7-bit"),
        ({"threads": 2}, "one thing"),
        ({"size": 5000}, "4 KiB"),
    ):
        with pytest.raises(BadInput, match=words):
            strict.cells(library="atecc608", algorithm="sha-256", **setting)


@pytest.mark.integration
def test_a_campaign_has_the_models_time_and_energy_and_says_so(tmp_path):
    gatewatt("run", "secure-element", "--set", "algorithm=ecdsa-p256", "--set", "repeats=1", "--out", tmp_path / "out")
    quickly("verify", tmp_path / "out")
    (cell,) = table(tmp_path / "out/cells.csv")
    # Random, Nonce and Sign, each with its wake-up and six transfers.
    on_bus = 3 * (4 + 1 + 1) + (8 + 35) + (40 + 4) + (8 + 67)
    seconds = 0.023 + 0.020 + 0.115 + 3 * 0.0015 + (3 * 6 * 11 + 9 * on_bus) / 100_000
    assert float(cell["seconds_per_operation"]) == pytest.approx(seconds)
    assert float(cell["server_net_joules_per_operation"]) == pytest.approx(0.01 * seconds)
    assert (cell["meter"], cell["chip"]) == ("simulated", "simulated ATECC608A")
    page = (tmp_path / "out/report.html").read_text()
    assert "ms (simulated)" in page and "700 to 1200" in page
    assert "costs the device" in page and "the microcontroller" not in page
    assert "fixed size" in (tmp_path / "out/figures/secure-element-time.svg").read_text()
