"""Real libraries, cross-compiled and run under QEMU. benchmarks/microcontroller.py does the same for every pair."""

import os
import shutil
from dataclasses import replace

import pytest

from gatewatt.power.errors import BadInput
from gatewatt.testbed import packages
from gatewatt.testbed.targets.qemu import emulating
from gatewatt.testbed.targets.serial import BAUD, open_line
from gatewatt.workloads.catalogue import WORKLOADS
from gatewatt.workloads.failures import RunFailed
from gatewatt.workloads.firmware import building, sources
from gatewatt.workloads.primitive import on_device
from gatewatt.workloads.primitive.factors import Trial
from tests.workloads import strict
from tests.workloads.firmware.driving import QEMU, probe, unicorn_instructions

pytestmark = [pytest.mark.integration, pytest.mark.xdist_group("firmware")]


def cell(library="gatewatt", algorithm="xxtea", target="cortex-m4", **others):
    return strict.cells(library=library, algorithm=algorithm, target=target, **others).workload_cells[0]


@pytest.mark.parametrize(
    "asked",
    [
        "mbedtls aes-128-gcm cortex-m4 speed",
        "mbedtls hmac-sha1 cortex-m3 size",
        "wolfssl aes-128-cbc cortex-m4 speed",
        "wolfssl sha-256 cortex-m3 size",
        "tomcrypt twofish cortex-m3 speed",
        "tomcrypt skipjack cortex-m3 size",
    ],
)
def test_a_count_repeats_exactly_and_a_second_emulator_agrees(asked):
    *factors, optimise = asked.split()
    chosen = cell(*factors, optimise=optimise, size=200)
    first = probe(chosen)
    assert first == probe(chosen)
    assert first["instructions"] == unicorn_instructions(chosen) > 5000
    assert "cycles" not in first and "Debian" in first["library_version"]


@pytest.mark.parametrize(("library", "algorithm"), [("mbedtls", "ecdsa-p256"), ("wolfssl", "ecdh-p256")])
def test_a_curve_passes_its_checks(library, algorithm):
    results = probe(cell(library, algorithm, optimise="size"))
    assert 1e6 < results["instructions"] < 1e8
    assert 3000 < results["code_bytes"] + results["read_only_bytes"] < 25_000


def test_an_algorithm_is_charged_only_for_itself():
    small, fast = (probe(cell("mbedtls", "sha-256", optimise=aim)) for aim in ("size", "speed"))
    assert 256 <= small["read_only_bytes"] < 300, "the 64 constants of its rounds"
    assert small["code_bytes"] < fast["code_bytes"] < 4000
    assert small["instructions"] > fast["instructions"]
    assert small["heap_bytes"] == 0 and small["writable_bytes"] < 8
    assert small["answer"] == fast["answer"]


def test_a_mode_that_never_decrypts_a_block_is_not_charged_for_those_tables():
    tables_bytes = 4 * 1024 + 256  # of one direction, with its S-box
    assert tables_bytes < probe(cell("mbedtls", "aes-128-gcm"))["read_only_bytes"] < tables_bytes + 200


def test_a_build_is_cached(monkeypatch):
    first = probe(cell())
    monkeypatch.setattr(building, "_run", None)
    assert probe(cell()) == first


def test_an_image_that_does_not_fit_is_left_out_with_both_sizes():
    trial = Trial.of(cell(size="64 KiB"))
    assert on_device.unsupported(QEMU, [trial])[trial].endswith("B of RAM, and the STM32F411RE has 131,072 B")
    image = on_device.image_of(QEMU, trial)
    tiny = replace(image, board=replace(image.board, flash_bytes=2048))
    assert tiny.why_too_large() == f"it needs {image.flash_bytes:,} B of flash, and the STM32F411RE has 2,048 B"


def test_the_largest_input_that_is_let_in_runs(monkeypatch):
    small = replace(QEMU.board_for("cortex-m4"), ram_bytes=36 << 10)
    monkeypatch.setattr(QEMU, "board_for", lambda _: small)
    trials = [Trial.of(cell(size=size)) for size in (1024, 3072)]
    assert [bool(reason) for reason in on_device.unsupported(QEMU, trials).values()] == [False, True]
    assert probe(cell(size=1024))["input_bytes"] == 1024


def test_a_timer_that_counts_neither_is_refused():
    far, near = os.openpty()
    image = on_device.image_of(QEMU, Trial.of(cell()))
    with (
        open_line(os.ttyname(near), BAUD) as line,
        emulating(image, far, options=()),
        pytest.raises(RunFailed, match="neither cycles nor instructions"),
    ):
        line.greet()
    os.close(far), os.close(near)


def test_the_users_own_source_is_built_and_recorded(tmp_path, monkeypatch):
    theirs, sha = tmp_path / "my tls", cell("mbedtls", "sha-256")
    for part in ("include", "library"):
        shutil.copytree(sources.source("mbedtls").folder / part, theirs / part)
    code = theirs / "library/sha256.c"
    code.write_text(code.read_text().replace("0x428A2F98", "0x428A2F99"))
    monkeypatch.setenv(sources.VARIABLE, str(tmp_path))
    assert "(yours, sha256:" in building.versions(["mbedtls"])["mbedtls source"]
    with pytest.raises(RunFailed, match="mbedtls gives a wrong answer for sha-256, according to FIPS"):
        probe(sha)
    monkeypatch.setenv(sources.VARIABLE, str(theirs / "library"))
    with pytest.raises(BadInput, match="holds no source of mbedtls"):
        probe(sha)


def test_only_a_campaign_for_a_microcontroller_needs_its_tools():
    tools = {"gcc-arm-none-eabi", "libnewlib-arm-none-eabi", "qemu-system-arm"}
    assert not tools & {each.package for each in packages.everything()}
    assert tools < {each.package for each in packages.needed_by(WORKLOADS["primitive"], [cell()])}


@pytest.mark.parametrize(
    ("factors", "reason"),
    [
        ({"library": "openssl,mbedtls", "target": "m4"}, "does not build openssl for a microcontroller; try mbedtls"),
        ({"library": "mbedtls", "target": "m4", "threads": "1,2"}, "runs one thread"),
        ({"library": "mbedtls,wolfssl", "target": "m4", "algorithm": "ed25519"}, "gatewatt calls; try wolfssl"),
        ({"library": "wolfssl,own", "target": "m4", "algorithm": "ml-kem-768"}, "for a microcontroller has ml-kem"),
        ({"library": "own,openssl"}, "needs a microcontroller"),
    ],
)
def test_what_a_microcontroller_cannot_do_is_left_out(factors, reason):
    assert reason in next(iter(strict.cells(**factors).left_out))
