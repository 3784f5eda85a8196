import os

import pytest

from tests.commands import gatewatt
from tests.released.archives import unpack

pytestmark = pytest.mark.slow
# In the C locale, Python would otherwise change to UTF-8 by itself.
ASCII = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0"}


def test_signs_are_spelled_out_for_an_ascii_terminal_and_files_stay_utf_8(tmp_path):
    merged = unpack("1-method-2", tmp_path) / "merged"
    printed = gatewatt("report", merged, env=ASCII).stdout
    assert printed.isascii() and " +/- " in printed
    assert " ± " in (merged / "report.html").read_text(encoding="utf-8")

    (campaign := tmp_path / "campaign.yml").write_text("name: x\nfactors:\n  größe: 1\n", encoding="utf-8")
    assert r"gr\xf6\xdfe" in gatewatt("plan", campaign, env=ASCII, status=2).stderr
