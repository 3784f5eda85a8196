"""The controller's end of the serial protocol, which docs/microcontrollers.md describes."""

import contextlib
import os
import select
import termios
import time
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TextIO

from ..failures import RunFailed

PROTOCOL = 1
DATA_BYTES = 128  # in one line
BITS_PER_BYTE = 10

_MAX_LINE_BYTES = 1024
_MAX_DATA_BYTES = 2 << 20
_PROMPT_SECONDS = 10  # for a command that computes nothing
_GREETING_SECONDS = 0.5
_AFTERMATH_SECONDS = 0.5
_COUNTS = ("instructions", "cycles")

NOISY = "the serial line is noisy: {} came damaged. Check the cable, the ground and the baud rate"
RESET = "the device was reset in mid-run. Check its supply, and any watchdog"

Handler = Callable[[str], None]


class Refused(RunFailed):
    """The device said `error`."""


@dataclass(frozen=True)
class Reply:
    facts: Mapping[str, str]
    data: bytes
    sent_ns: int  # on the controller's monotonic clock: the earliest time at which the device can have had the command
    received_ns: int  # and the latest at which it can have begun to say `ok`

    def number(self, name: str) -> int:
        if not ((text := self.facts.get(name, "")).isdecimal() and len(text) <= 20):
            raise RunFailed(f"the firmware's answer lacks a number for {name}; see docs/microcontrollers.md")
        return int(text)


def framed(text: str) -> bytes:
    return b"%s*%08x\n" % (text.encode(), zlib.crc32(text.encode()))


class Line:
    """A conversation on an open port. Every method raises RunFailed, with the cause, if the device or line fails."""

    def __init__(self, descriptor: int, baud: int | None) -> None:
        """`baud` is None where bytes take no time."""
        self.log: TextIO | None = None  # gets each command and its `ok`, and no data, which may be a key
        self._descriptor = descriptor
        self._byte_ns = BITS_PER_BYTE * 10**9 // baud if baud else 0
        self._pending = b""
        self._read_ns = self._line_began_ns = 0

    def discard(self) -> None:
        """Whatever came before now, such as the last firmware's report of a fault."""
        self._pending = b""
        with contextlib.suppress(termios.error):  # a port that has gone is reported when it is next used
            termios.tcflush(self._descriptor, termios.TCIFLUSH)

    def greet(self) -> Reply:
        """Passes over whatever the device said while it started."""
        deadline, heard = time.monotonic() + _PROMPT_SECONDS, False
        while time.monotonic() < deadline:
            self._write(b"\n" + framed("hello"))
            until = min(deadline, time.monotonic() + _GREETING_SECONDS)
            while (raw := self._read_line(until)) is not None:
                heard = True
                if (text := _checked(raw) or "").startswith("ok protocol="):
                    return self._greeted()
                if text.startswith(("error ", "fault ")):
                    raise _failure(text)
                if text == "boot":  # it may have missed the greeting
                    break
        if heard or self._pending:
            raise RunFailed(NOISY.format("all that the device said"))
        raise RunFailed("the device does not answer on its serial line. Check the port, its supply and its firmware")

    def ask(self, command: str, seconds: float = _PROMPT_SECONDS, on: Mapping[str, Handler] | None = None) -> Reply:
        """Until its `ok`, the device may send lines whose first word is in `on`. That handler is given the rest."""
        sent_ns, deadline, data = self.send(command), time.monotonic() + seconds, bytearray()
        while True:
            word, _, rest = (text := self._receive(deadline, command, seconds)).partition(" ")
            if word == "ok":
                if self.log and not command.startswith("data "):
                    print(f"> {command}\n< {text}", file=self.log, flush=True)
                return Reply(facts_of(text), bytes(data), sent_ns, max(sent_ns + 1, self._line_began_ns))
            if on and word in on:
                on[word](rest)
            elif word == "data" and len(data) < _MAX_DATA_BYTES:
                try:
                    data += bytes.fromhex(rest)
                except ValueError:
                    raise _failure(text) from None
            else:
                raise _failure(text)

    def put(self, name: str, data: bytes) -> None:
        """Each line waits for its `ok`, so that the device needs no buffer."""
        self.ask(f"field {name} {len(data)}")
        for start in range(0, len(data), DATA_BYTES):
            self.ask(f"data {data[start : start + DATA_BYTES].hex()}")

    def send(self, text: str) -> int:
        """Gives the earliest time at which the device can have it all."""
        frame, now_ns = framed(text), time.monotonic_ns()
        self._write(frame)
        return now_ns + len(frame) * self._byte_ns

    def _greeted(self) -> Reply:
        """A slow device may yet answer earlier greetings. Its answer to `sync` comes after them all."""
        self.send("sync")
        deadline = time.monotonic() + _PROMPT_SECONDS
        while self._receive(deadline, "sync", _PROMPT_SECONDS) != "ok":
            pass
        reply = self.ask("hello")
        if reply.number("protocol") != PROTOCOL:
            raise RunFailed(f"the firmware speaks protocol {reply.number('protocol')}, and gatewatt speaks {PROTOCOL}")
        if reply.facts.get("counts") not in _COUNTS or not reply.number("hz"):
            raise RunFailed("the device counts neither cycles nor instructions. If it is QEMU, give it -icount shift=0")
        return reply

    def _receive(self, deadline: float, command: str, seconds: float) -> str:
        while (raw := self._read_line(deadline)) is not None:
            if text := _checked(raw):
                return text
            if raw.strip() and not raw.startswith(b"#"):
                raise self._after_damage()
        if self._pending:
            raise RunFailed(NOISY.format("an answer"))
        self._write(b"\n")  # if the end of the command was lost, the device now says so
        if _checked(self._read_line(time.monotonic() + _AFTERMATH_SECONDS) or b"") == "damaged":
            raise RunFailed(NOISY.format("a command"))
        raise RunFailed(
            f"the device hung, or its line was cut: no answer to `{command.split()[0]}` came in {seconds:.3g} s"
        )

    def _after_damage(self) -> RunFailed:
        """A reset or a fault also cuts a line short, and then says what it was."""
        until = time.monotonic() + _AFTERMATH_SECONDS
        while (raw := self._read_line(until)) is not None:
            if (text := _checked(raw) or "").startswith(("boot", "fault ")):
                return _failure(text)
        return RunFailed(NOISY.format("an answer"))

    def _read_line(self, deadline: float) -> bytes | None:
        while b"\n" not in self._pending and len(self._pending) < _MAX_LINE_BYTES:
            # What has come is read even after the deadline: it may be the controller that stood still.
            if not select.select([self._descriptor], [], [], max(0, deadline - time.monotonic()))[0]:
                return None
            try:
                if not (more := os.read(self._descriptor, 4096)):
                    raise OSError
            except BlockingIOError:
                continue
            except OSError:
                raise _pulled() from None
            self._pending += more
            self._read_ns = time.monotonic_ns()
        # The last byte cannot have come before all the others had crossed the wire.
        self._line_began_ns = self._read_ns - len(self._pending) * self._byte_ns
        raw, _, self._pending = self._pending.partition(b"\n")
        return None if time.monotonic() > deadline + _PROMPT_SECONDS and not _checked(raw) else raw

    def _write(self, data: bytes) -> None:
        while data:
            if not select.select([], [self._descriptor], [], _PROMPT_SECONDS)[1]:
                raise RunFailed("the device hung: it no longer reads from its serial line")
            try:
                with contextlib.suppress(BlockingIOError):
                    data = data[os.write(self._descriptor, data) :]
            except OSError:
                raise _pulled() from None


def facts_of(text: str) -> dict[str, str]:
    return dict(word.split("=", 1) for word in text.split() if "=" in word)


def _checked(raw: bytes) -> str | None:
    text, _, check = raw.rstrip(b"\r").rpartition(b"*")
    whole = text.isascii() and text.decode().isprintable() and check.lower() == b"%08x" % zlib.crc32(text)
    return text.decode() if whole else None


def _pulled() -> RunFailed:
    return RunFailed("the serial line was pulled, or the device lost power: its port has gone")


def _failure(text: str) -> RunFailed:
    facts = {name: int(value) for name, value in facts_of(text).items() if value.isdecimal()}
    match text.split():
        case ["boot", *_]:
            return RunFailed(RESET)
        case ["damaged"]:
            return RunFailed(NOISY.format("a command"))
        case ["fault", "stack", *_]:
            return RunFailed("the device's stack overflowed" + f" its {facts.get('bytes', 0):,} B" * ("bytes" in facts))
        case ["fault", *_]:
            where = "".join(f", {name} {value:#010x}" for name, value in facts.items())
            return RunFailed(f"the device took a hard fault{where}")
        case ["error", *words]:
            return Refused(f"the device says: {' '.join(words)[:200]}")
        case _:
            return RunFailed(f"the device said {text[:60]!r}, which is not in the protocol")
