import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from tests.commands import BRIEF, gatewatt, table

ROOT = Path(__file__).parents[2]
SHIPPED = ("ansible", "api", "certs", "dashboards", "pcap", "power", "testbed", "testing", "workloads")


def run(*argv, cwd):
    return subprocess.run(argv, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.mark.integration
def test_a_wheel_from_a_git_url_is_whole_and_runs_a_campaign_elsewhere(tmp_path):
    source, home = tmp_path / "source", tmp_path / "home"
    for name in SHIPPED:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__", ".ansible"))
    files = {f"gatewatt/{path.relative_to(source)}" for path in source.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    commit = "git init -q && git add . && git -c user.name=test -c user.email=test@gatewatt.test commit -qm source"
    run("sh", "-c", commit, cwd=source)
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", f"git+file://{source}", cwd=tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    assert files <= set(zipfile.ZipFile(wheel).namelist())

    run(sys.executable, "-m", "venv", "--without-pip", home, cwd=tmp_path)
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        home / "bin/python",
        "install",
        "--quiet",
        "--no-deps",
        wheel,
        cwd=tmp_path,
    )
    # The dependencies are borrowed. The editable install is not, since its .pth file goes unread.
    next(home.glob("lib/*/site-packages")).joinpath("borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert str(home) in run(home / "bin/python", "-c", "import gatewatt.power as p; print(p.__file__)", cwd=tmp_path)
    run(home / "bin/python", "-c", "from gatewatt.api import *; from gatewatt.testing import *", cwd=tmp_path)
    run(home / "bin/gatewatt", "run", "quick", *BRIEF[:-2], "--set", "security=rsa", "--out", "results", cwd=tmp_path)
    assert [row["status"] for row in table(tmp_path / "results/runs.csv")] == ["ok", "ok"]
    assert (tmp_path / "results/report.html").exists()


def test_setup_finds_nothing_missing_after_make():
    assert gatewatt("setup", "--check", "--format", "json").stdout.split() == ["[", "]"]
