"""The infrared in a film scanner's DNG. VueScan makes it a last channel, and SilverFast a further picture."""

from dataclasses import replace

import numpy as np

from daftgan_core.formats.codecs import tiff_pages, tiff_tags
from daftgan_core.formats.infrared import is_infrared
from daftgan_core.formats.metadata import ifd
from daftgan_core.formats.metadata.ifd import Directory
from daftgan_core.formats.metadata.record import UNREADABLE

_CHANNELS = 277
_LINEAR_RAW = 34892
_DNG_VERSION = 50706
_PER_CHANNEL = {50714: 1, 50717: 1, 50721: 3, 50722: 3, 50727: 1, 50728: 1}
"""How many numbers each channel has in the black and white levels, the colour matrices and the white balance."""


def split_infrared(data: bytes) -> tuple[bytes, np.ndarray | None]:
    """Return the file without an infrared channel, which LibRaw would take for a colour, and the infrared."""
    try:
        root = ifd.parse(data)
        pictures = [root, *tiff_pages.chain(data, root)]
        pictures += [ifd.parse(data, at) for each in pictures for at in each.numbers(tiff_tags.SUB_PICTURES)]
    except UNREADABLE:
        return data, None
    scans = [each for each in pictures if each.number(tiff_tags.PHOTOMETRIC) == _LINEAR_RAW]
    if not scans or _DNG_VERSION not in root.tags:
        return data, None
    main = max(scans, key=lambda each: (tiff_pages.shape(each), each.number(_CHANNELS, 1)))
    if main.number(tiff_tags.BITS) not in (8, 16):
        return data, None
    if main.number(_CHANNELS, 1) in (2, 4):
        samples = tiff_pages.samples(data, main)
        return _without_last_channel(root, main, samples), samples[..., -1].copy()
    for page in pictures:
        if page is not main and tiff_pages.shape(page) == tiff_pages.shape(main) and page.number(_CHANNELS, 1) == 1:
            plane = tiff_pages.samples(data, page)
            preview = page.number(tiff_pages.SUBFILE) & tiff_pages.REDUCED and main.number(_CHANNELS, 1) == 1
            if (
                plane.dtype.kind == "u"
                and not preview
                and is_infrared(plane[..., 0], tiff_pages.samples(data, main), True)
            ):
                return data, plane[..., 0]
    return data, None


def _without_last_channel(root: Directory, main: Directory, samples: np.ndarray) -> bytes:
    """A DNG of one uncompressed picture, with the tags of both the file and its `main` picture."""
    height, width, count = samples.shape
    tags = tiff_tags.movable(root) | tiff_tags.movable(main)
    coding = tiff_tags.coding(Directory(root.order, tags))
    new = Directory(root.order, {code: tag for code, tag in tags.items() if code not in coding}, root.children)
    for code, each in _PER_CHANNEL.items():
        if (tag := new.tags.pop(code, None)) and ifd.count(tag) == each * count:
            new.tags[code] = replace(tag, value=tag.value[: len(tag.value) // count * (count - 1)])
        elif tag:
            new.tags[code] = tag
    layout = {256: width, 257: height, 278: height, tiff_tags.COMPRESSION: 1, tiff_tags.PHOTOMETRIC: _LINEAR_RAW}
    for code, number in (layout | {_CHANNELS: count - 1}).items():
        new.set(code, ifd.LONG, number)
    new.set(tiff_tags.BITS, ifd.SHORT, *[8 * samples.itemsize] * (count - 1))
    return ifd.serialise(
        new, [samples[..., :-1].astype(samples.dtype.newbyteorder("<" if root.order == "<" else ">")).tobytes()]
    )
