"""The first promise: a program written against a release keeps working. Each JSON file here records one release."""

import json
from pathlib import Path

import pytest

from tests.released.offered import offered

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("offered")]
RELEASES = sorted(Path(__file__).parent.glob("*.json"))


def is_free(place, key):
    """Words for people may be reworded, and the estimates of `plan` may get better."""
    return key in ("reason", "message") or (key in ("seconds", "disk_bytes") and place[0].startswith("plan "))


def losses(before, now, place=()):
    """What was offered and no longer is. More keys are no loss."""
    if isinstance(before, dict) and isinstance(now, dict):
        for key, value in before.items():
            if key == "choices" and key not in now:
                continue  # it now takes any word
            if key not in now:
                yield f"{' / '.join((*place, key))} is gone"
            elif not is_free(place, key):
                yield from losses(value, now[key], (*place, key))
    elif isinstance(before, list) and isinstance(now, list) and len(before) == len(now):
        for index, pair in enumerate(zip(before, now, strict=True)):
            yield from losses(*pair, (*place, str(index)))
    elif now != (pytest.approx(before, rel=1e-6) if type(before) is float else before):
        yield f"{' / '.join(place)} was {before!r}, and is {now!r}"


@pytest.fixture(scope="module")
def today():
    return offered()


@pytest.mark.parametrize("part", ["commands", "campaigns", "outputs", "functions"])
@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_all_that_a_release_offered_still_works(today, release, part):
    assert list(losses(json.loads(release.read_text())[part], today[part])) == []


def test_a_lost_flag_and_a_changed_number_are_noticed_and_an_added_column_is_not():
    before = {"run": {"--out": True}, "rows": [{"joules": 1.0}]}
    now = {"run": {"--to": True}, "rows": [{"joules": 1.01, "watts": 2}]}
    assert list(losses(before, now)) == ["run / --out is gone", "rows / 0 / joules was 1.0, and is 1.01"]
