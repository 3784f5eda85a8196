"""Workloads and meters by name, from the entry points of installed packages. Each is loaded when first asked for.

It is here because a meter's host has only this folder.
"""

import pkgutil
import re
import shlex
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

from .errors import BadInput, Failure

OWN_PACKAGE = "gatewatt"
_NAME = re.compile(r"[a-z][a-z0-9_-]{0,31}")
_LOADING = threading.RLock()  # the live page asks from several threads

Item = TypeVar("Item")


@dataclass(frozen=True)
class Offer:
    """One entry point: a workload or a meter that a package offers."""

    name: str
    target: str  # MODULE:CLASS
    package: str = OWN_PACKAGE
    version: str = ""

    @property
    def is_built_in(self) -> bool:
        return self.package == OWN_PACKAGE

    @property
    def module(self) -> str:
        return self.target.partition(":")[0]


class Unusable(Exception):
    """Why an entry point cannot be used, and how to mend it."""


def installed(group: str) -> list[Offer]:
    from importlib.metadata import entry_points  # slow to import on a board, which never comes here

    offers = [
        Offer(point.name, re.sub(r"\s|\[.*", "", point.value), point.dist.name, point.dist.version)
        for point in entry_points(group=group)
        if point.dist
    ]
    if not any(offer.is_built_in for offer in offers):
        command = shlex.join([sys.executable, "-m", "pip", "install", "--editable", str(Path(__file__).parents[1])])
        raise Failure(f"gatewatt's code has been updated since it was installed. Install it again: {command}")
    return sorted(offers, key=lambda offer: (not offer.is_built_in, offer.name, offer.package))


class Registry(MutableMapping[str, Item], Generic[Item]):
    """As a mapping it holds those that load. `find` and `problems` say why any other does not."""

    def __init__(
        self,
        noun: str,
        offers: Callable[[], Sequence[Offer]],
        accept: Callable[[Offer, Any], Item],
        reserved: Sequence[str] = (),
    ) -> None:
        """`accept` checks what an entry point names, and makes the item of it. It may raise anything."""
        self.noun, self._offers, self._accept, self._reserved = noun, offers, accept, reserved
        self._loaded: dict[str, Item] = {}
        self._errors: dict[Offer, str] = {}

    @cached_property
    def offers(self) -> Sequence[Offer]:
        return self._offers()

    def names(self) -> list[str]:
        """Loads nothing, so some may fail to load. One that reads as an earlier one, as `we-b` does, is left out."""
        names: dict[str, str] = {}
        for name in (*(offer.name for offer in self.offers), *self._loaded):
            names.setdefault(_letters(name), name)
        return list(names.values())

    def offer(self, name: str) -> Offer | None:
        """None for a name that no package offers."""
        return next((offer for offer in self.offers if offer.name == name), None)

    def find(self, name: str) -> Item:
        """Raises BadInput for one that fails to load, and KeyError for one that is not among `names`."""
        if name not in self._loaded:
            if not (offer := self.offer(name)):
                raise KeyError(name)
            if problem := self.problem(offer):
                raise BadInput(problem)
        return self._loaded[name]

    def problem(self, offer: Offer) -> str | None:
        """Loads it. If that fails, gives the package, the cause and the remedy."""
        if not (cause := self._name_problem(offer) or self._load(offer)):
            return None
        if offer.is_built_in:
            return f"the {self.noun} {offer.name} cannot be loaded: {cause}"
        return (
            f"the {self.noun} {offer.name[:60]!r} of the plug-in {offer.package} {offer.version} cannot be loaded: "
            f"{cause}. Mend that, or remove the plug-in with `pip uninstall {offer.package}`"
        )

    def problems(self) -> list[str]:
        return [problem for offer in self.offers if (problem := self.problem(offer))]

    def _name_problem(self, offer: Offer) -> str | None:
        """Two plug-ins with one name both fail: to choose between them would be to guess what is measured."""
        if offer.is_built_in:
            return None
        if not _NAME.fullmatch(offer.name):
            return "its name must be a small letter, and then up to 31 small letters, digits, - or _"
        rivals = [each.package for each in self.offers if each != offer and _letters(each.name) == _letters(offer.name)]
        if rivals or offer.name in self._reserved:
            return f"its name is taken by {rivals[0] if rivals else OWN_PACKAGE}"
        return None

    def _load(self, offer: Offer) -> str | None:
        if offer.name not in self._loaded and offer not in self._errors:
            try:
                with _LOADING, redirect_stdout(sys.stderr):  # standard output holds a command's results, or a trace
                    self._loaded[offer.name] = self._accept(offer, pkgutil.resolve_name(offer.target))
                self._errors.pop(offer, None)  # from a look-up that its own import made
            except (Exception, SystemExit) as error:
                self._errors[offer] = _cause(error)
        return self._errors.get(offer)

    def __getitem__(self, name: str) -> Item:
        with suppress(BadInput):
            return self.find(name)
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return (name for name in self.names() if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __setitem__(self, name: str, item: Item) -> None:
        self._loaded[name] = item

    def __delitem__(self, name: str) -> None:
        del self._loaded[name]


def _letters(name: str) -> str:
    """A campaign file may write a name in either case, and with or without its - and _."""
    return re.sub(r"[-_\s]", "", name).lower()


def _cause(error: BaseException) -> str:
    """One line, with the place in the code where that helps."""
    if isinstance(error, Unusable):
        return str(error)
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith("<") and Path(frame.filename).parent.name != "importlib"
    ]
    ours = not frames or frames[-1].filename in (__file__, pkgutil.__file__) or frames[-1].name == "_accept"
    place = "" if ours else f" ({frames[-1].filename}, line {frames[-1].lineno})"
    if isinstance(error, ModuleNotFoundError) and error.name:
        return f"it needs the Python module {error.name}, which is not installed{place}"
    text = " ".join("".join(each if each.isprintable() else " " for each in str(error)[:300]).split()).rstrip(".")
    return f"{type(error).__name__}: {text}".removesuffix(": ") + place
