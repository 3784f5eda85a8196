"""Follows a page of the manual as its reader would, block by block, in an empty folder.

- A block that opens with a comment such as `# pair.yml` is saved as that file.
- Each line of an `sh` block is run. It must exit 0, or as a comment such as `# exits 1` says.
- A `python` block is run.
- A `text` block shows what the last `sh` block prints. The words of its first line must be printed; numbers may differ.
"""

import contextlib
import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import typer
from typer.testing import CliRunner

from gatewatt.power.errors import GatewattError
from gatewatt.testbed.cli.main import app
from tests.commands import PROGRAM
from tests.docs.markdown import ROOT, blocks

# These need a shell, or a process of their own. Calling the rest in this one saves importing the libraries each time.
_OWN_PROCESS = re.compile(r"[|<>$*;&]|--detach|--bench|gatewatt provision")


@dataclass
class Reader:
    """`changes` maps the start of a command to what is called in its place, with the reader and the command."""

    folder: Path
    changes: dict = field(default_factory=dict)
    printed: dict = field(default_factory=dict)

    def follow(self, page):
        last = []
        for block in blocks(ROOT / page):
            if block.file_name:
                (path := self.folder / block.file_name).parent.mkdir(parents=True, exist_ok=True)
                path.write_text(block.text)
            elif block.language == "sh":
                last = [self._type(command) for command in block.commands]
            elif block.language == "python":
                self.run(shlex.join([sys.executable, "-c", block.text]))
            elif block.language == "text":
                first_line, printed = block.text.splitlines()[0], "\n".join(last)
                assert _words(first_line) in _words(printed), f"{page} shows {first_line!r}, and not:\n{printed}"
        unused = [start for start in self.changes if not any(each.startswith(start) for each in self.printed)]
        assert not unused, f"{page} has no such command any more"
        return self

    def output(self, start):
        """What the last command that starts so printed."""
        return [printed for command, printed in self.printed.items() if command.startswith(start)][-1]

    def run(self, command, status=0):
        words = shlex.split(command)
        if words[0] == "gatewatt" and not _OWN_PROCESS.search(command):
            with contextlib.chdir(self.folder):
                exited, printed = _call(words[1:])
        else:
            exited, printed = self._in_shell(command)
        assert exited == status and "Traceback" not in printed, f"{command}\n{printed}"
        return printed

    def _type(self, line):
        command, _, comment = (part.strip() for part in line.partition(" # "))
        change = next((each for start, each in (self.changes | _ALWAYS).items() if command.startswith(start)), None)
        status = int(found[1]) if (found := re.search(r"\bexits (\d+)", comment)) else 0
        self.printed[command] = change(self, command) if change else self.run(command, status)
        return self.printed[command]

    def _in_shell(self, script):
        done = subprocess.run(
            ["bash", "-e", "-c", script],
            cwd=self.folder,
            env=os.environ | {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"},
            input="\n",  # the password for sudo
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,  # so that nothing prompts on the developer's terminal
        )
        return done.returncode, done.stdout


def adding(*flags):
    return lambda reader, command: reader.run(f"{command} {shlex.join(flags)}")


def overrides(**settings):
    return [f"--set={key}={value}" for key, value in settings.items()]


def setting(**settings):
    """Shortens a campaign, and leaves its InfluxDB off."""
    return adding("--influx", "off", *overrides(**settings))


def not_run(reason):
    """A command of gatewatt's is still read by the real parser."""

    def parse(_, command):
        name, *arguments = shlex.split(command)
        if name == "gatewatt":
            chosen = typer.main.get_command(app)
            while hasattr(chosen, "commands"):
                chosen = chosen.commands[arguments.pop(0)]
            chosen.make_context(name, arguments)
        return f"not run: {reason}"

    return parse


def _call(arguments):
    done = CliRunner().invoke(app, arguments)
    if isinstance(done.exception, GatewattError):
        return done.exception.exit_status, f"{done.output}error: {done.exception}"
    if not isinstance(done.exception, SystemExit | None):
        raise done.exception
    return done.exit_code, done.output


def _words(text):
    """Figures differ between machines, and so may the prefix of their unit."""
    return " ".join(re.findall(r"[A-Za-z]+", re.sub(r"\b[nµmk]J\b", "J", text)))


_ALWAYS = {
    # The tests run under make, in the environment that it installed. A dry run shows that the target exists.
    "make ": lambda reader, command: reader.run(f"{command} --dry-run --directory {shlex.quote(str(ROOT))}"),
    "source .venv/bin/activate": not_run("the environment's programs are on the PATH already"),
    "xdg-open ": lambda reader, command: reader.run(command.replace("xdg-open", "test -s")),  # there is no desktop
}
