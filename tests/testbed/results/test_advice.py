import json
import socket
import ssl
import subprocess
from dataclasses import replace

import pytest

from gatewatt.certs.authority import SERVER_NAME, identity
from gatewatt.testbed.campaign.file import load_campaign
from gatewatt.testbed.cli.advise import advise as advise_command
from gatewatt.testbed.packages import SEARCH_PATH
from gatewatt.testbed.results.advice.battery import read_joules, read_watts
from gatewatt.testbed.results.advice.pricing import price
from gatewatt.testbed.results.advice.standards import deprecation
from gatewatt.testbed.results.detection import Sample
from gatewatt.workloads.description import FactorDescription
from gatewatt.workloads.handshake.advice import HandshakeAdvisor
from gatewatt.workloads.handshake.analysis.trees import ranks
from gatewatt.workloads.web.advice import WebAdvisor
from tests.commands import gatewatt, wait_for
from tests.dashboards.report.invented import Truth, campaign_of, failed, invent, manifest_of, runs_of, save
from tests.testbed.results.calling import call, quickly
from tests.workloads.cells import web

COSTS = {"http": (1, 1), "rsa-1024": (2, 2), "rsa-2048": (8, 3), "ecdsa-p256": (4, 5), "ed25519": (4.001, 5)}


def truth(cell):
    server, client = (1e-3 * cost + 1e-6 * cell["payload"] for cost in COSTS[cell["security"]])
    return Truth(server=server * (0.5 if cell["session"] == "resumed" else 1), client=client)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    factors = ("server=nginx", f"security={','.join(COSTS)}", "payload=1000,3000", "session=full,resumed")
    return invent(tmp_path_factory.mktemp("advice") / "results", "quick", *factors, truth=truth).path


def advise(folder, *flags):
    return json.loads(quickly("advise", folder, *flags, "--format", "json").stdout)


def test_it_ranks_for_the_spared_side_names_ties_and_leaves_the_deprecated_out(results):
    rows = advise(results, "--spare", "server")
    assert [({row["key"]} <= {"ecdsa-p256", "ed25519"}, row["tied"]) for row in rows] == [(True, True)] * 2 + [
        (False, False)
    ]
    assert rows[0]["net_joules_per_connection"] == pytest.approx(0.005, rel=0.02), "full handshakes only"
    assert advise(results, "--spare", "client")[0]["key"] == "rsa-2048"
    assert "rsa-2048" not in {row["key"] for row in advise(results, "--strength", "128")}
    asked = advise(results, "--allow-deprecated")
    assert [row["deprecated"][:10] for row in asked[:2]] == ["it is not ", "under 112 "]


def test_days_of_life_include_idle_power(results):
    flags = ("--spare", "client", "--connections", "100000", "--bytes", "2000", "--battery", "2000 mAh 3.7 V")
    best = advise(results, *flags)[0]
    assert best["basis"] == "interpolated"
    assert best["client_days"] == pytest.approx(26_640 / (86_400 * 1.0 + 100_000 * 0.005), rel=0.001)
    asleep = advise(results, *flags, "--idle", "1mW")[0]
    assert asleep["client_days_low"] < asleep["client_days"] < asleep["client_days_high"]
    assert asleep["client_days"] == pytest.approx(26_640 / (86.4 + 500), rel=0.02)


def test_the_table_says_simulated_and_what_it_chose(results):
    done = gatewatt("advise", results, "--where", "session=resumed", "--bytes", "1 MiB", "--battery", "10Wh")
    assert "(simulated)" in done.stdout and "≥ " in done.stdout and "ssl_ciphers ECDHE-" in done.stdout
    assert "no forward secrecy" in done.stdout
    assert "--set payload=1048576" in done.stderr
    assert "only cells with full are compared" in quickly("advise", results).stderr


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        (["--strength", "192"], 1, "lower --strength to 128"),
        (["--auth", "psk"], 1, "drop --auth, or measure"),
        (["--where", "server=apache"], 1, "Choose from nginx"),
        (["--where", "sever=nginx"], 2, "Did you mean server"),
        (["--battery", "2000mAh"], 2, "Add the cells' voltage"),
    ],
)
def test_what_cannot_be_answered_says_what_to_change(results, flags, status, words):
    assert words in quickly("advise", results, *flags, status=status).stderr


def test_failed_and_single_runs_decide_nothing(tmp_path):
    def edit(runs):
        return [failed(run) if run.cell["security"] == "rsa-2048" else run for run in runs]

    factors = ("server=nginx", "security=rsa-2048,ecdsa-p256,ed25519", "repeats=1")
    folder = invent(tmp_path / "results", "quick", *factors, truth=truth, edit=edit).path
    assert {(row["key"], row["tied"]) for row in advise(folder)} == {("ecdsa-p256", None), ("ed25519", None)}


def test_a_winner_that_often_fails_is_not_recommended_in_silence(tmp_path):
    def advised(flaky):
        def edit(runs):
            return [failed(run) if run.cell["security"] == flaky and run.repeat > 2 else run for run in runs]

        factors = ("server=nginx", "security=rsa-2048,ecdsa-p256")
        return quickly("advise", invent(tmp_path / flaky, "quick", *factors, truth=truth, edit=edit).path).stderr

    assert "the first in rank failed in 3 of its 5 runs" in advised("ecdsa-p256")
    assert "the first in rank failed" not in advised("rsa-2048")


@pytest.mark.parametrize(("flags", "shown"), [(("--battery", "10Wh"), "≤ "), (("--life", "1y"), "≥ ")])
def test_a_battery_from_back_to_back_runs_is_only_a_bound_without_an_interval_too(results, flags, shown):
    done = quickly("advise", results, "--idle", "1mW", *flags)
    assert shown in done.stdout and "beyond what was measured (back to back" in done.stdout
    assert "--idle is counted for the server and for the client" in done.stderr
    assert "--idle is" not in quickly("advise", results, "--idle", "1mW", *flags, "--spare", "client").stderr


def test_repeats_that_agree_exactly_do_not_look_exact(tmp_path):
    folder = invent(tmp_path / "r", "quick", "server=nginx", "security=ecdsa-p256", truth=lambda cell: Truth(), noise=0)
    assert "about 6.00" in quickly("advise", folder.path).stdout


def with_factor(path, name, values, kind):
    """A folder from a release whose web workload has one more factor. Its second value makes ECDSA far dearer."""
    campaign = campaign_of("quick", "server=nginx", "security=rsa-2048,ecdsa-p256")
    cells = [{**cell, name: value} for cell in campaign.cells for value in values]
    campaign = replace(campaign, factors=campaign.factors | {name: values}, cells=cells)
    manifest = manifest_of(campaign)
    manifest.description.factors.update({name: FactorDescription(kind)} if kind else {})

    def cost(cell):
        return Truth(server=0.008 if cell["security"] == "rsa-2048" else 0.004 if cell[name] == values[0] else 0.04)

    return save(path / "results", manifest, runs_of(campaign, cost)).path


@pytest.mark.parametrize("kind", ["circumstance", None])
def test_a_circumstance_that_advise_does_not_know_is_held_equal(tmp_path, kind):
    folder = with_factor(tmp_path, "loss", [0.0, 0.1], kind)
    done = call(advise_command, folder, "--spare", "server", "--format", "json")
    assert [(row["key"], row["runs"]) for row in json.loads(done.stdout)] == [("ecdsa-p256", 5), ("rsa-2048", 5)]
    assert "only cells with loss 0 are compared" in done.stderr
    lossy = json.loads(call(advise_command, folder, "--where", "loss=0.1", "--format", "json").stdout)
    assert [row["key"] for row in lossy] == ["rsa-2048", "ecdsa-p256"]


def test_a_choice_that_advise_does_not_know_is_ranked(tmp_path):
    folder = with_factor(tmp_path, "chain", ["short", "long"], "choice")
    rows = json.loads(call(advise_command, folder, "--spare", "server", "--format", "json").stdout)
    assert [row["runs"] for row in rows] == [5] * 4
    assert [(row["key"], row["chain"]) for row in rows[::3]] == [("ecdsa-p256", "short"), ("ecdsa-p256", "long")]
    assert "chain short." in call(advise_command, folder).stdout


def test_a_price_is_never_carried_far_or_down_a_line_that_noise_tilted():
    rising, falling = ({100: [{"server": Sample(2.0)}], 200: [{"server": Sample(high)}]} for high in (3.0, 1.9))
    near, far = (price(rising, size, ["server"]) for size in (400, 10**6))
    assert (near.basis, near.values("server")) == ("extrapolated", [5.0])
    assert (far.basis, far.size) == ("lower bound", 200)
    assert price(falling, 400, ["server"]).basis == "lower bound"
    assert price({100: rising[100]}, 50, ["server"]).basis == "upper bound"


def test_only_aead_with_psk_or_ecdhe_is_recommended():
    cells = load_campaign("suites-all", ["level=all"]).cells
    allowed = [each for each in map(HandshakeAdvisor().configuration, cells) if not deprecation(each)]
    assert {each.key_exchange for each in allowed} == {"PSK", "ECDHE-PSK", "ECDHE-RSA", "ECDHE-ECDSA"}
    assert {each.cipher.rpartition("-")[2] for each in allowed} == {"gcm", "ccm", "poly1305"}
    assert min(each.strength_bits for each in allowed) == 112


def test_costs_within_five_percent_share_a_rank():
    assert ranks({"a": 100, "b": 104, "c": 108, "d": 50}) == [["d"], ["a", "b"], ["c"]]


@pytest.mark.parametrize(
    ("text", "joules"), [("10Wh", 36_000), ("2,000 mAh @ 3,7 V", 26_640), ("3.7V 2Ah", 26_640), ("0.5 kJ", 500)]
)
def test_a_battery_is_read_as_people_write_it(text, joules):
    assert read_joules(text) == pytest.approx(joules)


@pytest.mark.parametrize("text", ["10", "1,500 W", "0 mW", "5 mV"])
def test_a_power_that_is_unclear_is_refused(text):
    with pytest.raises(ValueError, match="such as"):
        read_watts(text)


NGINX = """daemon off; pid {0}/pid; error_log stderr; events {{}}
http {{ access_log off; client_body_temp_path {0}; proxy_temp_path {0}; fastcgi_temp_path {0}; uwsgi_temp_path {0};
scgi_temp_path {0}; server {{ listen 127.0.0.1:{1} ssl; {2} }} }}"""
APACHE = """ServerRoot {0}
DefaultRuntimeDir {0}
PidFile pid
ErrorLog /dev/null
ServerName server.gatewatt.test
Listen 127.0.0.1:{1}
LoadModule mpm_event_module /usr/lib/apache2/modules/mod_mpm_event.so
LoadModule ssl_module /usr/lib/apache2/modules/mod_ssl.so
LoadModule filter_module /usr/lib/apache2/modules/mod_filter.so
LoadModule deflate_module /usr/lib/apache2/modules/mod_deflate.so
<VirtualHost *>
{2}
</VirtualHost>"""


@pytest.mark.parametrize("server", ["nginx", "apache"])
@pytest.mark.parametrize(
    ("factors", "cipher"),
    [
        (
            {"security": "ecdsa-p384", "cipher": "chacha20", "gzip": "on", "session": "resumed"},
            "ECDHE-ECDSA-CHACHA20-POLY1305",
        ),
        ({"security": "rsa-2048", "tls": "1.3", "group": "x25519", "session": "keep-alive"}, "TLS_AES_128_GCM_SHA256"),
    ],
)
def test_the_lines_make_a_real_server_negotiate_what_was_advised(tmp_path, server, factors, cipher):
    (cell,) = web(server=server, **factors).cells
    keys = identity(WebAdvisor().configuration(cell).key)
    for path in (keys.certificate, keys.key):
        (tmp_path / path.name).symlink_to(path)
    with socket.create_server(("127.0.0.1", 0)) as vacant:
        port = vacant.getsockname()[1]
    config = tmp_path / "server.conf"
    advisor = WebAdvisor().for_deployment()
    config.write_text((NGINX if server == "nginx" else APACHE).format(tmp_path, port, advisor.snippet(cell).text))
    (tmp_path / "server-ca.pem").symlink_to(keys.authority)
    curl = f"{advisor.client_snippet(cell).text} -v --noproxy '*' --resolve {SERVER_NAME}:{port}:127.0.0.1"
    argv = ["nginx", "-e", "stderr", "-c", config] if server == "nginx" else ["apache2", "-X", "-f", config]
    with subprocess.Popen(argv, env={"PATH": SEARCH_PATH}) as process:
        try:
            plain = wait_for(lambda: connected(port), seconds=30)
            with ssl.create_default_context(cafile=keys.authority).wrap_socket(
                plain, server_hostname=SERVER_NAME
            ) as tls:
                assert tls.cipher()[0] == cipher
            url = {"URL": f"https://{SERVER_NAME}:{port}/", "PATH": SEARCH_PATH}
            done = subprocess.run(["sh", "-c", curl], cwd=tmp_path, env=url, capture_output=True, text=True)
            assert done.returncode == 0 and cipher in done.stderr, done.stderr
        finally:
            process.terminate()


def connected(port):
    try:
        return socket.create_connection(("127.0.0.1", port))
    except ConnectionRefusedError:
        return None


@pytest.mark.parametrize("suite", ["ECDHE-PSK-CHACHA20-POLY1305", "TLS_PSK_DHE_WITH_AES_128_CCM_8", "0xc02b"])
def test_the_lines_for_mbed_tls_compile(suite):
    (cell,) = load_campaign("suites-all", [f"suite={suite}"]).cells
    source = (
        "#include <mbedtls/ssl.h>\n#include <mbedtls/version.h>\nmbedtls_ssl_config conf;\n"
        "unsigned char psk[32], identity[8]; size_t identity_length;\n"
        f"void configure(void) {{\n{HandshakeAdvisor().snippet(cell).text}\n}}"
    )
    done = subprocess.run(["cc", "-Wall", "-Werror", "-fsyntax-only", "-xc", "-"], input=source, text=True)
    assert done.returncode == 0
