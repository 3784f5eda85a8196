"""The report's sections on today's TLS, from one real campaign."""

import pytest

from tests.commands import BRIEF, gatewatt, table

pytestmark = pytest.mark.realtime

CAMPAIGN = """
factors: {security: [ecdsa-p256, ed25519], clients: 2, requests: 2}
add:
  - {security: ecdsa-p256, session: resumed}
  - {security: ecdsa-p256, rate: 2/s}
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("modern")
    (folder / "c.yml").write_text(CAMPAIGN)
    gatewatt("run", folder / "c.yml", "--out", folder / "results", *BRIEF)
    return folder / "results"


def test_runs_record_the_generator_and_what_was_observed(results):
    runs = table(results / "runs.csv")
    seen = {(run["generator"], run["session"], run["resumed"], run["strength_bits"]) for run in runs}
    assert seen == {("builtin", "full", "false", "128"), ("builtin", "resumed", "true", "128")}
    gatewatt("verify", results)


def test_a_day_is_the_paced_runs_power_for_a_day(results):
    (run,) = (run for run in table(results / "runs.csv") if float(run["rate"]))
    (day,) = table(results / "tables" / "joules-per-day.csv")
    for heading, column in (("server J/day", "server_joules"), ("client J/day, above idle", "client_net_joules")):
        assert float(day[heading]) == pytest.approx(86_400 * float(run[column]) / float(run["seconds"]), rel=0.06)


def test_sessions_and_equal_strengths_are_set_side_by_side(results):
    server, _ = table(results / "tables" / "sessions.csv")
    assert float(server["resumed bytes"]) < float(server["full bytes"])
    page = (results / "report.html").read_text()
    assert "With keys of 128 bits" in page
    assert "Post-quantum" not in page
