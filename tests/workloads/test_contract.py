"""Every built-in workload keeps the contract. `Player.play` holds its cells to the rest, on the virtual bench."""

import subprocess
import sys
from pathlib import Path

import pytest

from gatewatt.testbed.campaign.file import load_campaign
from gatewatt.testing.workload_contract import DeclarationContract
from gatewatt.workloads.catalogue import WORKLOADS
from tests.workloads.toy import Blink

EVERY = {**WORKLOADS, "blink": Blink()}
BLOCKS = {"command": "command: {client: 'true {level}'}\nfactors: {level: [1, 2]}\n"}


class TestEveryWorkload(DeclarationContract):
    @pytest.fixture(autouse=True, params=EVERY)
    def each_workload(self, request, monkeypatch):
        monkeypatch.setitem(WORKLOADS, request.param, EVERY[request.param])
        self.name, self.campaign_text = request.param, BLOCKS.get(request.param, "")


@pytest.mark.parametrize(
    "workload",
    [each for each in WORKLOADS.values() if each.advisor and each.advisor.example_campaign],
    ids=lambda each: each.name,
)
def test_its_advisor_reads_only_choices_and_has_lines_for_its_example(workload):
    advisor, description = workload.advisor, workload.describe()
    assert {description.factor(name).kind for name in advisor.reads} == {"choice"}
    for cell in load_campaign(advisor.example_campaign).cells:
        assert advisor.configuration(cell).software and advisor.snippet(cell).place


@pytest.mark.parametrize(
    ("statement", "unwanted"),
    [
        ("app(['--help'], standalone_mode=False)", {"matplotlib", "pandas", "scipy"}),
        ("app(['plan', 'quick'], standalone_mode=False)", {"matplotlib", "pandas", "scipy"}),
        ("import gatewatt.testbed.campaign.session", {"matplotlib", "pandas", "scipy.stats"}),
    ],
)
def test_no_workload_makes_a_command_import_what_only_a_report_needs(statement, unwanted):
    script = f"import sys; from gatewatt.testbed.cli.main import app; {statement}; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True, cwd=Path("/"))
    assert not unwanted & set(done.stdout.splitlines()[-1].split())
