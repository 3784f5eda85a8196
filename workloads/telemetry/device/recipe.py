"""A cell's firmware. Its Mbed TLS holds the cell's version, suite, group and kinds of key, and nothing else."""

from collections.abc import Iterator
from pathlib import Path

from ....certs.kinds import KINDS
from ...firmware.boards import Board
from ...firmware.building import Part, Recipe
from ...protocol import Impossible
from ...tls import GROUPS
from ..scenario import BLOCK_BYTES, Scenario
from ..security import Security

SOURCES = Path(__file__).with_name("c")
PACKAGE = "mbedtls"
RECORD_BYTES = 4096  # of each of its two buffers

_LONGEST_MODULUS_BITS = 4096  # a longer key's chain would not fit in a record

# What each feature needs: files of library/, and defines without their MBEDTLS_.
_FEATURES = {
    "tls": (
        "ssl_tls ssl_msg ssl_client ssl_ciphersuites cipher cipher_wrap md sha256 constant_time platform_util",
        "CONFIG_FILE=<mbedtls_defines.h> SSL_TLS_C SSL_CLI_C SSL_SESSION_TICKETS CIPHER_C MD_C SHA256_C "
        f"SSL_IN_CONTENT_LEN={RECORD_BYTES} SSL_OUT_CONTENT_LEN={RECORD_BYTES}",
    ),
    "1.2": ("ssl_tls12_client", "SSL_PROTO_TLS1_2 SSL_EXTENDED_MASTER_SECRET"),
    "1.3": (
        "ssl_tls13_client ssl_tls13_generic ssl_tls13_keys psa_crypto psa_crypto_aead psa_crypto_cipher "
        "psa_crypto_client psa_crypto_driver_wrappers_no_static psa_crypto_ecp psa_crypto_hash psa_crypto_mac "
        "psa_crypto_rsa psa_crypto_slot_management psa_util",
        "SSL_PROTO_TLS1_3 SSL_TLS1_3_COMPATIBILITY_MODE SSL_TLS1_3_KEY_EXCHANGE_MODE_PSK_EPHEMERAL_ENABLED "
        "SSL_KEEP_PEER_CERTIFICATE HKDF_C PSA_CRYPTO_C PSA_CRYPTO_EXTERNAL_RNG PSA_ASSUME_EXCLUSIVE_BUFFERS "
        "SSL_CID_TLS1_3_PADDING_GRANULARITY=1",  # no padding, as on Linux: the wire's check reads the records' sizes
    ),
    "dtls": ("", "SSL_PROTO_DTLS SSL_DTLS_HELLO_VERIFY SSL_DTLS_ANTI_REPLAY"),
    "aes": ("aes", "AES_C AES_ROM_TABLES"),
    "gcm": ("gcm", "GCM_C"),
    "ccm": ("ccm", "CCM_C"),
    "cbc": ("", "CIPHER_MODE_CBC SSL_ENCRYPT_THEN_MAC"),
    "chacha20": ("chacha20 poly1305 chachapoly", "CHACHA20_C POLY1305_C CHACHAPOLY_C"),
    "sha": ("sha1", "SHA1_C"),
    "sha384": ("sha512", "SHA384_C"),
    "sha512": ("sha512", "SHA512_C"),
    "curves": ("bignum bignum_core ecp ecp_curves ecdh", "BIGNUM_C ECP_C ECDH_C ECP_NIST_OPTIM"),
    "certificates": (
        "x509 x509_crt pk pk_ecc pk_wrap pkparse oid asn1parse asn1write",
        "X509_USE_C X509_CRT_PARSE_C PK_C PK_PARSE_C OID_C ASN1_PARSE_C ASN1_WRITE_C SSL_SERVER_NAME_INDICATION",
    ),
    "EC": ("ecdsa", "ECDSA_C"),
    "RSA": ("rsa rsa_alt_helpers", "RSA_C PKCS1_V15 PKCS1_V21 X509_RSASSA_PSS_SUPPORT"),
}
_HASHES = {"ecdsa-p384": "sha384", "ecdsa-p521": "sha512"}
_GROUP_NAMES = {name: group.upper() for group, name in GROUPS.items()}


def check_possible(scenario: Scenario) -> None:
    if scenario.protocol == "http2":
        raise Impossible("the firmware has no HTTP/2")
    if scenario.over_udp and scenario.payload_bytes > BLOCK_BYTES:
        raise Impossible(f"the firmware's CoAP has no block-wise transfer, so it sends at most {BLOCK_BYTES} B")
    if not (security := scenario.security):
        return
    if "MLKEM" in (security.group or ""):
        raise Impossible(f"Mbed TLS, which the firmware uses, has no {security.group}")
    for name in security.certificates.kinds.values() if security.certificates else ():
        if KINDS[name].algorithm not in _FEATURES:
            raise Impossible(f"Mbed TLS, which the firmware uses, has no {name}")
        if (KINDS[name].modulus_bits or 0) > _LONGEST_MODULUS_BITS:
            raise Impossible(f"the firmware takes no RSA key of more than {_LONGEST_MODULUS_BITS} bits")


def recipe_for(scenario: Scenario, board: Board) -> Recipe:
    security = scenario.security
    files = (SOURCES / f"{scenario.protocol}.c", SOURCES / ("secure.c" if security else "clear.c"))
    parts, defines = (), ["CLIENT"]
    if security:
        parts = (_library(security, scenario.over_udp),)
        groups = [f"MBEDTLS_SSL_IANA_TLS_GROUP_{_GROUP_NAMES[name]}" for name in security.groups]
        defines.append(f"GROUPS={','.join([*groups, '0'])}")
    return Recipe(f"the firmware for {scenario.protocol}", board, files, parts, tuple(defines))


def _library(security: Security, over_udp: bool) -> Part:
    kinds = security.certificates.kinds.values() if security.certificates else ()
    features = {"tls", security.version, *security.suite.iana_name.lower().split("_")[1:]}
    features |= {KINDS[name].algorithm for name in kinds}
    if security.version == "1.3":  # which ties a signature's hash to its curve
        features |= {_HASHES.get(name) for name in kinds}
    features |= {
        name for name, used in (("dtls", over_udp), ("curves", security.group), ("certificates", kinds)) if used
    }
    chosen = [needs for name, needs in _FEATURES.items() if name in features]
    defines = [*(name for _, names in chosen for name in names.split()), *_choices(security)]
    files = tuple(f"library/{name}.c" for names, _ in chosen for name in names.split())
    return Part(PACKAGE, files, tuple(f"MBEDTLS_{name}" for name in defines))


def _choices(security: Security) -> Iterator[str]:
    suite = security.suite
    if "_CBC_" not in suite.iana_name:  # the only mode that decrypts a block
        yield "BLOCK_CIPHER_NO_DECRYPT"
    for name in sorted(security.groups):
        yield f"ECP_DP_{_GROUP_NAMES[name].replace('X25519', 'CURVE25519')}_ENABLED"
    for curve in security.certificates.curves if security.certificates else ():
        if curve not in security.groups:
            yield f"ECP_DP_{_GROUP_NAMES[curve]}_ENABLED"
    if security.version == "1.2":
        yield f"KEY_EXCHANGE_{suite.iana_name.removeprefix('TLS_').partition('_WITH_')[0]}_ENABLED"
        yield f"SSL_CIPHERSUITES=MBEDTLS_{suite.iana_name}"
        return
    if security.certificates:
        yield "SSL_TLS1_3_KEY_EXCHANGE_MODE_EPHEMERAL_ENABLED"
    yield f"SSL_CIPHERSUITES=MBEDTLS_{suite.iana_name.replace('TLS_', 'TLS1_3_')}"
