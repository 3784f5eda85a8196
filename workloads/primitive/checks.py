"""What every trial must answer, on Linux and on a microcontroller alike."""

import hashlib
from collections.abc import Sequence

from ..failures import RunFailed
from ..values import Value
from .algorithms import RAW_KEYS
from .factors import Trial
from .job import Check
from .libraries import ATECC608

_RANDOM_MODES = ("encrypt", "sign", "keygen", "random")
_DETERMINED = (("ed25519", "sign"), ("ml_kem", "keygen"), ("ml_dsa", "keygen"))  # the last two by their seed


def checks_of(trial: Trial, seed: int) -> list[Check]:
    """The last is the job to time."""
    from . import public_key, raw_keys, symmetric  # their libraries are slow to import

    if trial.algorithm.mode == "random":
        return symmetric.random_checks(trial.input_bytes)
    if trial.algorithm.sized:
        return symmetric.checks(trial.algorithm, trial.input_bytes, seed)
    if trial.algorithm.primitive in RAW_KEYS:
        return raw_keys.checks(trial.algorithm, seed)
    if trial.algorithm.primitive == "rsa":
        return public_key.rsa_checks(trial.algorithm, seed)
    if trial.library.name == ATECC608:
        return public_key.secure_element_checks(trial.algorithm)
    return public_key.curve_checks(trial.algorithm, trial.library.raw_signatures)


def judge(trial: Trial, check: Check, answer: bytes) -> bytes:
    """Gives what every load must answer again, which is empty if that is random."""
    if not check.accepts(answer):
        raise RunFailed(
            f"{trial.library.name} gives a wrong answer for {trial.algorithm.name}, according to {check.source}"
        )
    primitive, mode = trial.algorithm.primitive, trial.algorithm.mode
    return b"" if mode in _RANDOM_MODES and (primitive, mode) not in _DETERMINED else answer


def check_columns(checks: Sequence[Check], expected: bytes) -> dict[str, Value | None]:
    return {
        "checked_against": checks[0].source.removesuffix(", with one bit changed"),
        "answer": f"sha256:{hashlib.sha256(expected).hexdigest()[:16]}" if expected else None,
    }
