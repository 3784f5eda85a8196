"""Post-quantum cells, for real, with the OpenSSL of Debian 13 in a folder of programs."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from gatewatt.testbed.packages import SEARCH_PATH
from gatewatt.workloads.primitive import building
from gatewatt.workloads.primitive.factors import Trial
from gatewatt.workloads.primitive.hardware import Unavailable, hardware_of
from gatewatt.workloads.telemetry import client as telemetry_client
from gatewatt.workloads.web import builtin
from tests.commands import BRIEF, gatewatt, table
from tests.hosts.images import MIRROR
from tests.workloads import strict
from tests.workloads.cells import SERVERS, web
from tests.workloads.telemetry.sending import send

pytestmark = pytest.mark.xdist_group("post-quantum")

ROOT = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gatewatt" / "trixie-openssl"


def script(path, line):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o755)


@pytest.fixture(scope="module")
def loader():
    """Starts a program of this system with Debian 13's libraries, whose libssl needs their newer libc."""
    if not ROOT.exists():
        ROOT.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=ROOT.parent) as draft:
            options = ["--mode=chrootless", "--variant=extract", "--include=openssl"]
            subprocess.run(["mmdebstrap", *options, "trixie", f"{draft}/root", MIRROR], check=True)
            Path(draft, "root").rename(ROOT)
    linker = next(ROOT.glob("usr/lib/*/ld-linux*"))
    return f"exec {linker} --library-path {linker.parent}"


@pytest.fixture(scope="module")
def programs(loader, tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    for name in ("openssl", "nginx", "apache2", "siege", "mosquitto"):
        script(folder / "bin" / name, f'{loader} {shutil.which(name, path=SEARCH_PATH)} "$@"')
    return folder


@pytest.fixture(scope="module")
def newer(player, programs, loader):
    for node in map(player.bench.shell, player.bench.measured):
        node.use_programs(str(programs))
    client = player.bench.shell("client")
    builtin.build(client)
    telemetry_client.build(client)
    for name in ("load", "device"):
        client.put("wrapper", f'#!/bin/sh\n{loader} ./{name}.compiled "$@"\n'.encode())
        assert not client.run(["sh", "-ec", f"mv {name} {name}.compiled; install wrapper {name}"], seconds=30).status
    return player


@pytest.mark.parametrize("server", SERVERS)
@pytest.mark.parametrize(
    ("security", "bits", "key_bytes", "signature_bytes", "generator"),
    [  # sizes from FIPS 204
        ("ml-dsa-44", 128, 1312, 2420, "siege"),
        ("ml-dsa-65", 192, 1952, 3309, "builtin"),
        ("ml-dsa-87", 256, 2592, 4627, "siege"),
    ],
)
def test_ml_dsa_and_ml_kem_cross_the_wire(newer, server, security, bits, key_bytes, signature_bytes, generator):
    campaign = web(server=server, security=security, tls=1.3, group="X25519MLKEM768", generator=generator)
    assert not newer.missing_requirements(campaign)
    seen = newer.play(campaign)
    assert {each.group for each in seen.connections} == {"X25519MLKEM768"}
    assert seen.results["strength_bits"] == bits
    # TLS 1.3 hides the certificate, but not its size. The rest is the key shares, the request and the frames' headers.
    payload_bytes = seen.results["wire_bytes"] - 66 * seen.results["frames"]
    assert 4000 < payload_bytes - key_bytes - 2 * signature_bytes < 5400


@pytest.mark.parametrize(("protocol", "security"), [("http", "ecdsa-p256"), ("mqtt", "ml-dsa-44")])
def test_readings_are_sent_with_ml_kem(newer, protocol, security):
    seen = send(newer, protocol=protocol, security=security, tls=1.3, group="X25519MLKEM768", readings=2).results
    assert (seen["tls_group"], seen["operations"]) == ("X25519MLKEM768", 2)
    assert seen["bytes_up"] > 1184 + 1000  # ML-KEM-768's key, and all that a classical connection sends


@pytest.mark.realtime  # on a busy machine, TCP sends some frames twice
def test_a_campaign_takes_its_programs_from_a_folder(programs, tmp_path):
    factors = ("--set", "security=ml-dsa-44", "--set", "generator=siege", "--set", "requests=2")
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
    out = tmp_path / "results"
    gatewatt("run", "post-quantum", "--programs", programs, "--out", out, *factors, *BRIEF, env=environment)
    assert {run["tls_group"] for run in table(out / "runs.csv")} == {"x25519", "X25519MLKEM768"}
    classical, hybrid = (float(row["bytes"]) for row in table(out / "tables" / "post-quantum.csv"))
    assert hybrid - classical > 1184 + 1088 - 200  # ML-KEM-768's key and ciphertext, give or take a few frames
    gatewatt("verify", out)


@pytest.mark.integration
def test_an_algorithm_that_a_node_lacks_stops_the_campaign_before_it_starts(tmp_path):
    script(tmp_path / "bin" / "openssl", f'{shutil.which("openssl")} "$@" | grep -v "ML-DSA\\|MLKEM"')
    said = gatewatt("run", "post-quantum", "--programs", tmp_path, "--out", tmp_path / "out", *BRIEF, status=2)
    assert "server lacks X25519MLKEM768, ML-DSA-44, ML-DSA-65" in said.stderr
    assert "OpenSSL 3.5 or later" in said.stderr
    assert not (tmp_path / "out").exists()


def test_the_primitives_pass_their_checks_and_are_left_out_where_openssl_lacks_them(newer, loader):
    sample = "ml-kem-512-keygen,ml-kem-768,ml-kem-1024-decapsulate,ml-dsa-44-keygen,ml-dsa-87,ml-dsa-65-verify"
    campaign, server = strict.cells(algorithm=sample), newer.bench.shell("server")
    assert not any(campaign.workload.unsupported_cells(newer.bench, campaign.cells, set()))
    for cell in campaign.cells:
        name = building.harness(server, Trial.of(cell))
        server.put("wrapper", f'#!/bin/sh\n{loader} {name}.compiled "$@"\n'.encode())
        assert not server.run(["sh", "-ec", f"mv {name} {name}.compiled; install wrapper {name}"], seconds=30).status
        results = newer.play(strict.cells(algorithm=cell["algorithm"]), batches=3).results
        assert "NIST ACVP" in results["checked_against"] and results["code_bytes"] is None
    with pytest.raises(Unavailable, match=r"need 3\.5"):
        hardware_of(
            SimpleNamespace(name="old", run=lambda *_, **__: SimpleNamespace(stdout="X25519")), Trial.of(cell), ""
        )
