"""The harness for an ATECC608. It runs on the server by itself, with Microchip's cryptoauthlib, and prints JSON.

    atecc608_harness.py DEVICE             names the chip, and says what it lacks for each mode
    atecc608_harness.py DEVICE MODE COUNT  repeats the operation on job.json, and gives the last output

It must never change a chip: it writes and locks nothing, makes keys only in the register that forgets them, and uses
no key whose uses are counted.
"""

import fcntl
import importlib
import importlib.metadata
import json
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

_I2C_SLAVE, _AWAKE, _IDLE = 0x0703, b"\x04\x11\x33\x43", b"\x02"
_TEMPKEY = 0xFFFF
_SECRET_ON_THE_BUS = 0x0C  # ECDH's default mode may write the secret into the next slot
_SLOT_CONFIG, _DATA_LOCK, _CONFIG_LOCK, _PROTECTION, _KEY_CONFIG = 20, 86, 87, 91, 96
_SIGNS, _AGREES, _STORES_SECRET, _COUNTED = 0x01, 0x04, 0x08, 0x20
# A private key on P-256 that tells its public key, and asks for no nonce, authorisation or latch.
_KEY_MASK, _USABLE_KEY = 0x10DF, 0x0013
_LEFT_ALONE = "gatewatt never locks or configures a chip"


class Chip:
    def __init__(self, device: str) -> None:
        try:
            self.library: Any = importlib.import_module("cryptoauthlib")
        except ImportError:
            sys.exit(f"cryptoauthlib is missing. Install it with pip, for {sys.executable} (docs/primitives.md)")
        bus, address = int(device.split("-")[0]), int(device.split("-")[1], 16)
        _require_chip(bus, address)
        settings = self.library.cfg_ateccx08a_i2c_default()
        settings.devtype = self.library.get_device_type_id("ATECC608")
        # At any higher rate it would try to change the bus's speed for the wake-up, which Linux cannot.
        settings.cfg.atcai2c.bus, settings.cfg.atcai2c.address, settings.cfg.atcai2c.baud = bus, address << 1, 100_000
        self.call("init", settings)
        self.config = self.fetch("read_config_zone")
        if self.config[6] != 0x60:
            sys.exit(f"the chip at {device} is not an ATECC608: its revision is {self.config[4:8].hex()}")

    def call(self, name: str, *arguments: object) -> None:
        if status := getattr(self.library, f"atcab_{name}")(*arguments):
            sys.exit(f"atcab_{name} gave the status {status:#04x}. Check the wiring, and that the chip is free")

    def fetch(self, name: str, *arguments: object) -> bytes:
        self.call(name, *arguments, output := bytearray())
        return bytes(output)

    def lacks(self, mode: str) -> str | None:
        if mode in ("hash", "verify"):
            return None
        if self.config[_CONFIG_LOCK]:
            return f"its configuration is not locked, so its random numbers are a fixed pattern; {_LEFT_ALONE}"
        if mode == "agree" and self.config[_PROTECTION] & 3:
            return f"it is set to hide the secrets of ECDH; {_LEFT_ALONE}"
        if mode in ("sign", "agree") and (self.config[_DATA_LOCK] or not self.key_for(mode)):
            return f"its data is not locked, or no slot has a P-256 key that may {mode} freely; {_LEFT_ALONE}"
        return None

    def key_for(self, mode: str) -> tuple[int, bytes] | None:
        """The first slot that suits, and its public key."""
        allowed, forbidden = (_SIGNS, _COUNTED) if mode == "sign" else (_AGREES, _COUNTED | _STORES_SECRET)
        for slot in range(16):
            uses, kind = (
                int.from_bytes(self.config[start + 2 * slot :][:2], "little") for start in (_SLOT_CONFIG, _KEY_CONFIG)
            )
            suits = kind & _KEY_MASK == _USABLE_KEY and uses & (allowed | forbidden) == allowed
            if suits and not self.library.atcab_get_pubkey(slot, public := bytearray()):
                return slot, bytes(public)
        return None

    def agree(self, slot: int, peer: bytes) -> bytes:
        mode, slot = (_SECRET_ON_THE_BUS | 1, 0) if slot == _TEMPKEY else (_SECRET_ON_THE_BUS, slot)
        self.call("ecdh_base", mode, slot, peer, secret := bytearray(), bytearray())
        return bytes(secret)

    def verify(self, digest: bytes, signature: bytes, public: bytes) -> bytes:
        self.call("verify_extern", digest, signature, public, good := self.library.AtcaReference(0))
        return bytes([good.value])


def _require_chip(bus: int, address: int) -> None:
    """Only reads. The library would send its commands to whatever has that address, such as a converter."""
    path = f"/dev/i2c-{bus}"
    try:
        with open(path, "r+b", buffering=0) as file:
            for _ in range(2):
                with suppress(OSError):  # nothing answers this, but it wakes the chip
                    fcntl.ioctl(file, _I2C_SLAVE, 0)
                    file.write(b"\1")
                time.sleep(0.003)
                with suppress(OSError):
                    fcntl.ioctl(file, _I2C_SLAVE, address)
                    if file.read(len(_AWAKE)) == _AWAKE:
                        file.write(_IDLE)
                        return
                time.sleep(1.5)  # a chip that was left awake falls asleep by then
    except OSError as error:
        sys.exit(f"{path}: {error.strerror}. Set i2c_device, enable that bus, and log in as a user of the group i2c")
    sys.exit(f"no ATECC608 answers at {address:#04x} on {path}. Check i2c_device, the wiring, and a speed of 100 kHz")


def _load(chip: Chip, mode: str, count: int) -> dict[str, object]:
    job = {name: bytes.fromhex(digits) for name, digits in json.loads(Path("job.json").read_text()).items()}
    message, point = job["input"], job["iv"][1:]
    if reason := chip.lacks(mode):
        sys.exit(reason)
    slot, public = (mode in ("sign", "agree") and chip.key_for(mode)) or (_TEMPKEY, b"")
    operations: dict[str, Callable[[], bytes]] = {
        "random": lambda: b"".join(chip.fetch("random") for _ in range(0, len(message), 32))[: len(message)],
        "hash": lambda: chip.fetch("hw_sha2_256", message, len(message)),
        "keygen": lambda: chip.fetch("genkey", _TEMPKEY),
        "sign": lambda: chip.fetch("sign", slot, message),
        "verify": lambda: chip.verify(message, job["extra"], point),
        "agree": lambda: chip.agree(slot, point),
    }
    output, start_ns = b"", time.monotonic_ns()
    for _ in range(count):
        output = operations[mode]()
    end_ns = time.monotonic_ns()
    if mode == "keygen" and not chip.config[_PROTECTION] & 3:  # which shows that it holds the private key
        output += chip.agree(_TEMPKEY, point)
    return {"operations": count, "start_ns": start_ns, "end_ns": end_ns, "output": (public + output).hex()}


def main(device: str, mode: str = "", count: str = "") -> None:
    chip = Chip(device)
    if mode:
        print(json.dumps(_load(chip, mode, int(count))))
        return
    lacks = {each: chip.lacks(each) for each in ("random", "hash", "keygen", "sign", "verify", "agree")}
    name = "ATECC608" + {2: "A", 3: "B"}.get(chip.config[7], "")
    print(json.dumps({"chip": name, "version": importlib.metadata.version("cryptoauthlib"), "lacks": lacks}))


if __name__ == "__main__":
    main(*sys.argv[1:])
