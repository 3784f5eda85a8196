import pytest

from gatewatt.power.errors import BadInput
from gatewatt.power.yaml_text import compose

LINES = [
    "name: trial",
    "workload: web",
    "factors:",
    "  server: [nginx, apache]",
    "  security: http",
    "  gzip: off",
    "  payload: 512",
    "  clients: 8",
    "repeats: 3",
]
MISTAKES = {
    "a tab": lambda line: "\t" + line.lstrip(),
    "one space too many": lambda line: " " + line,
    "one space too few": lambda line: line[1:],
    "no colon": lambda line: line.replace(":", ""),
    "no space after the colon": lambda line: line.replace(": ", ":"),
    "an open bracket": lambda line: line.replace(": ", ": ["),
    "an open quote": lambda line: line.replace(": ", ': "'),
}


def with_mistake(number, mistake):
    return "\n".join(MISTAKES[mistake](line) if at == number else line for at, line in enumerate(LINES, 1))


@pytest.mark.parametrize(
    ("number", "mistake"),
    # The first line of a block sets its indentation, so there a wrong number of spaces shows only on the next.
    [(at, each) for at in (4, 5, 7, 8) for each in MISTAKES if at > 4 or not each.startswith("one space")],
)
def test_the_error_is_at_the_faulty_line(number, mistake):
    with pytest.raises(BadInput, match=rf"^trial.yml:{number}: this is not valid YAML") as raised:
        compose(with_mistake(number, mistake), "trial.yml")
    assert ("indent with spaces" in str(raised.value)) == (mistake == "a tab")


def test_a_file_that_is_indented_with_tabs_throughout_is_read():
    _, (_, factors) = compose("name: trial\nfactors:\n\tserver:\tnginx\n\tgzip: off\n", "trial.yml").value
    assert [(key.value, value.value) for key, value in factors.value] == [("server", "nginx"), ("gzip", "off")]
