"""Which of a TIFF's tags are kept: all that describe the picture, and none that code it or hold a copy of it."""

import struct
from dataclasses import replace

import numpy as np

from daftgan_core.formats import extras
from daftgan_core.formats.metadata import ifd, photoshop
from daftgan_core.formats.metadata.geometry import Move
from daftgan_core.formats.metadata.ifd import Directory, Tag
from daftgan_core.formats.metadata.record import Metadata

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
DOUBLE = 12
YCBCR_TAGS = (529, 530, 531, 532)

_CODING = {256, 257, BITS, COMPRESSION, PHOTOMETRIC, 266, 273, 277, 278, 279, 284, 288, 289, 292, 293, 317, COLOUR_MAP}
_CODING |= {*range(322, 329), SUB_PICTURES, EXTRA_SAMPLES, 339, JPEG_TABLES, 400, *range(512, 522), *YCBCR_TAGS}
_CODING |= {32995, 32996, 32997, 32998}
_STORED_APART = {XMP, IPTC, RESOURCES, ICC, LAYERS}
_OF_THE_SENSOR = {254, 33421, 33422, *range(50706, 53000)}
_LONG_BUT_PLAIN = {33432, 33550, TIE_POINTS, TRANSFORMATION, 34735, 34736, 34737, 42112, 50341, *range(40091, 40096)}
_POINTERS = (13, 18)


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


PIXEL_SCALE = 33550


def value(root: Directory, code: int) -> bytes | None:
    return root.tags[code].value if code in root.tags else None


def read_metadata(root: Directory, raw: bool = False) -> Metadata:
    across = root.numbers(282)
    down = root.numbers(283)
    unit = (*root.numbers(296), 2)[0]
    dpi = None
    if len(across) == len(down) == 2 and all(across + down) and unit in (2, 3):
        dpi = across[0] / across[1] * 2.54 ** (unit - 2), down[0] / down[1] * 2.54 ** (unit - 2)
    resources = photoshop.with_iptc(value(root, RESOURCES), value(root, IPTC))
    exif = ifd.serialise(Directory(root.order, described(root, raw)[0], root.children))
    return Metadata(exif, value(root, XMP), resources, dpi)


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
