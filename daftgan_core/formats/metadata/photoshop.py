"""Photoshop's image resources, which carry IPTC in a JPEG."""

import hashlib
import io
import struct
from collections.abc import Callable

import numpy as np
from PIL import Image

from daftgan_core.formats.metadata.exif import Thumbnailer, blank_previews
from daftgan_core.formats.metadata.geometry import Move

IPTC = 0x0404
THUMBNAIL = 0x040C
IPTC_DIGEST = 0x0425
_PATHS = (0x0401, *range(0x07D0, 0x0BB6))
_CLIPPING_PATH = 0x0BB7
RESOLUTION = 1005
_ICC = 0x040F
_MARK = 0x1C
_APPLICATION = 2
"""The IPTC record that describes the picture."""
_COPIES = (0x0409, 0x0422, 0x0423, 0x0424)
"""The old BGR thumbnail, and second copies of EXIF and XMP with their own previews."""

Resource = tuple[int, bytes, bytes]
"""Number, padded name and data."""


def parse(block: bytes) -> list[Resource]:
    resources = []
    at = 0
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


def portable(block: bytes) -> bytes | None:
    """Of a PSD's resources, those that a flat picture can use."""
    return pack([each for each in parse(block) if each[0] in (IPTC, IPTC_DIGEST, _CLIPPING_PATH, *_PATHS)]) or None


def replacing_iptc(block: bytes, records: bytes) -> bytes:
    """A digest that matches the IPTC tells readers that the XMP is in step with it, so one that did still does."""
    old = iptc(block) or b""
    matching = {_md5(old[: len(old) - cut] + bytes(pad)) for cut in range(4) for pad in range(4)}
    new = {IPTC: records} | {
        number: _md5(records) for number, _, data in parse(block) if number == IPTC_DIGEST and data in matching
    }
    return pack([(number, name, new.get(number, data)) for number, name, data in parse(block)])


def without_iptc_fields(block: bytes, is_doomed: Callable[[int, bytes], bool]) -> bytes:
    """`is_doomed` is asked about each field that describes the picture, with its number and its value."""
    records = iptc(block) or b""
    kept = b""
    at = 0
    while at + 5 <= len(records) and records[at] == _MARK:
        record, number, size = struct.unpack_from(">BBH", records, at + 1)
        start = at + 5
        if size & 0x8000:  # then it says how many bytes the size has
            start += size & 0x7FFF
            size = int.from_bytes(records[at + 5 : start])
        if not (record == _APPLICATION and is_doomed(number, records[start : start + size])):
            kept += records[at : start + size]
        at = start + size
    return block if len(kept) >= len(records[:at]) else replacing_iptc(block, kept)


def without_profile(block: bytes) -> bytes:
    return pack([resource for resource in parse(block) if resource[0] != _ICC])


def resolution(across: float, down: float) -> bytes:
    """The content of the RESOLUTION resource, from dots an inch."""
    return b"".join(struct.pack(">IHH", round(65536 * min(dots, 30_000)), 1, 1) for dots in (across, down))


def with_resolution(block: bytes, ppi: int) -> bytes:
    return pack([(n, name, resolution(ppi, ppi) if n == RESOLUTION else data) for n, name, data in parse(block)])


def refreshed(block: bytes, thumbnail: Thumbnailer, move: Move | None) -> bytes:
    resources = []
    for number, name, data in parse(block):
        if number == THUMBNAIL:
            picture = thumbnail(160)
            width, height = Image.open(io.BytesIO(picture)).size
            row = (width * 24 + 31) // 32 * 4
            header = struct.pack(">6I2H", 1, width, height, row, row * height, len(picture), 24, 1)
            resources.append((number, name, header + picture))
        elif number in _PATHS and move and move.moves:
            resources.append((number, name, _moved_path(data, move)))
        elif number not in _COPIES:
            resources.append((number, name, blank_previews(data)))
    return pack(resources)


def _moved_path(data: bytes, move: Move) -> bytes:
    """A path is records of 26 bytes. Those of knots hold three points, as shares of the height and width."""
    records = np.frombuffer(data, [("kind", ">u2"), ("points", ">i4", (3, 2))], len(data) // 26).copy()
    knots = np.isin(records["kind"], (1, 2, 4, 5))
    records["points"][knots] = np.rint(move.shares(records["points"][knots][..., ::-1] / 2**24)[..., ::-1] * 2**24)
    return records.tobytes()


def _md5(data: bytes) -> bytes:
    return hashlib.md5(data, usedforsecurity=False).digest()
