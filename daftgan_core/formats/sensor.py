"""How a photo was turned from the sensor's layout, read without decoding it."""

import io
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
    with suppress(Exception), open(path, "rb", buffering=0) as file:
        if (head := file.read(4096)).startswith(b"\xff\xd8"):
            with suppress(IndexError):  # the head is nearly always enough, and mapping a file is slow
                return _tagged(head)
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
            if head[:2] not in (b"II", b"MM", b"\xff\xd8") and os.path.splitext(path)[1].lower() in RAW_SUFFIXES:
                import rawpy

                with rawpy.imread(io.BytesIO(mapped)) as raw:
                    return {3: 3, 5: 8, 6: 6}.get(raw.sizes.flip, 1)
            if head[4:8] != b"ftyp":
                return _tagged(cast(bytes, mapped))
            container = Container(cast(bytes, mapped))
            turns, axis = (container.primary_properties(name) for name in (b"irot", b"imir"))
            return _FROM_TURNS[axis[0][0] & 1 if axis else None][turns[0][0] & 3 if turns else 0]
    return None


def _tagged(data: bytes) -> int:
    if (block := _exif(data))[:2] not in (b"II", b"MM"):
        return 1
    try:
        values = ifd.parse(block, nested=2).numbers(ifd.ORIENTATION)
    except struct.error as error:
        raise IndexError("the tags lie further on") from error
    return values[0] if values and 1 <= values[0] <= 8 else 1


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
