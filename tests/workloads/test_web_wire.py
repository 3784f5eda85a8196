"""Each value of each factor, on both servers, as the capture shows it."""

import ssl
import subprocess
from dataclasses import replace
from functools import cache

import pytest

from gatewatt.certs.authority import identity, local_openssl, split_chain
from gatewatt.certs.kinds import KINDS
from gatewatt.pcap.timing import read_connections
from gatewatt.workloads.capture import capturing
from gatewatt.workloads.failures import RunFailed
from tests.workloads.cells import SERVERS, web

pytestmark = pytest.mark.xdist_group("web-wire")
both_servers = pytest.mark.parametrize("server", SERVERS)

# Bytes for one request of 512 B, from Table 6 of Suárez-Albela et al. (2017).
PAPER = {
    "nginx": {"http": 1531, "rsa-2048": 4104, "ecdsa-p256": 3524},
    "apache": {"http": 1613, "rsa-2048": 4206, "ecdsa-p256": 3626},
}


@cache
def many_primed_key(arguments, primes):
    return local_openssl([*arguments, "-pkeyopt", f"rsa_keygen_primes:{primes}"], {"openssl.cnf": b""})


def make_quickly(kind):
    """A large RSA key of two primes takes minutes. With more it takes seconds, and looks the same on the wire."""

    def openssl(arguments, files):
        if arguments[0] == "genpkey":
            return many_primed_key(arguments, {3072: 3, 4096: 4, 7680: 4}.get(KINDS[kind].modulus_bits, 5))
        return local_openssl(arguments, files)

    if (KINDS[kind].modulus_bits or 0) > 2048:
        identity(kind, openssl=openssl)


def certificate_in(capture, security):
    """OpenSSL's description of our certificate, whose start must be in the capture."""
    path = identity(security).certificate
    assert ssl.PEM_cert_to_DER_cert(path.read_text())[:300] in capture.read_bytes()
    return subprocess.run(["openssl", "x509", "-noout", "-text", "-in", path], capture_output=True, text=True).stdout


@both_servers
@pytest.mark.parametrize("security", ["http", "rsa-2048", "ecdsa-p256"])
def test_the_defaults_send_what_the_paper_saw(player, server, security):
    seen = player.play(web(server=server, security=security))
    assert seen.results["wire_bytes"] == pytest.approx(PAPER[server][security], rel=0.15)
    assert seen.done.operations == 6
    suite = f"TLS_ECDHE_{security.partition('-')[0].upper()}_WITH_AES_128_GCM_SHA256"
    wanted = (None, None, None) if security == "http" else ("1.2", suite, "secp256r1")
    assert {(each.tls_version, each.cipher_suite, each.group) for each in seen.connections} == {wanted}
    assert seen.results["resumed"] is False


@both_servers
@pytest.mark.parametrize(
    ("security", "key", "bits", "cipher", "suite", "group", "generator"),
    [
        ("rsa-1024", "(1024 bit)", 80, "aes-128-cbc-sha1", "RSA_WITH_AES_128_CBC_SHA", "secp224r1", "builtin"),
        ("rsa-3072", "(3072 bit)", 128, "aes-256-cbc-sha1", "RSA_WITH_AES_256_CBC_SHA", "secp384r1", "siege"),
        ("rsa-4096", "(4096 bit)", 152, "aes-128-cbc", "RSA_WITH_AES_128_CBC_SHA256", "secp521r1", "builtin"),
        ("rsa-7680", "(7680 bit)", 192, "aes-256-cbc", "RSA_WITH_AES_256_CBC_SHA384", "x25519", "siege"),
        ("rsa-8192", "(8192 bit)", 200, "aes-256-gcm", "RSA_WITH_AES_256_GCM_SHA384", "secp256r1", "siege"),
        ("rsa-15360", "(15360 bit)", 256, "chacha20", "RSA_WITH_CHACHA20_POLY1305_SHA256", "x25519", "builtin"),
        ("ecdsa-p224", "P-224", 112, "aes-128-cbc", "ECDSA_WITH_AES_128_CBC_SHA256", "secp256r1", "siege"),
        ("ecdsa-p384", "P-384", 192, "aes-256-gcm", "ECDSA_WITH_AES_256_GCM_SHA384", "x25519", "builtin"),
        ("ecdsa-p521", "P-521", 256, "chacha20", "ECDSA_WITH_CHACHA20_POLY1305_SHA256", "secp224r1", "siege"),
        ("ed25519", "ED25519", 128, "aes-128-gcm", "ECDSA_WITH_AES_128_GCM_SHA256", "x25519", "siege"),
    ],
)
def test_keys_ciphers_and_groups_of_tls_12(player, server, security, key, bits, cipher, suite, group, generator):
    make_quickly(security)
    seen = player.play(web(server=server, security=security, cipher=cipher, group=group, generator=generator))
    assert key in certificate_in(seen.folder / "probe.pcapng", security)
    wire = {(each.tls_version, each.cipher_suite, each.group) for each in seen.connections}
    assert wire == {("1.2", f"TLS_ECDHE_{suite}", group)}
    assert seen.results["strength_bits"] == bits


@both_servers
@pytest.mark.parametrize(
    ("security", "cipher", "suite", "group", "generator"),
    [
        ("rsa-1024", "aes-128-gcm", "TLS_AES_128_GCM_SHA256", "secp256r1", "siege"),
        ("ed25519", "aes-256-gcm", "TLS_AES_256_GCM_SHA384", "secp521r1", "builtin"),
        ("ecdsa-p384", "chacha20", "TLS_CHACHA20_POLY1305_SHA256", "x25519", "siege"),
    ],
)
def test_tls_13_takes_one_round_trip(player, server, security, cipher, suite, group, generator):
    seen = player.play(web(server=server, tls=1.3, security=security, cipher=cipher, group=group, generator=generator))
    assert {(each.tls_version, each.cipher_suite, each.group) for each in seen.connections} == {("1.3", suite, group)}
    assert not any("hello_retry_request" in each.steps or each.client_certificate for each in seen.connections)


@both_servers
@pytest.mark.parametrize(("tls", "security", "generator"), [(1.2, "ecdsa-p384", "siege"), (1.3, "rsa-2048", "builtin")])
def test_client_certificates(player, server, tls, security, generator):
    seen = player.play(web(server=server, tls=tls, security=security, generator=generator, client_auth=True))
    assert [(each.client_certificate, each.group) for each in seen.connections] == [(True, "secp256r1")] * 3
    assert seen.results["client_certificate"] is True


@both_servers
@pytest.mark.parametrize(
    ("tls", "security", "client_key", "generator"),
    [(1.2, "ecdsa-p256", "ecdsa-p384", "siege"), (1.3, "ecdsa-p256", "rsa-1024", "builtin")],
)
def test_chains_with_an_intermediate_and_a_client_key_of_its_own(player, server, tls, security, client_key, generator):
    factors = {"server": server, "tls": tls, "security": security, "client_key": client_key, "generator": generator}
    short, long = (player.play(web(client_auth=True, chain=chain, **factors)) for chain in ("leaf", "intermediate"))
    chains = (identity(security, intermediate=True), identity(client_key, "client", intermediate=True))
    intermediates = sum(len(split_chain(each.certificate.read_text())[1]) for each in chains)
    # Without the frames' headers, since the count of ACKs varies. Each leaf's issuer has a longer name.
    with_chain, without = (each.results["wire_bytes"] - 66 * each.results["frames"] for each in (long, short))
    if tls == 1.3 and ssl.OPENSSL_VERSION_INFO >= (3, 2):  # the client compresses its chain
        servers = len(split_chain(chains[0].certificate.read_text())[1])
        assert (servers + intermediates) / 2 < with_chain - without < intermediates
    else:
        assert with_chain - without == pytest.approx(intermediates + 60, abs=100)
    assert long.results["client_certificate"] is True


@both_servers
@pytest.mark.parametrize("tls", [1.2, 1.3])
def test_resumption_is_described_after_the_priming_connection(player, server, tls):
    seen = player.play(web(server=server, tls=tls, security="rsa-2048", session="resumed"))
    priming, *others = seen.connections
    assert [each.resumed for each in seen.connections] == [False, True, True, True]
    assert seen.results["resumed"] is True
    assert seen.results["wire_bytes"] in [each.bytes for each in others]
    assert seen.results["wire_bytes"] < priming.bytes - 700
    assert '"connections": 6, "resumed": 6' in (seen.folder / "load.log").read_text()


@both_servers
@pytest.mark.parametrize(("security", "tls"), [("http", 1.2), ("ecdsa-p256", 1.3)])
def test_a_kept_connection_is_shared_among_its_requests(player, server, security, tls):
    campaign = web(server=server, security=security, tls=tls, session="keep-alive", clients=60, requests=20)
    seen = player.play(campaign, batches=2)
    kept = seen.connections[-1]
    assert kept.requests == 20
    assert seen.results["wire_bytes"] == pytest.approx(kept.bytes / 20, abs=1)
    assert '"succeeded": 2400, "connections": 120' in (seen.folder / "load.log").read_text()


@both_servers
@pytest.mark.parametrize("generator", ["siege", "builtin"])
def test_gzip(player, server, generator):
    seen = player.play(web(server=server, security="http", gzip=True, payload="128k", generator=generator))
    assert {each.content_encoding for each in seen.connections} == {"gzip"}
    assert 0.55 < seen.results["body_bytes"] / (128 << 10) < 0.66


def test_siege_has_a_thousand_clients_in_the_address_space_of_a_32_bit_board(player, monkeypatch):
    client = player.bench.shell("client")
    # A 64-bit malloc reserves 64 MiB for each of its arenas, where a 32-bit one takes 1 MiB.
    run, limits = client.run, ["prlimit", f"--as={3 << 30}", f"--stack={8 << 20}", "env", "MALLOC_ARENA_MAX=2"]
    with player.prepared(web(security="http", clients=1000, requests=1, generator="siege")) as load:
        monkeypatch.setattr(client, "run", lambda argv, **options: run([*limits, *argv], **options))
        assert load.run(load.batch, 120).operations == 1000


def test_apache_sends_the_smallest_documents_plain_and_that_is_recorded(player):
    seen = player.play(web(server="apache", security="http", gzip=True, payload=68))
    assert seen.results["content_encoding"] == "identity"


@both_servers
def test_what_was_switched_off_is_recorded(player, server):
    with player.prepared(web(server=server, acceleration=False, clients=1, generator="builtin")) as load:
        results = load.probe()
    assert results["server_switched_off"] == results["client_switched_off"]
    assert results["server_switched_off"].startswith(("crypto (AES", "simd (NEON"))


@both_servers
@pytest.mark.realtime
def test_without_acceleration_the_server_works_harder(player, server):
    def cpu_ns(acceleration):
        factors = {"cipher": "aes-256-gcm", "payload": "4 MiB", "clients": 1, "generator": "builtin"}
        with player.prepared(web(server=server, acceleration=acceleration, **factors)) as load:
            before = player.bench["server"].read_usage()
            load.run(2, 120)
            return player.bench["server"].read_usage().cpu_ns - before.cpu_ns

    assert cpu_ns(False) > 1.5 * cpu_ns(True)  # about four times


def test_a_user_who_may_not_capture_is_told_how_to_allow_it(player):
    unprivileged = replace(
        player.bench, targets={**player.bench, "capture": player.bench["client"]}, capture_interface="lo"
    )
    with (
        pytest.raises(RunFailed, match="usermod -aG wireshark"),
        capturing(unprivileged, player.folder / "x.pcapng", 5),
    ):
        pass


@pytest.mark.realtime
def test_a_rate_spaces_the_requests_evenly(player):
    paced = web(security="http", rate=2, clients=2, requests=2)
    with player.prepared(paced) as load, capturing(player.bench, player.folder / "load.pcapng", 60):
        done = load.run(2, 60)
    starts = [each.start_ns / 1e9 for each in read_connections(player.folder / "load.pcapng")]
    assert done.operations / done.seconds == pytest.approx(2, rel=0.05)
    assert [start - starts[0] for start in starts] == pytest.approx([0, 0.5, 1, 1.5], abs=0.24)


def test_an_idle_server_counts_no_request(player):
    seen = player.play(web(traffic=False))
    assert (seen.done.operations, seen.results) == (0, {})
