import json
import os
from dataclasses import replace

import pytest

from gatewatt.power.errors import BadInput
from gatewatt.testbed.campaign.opening import open_campaign
from gatewatt.testbed.campaign.wildcards import as_begun
from gatewatt.workloads.compiling import compile_on
from gatewatt.workloads.failures import RunFailed
from gatewatt.workloads.primitive import building, symmetric
from gatewatt.workloads.primitive.algorithms import ADDED_LATER, ALGORITHMS
from gatewatt.workloads.primitive.factors import Trial
from gatewatt.workloads.primitive.hardware import driver_kind
from gatewatt.workloads.primitive.job import Job, published
from gatewatt.workloads.primitive.libraries import LIBRARIES
from gatewatt.workloads.primitive.workload import checks_of
from gatewatt.workloads.protocol import Program
from tests.commands import BRIEF, gatewatt, table
from tests.workloads import strict

pytestmark = pytest.mark.xdist_group("primitive")


@pytest.mark.parametrize("library", [name for name in LIBRARIES if name != "kernel"])
def test_every_adapter_builds_cleanly_and_passes_its_vectors_under_the_sanitizer(player, library):
    algorithms = os.environ.get("GATEWATT_TEST_ALGORITHMS", strict.SAMPLE)  # or `all`, which takes minutes
    assert strict.check_adapters(player.bench.shell("server"), library, algorithms, *strict.SANITIZER)


@pytest.mark.parametrize("algorithm", ["aes-128-cbc", "aes-128-gcm", "hmac-sha256"])
def test_the_kernels_adapter_builds_cleanly(player, algorithm):
    """Not every kernel has AF_ALG, so the emulated board runs it."""
    trial, name = Trial.of(strict.cells(library="kernel", algorithm=algorithm).cells[0]), f"kernel-check-{algorithm}"
    compile_on(
        player.bench.shell("server"), name, name, building.sources(trial), [*strict.WARNINGS, *building.flags(trial)]
    )
    assert "usage" in player.bench.shell("server").run([f"./{name}"], seconds=10).stderr


def test_the_controllers_answers_are_the_published_ones():
    referenced = [each for each in ALGORITHMS.values() if each.sized and each.primitive[:3] in ("aes", "cha", "sha")]
    for algorithm in (each for each in referenced if each.mode != "umac"):
        _, fields = published(algorithm.name)
        answer = fields.pop("output")
        assert symmetric.reference(algorithm, Job(**fields)) == answer, algorithm.name


def test_no_check_accepts_nothing_or_zeros():
    for cell in strict.cells(library="tomcrypt,nettle,gatewatt", algorithm=strict.SAMPLE).cells:
        first = checks_of(Trial.of(cell), seed=1)[0]
        assert not any(first.accepts(bytes(size)) for size in (0, 8, 16, 32, 66, 128, 199, 256)), cell


def test_libraries_agree_and_differ_in_memory(player):
    seen = {name: player.play(strict.cells(library=name), batches=100).results for name in ("mbedtls", "tomcrypt")}
    assert seen["mbedtls"]["answer"] == seen["tomcrypt"]["answer"]
    assert seen["tomcrypt"]["context_bytes"] > 65536 > 2000 > seen["mbedtls"]["context_bytes"], "only one has tables"
    assert seen["mbedtls"]["heap_bytes"] > 0 == seen["tomcrypt"]["heap_bytes"]
    for results in seen.values():
        assert 0 < results["stack_bytes"] < 20_000
        assert 1000 < results["code_bytes"] < 500_000
        assert results["update_seconds"] > 0 < results["overhead_seconds"]


def test_the_systems_code_size_is_not_given_for_a_library_that_a_build_replaces(player):
    node, trial = player.bench.shell("server"), Trial.of(strict.cells(library="tomcrypt").cells[0])
    for name, has_size in (("libother.so.1", True), ("libtomcrypt.so.0", False)):
        node.put(f"build/lib/{name}", b"")
        with node.with_programs(f"{node.folder}/build"):
            assert bool(building.footprint(building.section_listing(node, trial))["code_bytes"]) == has_size


def test_what_we_compile_is_smaller_when_built_for_size(player):
    speed, size = (
        player.play(strict.cells(library="gatewatt", algorithm="xxtea", optimise=aim, size=6)).results
        for aim in ("speed", "size")
    )
    assert 100 < size["code_bytes"] < speed["code_bytes"] < 2000
    assert size["answer"] == speed["answer"]
    assert size["input_bytes"] == 8
    assert "attack" in size["comparison_only"]


def test_threads_each_do_the_count(player):
    assert player.play(strict.cells(algorithm="ecdsa-p256", threads=3), batches=5).done.operations == 15


@pytest.mark.parametrize("library", ["openssl", "nettle"])
def test_the_library_itself_says_that_acceleration_is_off(player, library):
    on, off = (player.play(strict.cells(library=library, acceleration=value)).results for value in ("on", "off"))
    assert (on["hardware"], off["hardware"]) == ("instructions", "none")
    assert "aes" in off["switched_off"].lower()
    assert on["answer"] == off["answer"]


def test_a_wrong_answer_fails_the_run(player, monkeypatch):
    wrong = replace(ALGORITHMS["aes-128-ofb"], mode="cfb")
    monkeypatch.setitem(ALGORITHMS, "aes-128-ofb", wrong)
    with pytest.raises(RunFailed, match="mbedtls gives a wrong answer for aes-128-ofb, according to NIST"):
        player.play(strict.cells(library="mbedtls", algorithm="aes-128-ofb"))


def test_a_wrong_answer_under_load_fails_the_run(player):
    campaign = strict.cells(algorithm="sha-256")
    with player.prepared(campaign) as load:
        load.probe()
        player.bench.shell("server").put("job", Job(input=b"other").packed(expected=bytes(32)))
        with pytest.raises(RunFailed, match="wrong answer came under load"):
            load.run(10, 60)


@pytest.mark.parametrize(
    ("driver", "kind"),
    [
        ("cbc-aes-sun8i-ce", "engine"),
        ("cbc-aes-ce", "instructions"),
        ("generic-gcm-aesni-avx", "instructions"),
        ("cbc-aes-neonbs", "simd"),
        ("hmac(sha256-neon)", "simd"),
        ("cbc(aes-arm)", "none"),
        ("sha256-lib", "unknown"),
    ],
)
def test_neon_is_never_taken_for_crypto_hardware(driver, kind):
    assert driver_kind(driver) == kind


def test_what_cannot_exist_is_left_out_of_the_plan_with_a_line():
    campaign = strict.cells(library="openssl,mbedtls", algorithm="sha-256,umac", acceleration="on,off")
    assert "openssl has no umac-64 that gatewatt calls; try nettle" in campaign.left_out
    assert any(reason.startswith("mbedtls cannot switch acceleration off") for reason in campaign.left_out)
    with pytest.raises(BadInput, match="Did you mean hmac-sha256"):
        strict.cells(algorithm="hmac-sha255")


@pytest.mark.integration
def test_a_campaign_leaves_out_what_the_bench_lacks_and_reports_the_rest(tmp_path):
    (tmp_path / "few.yml").write_text(
        "workload: primitive\n"
        "factors: {algorithm: [aes-128-cbc, ecdh-p160], size: [32, 512], acceleration: [on, off]}\n"
    )
    plan = gatewatt("plan", tmp_path / "few.yml", "--format", "json")
    assert json.loads(plan.stdout)["cells"] == 5
    assert "openssl has no acceleration of ecdh-p160 to switch off" in plan.stderr
    gatewatt("run", tmp_path / "few.yml", "--out", tmp_path / "results", *BRIEF)
    gatewatt("run", tmp_path / "few.yml", "--out", tmp_path / "results", *BRIEF)
    gatewatt("verify", tmp_path / "results")
    assert {(run["status"], run["client_joules"]) for run in table(tmp_path / "results/runs.csv")} == {("ok", "")}
    for cell in (cell for cell in table(tmp_path / "results/cells.csv") if cell["size"]):
        each = float(cell["server_net_joules_per_operation"])
        assert float(cell["server_net_joules_per_byte"]) == pytest.approx(each / int(cell["size"]))
    page = (tmp_path / "results/report.html").read_text()
    assert "Hardware against software" in page and "ecdh-p160*" in page and "for comparison only" in page
    assert "makes no sure saving" not in page and ">not sure<" not in page, "single runs cannot show that either"
    assert ">untested<" in page
    assert (tmp_path / "results/figures/cipher-energy-memory.svg").exists()


def test_a_missing_library_is_named_with_its_package(monkeypatch):
    absent = replace(LIBRARIES["wolfssl"], programs=(Program("/usr/include/absent.h", "libwolfssl-dev"),))
    monkeypatch.setitem(LIBRARIES, "wolfssl", absent)
    with (
        pytest.raises(BadInput, match=r"libwolfssl-dev.*gatewatt setup"),
        open_campaign(strict.cells(library="wolfssl"), None, None),
    ):
        pass


def test_a_folder_keeps_what_all_stood_for_when_it_was_begun():
    campaign = strict.cells(library="gatewatt", algorithm="all")
    first = [name for name in ALGORITHMS if name not in ADDED_LATER]
    begun = replace(campaign.record(), factors=campaign.factors | {"algorithm": first})
    resumed = as_begun(campaign, begun)
    assert (len(first), resumed.factors) == (71, begun.factors)
    assert [cell["algorithm"] for cell in resumed.cells] == ["xxtea"]
    assert [cell["algorithm"] for cell in as_begun(campaign, campaign.record()).cells] == ["xxtea", "ascon-aead128"]
    assert as_begun(campaign, strict.cells(library="gatewatt", algorithm="xxtea").record()) is campaign
