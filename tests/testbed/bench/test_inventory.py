import pytest

from gatewatt.power.errors import BadInput
from gatewatt.testbed.bench.inventory import read_inventory
from gatewatt.testbed.bench.sensors import parse_sensors

pytestmark = pytest.mark.slow
SENSORS = "{server: {bus: 0, address: 0x40, shunt_ohms: 0.1}, client: {bus: 0, address: 0x41, shunt_ohms: 0.05}}"
YAML = f"""all:
  vars: {{ansible_user: pi}}
server:
  hosts:
    alpha: {{ansible_host: 192.0.2.10, ansible_port: 2222}}
client:
  hosts:
    beta:
meter:
  hosts:
    gamma:
      gatewatt_sensors: {SENSORS}
"""
INI = f"""[server]
alpha ansible_host=192.0.2.10 ansible_port=2222
[client]
beta
[meter]
gamma gatewatt_sensors='{SENSORS}'
[all:vars]
ansible_user=pi
"""


def read(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    return read_inventory(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yml", YAML),
        ("a.ini", INI),
        ("A.YML", YAML.replace(": pi", ":\xa0pi")),
        ("hosts", "\ufeff" + INI.replace("\n", "\r\n")),
    ],
    ids=["yaml", "ini", "pasted", "windows"],
)
def test_yaml_and_ini_describe_the_same_bench(tmp_path, name, text):
    inventory = read(tmp_path, name, text)
    assert [(each.name, each.address, each.shunt_ohms) for each in inventory.sensors] == [
        ("server", 64, 0.1),
        ("client", 65, 0.05),
    ]
    command = " ".join(inventory.server.ssh_command())
    assert "-l pi -p 2222" in command and "StrictHostKeyChecking=yes" in command and command.endswith("-- 192.0.2.10")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.ini", INI.replace("[client]\nbeta\n", ""), r"no host in group client. Add:\n  \[client\]"),
        ("a.yml", YAML.replace("client:\n", "clients:\n"), "Rename the group clients to client"),
        ("a.ini", INI.replace(", shunt_ohms: 0.05", ""), "(?s)sensor client has no shunt_ohms.*gatewatt_sensors='"),
        ("a.ini", INI + "[monitor]\nbeta\n", "beta is measured as client, so it cannot be monitor"),
        ("a.ini", INI + "[capture]\ngamma\n", "gatewatt_capture_interface=eth1"),
        ("a.yml", YAML.replace("beta:", "beta: [}"), "a.yml:8: Ansible cannot read it"),
        ("a.ini", INI.replace("beta", "beta 192.0.2.11"), "a.ini:4: Ansible cannot read it"),
    ],
    ids=["no group", "misspelt group", "no shunt", "one board twice", "no interface", "broken yaml", "broken ini"],
)
def test_a_mistake_gives_the_line_to_add(tmp_path, name, text, message):
    with pytest.raises(BadInput, match=message):
        read(tmp_path, name, text)


@pytest.mark.parametrize("address", ["0x40", '"0x40"', "64", "'64'", "'0X40'"])
def test_spellings_of_an_address(address):
    assert parse_sensors(SENSORS.replace("0x40", address), ini=True)[0].address == 0x40


@pytest.mark.parametrize(
    ("clean", "written", "message"),
    [
        ("0x41", "64", "same device.*A0 jumper"),
        ("0x41", "41", "hexadecimal.*0x41"),
        ("shunt_ohms: 0.1", "shunt_ohm: 0.1", "Did you mean shunt_ohms"),
        ("0.1", "100m", "without a unit"),
        ("server", "Server", "Did you mean server"),
        ("client", "cleint", "Did you mean client"),
        ("client", "server_net", "the results use that word"),
        ("client", "my board", "small letters"),
        ("0.1", "0", "shunt_ohms is 0"),
    ],
)
def test_wiring_that_would_scale_or_mix_results_is_refused(clean, written, message):
    with pytest.raises(ValueError, match=message):
        parse_sensors(SENSORS.replace(clean, written), ini=False)


PLUG = "{bus: 1, address: 0x40, shunt_ohms: 0.1}"
ONE_BOARD = f"""[client]
pi gatewatt_sensors='{{client: {PLUG}}}'
[server]
pc ansible_connection=local
"""


def layout(inventory):
    return inventory.metered, {sensor.name: inventory.readers[sensor.name].name for sensor in inventory.sensors}


@pytest.mark.parametrize(
    ("text", "metered", "readers"),
    [
        (ONE_BOARD + "[monitor]\npc\n", ("client",), {"client": "pi"}),
        (
            ONE_BOARD + f"[meter]\npi\nother gatewatt_sensors='{{wall: {PLUG}}}'\n",
            ("client",),
            {"client": "pi", "wall": "other"},
        ),
        ("[server]\npi gatewatt_metered=yes\n", ("server",), {}),
        (
            f"[server]\na\n[client]\nb\n[meter]\nc\n[all:vars]\ngatewatt_sensors='{SENSORS}'\n",
            ("server", "client"),
            {"server": "c", "client": "c"},
        ),
    ],
    ids=["one board", "two readers", "no sensor", "sensors under all"],
)
def test_a_bench_has_only_the_roles_and_sensors_that_it_needs(tmp_path, text, metered, readers):
    assert layout(read(tmp_path, "a.ini", text)) == (metered, readers)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ONE_BOARD.replace("pi ", "pi gatewatt_access=None "), "cannot log in to it, so it cannot read a sensor"),
        (ONE_BOARD.replace("pi ", "pi gatewatt_access=closed "), "unknown value 'closed'"),
        (ONE_BOARD.replace("local", f"local gatewatt_sensors='{{client: {PLUG}}}'"), "pi has a sensor client too"),
        (ONE_BOARD + f"[meters]\nc gatewatt_sensors='{{wall: {PLUG}}}'\n", "c has gatewatt_sensors.*group meter"),
        (ONE_BOARD + "[meter]\nc\n", "host c: gatewatt_sensors is missing"),
        (ONE_BOARD.replace("pc ansible_connection=local", "pi gatewatt_metered=true"), "No meter can tell the two"),
        (INI.replace("bus: 0, address: 0x40, shunt_ohms: 0.1", "kind: rapl"), "the meter host, not the server"),
    ],
    ids=["closed reader", "access", "twice", "no group", "idle meter", "one machine", "its own host"],
)
def test_a_bench_that_makes_no_sense_is_refused(tmp_path, text, message):
    with pytest.raises(BadInput, match=message):
        read(tmp_path, "a.ini", text)
