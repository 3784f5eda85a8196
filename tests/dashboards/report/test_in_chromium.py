"""One report, copied away from its folder, as its reader meets it."""

import csv
import gzip
import io
import json
import re
import shlex
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote_to_bytes
from xml.etree import ElementTree

import pytest

from gatewatt.dashboards.report import attachments
from gatewatt.dashboards.report.build import rebuild
from gatewatt.dashboards.report.images import image_url
from tests.commands import table
from tests.dashboards.live.browser import chromium
from tests.dashboards.report.invented import Truth, failed, faint, invent
from tests.testbed.results.calling import quickly

pytestmark = pytest.mark.integration
PATIENCE_MS = 120_000

HOSTILE = "=1+1</script><img src=x onerror=alert(1)>\"'"
MODES = {"plain": 1, "packed": 2, HOSTILE: 4}
STEPS = list(range(1, 19))
CHANNELS = ("server", "client", "wall", "modem", "client_memory")
NET = "energy above idle per operation"
TABLES = """() => [...document.querySelectorAll("table.whole")].map((table) =>
  [...table.rows].map((row) => [...row.cells].map((cell) => cell.textContent.trim())))"""


def edit(runs):
    """Five channels. One cell fails, and one is under the detection limit."""
    runs = faint(lambda cell: (cell["mode"], cell["step"]) == ("plain", 1), limit=1e-4)(runs)
    runs = [replace(run, channels=dict.fromkeys(CHANNELS, run.channels["server"])) for run in runs]
    return [failed(run, HOSTILE) if (run.cell["mode"], run.cell["step"]) == ("packed", 2) else run for run in runs]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    home = tmp_path_factory.mktemp("report")
    campaign = {"command": {"client": "true {mode} {step}"}, "factors": {"mode": list(MODES), "step": STEPS}}
    (home / "own.yml").write_text(json.dumps(campaign))
    folder = invent(
        *(home / "results", str(home / "own.yml"), "repeats=3"),
        truth=lambda cell: Truth(server=0.001 * MODES[cell["mode"]] * cell["step"]),
        edit=edit,
        meters={name: {"meter": "ina219" if name == "wall" else "simulated"} for name in CHANNELS},
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(attachments, "_LARGE_REPORT_BYTES", 0)  # so that some exports are compressed
        rebuild(folder)
    alone = Path(shutil.copy(folder.path / "report.html", tmp_path_factory.mktemp("alone")))
    return SimpleNamespace(folder=folder.path, url=alone.as_uri())


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, report):
    """Whatever a test does, the page must ask for nothing, break no rule of its policy, and raise no error."""
    pages, faults = [], []

    def opened(width=1280, **options):
        pages.append(page := browser.new_page(viewport={"width": width, "height": 900}, **options))
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: request.url == report.url or faults.append(request.url))
        page.goto(report.url)
        if options.get("java_script_enabled", True):
            page.locator("#explorer").wait_for()
        return page

    yield opened
    for page in pages:
        page.close()
    assert faults == []


def saved(page, control):
    with page.expect_download() as waiting:
        control.click()
    return waiting.value.suggested_filename, Path(waiting.value.path()).read_bytes()


def pick(page, side, cell):
    page.get_by_label(f"{side}: {cell}", exact=True).check()


def column(page, at):
    return page.locator(f"#explorer-table tbody td:nth-child({at})").all_text_contents()


def test_a_copy_alone_holds_every_export(visit, report):
    page, names = visit(), []
    for link in page.locator("a[download]").all():
        names.append(path := link.get_attribute("data-file"))
        data = (report.folder / path).read_bytes()
        if path.endswith(".svg"):  # a large report gives the drawing that it shows
            data = unquote_to_bytes(image_url(data).partition(",")[2])
        assert saved(page, link) == (Path(path).name, data)
        page.wait_for_timeout(100)  # Chromium drops downloads that come faster than ten a second
    made = [*report.folder.glob("*.csv"), *report.folder.glob("figures/*"), *report.folder.glob("tables/*")]
    assert sorted(names) == sorted(str(path.relative_to(report.folder)) for path in made)
    assert {Path(name).suffix for name in names} == {".svg", ".pdf", ".csv", ".tex"}


def test_with_scripts_off_it_reads_and_gives_its_exports(visit, report):
    page = visit(java_script_enabled=False)
    assert page.locator("#explorer").is_hidden()
    (box := page.locator(".rows", has_text="below 100 µJ").first).scroll_into_view_if_needed()
    box.get_by_text("below 100 µJ").first.wait_for()
    widths = page.locator("img").evaluate_all("(images) => images.map((image) => image.naturalWidth)")
    assert widths and all(widths)
    for path, suffix in (("figures/energy-total.pdf", ""), ("tables/noted-runs.csv", ""), ("runs.csv", ".gz")):
        name, data = saved(page, page.locator(f'[data-file="{path}"]'))
        assert name == Path(path).name + suffix
        assert (gzip.decompress(data) if suffix else data) == (report.folder / path).read_bytes()


@pytest.mark.parametrize(("paper", "scripts"), [("A4", False), ("Letter", True)])
def test_a_print_holds_every_column_and_row(visit, report, paper, scripts):
    page = visit(java_script_enabled=scripts, color_scheme="dark")
    shown = page.evaluate(TABLES)
    text = subprocess.run(["pdftotext", "-raw", "-", "-"], input=page.pdf(format=paper), capture_output=True).stdout
    sheets = ("".join(re.sub(r"^\d+ of \d+\n", "", sheet).split()) for sheet in text.decode().split("\f"))
    numbers, rest, continued = set(re.findall(r"\d[\d.]*", text.decode())), "", 0
    for headings, *rows in (["".join("".join(row).split()) for row in each] for each in shown):
        while headings + rows[0] not in rest:
            rest = next(sheets)
        rest = rest.partition(headings + rows[0])[2]
        for row in rows[1:]:
            if not rest.startswith(row):
                rest, row, continued = next(sheets), headings + row, continued + 1
            assert rest.startswith(row)
            rest = rest.removeprefix(row)
    assert continued
    entries = {entry for each in shown for row in each for entry in row}
    assert set(re.findall(r"\d[\d.]*", " ".join(each for each in entries if each[:1].isdigit()))) <= numbers
    # What the page shows is all that the tables have.
    errors = table(report.folder / "tables/sensor-error.csv")
    parts = [each for each in shown if any(", total" in name or ", above idle" in name for name in each[0])]
    assert {name for part in parts for name in part[0]} == set(list(errors[0])[:-2])
    assert {len(part) - 1 for part in parts} == {len(errors)} == {len(MODES) * len(STEPS)}
    # Chromium would shrink a page that is too wide, so its text alone does not show that the tables fit.
    page.emulate_media(media="print")
    page.set_viewport_size({"width": round(186 / 25.4 * 96), "height": 900})
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"


def test_on_a_phone_the_page_does_not_scroll_sideways_and_labels_stay(visit):
    page = visit(390, color_scheme="dark")
    pick(page, "A", "plain, step 2")
    pick(page, "B", "packed, step 3")
    page.locator("#explorer-metric option").last.evaluate("(option) => option.append(' with a long name'.repeat(9))")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 20, 20)"
    assert min(image.bounding_box()["width"] for image in page.locator("img").all()) >= 691  # as they were drawn
    figure = page.locator("#explorer-figure svg")
    assert figure.bounding_box()["width"] == float(figure.get_attribute("width"))
    box = page.locator(".rows", has_text="client_memory mJ").first
    box.scroll_into_view_if_needed()
    label = box.locator("tbody th").first
    label.wait_for()
    before = label.bounding_box()["x"]
    assert box.evaluate("(box) => { box.scrollLeft = 9999; return box.scrollLeft }") > 100
    assert label.bounding_box()["x"] == before
    assert label.evaluate("(cell) => cell.textContent + getComputedStyle(cell, '::after').content") == 'plain", 1"'


def test_on_a_laptop_nothing_is_cut_off(visit):
    boxes = visit().locator(".scroll").all()
    assert len(boxes) > 5
    for box in boxes:
        box.scroll_into_view_if_needed()
        box.locator("img, tr").first.wait_for()
        assert box.evaluate("(box) => box.scrollWidth - box.clientWidth") == 0


def test_two_cells_are_found_and_compared_by_keyboard_alone(visit):
    page = visit()

    def tab_to(selector):
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.evaluate("(selector) => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"Tab never reached {selector}")

    tab_to("#explorer-link")
    page.keyboard.press("Enter")
    tab_to("#explorer-channel")
    page.keyboard.type("wall")
    tab_to('[data-factor] [value="4"]')
    page.keyboard.press("Space")
    tab_to("th.n button")
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    assert column(page, 4) == [HOSTILE, "packed", "plain"]
    tab_to("[name=pick-0]")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Shift+Tab")
    if not page.evaluate("document.activeElement.name === 'pick-1'"):
        tab_to("[name=pick-1]")
    page.keyboard.press("Space")
    said = page.locator("#explorer-pair").inner_text()
    assert f"Wall {NET} (mJ, ina219)" in said and "plain, step 5" in said and "packed, step 5" in said
    value, low, high = map(float, re.search(r"B ÷ A = (\S+) \(95% interval (\S+) to (\S+)\)", said).groups())
    assert 1.8 < low < value < high < 2.2


def test_a_pair_is_judged_in_words(visit):
    page = visit()
    said = page.locator("#explorer-pair").inner_text
    for a, b, words in [
        ("plain, step 1", "plain, step 2", "There is no ratio. The energy of A is under the detection limit"),
        ("plain, step 2", "packed, step 2", "There is no ratio. No good run of B"),
        ("plain, step 6", "packed, step 3", "Unclear. The interval includes 1"),
    ]:
        pick(page, "A", a)
        pick(page, "B", b)
        assert words in said() and f"Server {NET} (mJ, simulated)" in said()
    for cell in ("plain, step 12", "packed, step 18"):
        page.locator("[data-cell]", has_text=f"{cell}:").locator("circle").last.click()
    assert re.search(r"Sure. B is (19|20)\d% higher than A", said())
    assert page.get_by_label("A: plain, step 12").is_checked()


def test_a_view_is_saved_and_its_command_gives_the_same_cells(visit, report, tmp_path, monkeypatch):
    page = visit()
    assert page.locator("#explorer-count").inner_text() == "The first 50 of 54 cells."
    page.get_by_role("button", name="Show more").click()
    assert len(column(page, 4)) == 54
    page.locator("#explorer-channel").select_option("modem")
    page.locator("#explorer-x").select_option(label="mode")
    for value in ("plain", HOSTILE, "1", "2"):
        page.locator("#explorer-filters").get_by_label(value, exact=True).check()
    page.locator("#explorer-table th.n button").first.click()

    rows = list(csv.reader(io.StringIO(saved(page, page.locator("#explorer-csv"))[1].decode())))
    assert rows[0][2] == f"modem {NET} (mJ, simulated)"
    assert [row[:2] for row in rows[1:]] == [["plain", "2"], [f"'{HOSTILE}", "1"], [f"'{HOSTILE}", "2"], ["plain", "1"]]
    known = table(report.folder / "cells.csv")[1]
    ends = [1e3 * float(known[f"modem_net_joules_per_operation{end}"]) for end in ("", "_low", "_high")]
    assert list(map(float, rows[1][2:5])) == pytest.approx(ends)
    assert rows[4][2:6] == ["", "", "", "0.1"]

    drawn = ElementTree.fromstring(saved(page, page.locator("#explorer-svg"))[1])
    words = [each.text for each in drawn.iter("{http://www.w3.org/2000/svg}text")]
    assert {f"Modem {NET} (mJ, simulated)", f"mode {HOSTILE}", "step 2", "below 100 µJ"} <= set(words)

    program, name, *options, out = shlex.split(page.locator("#explorer-command").inner_text())
    assert (program, name, options[:5], out) == ("gatewatt", "plot", [".", "--x", "mode", "--by", "step"], "figure.pdf")
    monkeypatch.chdir(report.folder)
    quickly("plot", *options, tmp_path / out)
    text = subprocess.run(["pdftotext", "-raw", tmp_path / out, "-"], capture_output=True, text=True).stdout
    assert "modem" in text.lower() and "plain" in text and "step 2" in text
    assert "packed" not in text and "step 3" not in text


def test_the_policy_admits_no_other_script(browser, report):
    with browser.new_page() as page:
        page.goto(report.url, timeout=PATIENCE_MS)
        page.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'}))")
        assert page.evaluate("window.ran") is None
