from pathlib import Path

import pytest

from gatewatt.power import meters
from tests.plugins import installed, write_plugin


@pytest.fixture(scope="session")
def toy_site(tmp_path_factory):
    files = {"toy.py": Path(__file__).with_name("toy.py").read_text()}
    return write_plugin(tmp_path_factory.mktemp("site"), "toy-meter", files, meters={"toy": "toy:Toy"})


@pytest.fixture
def toy(toy_site):
    """The toy meter's class, installed as a plug-in."""
    with installed(toy_site):
        yield meters.find("toy")
