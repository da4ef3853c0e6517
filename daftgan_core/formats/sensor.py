"""How a photo was turned from the sensor's layout, read without decoding it."""

import mmap
import os
import struct
from contextlib import suppress
from typing import cast

from daftgan_core.formats.capabilities import RAW_SUFFIXES
from daftgan_core.formats.codecs.heif_boxes import Container
from daftgan_core.formats.metadata import ifd

_FROM_TURNS = {None: (1, 8, 3, 6), 0: (4, 5, 2, 7), 1: (2, 7, 4, 5)}
"""By mirror axis, then by quarter turns anticlockwise."""


def sensor_orientation(path: str) -> int | None:
    """Return the EXIF orientation, 1 to 8, or None if the file cannot be read."""
    with suppress(Exception), open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
        data = cast(bytes, mapped)
        if data[:2] not in (b"II", b"MM", b"\xff\xd8") and os.path.splitext(path)[1].lower() in RAW_SUFFIXES:
            import rawpy

            with rawpy.imread(file) as raw:
                return {3: 3, 5: 8, 6: 6}.get(raw.sizes.flip, 1)
        if data[4:8] == b"ftyp":
            container = Container(data)
            turns, axis = (container.primary_properties(name) for name in (b"irot", b"imir"))
            return _FROM_TURNS[axis[0][0] & 1 if axis else None][turns[0][0] & 3 if turns else 0]
        with suppress(ValueError, struct.error, IndexError):
            value = ifd.parse(_exif(data), nested=2).numbers(ifd.ORIENTATION)[0]
            return value if 1 <= value <= 8 else 1
        return 1
    return None


def _exif(data: bytes) -> bytes:
    """Hop from header to header, so that only a few pages of the file are read."""
    if data[:2] == b"\xff\xd8":
        at = 2
        while data[at] == 0xFF and data[at + 1] != 0xDA:
            end = at + 2 + int.from_bytes(data[at + 2 : at + 4])
            if data[at + 4 : at + 9] == b"Exif\0":
                return data[at + 10 : end]
            at = end
    elif data[:4] in (b"\x89PNG", b"RIFF"):
        png = data[1] == ord("P")
        at = 8 if png else 12
        while at + 8 <= len(data):
            size, name = struct.unpack_from(">I4s", data, at) if png else struct.unpack_from("<4sI", data, at)[::-1]
            if name.upper() == b"EXIF":
                return data[at + 8 : at + 8 + size].removeprefix(b"Exif\0\0")
            at += 8 + size + (4 if png else size % 2)
    return data
