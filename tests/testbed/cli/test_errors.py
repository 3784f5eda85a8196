"""Every error has one form, and every flag a sentence of help."""

import re

import pytest
import typer

from gatewatt.testbed.cli.errors import errors_as_messages
from gatewatt.testbed.cli.main import app


def status_of(*words):
    with pytest.raises(SystemExit) as ended, errors_as_messages():
        app(words, prog_name="gatewatt", standalone_mode=False)
    return ended.value.code


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run quick", "missing option '--out'. See `gatewatt run --help`."),
        ("plam", "Did you mean 'plan'"),
        ("plan quick --fromat csv", "no such option: --fromat"),
        ("pcap timing x --format xml", "See `gatewatt pcap timing --help`."),
        ("plan quick --set clients=0", "0 is out of range. Write a whole number from 1 to 1000."),
        ("pcap timing absent.pcap", "absent.pcap: No such file or directory. Check the path."),
        ("power record --out x --sensor kind=ina260 --bench b", "Drop it, or drop --bench and --meter."),
        ("power energy log.csv --plot x.doc", "--plot x.doc: the name must end in"),
        ("provision", "provision needs one inventory."),
        ("provision a.yml --bench b.yml", "provision needs one inventory."),
        ("provision --bench absent.yml", "absent.yml: no such inventory."),
    ],
)
def test_bad_input_is_one_line_and_exits_2(line, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert status_of(*line.split()) == 2
    said = capsys.readouterr()
    assert re.fullmatch(r"error: .*\.\n", said.err) and message in said.err and not said.out


@pytest.mark.parametrize("words", [(), ("power",)])
def test_a_group_of_commands_alone_shows_its_help(words, capsys):
    assert status_of(*words) == 2
    assert capsys.readouterr().err.startswith("Usage: gatewatt")


def test_every_argument_and_flag_has_a_sentence_of_help():
    def tree(command):
        return [command, *(each for child in getattr(command, "commands", {}).values() for each in tree(child))]

    helps = {(each.name, flag.name): flag.help for each in tree(typer.main.get_command(app)) for flag in each.params}
    assert len(helps) > 150
    assert [key for key, text in helps.items() if not re.fullmatch(r"[A-Z].*\.", text or "")] == []
