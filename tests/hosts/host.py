"""A clean Debian host in namespaces, with a real sshd."""

import contextlib
import shlex
from dataclasses import dataclass
from pathlib import Path

from tests.hosts.images import debian_root
from tests.hosts.network import APT_PROXY, MANAGEMENT, SCRIPTS, UNDER_TEST, Network, checked, tethered

# The clock, modules and power switch are this machine's.
WITHHELD = "-sys_time,-sys_module,-sys_boot,-sys_rawio,-sys_admin,-mknod"
NO_OFFLOADS = "tso off gso off gro off tx off rx off sg off"
SHAPER = "root tbf rate 100mbit burst 3028 limit 1514000"


@dataclass(frozen=True)
class Login:
    """Something on the management network that SSH can reach."""

    name: str
    number: int
    user: str
    pid: int
    network: Network

    @property
    def address(self):
        return f"{MANAGEMENT}.{self.number}"

    def ssh(self, script):
        """Runs a shell script as the inventory's user, in a new login."""
        return checked(["ssh", "-F", self.network.ssh_config, f"{self.user}@{self.address}", script], input="")

    def boot_id(self):
        return self.ssh("cat /proc/sys/kernel/random/boot_id")


class Host(Login):
    """`pid` is its first process. SSH arrives on eth0, and eth1 is the network under test."""

    @property
    def root(self):
        """The host's files. An absolute symbolic link below this path leads out to this machine's."""
        return Path(f"/proc/{self.pid}/root")

    @property
    def address_under_test(self):
        return f"{UNDER_TEST}.{self.number}"

    def run(self, script, input=""):
        """Runs a shell script as root, without SSH. Returns its output, and raises if it fails."""
        enter = ["nsenter", f"--target={self.pid}", "--mount", "--pid", "--net", "--uts", "--ipc", "--time"]
        confine = ["setpriv", f"--bounding-set={WITHHELD}", "--reset-env"]
        return checked([*enter, *confine, "sh", "-ec", script], input=input)

    def write(self, path, text):
        self.run(f"install -D -m 644 /dev/stdin {shlex.quote(path)}", input=text)

    def read(self, path):
        return self.run(f"cat {shlex.quote(path)}")

    def cut_management_link(self):
        """Drops frames silently, as a fault further along the path would."""
        self.network.run(f"ip link set management{self.number} nomaster")

    def restore_management_link(self):
        self.network.run(f"ip link set management{self.number} master management")

    def reboot(self, down_seconds=0):
        """Kills every process, clears /run and /tmp, takes a new boot id, and starts the enabled services.

        The first process and the monotonic clock carry on.
        """
        self.run(f"exec boot {down_seconds}")

    def mirror_to(self, listener):
        """Copies this host's frames under test, both ways, to a new interface mirror0 of `listener`."""
        port = f"measured{self.number}"
        self.network.run(f"""
            ip link add mirror up type veth peer name mirror0 netns {listener.pid}
            tc qdisc add dev {port} clsact
            for way in ingress egress; do
                tc filter add dev {port} $way u32 match u32 0 0 action mirred egress mirror dev mirror
            done""")


def first_login(login, root):
    """The script that does to the files under `root` what a user does at a new console. It reads the host's key."""
    home = f"{root}/root" if login.user == "root" else f"{root}/home/{login.user}"
    new_user = f"""
        useradd --prefix {root} --uid 1000 --create-home --shell /bin/bash {login.user}
        echo '{login.user} ALL=NOPASSWD: ALL' > {root}/etc/sudoers.d/{login.user}"""
    return f"""
        {"" if login.user == "root" else new_user}
        mkdir -p {home}/.ssh
        echo {shlex.quote(login.network.public_key)} > {home}/.ssh/authorized_keys
        rm {root}/etc/ssh/ssh_host_*
        install -m 600 /dev/stdin {root}/etc/ssh/ssh_host_ed25519_key
        echo 'Acquire::http::Proxy "http://{APT_PROXY[0]}:{APT_PROXY[1]}";' > {root}/etc/apt/apt.conf.d/proxy"""


@contextlib.contextmanager
def debian_host(network, name, number, user="root"):
    """`number` (2 to 254) ends the host's addresses, and sets its monotonic clock that many hours ahead."""
    base = debian_root(packages=["mount", "systemd-standalone-tmpfiles"])
    namespaces = ["--mount", "--pid", "--net", "--uts", "--ipc", "--time", "--fork", "--kill-child"]
    clocks = [f"--monotonic={number * 3600}", f"--boottime={number * 3600}"]
    disk = network.folder / "disks" / name
    with tethered([*network.enter, "unshare", *namespaces, *clocks, "sh", SCRIPTS / "init", base, disk, name]) as outer:
        pid = int(checked(["pgrep", "--parent", str(outer.pid)]))
        host = Host(name, number, user, pid, network)
        _plug_in(host)
        host.run(first_login(host, root="/"), input=network.new_host_key(host.address))
        host.reboot()
        yield host


def _plug_in(host):
    inside = f"nsenter --target={host.pid} --net"
    port = f"measured{host.number}"
    host.network.run(f"""
        ip link add management{host.number} up master management type veth peer name eth0 netns {host.pid}
        ip link add {port} up master measured type veth peer name eth1 netns {host.pid}
        ethtool -K {port} {NO_OFFLOADS}
        {inside} ethtool -K eth1 {NO_OFFLOADS}
        {inside} tc qdisc add dev eth1 {SHAPER}
        {inside} ip address add {host.address}/24 dev eth0
        {inside} ip address add {host.address_under_test}/24 dev eth1
        for interface in lo eth0 eth1; do {inside} ip link set $interface up; done""")
