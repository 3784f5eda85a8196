import pytest

from gatewatt.power.errors import BadInput
from gatewatt.testbed.campaign.file import load_campaign

CLEAN = """name: trial
workload: web
factors:
  server: [nginx, apache]
  payload: 131072
  gzip: false
repeats: 3
"""


@pytest.fixture
def load(tmp_path):
    def load(text, *overrides, encoding="utf-8"):
        path = tmp_path / "trial.yml"
        path.write_bytes(text.encode(encoding))
        return load_campaign(str(path), overrides)

    return load


@pytest.mark.parametrize(
    ("clean", "written"),
    [
        ("131072", "128 KiB"),
        ("131072", "128k"),
        ("131072", "128KB"),
        ("131072", "'131,072'"),
        ("131072", "[0.125 MiB]"),
        ("false", "off"),
        ("false", "No"),
        ("nginx", "Nginx"),
        ("apache", "apache2"),
        ("[nginx, apache]", "nginx, apache"),
        ("repeats", "Repeats"),
        ("\n  ", "\n\t"),
        ("\n", "\r\n"),
        ("name", "\ufeffname"),
    ],
)
def test_reads_as_its_writer_meant(load, clean, written):
    assert load(CLEAN.replace(clean, written)).record() == load(CLEAN).record()


def test_reads_windows_encodings(load):
    for encoding in ("utf-16", "cp1252"):
        assert load(CLEAN.replace("trial", "médian"), encoding=encoding).name == "médian"


@pytest.mark.parametrize(
    ("clean", "written", "message"),
    [
        ("repeats", "repeets", r"trial.yml:7: unknown key 'repeets'. Did you mean repeats\?"),
        ("gzip", "gzp", r"trial.yml:6: .*Did you mean gzip\?"),
        ("apache", "apachee", r"trial.yml:4: .*Did you mean apache\?"),
        ("web", "wbe", r"trial.yml:2: .*Did you mean web\?"),
        ("repeats: 3", "repeats: 3\nrepeats: 4", "trial.yml:8: repeats is given twice, first at .*trial.yml:7"),
        ("[nginx, apache]", "[]", "trial.yml:4: server is empty"),
        ("[nginx, apache]", "[apache, apache2]", "trial.yml:4: server lists apache twice"),
        ("[nginx, apache]", "[nginx, apache", "trial.yml:4: this is not valid YAML"),
        ("repeats: 3", "repeats: -3", "trial.yml:7: repeats: -3 is out of range"),
        ("repeats: 3", "repeats: 2.5", "trial.yml:7: .*whole number"),
        ("repeats: 3", "repeats: [2, 3]", "trial.yml:7: repeats takes one value"),
        ("repeats: 3", "clients: 3", "trial.yml:7: clients is a factor"),
        ("repeats: 3", "precision: 2", "trial.yml:7: precision: .*with its sign"),
        ("repeats: 3", "repeats: 1\nprecision: 2%", "trial.yml:8: precision needs"),
        ("131072", "128,512", r"trial.yml:5: .*ambiguous. Write 128512, or \[128, 512\]"),
        ("131072", "[512, 131,072]", "trial.yml:5: .*thousands"),
        ("131072", "1,5 KiB", "trial.yml:5: .*decimal"),
        ("131072", "131.072", "trial.yml:5: .*thousands"),
        ("131072", "1 GiB", "trial.yml:5: .*out of range"),
        (CLEAN, "", "not a campaign"),
    ],
)
def test_a_mistake_is_named_with_its_line(load, clean, written, message):
    with pytest.raises(BadInput, match=message):
        load(CLEAN.replace(clean, written))


def test_overrides_replace_factors_and_settings(load):
    campaign = load(CLEAN, "clients=2,128", "repeats=7", "server=[apache]", "min-seconds=500 ms")
    assert (campaign.factors["clients"], campaign.factors["server"]) == ([2, 128], ["apache"])
    assert (campaign.settings.repeats, campaign.settings.min_seconds) == (7, 0.5)
    with pytest.raises(BadInput, match=r"--set repeat=7: .*Did you mean repeats"):
        load(CLEAN, "repeat=7")


def test_cells_can_be_excluded_and_added(load):
    rules = "exclude:\n  - {server: apache, gzip: on}\n"
    rules += "add:\n  - {server: nginx, payload: 64, gzip: off}\n  - {server: nginx}\n"
    cells = load(CLEAN.replace("false", "[off, on]") + rules).cells
    assert [(cell["server"], cell["payload"], cell["gzip"]) for cell in cells] == [
        ("nginx", 131072, False),
        ("nginx", 131072, True),
        ("apache", 131072, False),
        ("nginx", 64, False),
    ]
    with pytest.raises(BadInput, match="no cell is left"):
        load(CLEAN + "exclude: {gzip: off}")


def test_a_huge_plan_is_refused_without_listing_it(load):
    thousand = ",".join(map(str, range(1, 1001)))
    with pytest.raises(BadInput, match="limit of 1,000,000 runs"):
        load(CLEAN, f"clients=[{thousand}]", f"requests=[{thousand}]")


@pytest.mark.parametrize(("name", "cells"), [("quick", 6), ("paper", 1092), ("baseline", 3), ("frames", 8)])
def test_built_in_campaigns(name, cells):
    assert len(load_campaign(name).cells) == cells
