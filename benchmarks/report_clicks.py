"""The size of report.html for the paper's 1092 cells, and how soon its explorer answers a click in Chromium.

Run from the project's root: .venv/bin/python -m benchmarks.report_clicks [DIR ...]
The campaign is invented, with its five repeats. If results folders are named, the reports in them are measured instead.
"""

import os
import random
import statistics
import sys
import tempfile
from dataclasses import is_dataclass, replace
from pathlib import Path
from typing import Any

from playwright.sync_api import CDPSession, Page

from gatewatt.dashboards.report.build import rebuild
from gatewatt.testbed.results.folder import Folder
from gatewatt.testbed.results.record import Run
from tests.dashboards.live.browser import chromium
from tests.dashboards.report.invented import invent
from tests.released.archives import unpack

TARGET_BYTES, TARGET_SECONDS = 10**7, 0.2
TRIES = 5

# Each action is a control, of which the next is used on each try. A list is moved on to its next entry.
ACTIONS = {
    "channel": "#explorer-channel",
    "measure": "#explorer-metric",
    "sort": "#explorer-table th button",
    "pick A": "[name=pick-0]",
    "pick B": "tr:nth-child(n+9) [name=pick-1]",
    "click a mark": "[data-cell]",
    "show more": "#explorer-more",
    "axis": "#explorer-x",
    "series": "#explorer-by",
    "filter": "fieldset:last-child input",
}
# From the click until the frame that answers it has been laid out and painted.
TIMED = """async ([selector, attempt]) => {
  const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const controls = document.querySelectorAll(selector);
  const control = controls[attempt % controls.length];
  document.getElementById("explorer-figure").scrollIntoView();
  await painted();
  const began = performance.now();
  if (control.options) control.selectedIndex = (control.selectedIndex + 1) % control.options.length;
  const event = new MouseEvent(control.options ? "change" : "click", { bubbles: true });
  if (!control.hidden) control.dispatchEvent(event);
  await painted();
  return (performance.now() - began) / 1000;
}"""


def cpu_seconds(session: CDPSession) -> float:
    metrics = session.send("Performance.getMetrics")["metrics"]
    return next(each["value"] for each in metrics if each["name"] == "TaskDuration")


def measure(page: Page, report: Path) -> bool:
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(report.resolve().as_uri())
    page.locator("#explorer").wait_for()
    opened, size = page.evaluate("performance.now() / 1000"), report.stat().st_size
    print(f"{page.locator('#explorer-count').inner_text()} It is {size / 1e6:.1f} MB, and opened in {opened:.1f} s.\n")
    print("| Click | Median seconds | Slowest | Mean CPU seconds of the page's thread |\n|---|---|---|---|")
    session, slowest = page.context.new_cdp_session(page), 0.0
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    for name, selector in ACTIONS.items():
        before = cpu_seconds(session)
        seconds = [page.evaluate(TIMED, [selector, attempt]) for attempt in range(TRIES)]
        figures = (statistics.median(seconds), max(seconds), (cpu_seconds(session) - before) / TRIES)
        print(f"| {name} | {' | '.join(f'{each:.3f}' for each in figures)} |", flush=True)
        slowest = max(slowest, *seconds)
        if errors:  # a click that fails is quick
            sys.exit(f"the page's script failed: {errors[0]}")
    print(f"\nThe size is {size / TARGET_BYTES:.2f} of the {TARGET_BYTES / 1e6:g} MB allowed.")
    print(f"The slowest click takes {slowest / TARGET_SECONDS:.2f} of the {TARGET_SECONDS} s allowed.")
    return size < TARGET_BYTES and slowest < TARGET_SECONDS


def with_every_column(runs: list[Run], real: Run) -> list[Run]:
    """Invented runs leave many columns empty, and would make too small a report. These get a real run's, with noise."""
    chance = random.Random(1)

    def filled(record: Any, model: Any) -> Any:
        if is_dataclass(record):
            return replace(record, **filled(vars(record), vars(model)))
        if isinstance(record, dict):
            return {key: filled(record.get(key), model.get(key)) for key in record | model}
        if record is None and isinstance(model, float):
            return model * chance.uniform(0.9, 1.1)
        return model if record is None else record

    in_the_clear = replace(real, results={})
    return [
        replace(filled(run, real if run.cell["tls"] else in_the_clear), cell=run.cell, files=run.files) for run in runs
    ]


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        if not (folders := list(map(Path, sys.argv[1:]))):
            real = next(iter(Folder(unpack("1-method-2", Path(scratch)) / "merged").runs()))
            rebuild(folder := invent(Path(scratch, "paper"), "paper", edit=lambda runs: with_every_column(runs, real)))
            folders = [folder.path]
        with chromium() as browser:
            page = browser.new_page(viewport={"width": 1280, "height": 900})
            page.set_default_timeout(300_000)
            met = [measure(page, folder / "report.html") for folder in folders]
    print(f"Load average: {os.getloadavg()[0]:.1f}")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
