"""A veth pair in namespaces of its own, on which frames can be sent without reaching any network."""

import pickle
import shutil
import subprocess
import sys
from collections.abc import Callable
from typing import TypeVar

from ...power.errors import BadInput, Failure, GatewattError

NEAR, FAR = "replay-near", "replay-far"
_MTU = "65535"  # captures hold frames from before segmentation offload

# Each process dies with its parent, and the PID namespace takes the rest along, so even SIGKILL leaves nothing.
_ENTER = ("setpriv", "--pdeathsig", "KILL", "unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child")
_SET_UP = f"""
link add {NEAR} mtu {_MTU} type veth peer name {FAR} mtu {_MTU}
link set {NEAR} arp off
link set {FAR} arp off
link set {NEAR} up
link set {FAR} up
"""
_SEARCHED = "/usr/sbin:/sbin:/usr/bin:/bin"  # an ordinary user's PATH may lack the first two

T = TypeVar("T")


def on_private_link(job: Callable[[], T]) -> T:
    """Calls `job`, which must pickle, in a process that sees the interfaces NEAR and FAR and no network."""
    for program, package in (("setpriv", "util-linux"), ("unshare", "util-linux"), ("ip", "iproute2")):
        if not _find(program):
            raise BadInput(f"the private link needs {program}, from the package {package}. Run `gatewatt setup`")
    done = subprocess.run(
        [*_ENTER, sys.executable, "-P", "-m", __name__],
        input=pickle.dumps(job),
        capture_output=True,
        start_new_session=True,  # Ctrl-C reaches only the caller, which then ends it
    )
    if done.returncode:
        message = done.stderr.decode(errors="replace").strip()
        if message.startswith("unshare:"):
            message += ". Allow user namespaces (on Ubuntu: sysctl kernel.apparmor_restrict_unprivileged_userns=0)"
        raise Failure(f"the private link failed: {message or f'its process ended with status {done.returncode}'}")
    result = pickle.loads(done.stdout)
    if isinstance(result, Exception):
        raise result
    return result


def _find(program: str) -> str | None:
    return shutil.which(program) or shutil.which(program, path=_SEARCHED)


def _serve() -> None:
    job = pickle.load(sys.stdin.buffer)
    if subprocess.run([_find("ip") or "ip", "-batch", "-"], input=_SET_UP, text=True).returncode:
        sys.exit("the kernel could not make a veth pair")
    try:
        result = job()
    except GatewattError as error:
        result = error
    pickle.dump(result, sys.stdout.buffer)


if __name__ == "__main__":
    _serve()
