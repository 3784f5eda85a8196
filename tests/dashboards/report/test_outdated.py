import shutil

import pytest

from gatewatt.dashboards.report.attachments import remove_outdated
from gatewatt.dashboards.report.build import rebuild
from tests.dashboards.live.browser import chromium
from tests.dashboards.report.invented import failed, invent

CELLS = ("server=nginx", "security=rsa-2048", "repeats=1")


def exports(folder):
    return {str(path.relative_to(folder)) for path in folder.glob("[ft]*/*")}


@pytest.mark.integration
def test_a_rebuild_after_a_partial_report_leaves_only_current_files_and_the_users_own(tmp_path):
    folder = invent(tmp_path / "r", "quick", *CELLS, "gzip=off,on", edit=lambda runs: [failed(runs[0])])
    rebuild(folder)
    assert {"tables/noted-runs.csv", "tables/noted-runs.tex"} <= exports(folder.path)
    own = {"figures/mine.pdf", "tables/noted-runs.tex"}
    for name in own:
        (folder.path / name).parent.mkdir(exist_ok=True)
        (folder.path / name).write_text("my own work")
    finished = invent(tmp_path / "finished", "quick", *CELLS, "gzip=off,on")
    shutil.copytree(finished.path / "runs", folder.path / "runs", dirs_exist_ok=True)
    rebuild(folder)
    with chromium() as browser:
        page = browser.new_page()
        page.goto((folder.path / "report.html").as_uri(), timeout=120_000)
        offered = set(page.locator("figure a[download]").evaluate_all("(links) => links.map((a) => a.dataset.file)"))
    assert "tables/noted-runs.csv" not in offered
    assert exports(folder.path) == offered | own
    assert {(folder.path / name).read_text() for name in own} == {"my own work"}


def test_the_files_that_an_earlier_release_linked_to_are_outdated_too(tmp_path):
    (tmp_path / "figures").mkdir()
    for name in ("old", "current", "mine", "named"):
        (tmp_path / f"figures/{name}.svg").touch()
    links = "".join(f'<a href="figures/{name}.svg">SVG</a>' for name in ("old", "current", "gone"))
    (tmp_path / "report.html").write_text(f"<h1>&lt;a href=&#34;figures/named.svg&#34;&gt;</h1>{links}")
    remove_outdated(tmp_path, {"figures/current.svg"})
    assert exports(tmp_path) == {"figures/current.svg", "figures/mine.svg", "figures/named.svg"}
