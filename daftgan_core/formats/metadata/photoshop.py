"""Photoshop's image resources, which carry IPTC in a JPEG."""

import io
import struct

from PIL import Image

from daftgan_core.formats.metadata.exif import Thumbnailer, blank_previews

IPTC, THUMBNAIL = 0x0404, 0x040C
_COPIES = (0x0409, 0x0422, 0x0423, 0x0424)
"""The old BGR thumbnail, and second copies of EXIF and XMP with their own previews."""

Resource = tuple[int, bytes, bytes]
"""Number, padded name and data."""


def parse(block: bytes) -> list[Resource]:
    resources, at = [], 0
    while block[at : at + 4] == b"8BIM" and at + 12 <= len(block):
        sized = at + 6 + (block[at + 6] + 2) // 2 * 2
        size = int.from_bytes(block[sized : sized + 4])
        resources.append((int.from_bytes(block[at + 4 : at + 6]), block[at + 6 : sized], block[sized + 4 :][:size]))
        at = sized + 4 + size + size % 2
    return resources


def pack(resources: list[Resource]) -> bytes:
    return b"".join(
        b"8BIM" + number.to_bytes(2) + name + len(data).to_bytes(4) + data + bytes(len(data) % 2)
        for number, name, data in resources
    )


def iptc(block: bytes | None) -> bytes | None:
    return next((data for number, _, data in parse(block or b"") if number == IPTC), None)


def with_iptc(block: bytes | None, records: bytes | None) -> bytes | None:
    """Add `records` unless the block has its own."""
    return block if not records or iptc(block) else pack([*parse(block or b""), (IPTC, b"\0\0", records)])


def refreshed(block: bytes, thumbnail: Thumbnailer) -> bytes:
    resources = []
    for number, name, data in parse(block):
        if number == THUMBNAIL:
            picture = thumbnail(160)
            width, height = Image.open(io.BytesIO(picture)).size
            row = (width * 24 + 31) // 32 * 4
            header = struct.pack(">6I2H", 1, width, height, row, row * height, len(picture), 24, 1)
            resources.append((number, name, header + picture))
        elif number not in _COPIES:
            resources.append((number, name, blank_previews(data)))
    return pack(resources)
