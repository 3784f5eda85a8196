"""Plug-ins as pip leaves them, written by hand since pip takes seconds."""

import sys
from contextlib import contextmanager

import pytest

from gatewatt.power.meters import METERS
from gatewatt.workloads.catalogue import WORKLOADS


def write_plugin(site, package, files=(), version="1.0", **groups):
    """`groups` are `meters` and `workloads`: each a mapping from a name to MODULE:CLASS."""
    metadata = f"{package.replace('-', '_')}.dist-info"
    points = "".join(
        f"[gatewatt.{group}]\n" + "".join(f"{name} = {target}\n" for name, target in offered.items())
        for group, offered in groups.items()
    )
    files = dict(files) | {
        f"{metadata}/METADATA": f"Metadata-Version: 2.1\nName: {package}\nVersion: {version}\n",
        f"{metadata}/entry_points.txt": points,
    }
    for name, text in (files | {f"{metadata}/RECORD": "".join(f"{name},,\n" for name in files)}).items():
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).write_text(text)
    return site


@contextmanager
def installed(site):
    """Makes the plug-ins in a folder visible to this process, and to those that it starts."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        patch.setenv("PYTHONPATH", str(site))
        for registry in (METERS, WORKLOADS):
            patch.setitem(vars(registry), "offers", registry._offers())  # setattr would cache them for good
            patch.setattr(registry, "_loaded", {})
            patch.setattr(registry, "_errors", {})
        try:
            yield site
        finally:
            for name, module in list(sys.modules.items()):
                if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(site)):
                    del sys.modules[name]
