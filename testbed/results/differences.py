"""How two campaigns' benches, software and method differ, in words."""

from collections.abc import Iterator, Mapping

from ...workloads.bench import ROLES
from .record import VIRTUAL, Manifest
from .resume_check import bound_settings

# These change what the meter sees, or what the client does while it is measured.
_METHOD_SETTINGS = ("sampling", "capture", "untidy")
# These change how much of a run is its start and its end, and how warm it begins.
_TIMING_SETTINGS = ("min_seconds", "rest_seconds")
# A sensor that was calibrated again is still the same meter.
_METER_FACTS = ("meter", "chip")
_SOFTWARE_SETTING = "programs"
_WIRING = ("sensor", "interface", "address")  # where a thing is plugged in does not change what it is
_MAX_CHARACTERS = 120


def bench_differences(before: Manifest, after: Manifest) -> list[str]:
    """Differences in bench or meter that could explain a change. Software is left out, since it is being compared."""

    def facts(manifest: Manifest) -> dict[str, object]:
        found: dict[str, object] = {"bench": VIRTUAL if manifest.bench == VIRTUAL else "real"}
        found |= {name: bound_settings(manifest.campaign).get(name) for name in _METHOD_SETTINGS}
        for channel, meter in manifest.meters.items():
            if channel not in manifest.own_meters and not (channel in before.meters and channel in after.meters):
                continue  # a log that only one folder has took no part in the runs
            found |= {f"{channel} channel's {name}": meter.get(name) for name in _METER_FACTS}
        for role in (role for role in ROLES if role in manifest.nodes):
            node = manifest.nodes[role]
            found |= {
                f"{role}'s {name}": value
                for name, value in (node.hardware | node.settings).items()
                if name not in (_SOFTWARE_SETTING, *_WIRING)
            }
        return found

    return list(differences(facts(before), facts(after)))


def software_changes(before: Manifest, after: Manifest) -> list[str]:
    def versions(manifest: Manifest) -> Mapping[str, object]:
        return manifest.plugin_versions | {
            f"{role}'s {name}": version
            for role, node in manifest.nodes.items()
            if role in ROLES
            for name, version in (node.software | {_SOFTWARE_SETTING: node.settings.get(_SOFTWARE_SETTING)}).items()
        }

    old, new = versions(before), versions(after)
    return list(differences(*({name: each[name] for name in old if name in new} for each in (old, new))))


def command_changes(before: Manifest, after: Manifest) -> list[str]:
    return list(differences(before.campaign.command, after.campaign.command))


def timing_changes(before: Manifest, after: Manifest) -> list[str]:
    old, new = ({name: each.campaign.settings.get(name) for name in _TIMING_SETTINGS} for each in (before, after))
    return list(differences(old, new))


def differences(before: Mapping[str, object], after: Mapping[str, object]) -> Iterator[str]:
    for name in {**before, **after}:
        old, new = before.get(name), after.get(name)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from (f"{name} {each}" for each in differences(old, new))
        elif old != new and not (old in (None, {}, []) and new in (None, {}, [])):
            yield f"{name}: {_shown(old)}, then {_shown(new)}"


def _shown(value: object) -> str:
    text = " ".join(map(str, value)) if isinstance(value, list) else "none" if value is None else str(value)
    text = " ".join(text.split())
    return (
        text if len(text) <= _MAX_CHARACTERS else f"{text[: _MAX_CHARACTERS // 2]} ... {text[-_MAX_CHARACTERS // 2 :]}"
    )
