"""What the plugs share: their keys, their password, and how they are polled."""

import json
import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import parse_qs, unquote

from ..errors import BadInput, MeterError
from ..limits import Limits
from ..meter import Key, Meter, Reader, Sampling, sensor_called
from ..polled import PolledReader, Stale, watts_header
from ..wording import sentence
from .http import Session
from .renewals import Renewals
from .staleness import Staleness, Status

JOULES_PER_WATT_HOUR = 3600

_WATTS_PER_COUNT = 1e-3
_IF_AWAY = "check its address, its power and its Wi-Fi signal"
_URL = re.compile(
    r"(?:(?P<scheme>https?)://)?(?:(?P<user>[^:@/?]*):(?P<password>[^/?]*)@)?"
    r"(?P<host>(?:[\w-]+(?:\.[\w-]+)*\.?|\[[0-9a-f:]+\])(?::(?P<port>\d{1,5}))?)"
    r"(?P<path>(?:/[\w.~%-]*)*)(?:\?(?P<query>.*))?(?:#.*)?",
    re.IGNORECASE | re.ASCII,
)
_OWN_PATHS = re.compile(r"/(rpc(/.*)?|cm|status|meter/\d)?/?$")


class Denied(MeterError):
    """The plug wants a password, or another one."""


@dataclass(frozen=True)
class Plug(Meter):
    url: Annotated[str, Key("its address, such as http://192.0.2.7", free_text=True)]
    user: str = "admin"
    password: Annotated[str | None, Key("text, in quotes", free_text=True)] = field(default=None, repr=False)
    password_file: str | None = None
    input: Annotated[int | None, Key("one of its meters, counted from 1", 1, 64)] = None
    interval: Annotated[float, Key("the seconds between its readings, from 0.02 to 60", 0.02, 60)] = 1.0

    default_name = "plug"
    notice = (
        "A mains plug's energy includes the power supply's losses. Its maker states no error for loads of a few watts."
    )
    limits = Limits(
        if_negative="the plug reports negative power; check which way round it is wired",
        if_zero="the plug reads 0 W; switch its relay on, or use a finer meter if the device takes under a watt",
        if_faulty=f"{_IF_AWAY}. If its readings are stale, set `interval` to the seconds between its new values, "
        "or restart it",
    )

    def __post_init__(self) -> None:
        """Takes any password out of the URL, which goes into messages and results."""
        found = _URL.fullmatch(self.url)
        if not found or int(found["port"] or 80) > 65535:
            raise BadInput(
                f"{sensor_called(self.name)}: url is not a plug's address. Write it like http://192.0.2.7, "
                "and give any password as `password`"
            )
        given = {key.lower(): values[0] for key, values in parse_qs(found["query"] or "").items()}
        given |= {key: unquote(found[key]) for key in ("user", "password") if found[key]}
        url = f"{found['scheme'] or 'http'}://{found['host']}".lower() + _OWN_PATHS.sub("", found["path"])
        object.__setattr__(self, "url", url)
        object.__setattr__(self, "user", given.get("user", self.user))
        object.__setattr__(self, "password", self.password or given.get("password"))

    @abstractmethod
    def status(self, session: Session) -> Status:
        """It may raise LookupError, TypeError or ValueError if the answer is not what this kind gives."""

    @property
    def location(self) -> str:
        return f"url {self.url}" + (f", input {self.input}" if self.input else "")

    def sample_seconds(self, mode: str) -> float:
        return self.interval

    @contextmanager
    def open(self, sampling: Sampling) -> Iterator[Reader]:
        session = Session(self.url, self.user, self._password())
        staleness, renewals = Staleness(), Renewals(self.interval)

        def read_watts() -> float:
            status, seconds = self._checked_status(session), sampling.now() / 1e9
            if any([staleness.is_stale(status, seconds), renewals.are_late(status, seconds)]):
                raise Stale
            return status.watts

        step_watts = self._checked_status(session).step_watts
        header = watts_header(
            self, self.interval, _WATTS_PER_COUNT, resolution_watts=step_watts, source={"url": self.url}
        )
        yield PolledReader(sampling, header, read_watts)

    def ask(self, session: Session, path: str) -> Any:
        """Its JSON, with each number as written. None if it has no such page."""
        try:
            status, body = session.get(path)
        except MeterError as error:
            raise MeterError(f"{error}. {sentence(_IF_AWAY)}") from None
        if status in (401, 403):
            raise Denied
        if status not in (200, 404):
            raise MeterError(f"it answers with HTTP status {status}. {sentence(_IF_AWAY)}")
        return (
            json.loads(body.decode(errors="replace"), parse_float=Decimal, parse_int=Decimal) if status == 200 else None
        )

    def chosen(self, meters: Mapping[str, Any]) -> Any:
        """The one that `input` names, of those in its answer."""
        if not meters:
            raise MeterError("this model measures no power. Use one that does")
        if self.input > len(meters) if self.input else len(meters) > 1:
            listed = ", ".join(f"{number} for {name}" for number, name in enumerate(meters, 1))
            raise MeterError(f"it has several meters. Say which one the device is on, with `input`: {listed}")
        return list(meters.values())[(self.input or 1) - 1]

    def _checked_status(self, session: Session) -> Status:
        try:
            return self.status(session)
        except Denied:
            if session.password:
                raise MeterError("it refuses the password. Check `password`, which YAML needs in quotes") from None
            raise MeterError("it wants a password. Give it as `password`, or name a `password_file`") from None
        except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError):
            raise MeterError(f"it does not answer as a {self.kind.title()} does. Check `url` and `kind`") from None

    def _password(self) -> str | None:
        if not self.password_file:
            return self.password
        try:
            return Path(self.password_file).expanduser().read_text("utf-8-sig", "replace").strip("\r\n")
        except OSError as error:
            raise MeterError(
                f"{self.password_file} cannot be read ({error.strerror}). Give its full path on the meter's host"
            ) from None


def number(value: Any) -> Decimal:
    if not isinstance(value, Decimal):
        raise TypeError(value)
    return value
