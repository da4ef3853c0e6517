"""Which of a TIFF's tags are kept: all that describe the picture, and none that code it or hold a copy of it."""

import struct
from dataclasses import replace

import numpy as np

from daftgan_core.formats import extras
from daftgan_core.formats.metadata import ifd, photoshop
from daftgan_core.formats.metadata.geometry import Move
from daftgan_core.formats.metadata.ifd import Directory, Tag
from daftgan_core.formats.metadata.record import Metadata
from daftgan_core.formats.samples import widen

BITS = 258
COMPRESSION = 259
PHOTOMETRIC = 262
COLOUR_MAP = 320
SUB_PICTURES = 330
EXTRA_SAMPLES = 338
JPEG_TABLES = 347
XMP = 700
IPTC = 33723
RESOURCES = 34377
ICC = 34675
LAYERS = 37724
TIE_POINTS = 33922
TRANSFORMATION = 34264
PIXEL_SCALE = 33550
NO_DATA = 42113
CREDENTIALS = 52545
DOUBLE = 12
YCBCR_TAGS = (529, 530, 531, 532)

_CODING = {256, 257, BITS, COMPRESSION, PHOTOMETRIC, 266, 273, 277, 278, 279, 284, 288, 289, 292, 293, 317, COLOUR_MAP}
_CODING |= {*range(322, 329), SUB_PICTURES, EXTRA_SAMPLES, 339, JPEG_TABLES, 400, *range(512, 522), *YCBCR_TAGS}
_CODING |= {32995, 32996, 32997, 32998}
_STORED_APART = {XMP, IPTC, RESOURCES, ICC, LAYERS, CREDENTIALS}
_OF_THE_SENSOR = {254, 33421, 33422, *range(50706, 53000)}
_LONG_BUT_PLAIN = {33432, 33550, TIE_POINTS, TRANSFORMATION, 34735, 34736, 34737, 42112, 50341, *range(40091, 40096)}
_PLACES = {273, 279, 288, 289, 324, 325, SUB_PICTURES, 400, 513, 514}
_POINTERS = (13, 18)
_WIDE = 16


def described(root: Directory, raw: bool = False) -> tuple[dict[int, Tag], list[int]]:
    """Return the tags to keep, and the numbers of the private ones that are large enough to hold a picture."""
    kept = {}
    private = []
    for code, tag in root.tags.items():
        if code in _CODING or code in _STORED_APART or (raw and code in _OF_THE_SENSOR):
            continue
        if tag.kind not in _POINTERS and (
            code < 32768 or code in _LONG_BUT_PLAIN or extras.holds_no_picture(tag.value)
        ):
            kept[code] = tag
        else:
            private.append(code)
    return kept, private


def coding(page: Directory) -> dict[int, Tag]:
    """The tags that are needed to decode a page and to show its colours."""
    return {code: tag for code, tag in page.tags.items() if code in _CODING or code in (254, ICC)}


def movable(page: Directory) -> dict[int, Tag]:
    """The tags that can go into another file as they are. Those of a BigTIFF become 32 bits wide."""
    narrow = Directory(page.order)
    for code, tag in page.tags.items():
        if tag.kind in _POINTERS or code in _PLACES or code == CREDENTIALS:
            continue
        if tag.kind == _WIDE:
            narrow.set(code, ifd.LONG, *page.numbers(code))
        else:
            narrow.tags[code] = tag
    return narrow.tags


def value(root: Directory, code: int) -> bytes | None:
    return root.tags[code].value if code in root.tags else None


def no_data(root: Directory, dtype: np.dtype) -> float | None:
    """GDAL's value for "nothing was measured here", as it is among pixels of `dtype`."""
    try:
        stated = float((value(root, NO_DATA) or b"").rstrip(b"\0"))
    except ValueError:
        return None
    if dtype.kind == "f":  # the text may have more digits than a sample, or too few to be within its range
        return float(np.float32(np.clip(stated, float(np.finfo(dtype).min), float(np.finfo(dtype).max))))
    bits = root.number(BITS, 1)
    if COLOUR_MAP in root.tags or not (stated.is_integer() and 0 <= stated < 1 << bits):
        return None
    return float(widen(np.array([stated], dtype), bits)[0])


def read_metadata(root: Directory, raw: bool = False) -> Metadata:
    resources = photoshop.with_iptc(value(root, RESOURCES), value(root, IPTC))
    exif = ifd.serialise(Directory(root.order, described(root, raw)[0], root.children))
    return Metadata(exif, value(root, XMP), resources, ifd.resolution(root))


def from_metadata(metadata: Metadata, order: str | None = None) -> Directory:
    """Undo `read_metadata`. The byte `order` is by default that of the EXIF."""
    root = ifd.parse(metadata.exif) if metadata.exif else Directory("<")
    root.tags = described(root)[0]
    if order and order != root.order:  # then the EXIF is one that we wrote, which has only integers
        root = Directory(order, {code: root.tag_in(code, order) for code in root.tags})
    if metadata.dpi and root.numbers(282) in ((), (72, 1)):  # 72 is what EXIF writers put when they do not know
        ifd.set_resolution(root, metadata.dpi)
    if metadata.xmp:
        root.tags[XMP] = Tag(1, metadata.xmp)
    resources = metadata.photoshop or b""
    if records := photoshop.iptc(resources):
        root.tags[IPTC] = Tag(ifd.LONG, records + bytes(-len(records) % 4))
        resources = photoshop.replacing_iptc(resources, root.tags[IPTC].value)
    if others := [r for r in photoshop.parse(resources) if r[0] != photoshop.IPTC]:
        root.tags[RESOURCES] = Tag(1, photoshop.pack(others))
    return root


def move_georeference(root: Directory, move: Move) -> None:
    """Keep each pixel of a GeoTIFF at its place on the ground."""
    if not move.placement.is_shift and {PIXEL_SCALE, TIE_POINTS} <= root.tags.keys():  # a scale cannot say that
        scale, tie = (np.frombuffer(root.tags.pop(code).value, f"{root.order}f8") for code in (PIXEL_SCALE, TIE_POINTS))
        matrix = np.diag([scale[0], -scale[1], 0, 1])
        matrix[:3, 3] = tie[3:6] - matrix[:3, :3] @ tie[:3]
        root.tags[TRANSFORMATION] = ifd.Tag(DOUBLE, struct.pack(f"{root.order}16d", *matrix.ravel()))
    for code, width in ((TIE_POINTS, 6), (TRANSFORMATION, 4)):
        tag = root.tags.get(code)
        if not (tag and tag.kind == DOUBLE and move.moves) or len(tag.value) % (8 * width):
            continue
        numbers = np.frombuffer(tag.value, f"{root.order}f8").reshape(-1, width).copy()
        if code == TIE_POINTS:
            numbers[:, :2] = move.pixels(numbers[:, :2])
        else:
            numbers[:, [0, 1, 3]] = numbers[:, [0, 1, 3]] @ np.linalg.inv(move.matrix)
        root.tags[code] = replace(tag, value=struct.pack(f"{root.order}{numbers.size}d", *numbers.ravel()))
