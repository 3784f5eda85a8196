"""The README and the guides that need no hardware, followed from their Markdown. Each test says what it changes."""

import re
import shlex
import shutil
import signal
from urllib.request import urlopen
from xml.etree import ElementTree

import pytest
import yaml

from tests.commands import started, table, wait_for
from tests.docs.markdown import ROOT
from tests.docs.reader import Reader, not_run, setting

pytestmark = pytest.mark.integration

RUN_QUICK = "gatewatt run quick --out results/quick"


@pytest.fixture
def with_quick(quick_results, tmp_path):
    """The session's `quick` campaign, of two short repeats, is there already."""
    shutil.copytree(quick_results, tmp_path / "results/quick")
    return tmp_path


def open_and_stop(reader, command):
    """Loads the page and presses Ctrl-C. InfluxDB is left off."""
    with started(*shlex.split(command)[1:], "--influx", "off", cwd=reader.folder) as live:
        with urlopen(wait_for(lambda: re.search(r"http://127\.0\.0\.1:\d+/", live.said()))[0]) as page:
            assert b"<html" in page.read()
        live.send_signal(signal.SIGINT)
        assert live.wait(60) == 0
        return live.said()


def test_the_readme_asks_the_demos_results(with_quick):
    reader = Reader(with_quick).follow("README.md")
    assert RUN_QUICK in reader.output("make demo")
    assert "Cheapest: " in reader.output("gatewatt advise") and "agree" in reader.output("gatewatt verify")


def test_a_first_result_ends_with_the_cheapest_servers_settings(with_quick):
    """`run` resumes the finished folder, and so only reports."""
    changes = {RUN_QUICK: setting(repeats=2, min_seconds=0.4), "gatewatt live": open_and_stop}
    advice = Reader(with_quick, changes).follow("docs/guides/first-result.md").output("gatewatt advise")
    assert re.search(r"Cheapest: (nginx|apache), TLS 1.2", advice) and "Left out: 2 deprecated" in advice
    assert re.search(r"ssl_ciphers|SSLCipherSuite", advice)
    assert len(table(with_quick / "results/quick/cells.csv")) == 6


def test_figures_for_a_paper_ends_with_a_typeset_page(with_quick):
    changes = {RUN_QUICK: not_run("the folder is there, and the first guide's test resumes it")}
    Reader(with_quick, changes).follow("docs/guides/figures-for-a-paper.md")
    log = (with_quick / "paper.log").read_text(errors="replace")
    assert "Output written on paper.pdf (1 page" in log and "energy.pdf" in log and "ratios.tex" in log
    assert "Overfull" not in log and "undefined" not in log
    assert "simulated" in (with_quick / "ratios.tex").read_text()


@pytest.mark.realtime
def test_choosing_a_protocol_ends_with_the_radio_reversing_the_order(tmp_path):
    """Two of the nineteen cells are measured, twice."""
    two_cells = {"protocol": "mqtt", "security": "ecdsa-p256", "tls": 1.2, "session": "full,keep-alive"}
    reader = Reader(tmp_path, {"gatewatt run": setting(repeats=2, **two_cells)})
    reader.follow("docs/guides/choosing-a-protocol.md")
    for_the_processor, with_the_radio = (text for command, text in reader.printed.items() if " advise " in command)
    assert "# Stay connected" in for_the_processor
    assert "# Connect for each reading" in with_the_radio and "client days" in with_the_radio


def test_a_microcontroller_ends_with_the_cheapest_cipher_that_fits(tmp_path):
    """Two of the twelve images are built: the winner, and one that is too large."""
    no_board = not_run("there is no board to flash, and provisioning would change this machine")
    changes = {
        "gatewatt run ciphers.yml --out": setting(
            library="mbedtls", optimise="speed", algorithm="aes-128-gcm,chacha20-poly1305", min_seconds=0.05
        ),
        "gatewatt provision": no_board,
        "gatewatt doctor": no_board,
        "gatewatt run ciphers.yml --bench": no_board,
        "gatewatt advise results/board": no_board,
    }
    advice = Reader(tmp_path, changes).follow("docs/guides/microcontroller.md").output("gatewatt advise results/ciph")
    assert "Call chacha20-poly1305 in mbedtls" in advice and "Left out: 1 short of your needs" in advice
    assert "nucleo-f411re" in (tmp_path / "inventory.yml").read_text()


@pytest.mark.realtime
def test_the_gate_fails_the_costly_build_and_publishes_its_verdict(tmp_path):
    """The runs are shorter. Of the workflow, only gatewatt's two steps are tried."""
    changes = {"gatewatt run": setting(repeats=3, min_seconds=0.3, rest_seconds=0.5)}
    reader = Reader(tmp_path, changes).follow("docs/guides/ci-gate.md")
    workflow = yaml.safe_load((tmp_path / ".github/workflows/energy.yml").read_text())
    steps = {step.get("name"): step.get("run") for step in workflow["jobs"]["energy"]["steps"]}
    not_run("the page has just measured this campaign")(reader, steps["Measure"])
    reader.run(f"GITHUB_STEP_SUMMARY=summary.md\n{steps['Judge']}", status=1)
    assert "**worse**" in (tmp_path / "summary.md").read_text()
    assert len(ElementTree.parse(tmp_path / "energy.xml").findall(".//failure")) == 1


def test_every_guide_is_followed_by_a_test():
    tests = "".join(path.read_text() for path in (ROOT / "tests/docs").glob("test_*.py"))
    assert {str(page.relative_to(ROOT)) for page in ROOT.glob("docs/guides/*.md")} | {"README.md"} == set(
        re.findall(r'\.follow\("([^"]+)"\)', tests)
    )


@pytest.mark.parametrize(
    ("page", "complaint"),
    [
        ("```sh\ngatewatt verify nowhere\n```", "nowhere"),
        ("```sh\ntrue # exits 1\n```", "true"),
        ("```sh\necho 3 runs\n```\n```text\n4 rounds\n```", "4 rounds"),
        ("```sh\nmake no-such-target\n```", "no-such-target"),
        ("```sh\ngatewatt doctor --no-such-flag\n```", "--no-such-flag"),
    ],
)
def test_a_page_that_has_drifted_is_noticed(tmp_path, page, complaint):
    (path := tmp_path / "page.md").write_text(page)
    with pytest.raises(Exception, match=complaint):
        Reader(tmp_path, {"gatewatt doctor": not_run("there is no bench")} if "doctor" in page else {}).follow(path)
