"""Where a photo was taken, and which camera took it: what a photo for the web should not tell."""

import re
import struct

from daftgan_core.formats.metadata import ifd, photoshop, xmp
from daftgan_core.formats.metadata.xmp_nodes import properties, remove

_NAMES = re.compile(
    r"^(GPS|Location|Sub-?location|Geo(tag|location))|^(City|State|ProvinceState|Country(Code|Name)?|ImageUniqueID)$"
    r"|Latitude|Longitude|Altitude|Serial|Maker_?Note|Shot_?Log_?Data",
    re.IGNORECASE,
)
_GEOTIFF = {33550, 33922, 34264, 34735, 34736, 34737, 50844}
_SERIAL_NUMBERS = {42016, 42033, 42037, 50735, 65001}
_IPTC_PLACES = (26, 27, 90, 92, 95, 100, 101)

_APPLE = b"Apple iOS\0\0\1MM"
_APPLE_HEADROOM = (33, 48)


def is_private(name: str) -> bool:
    """By the name of an XMP property, or of a PNG's text."""
    return bool(_NAMES.search(name.rpartition(":")[2]))


def delete_from_exif(exif: bytes) -> bytes:
    """The block is written anew, so that nothing that an earlier editor unlinked stays in it.

    Maker notes go whole: each maker keeps serial numbers and places there in its own way, and some encipher them.
    """
    root = ifd.parse(exif)
    for directory in list(root.walk()):
        directory.children.pop(ifd.GPS, None)
        for code in (*_GEOTIFF, *_SERIAL_NUMBERS, ifd.THUMBNAIL_OFFSET, ifd.THUMBNAIL_LENGTH, *ifd.EMBEDDED):
            directory.tags.pop(code, None)
        note = directory.tags.pop(ifd.MAKER_NOTE, None)
        if note and note.value.startswith(_APPLE):
            directory.tags[ifd.MAKER_NOTE] = ifd.Tag(ifd.UNDEFINED, _only_headroom(note.value))
    return ifd.serialise(root)


def _only_headroom(note: bytes) -> bytes:
    """An iPhone's gain map cannot be shown without two numbers from its maker note."""
    try:
        found = ifd.parse(b"MM\0*" + note[4:], len(_APPLE)).tags
    except struct.error:
        found = {}
    return _APPLE + ifd.Directory(">", {code: found[code] for code in _APPLE_HEADROOM if code in found}).pack(
        len(_APPLE)
    )


def delete_from_xmp(packet: bytes) -> bytes:
    document = xmp.parse(packet)
    for item in [item for item in properties(document) if is_private(item.localName or "")]:
        remove(item)
    return xmp.serialise(document)


def delete_from_iptc(resources: bytes) -> bytes:
    return photoshop.without_iptc_fields(resources, lambda number, _: number in _IPTC_PLACES)
