"""Sends a host the sampler and the code of its own meters, so that it always runs the controller's version."""

import ast
import io
import json
import zipfile
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import asdict
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.metadata import distribution
from importlib.util import find_spec, resolve_name
from pathlib import Path

from ...power.meter import Meter
from ...power.meters import METERS, OFFERS_FILE
from ...power.plugins import OWN_PACKAGE, Offer
from ...power.sampler import SENSORS_VARIABLE
from ..targets.agent import AgentTarget
from ..targets.connection import Fault

SAMPLER, CHECK = "gatewatt.power.sampler", "gatewatt.power.check"
_API = "gatewatt.api"
_UNPACK_SECONDS = 60


def install(host: AgentTarget, meters: Sequence[Meter]) -> None:
    """Beside the agent, where no measured program may write."""
    path = host.put("meters.zip", archive(meters))
    unpack = [host.python, "-I", "-m", "zipfile", "--extract", path, host.home]
    if (finished := host.run(unpack, seconds=_UNPACK_SECONDS, instrument=True)).status:
        raise Fault(f"{host.name} cannot unpack the sampler: {finished.error_summary}. Free some space in its /tmp.")


def command(host: AgentTarget, program: str) -> list[str]:
    """`program` is SAMPLER or CHECK. It needs `environment`."""
    return [host.python, "-P", "-m", program, "--sensors", "-"]


def environment(meters: Sequence[Meter]) -> dict[str, str]:
    """A meter's keys may hold a password, which a command line would show to every user of the host."""
    return {SENSORS_VARIABLE: json.dumps([meter.entry() for meter in meters])}


def archive(meters: Sequence[Meter]) -> bytes:
    offers = [offer for meter in meters if (offer := METERS.offer(meter.kind))]
    packages = {OWN_PACKAGE}.union(*map(_import_packages, offers))
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as files:
        for name, spec in _with_imports([SAMPLER, CHECK, *(offer.module for offer in offers)], packages).items():
            is_package = spec.submodule_search_locations is not None
            files.write(str(spec.origin), name.replace(".", "/") + ("/__init__.py" if is_package else ".py"))
        # All of them, since the host's messages may suggest another kind.
        files.writestr(f"gatewatt/power/meters/{OFFERS_FILE}", json.dumps(list(map(asdict, METERS.offers))))
    return content.getvalue()


def _import_packages(offer: Offer) -> set[str]:
    """The top-level packages and modules of a plug-in. Any other library must be installed on the host."""
    if offer.is_built_in:
        return set()
    package = distribution(offer.package)
    listed = (package.read_text("top_level.txt") or "").split()  # an editable install lists no source files
    files = (path.parts[0].removesuffix(".py") for path in package.files or () if path.suffix == ".py")
    return {offer.module.partition(".")[0], *listed, *files}


def _with_imports(names: Iterable[str], packages: Set[str]) -> dict[str, ModuleSpec]:
    """The source of these modules, of their parents, and of all that they import from `packages`."""
    found: dict[str, ModuleSpec] = {}
    waiting = list(names)
    while waiting:
        name = waiting.pop()
        if name not in found and name.partition(".")[0] in packages and (spec := _find_module(name)):
            waiting.append(name.rpartition(".")[0])
            if str(spec.origin).endswith(".py"):
                found[name] = spec
                waiting += _imported_names(spec)
    return found


def _find_module(name: str) -> ModuleSpec | None:
    """None for a name that is no module, but something in one."""
    try:
        return find_spec(name)
    except ImportError:
        return None


def _imported_names(spec: ModuleSpec) -> set[str]:
    names, attributes = set(), set()
    for node in _executed(ast.parse(Path(str(spec.origin)).read_bytes())):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), spec.parent)
            names |= {source, *(f"{source}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Attribute):
            attributes.add(node.attr)
    if _API in names:  # which imports a name's module only when the name is used
        homes = import_module(_API)._HOMES
        names |= {home for name, home in homes.items() if name in attributes or f"{_API}.{name}" in names}
    return names


def _executed(node: ast.AST) -> Iterator[ast.AST]:
    """All but what only a type checker reads."""
    yield node
    is_for_checker = isinstance(node, ast.If) and ast.unparse(node.test) in ("TYPE_CHECKING", "typing.TYPE_CHECKING")
    for child in node.orelse if isinstance(node, ast.If) and is_for_checker else ast.iter_child_nodes(node):
        yield from _executed(child)
