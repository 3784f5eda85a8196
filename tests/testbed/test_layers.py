"""The table of folders in docs/architecture.md, and the rule that the generic code knows no workload or meter."""

import ast
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

import pytest

from gatewatt.power.meters import kinds
from gatewatt.workloads.bench import ROLES
from gatewatt.workloads.catalogue import WORKLOADS, campaigns

ROOT = Path(__file__).parents[2]
FOLDERS = ("power", "pcap", "certs", "workloads", "dashboards", "testbed", "api", "testing")
LIBRARIES = ("power", "pcap", "certs")
TESTBED = ("agent", "results", "targets", "bench", "views", "campaign", "doctor", "cli")
# The first pattern that matches a module decides what it may import.
MAY_IMPORT = {
    "power*": ("power",),
    "pcap*": ("power", "pcap"),
    "certs*": ("power", "certs"),
    "workloads.*.analysis*": (*LIBRARIES, "workloads", "testbed.results"),
    "workloads.*.report*": (*LIBRARIES, "workloads", "testbed.results", "dashboards"),
    "workloads*": (*LIBRARIES, "workloads"),
    "testbed.results.notebook": (*LIBRARIES, "workloads", "testbed.results", "dashboards"),
    "testbed.results*": (*LIBRARIES, "workloads", "testbed.results", "testbed.conditions.chosen"),
    "testbed.conditions*": (*LIBRARIES, "workloads", "testbed.results", "testbed.conditions", "dashboards"),
    "dashboards*": (*LIBRARIES, "workloads", "testbed.results", "testbed.conditions.chosen", "dashboards"),
    "testbed*": FOLDERS[:-2],
    "api*": FOLDERS[:-2],
    "testing*": FOLDERS,
}
EMULATOR = ("testbed.bench.virtual.constants", "testbed.bench.virtual.hub")
WORKLOAD_NAMES = {*WORKLOADS, *campaigns()}
FACTOR_NAMES = {factor.name for workload in WORKLOADS.values() for factor in workload.factors} - set(ROLES)


@cache
def modules(*folders):
    found = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts): ast.parse(path.read_text())
        for folder in folders
        for path in (ROOT / folder).rglob("*.py")
    }
    assert found
    return found


def imports(module, tree):
    """Those of gatewatt's own names, relative or absolute, but for what only a type checker imports."""
    if isinstance(tree, ast.If) and ast.unparse(tree.test) == "TYPE_CHECKING" and module.startswith("workloads"):
        return
    if isinstance(tree, ast.Import):
        names = [alias.name for alias in tree.names]
    elif isinstance(tree, ast.ImportFrom):
        package = ["gatewatt", *module.split(".")[: -tree.level]] if tree.level else []
        names = [".".join(filter(None, [*package, tree.module, alias.name])) for alias in tree.names]
    else:
        names = []
    for name in names:
        if (own := name.removeprefix("gatewatt.")).partition(".")[0] in FOLDERS:
            yield own
    for child in ast.iter_child_nodes(tree):
        if not isinstance(child, ast.expr):
            yield from imports(module, child)


def under(name, packages):
    return any(f"{name}.".startswith(f"{package}.") for package in packages)


def texts(*nodes):
    """The string literals among these nodes, and in the tuples, lists and sets among them."""
    for node in nodes:
        for each in getattr(node, "elts", [node]):
            if isinstance(each, ast.Constant) and isinstance(each.value, str):
                yield each.value


def branches(tree, names, subjects):
    """Where one of `names` is compared with, or looked up in, an expression that mentions one of `subjects`."""
    for node in ast.walk(tree):
        match node:
            case ast.Compare(left=left, comparators=others):
                literals = texts(left, *others)
            case ast.Subscript(slice=key) | ast.Call(func=ast.Attribute(attr="get" | "find"), args=[key, *_]):
                literals = texts(key)
            case ast.Call(func=ast.Name(id="load_campaign"), args=[key, *_]):
                literals = texts(key)
            case ast.Match(cases=cases):
                literals = texts(*(each for case in cases for each in ast.walk(case.pattern)))
            case _:
                continue
        if names.intersection(literals) and any(word in ast.unparse(node).lower() for word in subjects):
            yield ast.unparse(node)


def knowledge_of_workloads(module, tree):
    yield from (name for name in imports(module, tree) if under(name, (f"workloads.{each}" for each in WORKLOADS)))
    yield from branches(tree, WORKLOAD_NAMES, ("workload", "campaign", "catalogue"))
    yield from branches(tree, FACTOR_NAMES, ("cell", "factor", "level", "name"))
    for node in ast.walk(tree):
        if isinstance(node, ast.Dict | ast.Tuple | ast.List | ast.Set):
            listed = set(texts(*filter(None, node.keys)) if isinstance(node, ast.Dict) else texts(node))
            listed -= set(ROLES)
            if len(listed) > 1 and (listed <= WORKLOAD_NAMES or listed <= FACTOR_NAMES):
                yield ast.unparse(node)


def knowledge_of_meters(module, tree):
    packages = ["power.ina", *(f"power.meters.{kind}" for kind in kinds())]
    yield from (name for name in imports(module, tree) if under(name, packages))
    yield from branches(tree, set(kinds()), ("meter", "kind", "chip", "sensor"))


def test_imports_run_one_way():
    wrong = [
        (module, name)
        for module, tree in modules(*FOLDERS).items()
        for name in imports(module, tree)
        if not under(name, next(allowed for pattern, allowed in MAY_IMPORT.items() if fnmatch(module, pattern)))
    ]
    assert wrong == []


@pytest.mark.parametrize("folder", TESTBED)
def test_the_testbeds_own_folders_import_only_those_before_them(folder):
    later = [f"testbed.{each}" for each in TESTBED[TESTBED.index(folder) + 1 :]]
    found = modules(f"testbed/{folder}").items()
    assert [(module, name) for module, tree in found for name in imports(module, tree) if under(name, later)] == []


def test_the_generic_code_knows_no_workload_or_factor():
    found = modules("testbed", "dashboards").items()
    assert [(module, each) for module, tree in found for each in knowledge_of_workloads(module, tree)] == []


def test_the_generic_code_knows_no_meter_but_for_the_virtual_benchs_emulator():
    found = {name: tree for name, tree in modules("testbed", "dashboards").items() if not under(name, EMULATOR)}
    assert [(module, each) for module, tree in found.items() for each in knowledge_of_meters(module, tree)] == []


@pytest.mark.parametrize(
    "source",
    [
        "from ...power.meters.ina219 import Ina219",
        "from gatewatt.power.meters import rapl",
        "from ...power.ina.driver import Driver",
        "if study.meter == 'rapl': pass",
        "meters.find('ina226')",
    ],
)
def test_the_rule_for_meters_sees(source):
    assert list(knowledge_of_meters("testbed.results.example", ast.parse(source)))


@pytest.mark.parametrize(
    "source",
    [
        "from ...workloads.web.factors import site_of",
        "from ...workloads import idle",
        "from gatewatt.workloads.handshake import suites",
        "def late():\n    import gatewatt.workloads.web.workload",
        "if study.workload == 'primitive': pass",
        "load_campaign('quick')",
        "size = run.cell['payload']",
        "cell.get('clients')",
        "factor in ('payload', 'other')",
        "KNOWN = ('server', 'security', 'gzip')",
        "READERS = {'handshake': 1, 'web': 2}",
    ],
)
def test_the_rule_for_workloads_sees(source):
    assert list(knowledge_of_workloads("testbed.results.example", ast.parse(source)))
