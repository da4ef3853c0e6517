"""Compressing samples into a TIFF's strips. Each function returns them with the tags that say how it was done."""

import io
from typing import Any

import numpy as np
import tifffile
from PIL import Image

from daftgan_core.formats.codecs import tiff_pages, tiff_tags
from daftgan_core.formats.codecs.tiff_tags import BITS, COMPRESSION, PHOTOMETRIC
from daftgan_core.formats.metadata import ifd
from daftgan_core.formats.metadata.ifd import Directory, Page
from daftgan_core.formats.samples import pack_bits
from daftgan_core.inference.control import cores

UNCOMPRESSED = 1
DEFLATE = 8
JPEG_CODING = {256, 257, BITS, COMPRESSION, PHOTOMETRIC, 277, 278, 284, 322, 323, 347, *tiff_tags.YCBCR_TAGS}
STRIP_BYTES = 1 << 18
_CODECS = {5: "lzw", 32773: "packbits", 50000: "zstd"}
_FAX = (2, 3, 4)
_LOSSLESS_CODING = {COMPRESSION, 278, 317}


def lossless(samples: np.ndarray, bits: int, compression: int, order: str, smooth: bool = True) -> Page:
    """Code H x W x N `samples`, with Deflate if `compression` cannot be written. Indices are not `smooth`."""
    rows = samples
    if bits not in (8, 16, 32):
        rows = pack_bits(samples.reshape(len(samples), -1), bits)[..., None]
    if compression in _FAX and bits == 1 and samples.shape[2] == 1:
        Image.fromarray(samples[..., 0] > 0).save(out := io.BytesIO(), "TIFF", compression="group4")
        page = _taken_from(out.getvalue(), _LOSSLESS_CODING, order)
    elif compression == UNCOMPRESSED:
        page = _uncompressed(rows, order)
    else:
        codec = _CODECS.get(compression, "zlib")
        options: dict[str, Any] = {"compressionargs": {"level": 4}} if codec == "zlib" else {}
        predictor = smooth and rows is samples and samples.dtype.kind != "f" and codec != "packbits"
        coded = _written(rows, order, photometric="minisblack", compression=codec, predictor=predictor, **options)
        page = _taken_from(coded, _LOSSLESS_CODING, order)
    _describe(page.directory, samples, bits)
    return page


def jpeg(samples: np.ndarray, quality: int, order: str) -> Page:
    coded = _written(samples, order, compression="jpeg", compressionargs={"level": quality})
    page = _taken_from(coded, JPEG_CODING, order)
    _describe(page.directory, samples, 8)
    return page


def _describe(tags: Directory, samples: np.ndarray, bits: int) -> None:
    height, width, channels = samples.shape
    tags.set(256, ifd.LONG, width)
    tags.set(257, ifd.LONG, height)
    tags.set(277, ifd.SHORT, channels)
    tags.set(284, ifd.SHORT, 1)  # channels are interleaved
    tags.set(339, ifd.SHORT, *[3 if samples.dtype.kind == "f" else 1] * channels)
    tags.set(BITS, ifd.SHORT, *[bits] * channels)


def _uncompressed(samples: np.ndarray, order: str) -> Page:
    """The strips are views of the samples, which saves a copy of a large scan."""
    stored = np.ascontiguousarray(samples, samples.dtype.newbyteorder("<" if order == "<" else ">"))
    rows = _rows_per_strip(stored)
    tags = Directory(order)
    tags.set(COMPRESSION, ifd.SHORT, UNCOMPRESSED)
    tags.set(278, ifd.LONG, min(rows, len(stored)))
    return Page(tags, [stored[top : top + rows].view(np.uint8).ravel().data for top in range(0, len(stored), rows)])


def _rows_per_strip(samples: np.ndarray) -> int:
    return max(1, STRIP_BYTES // int(samples[0].nbytes))


def _written(samples: np.ndarray, order: str, **options: Any) -> bytes:
    tifffile.imwrite(
        out := io.BytesIO(),
        samples[..., 0] if samples.shape[2] == 1 else samples,
        byteorder="<" if order == "<" else ">",
        planarconfig="contig" if samples.shape[2] > 1 else None,
        rowsperstrip=_rows_per_strip(samples),
        metadata=None,
        maxworkers=cores(),
        **options,
    )
    return out.getvalue()


def _taken_from(file: bytes, codes: set[int], order: str) -> Page:
    tags, strips = tiff_pages.copied(file, ifd.parse(file))
    return Page(Directory(order, {code: tags.tag_in(code, order) for code in codes & tags.tags.keys()}), strips)
