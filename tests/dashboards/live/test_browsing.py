"""A finished folder in Chromium. Starting the chart takes a while, so most of these tests share one tab."""

import re
import shutil
import threading
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from gatewatt.testbed.results.store import hold
from gatewatt.testbed.views import chart_points, live_api
from gatewatt.testbed.views.live_command import check_capture
from tests.commands import table
from tests.dashboards.live.browser import chromium
from tests.dashboards.live.known import LOAD_FROM_MS, LOAD_TO_MS, MARKUP, MS, Known, start_ms
from tests.dashboards.live.serving import NEWEST, POINTS, RANGE, SPAN, drag, served, tab, until, x_of
from tests.pcap import build, test_udp

pytestmark = pytest.mark.xdist_group("live page")  # so that one browser serves them all
expect.set_options(timeout=120_000)
FAILED, RETRIED = 13, 14
PATHS = "paths => paths.map(path => path.getAttribute('d'))"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    known = Known(tmp_path_factory.mktemp("known")).rounds(1, 2, 3)
    known.add("nginx", "http", 30, failure=MARKUP, silent_ms=range(1810, 2200), probe=False)
    return known.add("nginx", "http", 30, attempt=2).say("finished", 13, 13).path


@pytest.fixture(scope="module")
def shared(browser, folder):
    with served(folder) as url, tab(browser) as page:
        page.goto(url)
        yield page


@pytest.fixture
def page(shared):
    shared.evaluate("location.hash = ''; document.activeElement.blur(); scrollTo(0, 0)")
    until(shared, f"{NEWEST} > 0 && {SPAN} > 50_000")
    return shared


def shows_run(page, number):
    """Its window is in the middle of the chart."""
    start = start_ms(number) + LOAD_FROM_MS
    until(page, f"{RANGE}[0] === {start - 500} && {RANGE}[1] === {start + 1500}")
    expect(page.locator("#chosen-about")).to_contain_text(f"run {number} ·")


def choose(page, number):
    page.evaluate(f"location.hash = 'run={number}'")
    shows_run(page, number)


def figures(page, channel):
    return page.locator("#chosen tbody tr", has_text=channel).locator("td")


def test_a_run_is_found_by_keyboard_alone_and_reload_and_back_keep_the_view(page, folder):
    page.keyboard.press("/")
    page.keyboard.type("apache, rsa-2048, repeat 3")
    expect(page.locator("#run-list [role=option]")).to_have_text(["apache · rsa-2048okrepeat 3 · run 12"])
    page.keyboard.press("Enter")
    shows_run(page, 12)
    (row,) = [row for row in table(folder / "runs.csv") if row["run"] == "0000012"]
    assert [float(row[f"server_{name}"]) for name in ("joules", "net_joules")] == pytest.approx([2.2, 1.212])
    expect(figures(page, "server")).to_have_text(["2.200 W", "2.200 J", "1.000 W", "1.212 J", "12.12 mJ"])
    expect(figures(page, "client")).to_have_text(["2.000 W", "2.000 J", "2.000 W", "below 600 µJ", "below 6 µJ"])
    expect(page.locator("#chosen-simulated")).to_be_visible()
    expect(page.locator("#client")).to_contain_text(":50012")

    page.keyboard.press("Control+a")
    page.keyboard.type("nginx http")
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    shows_run(page, 5)
    page.reload()
    shows_run(page, 5)
    expect(page.locator("#found")).to_have_text("5 of 14 runs")
    expect(page.locator("#client")).to_contain_text(":50005")
    page.go_back()
    shows_run(page, 12)


@pytest.mark.parametrize(
    ("query", "numbers"),
    [
        ("repeat 3", [9, 10, 11, 12]),
        ("repeat 7", []),
        ("0000007", [7]),
        ("security=rsa REPEAT 1", [2, 4]),
        ("failed", [FAILED]),
        ("(.*", []),
    ],
)
def test_a_search_finds_those_runs_and_no_others(page, query, numbers):
    page.fill("#find", query)
    expect(page.locator("#run-list [role=option]")).to_have_text([re.compile(rf"run {each}\b") for each in numbers])


def test_a_failed_run_says_why_has_no_energy_and_keeps_no_other_runs_ladder(page):
    choose(page, RETRIED)
    expect(page.locator("#ladder li")).to_have_count(7)
    page.fill("#find", "failed")
    page.click("#run-list [role=option]")
    shows_run(page, FAILED)
    expect(page.locator("#chosen-about")).to_contain_text(f"replaced by run {RETRIED} · 100 requests")
    expect(page.locator("#chosen-body")).to_have_text(f"This run failed, so it has no energy: {MARKUP}")
    expect(page.locator("#replay-note")).to_have_text("This run has no capture.")
    expect(page.locator("#ladder li")).to_have_count(0)


def test_a_click_on_a_run_shows_its_window_without_scrolling_and_says_where_its_probe_lies(page):
    page.click(".region[data-run='0000003']", position={"x": 2, "y": 5})
    shows_run(page, 3)
    expect(page.locator("#replay-note")).to_contain_text("It lies 995 ms before the run's window")
    assert page.evaluate("scrollY") == 0


def test_hovering_gives_the_time_and_every_channel_and_never_a_value_in_a_gap(page):
    choose(page, FAILED)
    y, tip = page.locator("#chart").bounding_box()["y"] + 50, page.locator("#scope .tip > *")
    page.mouse.move(x_of(page, start_ms(FAILED) + 1650), y)
    expect(tip).to_have_text([re.compile(r"^15 Jun, 15:07:33\.6[45]\d$"), "server 2.300 W", "client 2.000 W"])
    page.mouse.move(x_of(page, start_ms(FAILED) + 2000), y)
    expect(tip).to_have_text([re.compile("15:07:3"), "server no samples", "client 2.000 W"])


def test_a_dragged_stretch_gives_its_energy_and_leaves_its_gap_out(page):
    choose(page, FAILED)
    drag(page, x_of(page, start_ms(FAILED) + 1600), x_of(page, start_ms(FAILED) + 2400))
    expect(figures(page, "server")).to_have_text(
        ["2.300 W", re.compile(r"9[12]\d\.\d mJ"), re.compile("4"), "400.0 ms"]
    )
    expect(figures(page, "client")).to_have_text(["2.000 W", re.compile(r"1\.(59|60)\d J"), re.compile(r"\d"), "none"])
    expect(page.locator("#chosen-body")).to_contain_text("Gaps (no answer) are left out for server.")
    until(page, f"Math.abs({SPAN} - 800) < 5")
    page.keyboard.press("Escape")
    expect(page.locator("#chosen-body")).to_contain_text("This run failed")

    page.evaluate(f"location.hash = 'view={start_ms(2) + LOAD_FROM_MS}-{start_ms(2) + LOAD_TO_MS}'")
    until(page, f"{SPAN} === 1000")
    page.keyboard.press("e")
    expect(figures(page, "server")).to_have_text(["1.200 W", "1.200 J", "101", "none"])


def test_arrows_step_through_frames_even_at_one_moment_and_neither_they_nor_space_move_the_chart(page):
    choose(page, 2)
    page.keyboard.press(" ")
    page.click("#frame-3")
    for key, frame in (("Shift", 3), ("ArrowRight", 4), ("ArrowRight", 5), ("ArrowLeft", 4), ("Home", 1)):
        page.keyboard.press(key)
        expect(page.locator("#ladder .current")).to_have_id(f"frame-{frame}")
        expect(page.locator("#ladder .ahead")).to_have_count(7 - frame)
    page.click("#next-frame")
    expect(page).to_have_url(re.compile("#run=2&frame=2$"))
    shows_run(page, 2)


def test_the_whole_chart_keeps_peaks_gaps_and_failures_and_follows_the_theme(page):
    assert max(high for _, _, _, high, _ in page.evaluate(POINTS)) == 2.4
    assert [path.count("M") for path in page.eval_on_selector_all("#chart .mean", PATHS)] == [2, 1]
    expect(page.locator(".region[data-status=failed]")).to_have_attribute("title", re.compile(re.escape(MARKUP)))

    page.click("#theme")
    expect(page.locator("#chart .mean").first).to_have_css("stroke", "rgb(87, 166, 255)")
    expect(page.locator("body")).to_have_css("background-color", "rgb(11, 15, 22)")


def test_the_line_lies_where_the_labels_of_both_axes_say(page):
    choose(page, 10)  # which draws 2 W in its window, and otherwise 1 W
    found = page.evaluate("""() => {
        const box = (node) => node.getBoundingClientRect();
        const labels = [...document.querySelectorAll('#chart text')];
        const label = (text) => box(labels.find(each => each.textContent === text));
        const [high, low, time] = ['2', '1', '15:07:22.000'].map(label);
        const line = box(document.querySelector('#chart .mean')), shade = box(document.querySelector('.region.chosen'));
        const middle = (each) => [each.x + each.width / 2, each.y + each.height / 2];
        return [line.top - middle(high)[1], line.bottom - middle(low)[1], middle(shade)[0] - middle(time)[0]];
    }""")
    assert found == pytest.approx([0, 0, 0], abs=1.5)


def test_a_long_chart_fills_from_its_end_and_what_is_unread_is_not_taken_for_a_gap(page, monkeypatch):
    whole = page.evaluate(POINTS)
    choose(page, 2)
    monkeypatch.setattr(chart_points, "PART_SECONDS", 0)
    monkeypatch.setattr(chart_points, "LEAST_BLOCKS", 6)
    go_on = threading.Event()

    def slow_points(traces, start_ns, end_ns, step_ns):
        if start_ns < start_ms(1) * MS and end_ns < start_ms(RETRIED) * MS:  # a later part of the whole chart
            go_on.wait(120)
        return chart_points.chart_points(traces, start_ns, end_ns, step_ns)

    monkeypatch.setattr(live_api, "chart_points", slow_points)
    page.click("[data-span=all]")
    expect(page.locator(".unread")).to_be_visible()
    page.mouse.move(x_of(page, start_ms(2)), page.locator("#chart").bounding_box()["y"] + 50)
    expect(page.locator("#scope .tip")).to_contain_text("server not read yet")
    go_on.set()
    expect(page.locator(".unread")).to_have_count(0)
    assert page.evaluate(POINTS) == whole


def test_many_results_are_added_as_they_are_scrolled_to_and_each_kind_of_meter_is_named(page):
    page.evaluate("""async () => {
        const {showResults} = await import('./results.js');
        const results = await (await fetch('api/results')).json();
        window.restore = () => showResults(results);
        const meters = {...results.meters, client: 'joined log'};
        while (!document.querySelector('#cells td')) await new Promise(requestAnimationFrame);
        showResults({...results, meters, cells: Array(150).fill(results.cells[0])});
    }""")
    expect(page.locator("#cells th")).to_have_text(["cell", "server (simulated)", "client (joined log)"])
    expect(page.locator("#cells tbody tr")).to_have_count(100)
    page.locator("#cells tbody tr").last.scroll_into_view_if_needed()
    expect(page.locator("#cells tbody tr")).to_have_count(150)
    page.evaluate("restore()")
    expect(page.locator("#results-note")).to_contain_text("per request, simulated;")


def test_no_rule_of_style_depends_on_everything_inside_an_element(page):
    """With thousands of runs on the page, such a rule made each click take seconds."""
    assert ":has(" not in page.evaluate("[...document.styleSheets[0].cssRules].map(rule => rule.cssText).join()")


def test_five_channels_and_long_names_fit_a_phone_where_a_swipe_scrolls(browser, tmp_path):
    channels = {"server": 10, "client": 10, "radio": 2, "wall_plug_of_the_rack": 1000, "<b>fan</b>": 20}
    known = Known(tmp_path, MARKUP, channels).rounds(1).say("finished", 4, 4)
    phone = {"viewport": {"width": 390, "height": 800}, "has_touch": True}
    with served(known.path) as url, tab(browser, **phone) as page:
        page.goto(f"{url}#run=2")
        shows_run(page, 2)
        expect(page.locator("#chosen tbody th")).to_have_text([f"{name} simulated" for name in channels])
        expect(page.locator("#cells th")).to_have_text(["cell", *channels])
        expect(page.locator("#ladder li")).to_have_count(7)
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert page.locator("h1").evaluate("name => [name.textContent, name.scrollWidth <= name.clientWidth]") == [
            MARKUP,
            True,
        ]
        client, server = (page.locator(end).bounding_box() for end in ("#client", "#server"))
        assert client["x"] + client["width"] + 10 < server["x"]

        page.locator("#chart").scroll_into_view_if_needed()
        before, touch = page.evaluate("scrollY"), page.context.new_cdp_session(page)
        y = page.locator("#chart").bounding_box()["y"] + 100
        for step in range(6):
            point = {"x": 200 + 4 * step, "y": y + 30 * step}
            touch.send(
                "Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": [point]}
            )
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        until(page, f"scrollY < {before}")
        assert page.url == f"{url}#run=2"


def test_damage_and_a_move_are_said_and_with_no_server_the_shading_follows_the_trace(browser, folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    with tab(browser) as page:
        with served(copy) as url:
            page.goto(f"{url}#run=3")
            shows_run(page, 3)
            (copy / "runs/0000003/run.json").write_text('{"id": "00')
            (copy / "runs/0000005/power.trace").unlink()
            expect(page.locator("#damage")).to_contain_text(
                "Run 3 is damaged, and left out of the results. Run 5 is missing a readable power trace"
            )
            expect(page.locator("#chosen-body")).to_contain_text("Its run.json is damaged.")
            expect(page.locator("#cells tbody tr", has_text="apache · http")).to_contain_text("2 runs")
            choose(page, 5)
            expect(page.locator("#chosen-body")).to_contain_text("Its power trace (power.trace) is missing.")

            copy.rename(tmp_path / "moved")
            expect(page.locator("#notice")).to_contain_text(f"The results folder is no longer at {copy}.")
            (tmp_path / "moved").rename(copy)
            expect(page.locator("#notice")).to_be_hidden()
            choose(page, 8)
        expect(page.locator("#notice code")).to_have_text(f"gatewatt live {copy}")
        page.click("#zoom-out")
        until(page, f"{SPAN} === 4000")
        shaded = page.evaluate("document.querySelector('.region.chosen').getBoundingClientRect().toJSON()")
        edges = [x_of(page, start_ms(8) + each) for each in (LOAD_FROM_MS, LOAD_TO_MS)]
        assert [shaded["x"], shaded["x"] + shaded["width"]] == pytest.approx(edges, abs=1)
        assert max(mean for _, mean, *_ in page.evaluate(POINTS)) == 1.8


def test_a_restart_on_one_port_with_another_capture_shows_the_new_frames(browser, tmp_path):
    def capture(name, *talks):
        (path := tmp_path / name / "same.pcap").parent.mkdir()
        path.write_bytes(build.pcap(build.frames([segment for talk in talks for segment in talk])))
        return path

    plain = capture("a", build.talk((True, b"one")), build.talk((True, b"two"), port=50001))
    refused = capture("b", build.talk((True, build.CLIENT_HELLO), (False, build.record(21, b"\2\x28"))))
    with tab(browser) as page:
        with served(capture=plain) as url:
            page.goto(url)
            page.select_option("#connection", "1")
            expect(page.locator("#client")).to_contain_text(":50001")
        with served(capture=refused, port=urlsplit(url).port):
            expect(page.locator("#ladder li", has_text="ClientHello")).to_be_visible()
            expect(page.locator("#connection")).to_have_text(re.compile("tls · alert: handshake failure · 8 frames"))
            page.keyboard.press("ArrowLeft")
            expect(page.locator("#ladder .current")).to_have_id("frame-7")


def test_a_capture_of_only_udp_plays_and_its_text_stays_text(browser, tmp_path):
    coap = build.datagrams((True, b"\x40\1\0\1\xbb<b>temp</b>"), (False, b"\x60\x45\0\1"), server_port=5683)
    frames = build.datagrams(*test_udp.psk_session()) + [(time_ns + 10**9, data) for time_ns, data in coap]
    (tmp_path / "sensor.pcap").write_bytes(build.pcap(frames))
    with served(capture=check_capture(tmp_path / "sensor.pcap")) as url, tab(browser) as page:
        page.goto(url)
        expect(page.locator("#ladder .from-server .arrow")).to_have_text(
            ["ServerHello, ServerHelloDone", "ChangeCipherSpec, Finished"]
        )
        assert page.locator("#connection option").all_text_contents() == [
            "0: 10.0.0.2:20220 · dtls · TLS_PSK_WITH_AES_128_CCM_8 · 5 frames",
            "1: 10.0.0.2:5683 · coap · 2 frames",
        ]
        page.select_option("#connection", "1")
        expect(page.locator("#ladder .arrow")).to_have_text(["CON GET /<b>temp</b>", "ACK 2.05"])


@pytest.mark.parametrize("hidden", [False, True])
def test_a_campaign_ends_on_all_its_results_even_in_a_hidden_tab(browser, tmp_path, hidden):
    with tab(browser) as page:
        page.add_init_script(f"Object.defineProperty(document, 'hidden', {{value: {str(hidden).lower()}}})")
        with hold(tmp_path):
            known = Known(tmp_path).add("nginx", "http", 1).say("running", 1, 2)
            with served(tmp_path, closing=True) as url:
                page.goto(url)
                expect(page.locator("#link")).to_have_text("live")
                expect(page.locator("#cells tbody tr")).to_have_count(0 if hidden else 1)
                known.add("apache", "http", 1).say("finished", 2, 2)
        for _ in range(2):  # by the second, the page has dealt with the first
            page.wait_for_event("requestfailed", lambda request: "api/state" in request.url)
        expect(page.locator("#cells tbody tr")).to_have_text([re.compile("nginx"), re.compile("apache.*2020")])
        expect(page.locator("#results-title")).to_have_text("Results")
        expect(page.locator("#link")).to_have_text("finished")
        expect(page.locator("#notice")).to_have_text(
            re.compile(f"^The campaign has finished.*gatewatt live {tmp_path}$")
        )
        expect(page.locator(".region")).to_have_count(2)
