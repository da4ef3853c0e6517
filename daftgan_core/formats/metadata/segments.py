"""The marker segments of a JPEG stream."""

import re
import struct
from collections.abc import Iterable
from typing import NamedTuple

START = b"\xff\xd8"
END = b"\xff\xd9"
APP0 = 0xE0
APP1 = 0xE1
APP2 = 0xE2
APP13 = 0xED
APP14 = 0xEE
COMMENT = 0xFE
SCAN = 0xDA
MOST_PAYLOAD = 65_533

_MARKER = re.compile(rb"\xff[^\x00\xff\x01\xd0-\xd8]")


class Segment(NamedTuple):
    marker: int
    payload: bytes
    coded: bytes = b""
    """The entropy-coded data that follows a scan's header."""
    position: int = 0
    """Of the payload, in the bytes it was split from."""

    @property
    def is_metadata(self) -> bool:
        return APP0 <= self.marker <= 0xEF or self.marker == COMMENT

    @property
    def is_frame(self) -> bool:
        return 0xC0 <= self.marker <= 0xCF and self.marker not in (0xC4, 0xC8, 0xCC)


def split(data: bytes, start: int = 0) -> tuple[list[Segment], int]:
    """Return the segments of the stream at `start`, and the offset just past its end."""
    segments = []
    found = _MARKER.search(data, start + 2)
    while found and found[0] != END:
        length = int.from_bytes(data[found.end() : found.end() + 2])
        marker = found[0][1]
        begin = found.end() + 2
        end = found.end() + max(length, 2)
        found = _MARKER.search(data, end)
        coded = data[end : found.start()] if found and marker == SCAN else b""
        segments.append(Segment(marker, data[begin:end], coded, begin))
    if not found:
        raise ValueError("the JPEG data stops before its end")
    return segments, found.end()


def join(segments: Iterable[Segment]) -> bytes:
    parts = (struct.pack(">BBH", 0xFF, s.marker, len(s.payload) + 2) + s.payload + s.coded for s in segments)
    return b"".join([START, *parts, END])
