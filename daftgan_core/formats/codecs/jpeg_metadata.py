"""Metadata to and from a JPEG's application segments."""

import struct
from contextlib import suppress

from daftgan_core.formats import extras
from daftgan_core.formats.metadata import xmp
from daftgan_core.formats.metadata.record import UNREADABLE, Metadata
from daftgan_core.formats.metadata.segments import APP0, APP1, APP2, APP13, APP14, COMMENT, MOST_PAYLOAD, Segment

JFIF = b"JFIF\0"
EXIF = b"Exif\0"
ICC = b"ICC_PROFILE\0"
PHOTOSHOP = b"Photoshop 3.0\0"
MPF = b"MPF\0"
XMP = b"http://ns.adobe.com/xap/1.0/\0"
EXTENSION = b"http://ns.adobe.com/xmp/extension/\0"
ISO_GAIN_MAP = b"urn:iso:std:iso:ts:21496:-1\0"
APP11 = APP0 + 11
_REBUILT = (JFIF, EXIF, ICC, PHOTOSHOP, MPF, XMP, EXTENSION, ISO_GAIN_MAP)
_PICTURELESS = (b"Ducky", b"AROT\0", b"Adobe_CM")


def private(parts: list[Segment]) -> tuple[list[Segment], list[str]]:
    """Of the segments that are not made again, return those that hold no picture, and the names of the others."""
    others = [p for p in parts if p.is_metadata and p.marker != APP14 and not p.payload.startswith(_REBUILT)]
    kept = []
    dropped = set()
    for part in others:
        whole = b"".join(each.payload for each in others if each.marker == part.marker)
        if part.marker == APP11 and part.payload.startswith(b"JP"):  # its signature is of the old picture
            dropped.add(extras.CREDENTIALS)
        elif part.marker == COMMENT or part.payload.startswith(_PICTURELESS) or extras.holds_no_picture(whole):
            kept.append(part)
        elif any(part.payload):
            dropped.add(extras.private_segment(part.marker - APP0))
    return kept, sorted(dropped)


def bodies(parts: list[Segment], prefix: bytes) -> list[bytes]:
    return [part.payload[len(prefix) :] for part in parts if part.is_metadata and part.payload.startswith(prefix)]


def read(parts: list[Segment]) -> tuple[Metadata, bytes | None]:
    """Return the metadata and the ICC profile."""
    blocks = [body[1:] for body in bodies(parts, EXIF)]
    exif = b"".join(blocks[:1] + [b for b in blocks[1:] if b[:4] not in (b"II*\0", b"MM\0*")])
    packet = next(iter(bodies(parts, XMP)), None)
    dpi = None
    if packet and (pieces := [body for body in bodies(parts, EXTENSION) if body[:32] in packet]):
        with suppress(*UNREADABLE):
            packet = xmp.merged(packet, b"".join(body[40:] for body in sorted(pieces, key=lambda body: body[36:40])))
    for body in bodies(parts, JFIF)[:1]:
        unit, across, down = struct.unpack_from(">BHH", body.ljust(7, b"\0"), 2)
        dpi = (across * 2.54 ** (unit - 1), down * 2.54 ** (unit - 1)) if unit in (1, 2) and across and down else None
    icc = b"".join(body[2:] for body in sorted(bodies(parts, ICC), key=lambda body: body[:1]))
    return Metadata(exif or None, packet, b"".join(bodies(parts, PHOTOSHOP)) or None, dpi), icc or None


def write(metadata: Metadata, icc: bytes | None, coded: list[Segment], fresh: bool) -> list[Segment]:
    """Return the segments that go before the tables. `coded` supplies the JFIF and Adobe headers."""
    parts = []
    for body in bodies(coded, JFIF)[:1]:
        if fresh and metadata.dpi:
            body = body[:2] + struct.pack(">BHH", 1, *(min(65535, max(1, round(d))) for d in metadata.dpi))
        parts.append(Segment(APP0, JFIF + body[:7] + bytes(2)))  # with no thumbnail
    parts += [Segment(APP1, EXIF + b"\0" + piece) for piece in _pieces(metadata.exif, 6)]
    if metadata.xmp:
        packet, extension = xmp.split(metadata.xmp, MOST_PAYLOAD - len(XMP))
        parts.append(Segment(APP1, XMP + packet))
        header = EXTENSION + xmp.identifier(extension).encode() + len(extension).to_bytes(4)
        for n, piece in enumerate(pieces := _pieces(extension, len(header) + 4)):
            parts.append(Segment(APP1, header + (n * len(pieces[0])).to_bytes(4) + piece))
    pieces = _pieces(icc, len(ICC) + 2)
    parts += [Segment(APP2, ICC + bytes([n, len(pieces)]) + piece) for n, piece in enumerate(pieces, 1)]
    parts += [Segment(APP13, PHOTOSHOP + piece) for piece in _pieces(metadata.photoshop, len(PHOTOSHOP))]
    return parts + [part for part in coded if part.marker == APP14]


def _pieces(data: bytes | None, header: int) -> list[bytes]:
    room = MOST_PAYLOAD - header
    data = data or b""
    return [data[start : start + room] for start in range(0, len(data), room)]
