"""What a campaign can vary."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from .description import FactorDescription, FactorKind
from .values import Reader, Value


@dataclass(frozen=True)
class Factor:
    """`read` parses a value as the user wrote it into the one form that is stored."""

    name: str
    default: Value
    read: Reader
    every: tuple[Value, ...] = ()  # what `all` stands for, where it may be written
    kind: FactorKind = "circumstance"
    unit: str = ""  # of the stored value; "B" is shown as B, KiB or MiB
    spelling: Mapping[str, str] = field(default_factory=dict)  # words for special values, such as {"0": "unlimited"}
    minor: bool = False  # a report does not mention it while it is at its default
    with_unit: bool = False  # a value is shown with its unit, as 80 ms, 1 Mbit/s, or 1% for the unit "share"
    # Other keys under which a campaign may write it, each with a reader that gives this factor's value.
    other_keys: Mapping[str, Reader] = field(default_factory=dict)
    added_later: tuple[Value, ...] = ()  # those of `every` that `all` did not stand for in the first release
    aliases: tuple[str, ...] = ()  # other names under which a campaign may write it, with the same values

    def describe(self, resolved_default: Value | None) -> FactorDescription:
        return FactorDescription(
            self.kind, self.unit, dict(self.spelling), resolved_default, self.minor, self.with_unit
        )
