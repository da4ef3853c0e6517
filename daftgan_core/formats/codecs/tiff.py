"""TIFF. tifffile codes the strips; the directory is written here, so that EXIF stays whole."""

import io
from fractions import Fraction
from typing import Any

import numpy as np
import tifffile

from daftgan_core.errors import InputError
from daftgan_core.formats.metadata import ifd, photoshop
from daftgan_core.formats.metadata.ifd import Directory, Tag
from daftgan_core.formats.metadata.record import Metadata
from daftgan_core.formats.samples import narrow, pack_bits, to_indices, widen
from daftgan_core.formats.source import Output, Source
from daftgan_core.imaging.colour import LINEAR, SRGB, ColourSpace, Model, from_unit, to_unit
from daftgan_core.imaging.orientation import upright
from daftgan_core.imaging.photo import Photo, check_size

BITS, COMPRESSION, PHOTOMETRIC, PREDICTOR, COLOUR_MAP, EXTRA_SAMPLES = 258, 259, 262, 317, 320, 338
XMP, IPTC, RESOURCES, ICC, LAYERS = 700, 33723, 34377, 34675, 37724
WHITE_IS_ZERO, PALETTE = 0, 3
DESCRIPTIVE = {269, 270, 271, 272, 274, 282, 283, 285, 286, 287, 296, 297, 301, 305, 306, 315, 316, 318, 319, 333, 337}
DESCRIPTIVE |= {18246, 18249, 33432, 33550, 33922, 34264, 34735, 34736, 34737, 36867, 42112, 42113, 50341}
DESCRIPTIVE |= set(range(40091, 40096))
"""Tags that describe the picture, not its coding, and hold no copy of it."""
_MODELS: dict[int, Model] = {0: "gray", 1: "gray", 2: "rgb", 3: "rgb", 5: "cmyk", 6: "rgb"}
_CODECS = {1: None, 5: "lzw", 32773: "packbits", 50000: "zstd"}
_LOSSY = (6, 7, 34892, 50001)


def read(data: bytes) -> Source:
    root = ifd.parse(data)
    check_size(root.numbers(256)[0], root.numbers(257)[0])
    with tifffile.TiffFile(io.BytesIO(data)) as file:
        page = file.pages.first
        if page.photometric not in _MODELS or (page.photometric == 6 and page.compression not in _LOSSY):
            raise InputError("only grey, palette, RGB and CMYK TIFFs are supported")
        if page.sampleformat not in (1, 3) or page.bitspersample > (32 if page.sampleformat == 3 else 16):
            raise InputError("only TIFFs of up to 16 unsigned bits, or 16- or 32-bit floats, are supported")
        check_size(page.imagewidth * page.imagedepth * -(-page.samplesperpixel // 8), page.imagelength)
        if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) > len(data):
            raise ValueError("the TIFF data stops before its end")
        samples = page.asarray(squeeze=False)[:, 0].transpose(1, 2, 0, 3).reshape(page.imagelength, page.imagewidth, -1)
        reduced = [p.is_reduced or p.is_mask for p in file.pages[1:] if isinstance(p, tifffile.TiffPage)]
    space = ColourSpace(_MODELS[page.photometric], _value(root, ICC), 1, LINEAR if page.sampleformat == 3 else SRGB)
    extra = root.numbers(EXTRA_SAMPLES) or (2,)
    used = space.channels + (samples.shape[2] > space.channels and extra[0] != 0)
    pixels, palette = _to_pixels(samples[..., :used], root, page.bitspersample)
    extras = ["Photoshop's layers"] * (LAYERS in root.tags) + ["extra channels"] * (samples.shape[2] > used)
    extras += ["reduced-size previews"] * (any(reduced) or 330 in root.tags)
    metadata = read_metadata(root)
    coding = {
        code: root.tags[code] for code in (COMPRESSION, PHOTOMETRIC, COLOUR_MAP, EXTRA_SAMPLES) if code in root.tags
    }
    return Source(
        Photo(upright(pixels, metadata.orientation), space),
        "TIFF",
        ifd.serialise(Directory(root.order, coding)),
        metadata,
        metadata.orientation,
        page.bitspersample,
        palette,
        lossless=page.compression not in _LOSSY,
        frames=1 + reduced.count(False),
        extras=tuple(extras),
    )


def read_metadata(root: Directory) -> Metadata:
    described = Directory(root.order, {c: t for c, t in root.tags.items() if c in DESCRIPTIVE}, root.children)
    across, down, unit = root.numbers(282), root.numbers(283), (*root.numbers(296), 2)[0]
    dpi = None
    if len(across) == len(down) == 2 and all(across + down) and unit in (2, 3):
        dpi = across[0] / across[1] * 2.54 ** (unit - 2), down[0] / down[1] * 2.54 ** (unit - 2)
    resources = photoshop.with_iptc(_value(root, RESOURCES), _value(root, IPTC))
    return Metadata(ifd.serialise(described), _value(root, XMP), resources, dpi)


def write(output: Output) -> bytes:
    metadata, space = output.metadata(), output.photo.space
    root = ifd.parse(metadata.exif) if metadata.exif else Directory("<")
    root.tags = {code: tag for code, tag in root.tags.items() if code in DESCRIPTIVE}
    coding, strips = _code(output, root.order)
    root.tags |= coding
    if metadata.dpi and root.numbers(282) in ((), (72, 1)):  # 72 is what EXIF writers put when they do not know
        for code, dots in zip((282, 283), metadata.dpi, strict=True):
            root.set(code, ifd.RATIONAL, *Fraction(dots).limit_denominator(1000).as_integer_ratio())
        root.set(296, ifd.SHORT, 2)
    if space.icc:
        root.tags[ICC] = Tag(ifd.UNDEFINED, space.icc)
    if metadata.xmp:
        root.tags[XMP] = Tag(1, metadata.xmp)
    if records := photoshop.iptc(metadata.photoshop):
        root.tags[IPTC] = Tag(ifd.LONG, records + bytes(-len(records) % 4))
    if others := [r for r in photoshop.parse(metadata.photoshop or b"") if r[0] != photoshop.IPTC]:
        root.tags[RESOURCES] = Tag(1, photoshop.pack(others))
    if sum(map(len, strips)) > 0xF000_0000:
        raise InputError("the TIFF would be larger than 4 GB")
    return ifd.serialise(root, strips)


def _value(root: Directory, code: int) -> bytes | None:
    return root.tags[code].value if code in root.tags else None


def _premultiplied(root: Directory, pixels: np.ndarray) -> bool:
    return root.numbers(EXTRA_SAMPLES)[:1] == (1,) and pixels.shape[2] > 1


def _to_pixels(samples: np.ndarray, root: Directory, bits: int) -> tuple[np.ndarray, np.ndarray | None]:
    if root.numbers(PHOTOMETRIC) == (PALETTE,):
        palette = np.array(root.numbers(COLOUR_MAP), np.uint16).reshape(3, -1).T
        palette = (palette >> 8 if palette.max() > 255 else palette).astype(np.uint8)
        return palette[samples[..., 0].astype(np.intp)], palette
    pixels = samples.astype(np.float32, copy=False) if samples.dtype.kind == "f" else widen(samples, bits)
    if root.numbers(PHOTOMETRIC) == (WHITE_IS_ZERO,):
        pixels[..., 0] = from_unit(1 - to_unit(pixels[..., 0]), pixels.dtype)
    if _premultiplied(root, pixels):
        alpha = to_unit(pixels[..., -1:]).astype(np.float64)
        pixels[..., :-1] = from_unit(to_unit(pixels[..., :-1]) / np.where(alpha > 0, alpha, 1), pixels.dtype)
    return pixels, None


def _code(output: Output, order: str) -> tuple[dict[int, Tag], list[bytes]]:
    """Return the tags that say how the pixels are coded, and the strips."""
    source, photo, samples = output.source, output.photo, output.stored
    old = ifd.parse(source.data) if output.same_kind else Directory(order)
    bits = source.bits if output.same_kind else 8 * samples.itemsize
    photometric = {"gray": 1, "rgb": 2, "cmyk": 5}[photo.space.model]
    premultiplied = photo.has_alpha and _premultiplied(old, samples)
    if premultiplied:
        alpha = to_unit(samples[..., -1:]).astype(np.float64)
        factor = np.where(alpha > 0, alpha, 1) if samples.dtype.kind == "f" else alpha
        samples = np.dstack([from_unit(to_unit(samples[..., :-1]) * factor, samples.dtype), samples[..., -1]])
    if old.numbers(PHOTOMETRIC) == (WHITE_IS_ZERO,):
        photometric = WHITE_IS_ZERO
        samples = np.dstack([from_unit(1 - to_unit(samples[..., 0]), samples.dtype), samples[..., 1:]])
    if output.same_kind and source.palette is not None:
        photometric, samples = PALETTE, to_indices(samples, source.palette)[..., None]
    else:
        samples = samples.astype(f"f{bits // 8}", copy=False) if samples.dtype.kind == "f" else narrow(samples, bits)

    # The strips are coded as plain grey channels, or as bytes when samples are packed; the tags then say what they are.
    height, width, channels = samples.shape
    packed, codec = bits not in (8, 16, 32), _CODECS.get((*old.numbers(COMPRESSION), 8)[0], "zlib")
    options: dict[str, Any] = {"compressionargs": {"level": 4}} if codec == "zlib" else {}
    if packed:
        samples = pack_bits(samples.reshape(height, -1), bits)[..., None]
    tifffile.imwrite(
        out := io.BytesIO(),
        samples[..., 0] if samples.shape[2] == 1 else samples,
        byteorder="<" if order == "<" else ">",
        photometric="minisblack",
        planarconfig="contig" if samples.shape[2] > 1 else None,
        compression=codec,
        predictor=codec not in (None, "packbits")
        and not packed
        and photometric != PALETTE
        and samples.dtype.kind != "f",
        rowsperstrip=max(1, (1 << 18) // samples[0].nbytes),
        metadata=None,
        **options,
    )
    coded = ifd.parse(data := out.getvalue())
    spans = zip(coded.numbers(ifd.STRIP_OFFSETS), coded.numbers(ifd.STRIP_LENGTHS), strict=True)
    strips = [data[start : start + length] for start, length in spans]
    coded.tags = {code: tag for code, tag in coded.tags.items() if code not in {*DESCRIPTIVE, EXTRA_SAMPLES}}
    coded.set(284, ifd.SHORT, 1)  # channels are interleaved
    coded.set(339, ifd.SHORT, *[3 if samples.dtype.kind == "f" else 1] * channels)
    coded.set(256, ifd.LONG, width)
    coded.set(277, ifd.SHORT, channels)
    coded.set(BITS, ifd.SHORT, *[bits] * channels)
    coded.set(PHOTOMETRIC, ifd.SHORT, photometric)
    if photometric == PALETTE:
        coded.set(COLOUR_MAP, ifd.SHORT, *old.numbers(COLOUR_MAP))
    if photo.has_alpha:
        coded.set(EXTRA_SAMPLES, ifd.SHORT, 1 if premultiplied else 2)
    return coded.tags, strips
