"""The pictures in a TIFF or DNG besides the main one: further pages, reduced copies and a scanner's infrared."""

import io
import re
import struct
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import tifffile

from daftgan_core.formats.codecs import tiff_tags
from daftgan_core.formats.codecs.tiff_tags import BITS, COMPRESSION, EXTRA_SAMPLES, PHOTOMETRIC, value
from daftgan_core.formats.export import Export
from daftgan_core.formats.infrared import is_infrared
from daftgan_core.formats.metadata import ifd, photoshop
from daftgan_core.formats.metadata.ifd import Directory, Page
from daftgan_core.imaging.filters import resize
from daftgan_core.inference.control import cores

SUBFILE = 254
REDUCED = 1
NUMBERED = 2
MASK = 4
"""Flags of the SUBFILE tag. SilverFast marks its infrared as a mask."""
UNSPECIFIED = 0
STRAIGHT_ALPHA = 2
"""Kinds of extra sample."""
OLD_JPEG = 6
LEAST_LIKENESS = 0.98
"""The correlation at which a smaller page is a copy of the first."""
_SCANNERS = re.compile(
    rb"vuescan|silverfast|nikon ?scan|coolscan|opticfilm|reflecta|primefilm|dimage scan|canoscan|perfection", re.I
)
_CHANNEL_NAMES = 1006
"""The Photoshop resource that names saved selections."""


@dataclass
class Further:
    """What follows the first page."""

    pages: list[Directory] = field(default_factory=list)
    infrared: Directory | None = None
    previews: bool = False


def samples(data: bytes, page: Directory) -> np.ndarray:
    """Return H x W x samples, as they are stored."""
    with tifffile.TiffFile(io.BytesIO(data)) as file:
        file.filehandle.seek(page.start)
        stored = tifffile.TiffPage(file, 0).asarray(squeeze=False, maxworkers=cores())
    return stored[:, 0].transpose(1, 2, 0, 3).reshape(*shape(page), -1)


def shape(page: Directory) -> tuple[int, int]:
    return page.number(257), page.number(256)


def is_page(page: Directory) -> bool:
    """Whether it is a picture in its own right."""
    return all(shape(page)) and not page.number(SUBFILE) & (REDUCED | MASK)


def chain(data: bytes, root: Directory) -> list[Directory]:
    """The directories that follow `root`. A link that leads back, or out of the file, ends them."""
    found = {root.start: root}
    with suppress(struct.error):
        while root.following and root.following not in found:
            root = ifd.parse(data, root.following)
            found[root.start] = root
    return list(found.values())[1:]


def has_credentials(data: bytes, root: Directory) -> bool:
    return any(tiff_tags.CREDENTIALS in each.tags for each in (root, *chain(data, root)))


def sort(data: bytes, root: Directory, picture: np.ndarray) -> Further:
    """Tell apart the pictures after `root`, whose samples are `picture`."""
    others = [page for page in chain(data, root) if all(shape(page))]  # content credentials may have a directory too
    full = [page for page in others if not _is_preview(data, page, picture)]
    further = Further(previews=len(full) < len(others))
    if len(full) == 1 and is_infrared_page(data, full[0], root, picture):
        further.infrared = full[0]
    else:
        further.pages = [page for page in full if is_page(page)]
        further.previews |= len(further.pages) < len(full)
    return further


def _is_preview(data: bytes, page: Directory, picture: np.ndarray) -> bool:
    """Whether it is a smaller copy of `picture`. Not every program marks one as such."""
    (height, width), (full_height, full_width) = shape(page), picture.shape[:2]
    if not (height <= full_height and width < full_width):
        return False
    if page.number(SUBFILE) & (REDUCED | MASK):
        return True
    if page.number(SUBFILE) & NUMBERED or abs(height - width * full_height / full_width) > 1.5 or not can_copy(page):
        return False
    small = samples(data, page)
    copy, whole = (
        resize(np.ascontiguousarray(x[..., 0], np.float32), (min(height, 128), min(width, 128))).ravel()
        for x in (small, picture)
    )
    return bool(copy.std() and whole.std() and np.corrcoef(copy, whole)[0, 1] > LEAST_LIKENESS)


def is_infrared_page(data: bytes, page: Directory, root: Directory, picture: np.ndarray) -> bool:
    """A page of a document can look like infrared, so the file must give a reason to think that it is."""
    grey = page.number(277, 1) == 1 and page.number(BITS) in (8, 16) and page.number(339, 1) == 1
    if not grey or shape(page) != picture.shape[:2] or picture.dtype.kind != "u":
        return False
    named = any(re.search(rb"(?i)infra-?red|\bIR\b", value(page, code) or b"") for code in (270, 285))
    deep = page.number(BITS) == 16
    expected = named or bool(page.number(SUBFILE) & MASK) or (deep and picture.shape[2] >= 3)
    possible = expected or page.number(SUBFILE) & REDUCED or (deep and _is_from_scanner(root))
    return bool(possible) and is_infrared(samples(data, page)[..., 0], picture, expected)


def ends_in_infrared(root: Directory, stored: np.ndarray) -> bool:
    """Whether the last of the `stored` samples is infrared. Real transparency may come before it."""
    extra = stored.shape[2] - {1: 1, 2: 3}.get(root.number(PHOTOMETRIC), stored.shape[2])
    kinds = root.numbers(EXTRA_SAMPLES)
    last = extra == 1 or (extra == 2 and kinds[:1] == (STRAIGHT_ALPHA,))
    if not last or stored.dtype.kind != "u" or root.number(BITS) not in (8, 16):
        return False
    selections = any(each[0] == _CHANNEL_NAMES for each in photoshop.parse(value(root, tiff_tags.RESOURCES) or b""))
    unclaimed = kinds[-1] == UNSPECIFIED if kinds else root.number(BITS) == 16
    return is_infrared(stored[..., -1], stored[..., :-extra], not selections and (unclaimed or _is_from_scanner(root)))


def _is_from_scanner(root: Directory) -> bool:
    """By its make, model or software."""
    return any(_SCANNERS.search(value(root, code) or b"") for code in (271, 272, 305))


def can_copy(page: Directory) -> bool:
    """The first form of JPEG in TIFF points to its tables from all over the file."""
    return page.number(COMPRESSION) != OLD_JPEG


def copied(data: bytes, page: Directory) -> Page:
    """A page with its strips or tiles as they are coded, and without tags that point elsewhere in the file."""
    tiled = ifd.TILE_OFFSETS in page.tags
    places = (ifd.TILE_OFFSETS, ifd.TILE_LENGTHS) if tiled else (ifd.STRIP_OFFSETS, ifd.STRIP_LENGTHS)
    spans = list(zip(*map(page.numbers, places), strict=True))
    if any(start + length > len(data) for start, length in spans):
        raise ValueError("the TIFF data stops before its end")
    strips = [memoryview(data)[start : start + length] for start, length in spans]
    return Page(Directory(page.order, tiff_tags.movable(page), page.children), strips)


def exported(data: bytes, page: Directory, export: Export) -> Page:
    """A further page, with its pixels as they are, and its metadata as `export` asks."""
    copy = copied(data, page)
    if export.keeps_unknown and not export.ppi:
        return copy
    tags = description(page, export)
    tags.tags |= tiff_tags.coding(copy.directory)
    return Page(tags, copy.strips)


def description(page: Directory, export: Export) -> Directory:
    """What is kept of the tags that describe a page."""
    metadata = export.kept(tiff_tags.read_metadata(page))
    return tiff_tags.from_metadata(
        metadata.stripped(metadata.orientation) if export.strip_metadata else metadata, page.order
    )
