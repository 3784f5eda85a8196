import json
import re
import shutil

import pytest
from playwright.sync_api import expect

from gatewatt.testbed.results.folder import Folder
from tests.dashboards.live.browser import chromium
from tests.dashboards.live.known import MARKUP as NAME
from tests.dashboards.live.serving import NEWEST, RANGE, tab, until
from tests.testbed.views.running import started

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with tab(browser) as page:
        yield page


def line_moves(page):
    until(page, f"{NEWEST} > 0")
    until(page, f"{NEWEST} > {page.evaluate(NEWEST) + 300}")


@pytest.mark.realtime
def test_during_a_campaign_the_line_moves_runs_appear_and_a_lost_link_heals(page, tmp_path):
    campaign = {
        "name": NAME,
        "workload": "web",
        "factors": {"security": ["http", "ecdsa-p256"], "clients": 2, "requests": 5},
    }
    (tmp_path / "c.yml").write_text(json.dumps(campaign | {"repeats": 100, "min_seconds": 0.5, "rest_seconds": 0.5}))
    arguments = ("run", tmp_path / "c.yml", "--out", tmp_path / "results", "--influx", "off")
    with started(*arguments) as run:
        page.goto(run.url)
        line_moves(page)
        expect(page.locator("h1")).to_have_text(NAME)
        expect(page.locator("#simulated")).to_be_visible()
        expect(page.locator(".reading output").first).to_have_text(re.compile(r"\d\.\d\d W"))
        expect(page.locator("#count")).to_have_text(re.compile(r"[1-9]\d* of 200 runs"))
        expect(page.locator("#left")).to_contain_text("left")
        expect(page.locator("#cell")).to_have_text(re.compile("http|ecdsa-p256"))
        expect(page.locator(".region[data-status=ok]", has_text="http").first).to_be_visible()
        expect(page.locator("#cells tbody tr")).to_have_count(2)

        page.fill("#find", "ok")
        page.locator("#run-list [data-status=ok]").first.click()
        expect(page.locator("#ladder li").first).to_contain_text("SYN")
        page.go_back()
        expect(page.locator("#pause")).to_have_text("Pause")

        page.click("#pause")
        expect(page.locator("#pause")).to_have_text("Resume")
        paused = page.evaluate(RANGE)
        page.wait_for_timeout(700)
        assert page.evaluate(RANGE) == paused
        page.click("#pause")
        line_moves(page)
        port = re.search(r":(\d+)/", run.url)[1]

    expect(page.locator("#link")).to_contain_text("no connection")
    stopped = page.evaluate(NEWEST)
    with started(*arguments, "--port", port):
        expect(page.locator("#link")).to_have_text("live")
        line_moves(page)
        until(page, f"{NEWEST} > {stopped + 1000}")


def rsa_probe(results):
    run = next(run for run in Folder(results).counted_runs() if run.cell["security"] == "rsa-2048")
    return results / "runs" / run.id / "probe.pcapng"


def test_a_runs_capture_plays_beside_its_power(page, quick_results):
    with started("live", "--capture", rsa_probe(quick_results), "--influx", "off") as live:
        page.goto(live.url)
        expect(page.locator("#ladder .from-client", has_text="ClientHello")).to_be_visible()
        expect(page.locator("#frames-chart .mean").first).to_be_attached()
        expect(page.locator("#replay-simulated")).to_be_visible()
        end = page.locator("#cursor").bounding_box()["x"]

        page.select_option("#speed", "0.001")
        page.click("#play")
        expect(page.locator("#ladder li").last).to_have_class(re.compile("ahead"))
        assert page.locator("#cursor").bounding_box()["x"] < end
        page.select_option("#speed", "1")
        expect(page.locator("#ladder .ahead")).to_have_count(0)
        expect(page.locator("#play")).to_have_text("Play")

        first = page.inner_text("#client")
        page.select_option("#connection", "1")
        expect(page.locator("#client")).not_to_have_text(first)


def test_any_capture_plays_without_a_power_trace(page, quick_results, tmp_path):
    capture = shutil.copy(rsa_probe(quick_results), tmp_path / "<b>mine.pcapng")
    with started("live", "--capture", capture) as live:
        page.goto(live.url)
        expect(page.locator("#ladder .from-server", has_text="ServerHelloDone")).to_be_visible()
        expect(page.locator("h1")).to_have_text("<b>mine.pcapng")
        for absent in ("#power", "#beside", "#simulated"):
            expect(page.locator(absent)).to_be_hidden()
