"""802.11, and the radio headers that a monitor interface puts before it."""

import numpy as np

from .cursor import Cursor, Groups, Header, Layer, Readers, by_value, either
from .links import LINK_TYPES, LLC_SNAP

NO_DATA = "of Wi-Fi without data, such as beacons and acknowledgements"
ENCRYPTED = "of encrypted Wi-Fi. Decrypt the capture first (`airdecap-ng`), or capture behind the access point"
SPLIT_OR_JOINED = "of Wi-Fi with several packets (A-MSDU) or a fragment of one. Capture behind the access point"
CORRUPTED = "of Wi-Fi with a wrong checksum"

_DATA, _NULL, _QOS = 0x08, 0x40, 0x80  # in the frame control's first byte
_FOUR_ADDRESSES, _MORE_FRAGMENTS, _PROTECTED, _HT_CONTROL = 0x03, 0x04, 0x40, 0x80  # in its second
_A_MSDU = 0x80
_HAS_TIMER, _HAS_FLAGS, _MORE_PRESENT = 1, 2, 1 << 31  # radiotap's
_BAD_CHECKSUM = 0x40


def _wifi(cursor: Cursor, header: Header) -> Groups:
    kind, flags = header.number(0), header.number(1)
    is_data = kind & (0x0F | _NULL) == _DATA
    is_plain = is_data & (flags & _PROTECTED == 0)
    has_qos = kind & _QOS != 0
    yield NO_DATA, cursor.where(~is_data)
    yield ENCRYPTED, cursor.where(is_data & ~is_plain)
    is_whole = is_plain & (flags & _MORE_FRAGMENTS == 0)
    yield SPLIT_OR_JOINED, cursor.where(is_plain & ~is_whole)
    cursor = cursor.skip(24 + 6 * (flags & _FOUR_ADDRESSES == _FOUR_ADDRESSES))
    yield Layer.WIFI_BODY, cursor.where(is_whole & ~has_qos)
    body = cursor.at + 2 + 4 * (flags & _HT_CONTROL != 0)
    yield Layer.WIFI_QOS, cursor._replace(mark=body).where(is_whole & has_qos)


def _qos(cursor: Cursor, header: Header) -> Groups:
    return either(cursor._replace(at=cursor.mark), header.number(0) & _A_MSDU != 0, SPLIT_OR_JOINED, Layer.WIFI_BODY)


def _body(cursor: Cursor, header: Header) -> Groups:
    """A driver may pad the header to four bytes, and a mesh adds a header of its own, so LLC is looked for."""
    found = np.full(len(cursor.at), -1)
    for offset in (20, 18, 14, 12, 8, 6, 2, 0):
        found[header.number(offset, 4) >> 8 == LLC_SNAP] = offset
    return either(cursor.skip(found), found >= 0, Layer.LLC, SPLIT_OR_JOINED)


def _radiotap(cursor: Cursor, header: Header) -> Groups:
    """Only the flags are read. They follow the words that list the fields, and a timer that is aligned to 8 bytes."""
    words = header.table[:, 4:].view("<u4")
    is_last = words & np.uint32(_MORE_PRESENT) == 0
    flags_at = 8 + 4 * np.argmax(is_last, axis=1)
    flags_at = np.where(words[:, 0] & _HAS_TIMER, flags_at + -flags_at % 8 + 8, flags_at)
    has_flags = (words[:, 0] & _HAS_FLAGS != 0) & is_last.any(
        axis=1
    )  # with a word for each antenna, they may lie beyond
    wifi_at = cursor.at + header.number(2, 2, "<")
    yield Layer.RADIOTAP_FLAGS, cursor.skip(flags_at)._replace(mark=wifi_at).where(has_flags)
    yield Layer.WIFI, cursor._replace(at=wifi_at).where(~has_flags)


def _radiotap_flags(cursor: Cursor, header: Header) -> Groups:
    return either(cursor._replace(at=cursor.mark), header.number(0) & _BAD_CHECKSUM != 0, CORRUPTED, Layer.WIFI)


def _ppi(cursor: Cursor, header: Header) -> Groups:
    following = cursor.skip(header.number(2, 2, "<"))
    return by_value(following, header.number(4, 4, "<"), LINK_TYPES, "with an unknown link type inside PPI")


def _prism_or_avs(cursor: Cursor, header: Header) -> Groups:
    """Both give their length at byte 4, in either byte order, and it is small."""
    yield Layer.WIFI, cursor.skip(np.minimum(header.number(4, 4), header.number(4, 4, "<")))


READERS: Readers = {
    Layer.WIFI: (2, _wifi),
    Layer.WIFI_QOS: (2, _qos),
    Layer.WIFI_BODY: (24, _body),
    Layer.RADIOTAP: (20, _radiotap),
    Layer.RADIOTAP_FLAGS: (1, _radiotap_flags),
    Layer.PPI: (8, _ppi),
    Layer.PRISM: (8, _prism_or_avs),
}
