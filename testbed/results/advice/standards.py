"""Which configurations the standards deprecate, and why."""

from collections.abc import Iterator

from ....certs.kinds import KINDS
from ....workloads.advice import Configuration, Plain

FLOOR_BITS = 112

_KEY_EXCHANGES = {
    **dict.fromkeys(("RSA", "RSA-PSK"), "RSA key transport is deprecated (RFC 9325, 4.1)"),
    **dict.fromkeys(("ECDH-RSA", "ECDH-ECDSA"), "static ECDH is discouraged (RFC 9325, 4.1)"),
    **dict.fromkeys(("DH-anon", "ECDH-anon"), "an anonymous key exchange lets anyone pose as the server"),
    **dict.fromkeys(("DHE-RSA", "DHE-PSK"), "finite-field DHE is deprecated in TLS 1.2 (RFC 9325, 4.1)"),
}
_CIPHERS = {
    "null": "a NULL cipher encrypts nothing (RFC 9325, 4.1)",
    "rc4": "RC4 is prohibited (RFC 9325, 4.1)",
    "des": "DES and 3DES are too weak (RFC 9325, 4.1)",
    "cbc": "CBC is discouraged wherever a peer may decline encrypt-then-MAC (RFC 9325, 4.2)",
    "ccm-8": "CCM-8's short tag is not recommended for general use (RFC 8447)",
}
_OLD_CURVES = ("secp224r1", "ecdsa-p224")


def deprecation(configuration: Configuration) -> str | None:
    """The most serious reason not to deploy it."""
    return next(_deprecations(configuration), None)


def cautions(configuration: Configuration) -> Iterator[str]:
    """What whoever deploys it should know."""
    if reason := deprecation(configuration):
        yield f"It is listed only because you asked: {reason}."
    if configuration.tls and not configuration.forward_secrecy:
        yield "It has no forward secrecy: whoever later gets the key can read recorded traffic. See --forward-secrecy."
    if configuration.psk_bits:
        yield f"Give each device its own random key of {configuration.psk_bits} bits or more, never a password."
    if configuration.strength_bits == FLOOR_BITS:
        yield "NIST plans to deprecate 112 bits of strength after 2030. See --strength."
    if configuration.authority and KINDS[configuration.authority].strength_bits < configuration.strength_bits:
        yield (
            f"Its certificate was signed by a weaker key, {configuration.authority}. An authority as strong as the "
            "rest will cost the client more than was measured."
        )
    if configuration.post_quantum and configuration.key and not configuration.key.startswith("ml-dsa"):
        yield "Its key exchange is post-quantum, which protects recorded traffic. Its certificate is not."
    if configuration.gzip:
        yield "gzip was measured on documents that shrink to 60%, and can leak secrets that share a body with input."


def _deprecations(configuration: Configuration) -> Iterator[str]:
    if configuration.weakness:
        yield configuration.weakness
    if not configuration.cipher:
        if not isinstance(configuration, Plain):
            yield "it is not encrypted"
        return
    if 0 < configuration.strength_bits < FLOOR_BITS:
        yield f"under {FLOOR_BITS} bits of strength is prohibited (RFC 9325, 4.1 and 4.5)"
    yield from (reason for word, reason in _CIPHERS.items() if word in configuration.cipher)
    if configuration.key_exchange in _KEY_EXCHANGES:
        yield _KEY_EXCHANGES[configuration.key_exchange]
    if configuration.key in _OLD_CURVES or configuration.group in _OLD_CURVES:
        yield "P-224 is deprecated in TLS (RFC 8422, 5.1.1)"
