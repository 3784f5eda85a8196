"""Every error reaches the user in one form, `error: PLACE: cause. Remedy.`, and with one exit status for its kind."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import typer

from ...power.errors import BadInput, Failure, GatewattError
from ..messages import say

_WRONG_PATH = (FileNotFoundError, NotADirectoryError, IsADirectoryError)


@contextmanager
def errors_as_messages() -> Iterator[None]:
    try:
        yield
    except GatewattError as error:
        _exit(error)
    except OSError as error:
        _exit(_of_system(error))
    except typer.Abort:
        _exit(Failure("the command was interrupted, or its input ended too soon"))
    except typer.TyperException as error:
        text, context = error.format_message(), getattr(error, "ctx", None)
        if context and text == context.get_help():  # a command with no arguments shows its help
            say(text)
            sys.exit(error.exit_code)
        command = context.command_path if context else "gatewatt"
        _exit(BadInput(f"{_stopped(text[:1].lower() + text[1:])} See `{command} --help`."))


def _of_system(error: OSError) -> GatewattError:
    cause = f"{f'{os.fsdecode(error.filename)}: ' if error.filename else ''}{error.strerror or error}"
    if isinstance(error, _WRONG_PATH):
        return BadInput(f"{cause}. Check the path.")
    return Failure(f"{cause}. Check its owner and permissions." if isinstance(error, PermissionError) else cause)


def _stopped(text: str) -> str:
    """With a full stop, unless it ends in punctuation or in an indented example."""
    is_example = text.rpartition("\n")[2].startswith(" ")
    return text if is_example or text.endswith((".", "?", ",", ":", "\n")) else f"{text}."


def _exit(error: GatewattError) -> NoReturn:
    say(f"error: {_stopped(str(error))}")
    sys.exit(error.exit_status)
