"""A Photoshop file's merged picture, which is only read. `projects/psd.py` has its layers."""

import io
import logging
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from daftgan_core.errors import InputError
from daftgan_core.formats import extras
from daftgan_core.formats.codecs import tiff_colours
from daftgan_core.formats.metadata import photoshop
from daftgan_core.formats.metadata.photoshop import RESOLUTION
from daftgan_core.formats.metadata.record import Metadata
from daftgan_core.formats.source import Source
from daftgan_core.imaging.colour import LINEAR, SRGB, ColourSpace, Model, from_unit, to_unit
from daftgan_core.imaging.photo import Photo, check_size

MODES: dict[int, Model] = {1: "gray", 3: "rgb", 4: "cmyk"}
BITMAP = 0
INDEXED = 2
DUOTONE = 8
LAB = 9
_READ_AS: dict[int, Model] = MODES | {BITMAP: "gray", INDEXED: "rgb", DUOTONE: "gray", LAB: "rgb"}
CLEAR_INDEX = 0x0417
ICC = 0x040F
EXIF = 0x0422
XMP = 0x0424
_DTYPES: dict[int, np.dtype] = {
    1: np.dtype(np.uint8),
    8: np.dtype(np.uint8),
    16: np.dtype(np.uint16),
    32: np.dtype(np.float32),
}

logging.getLogger("psd_tools").addHandler(logging.NullHandler())


class Psd(NamedTuple):
    document: Any
    space: ColourSpace
    dtype: np.dtype
    metadata: Metadata
    palette: np.ndarray | None
    """256 x 3, or x 4 if one colour is transparent."""

    def picture(self, colour: np.ndarray, alpha: np.ndarray | None) -> Photo:
        colour = colour[..., : self.space.channels]
        if self.document.color_mode == LAB:
            colour = to_unit(
                tiff_colours.from_offset_lab(from_unit(colour, np.uint8 if self.document.depth == 8 else np.uint16))
            )
        channels = [1 - colour if self.space.model == "cmyk" else colour, *([] if alpha is None else [alpha])]
        return Photo(np.dstack([from_unit(values, self.dtype) for values in channels]), self.space)

    def merged(self) -> Photo:
        if self.palette is not None:
            return Photo(self.palette[np.asarray(self.document.topil(channel=0, apply_icc=False))], self.space)
        if self.document.color_mode == BITMAP:
            return Photo.from_array(np.asarray(self.document.topil(apply_icc=False).convert("L")))
        transparent = self.document.channels > self.space.channels and len(self.document)
        return self.picture(self.document.numpy("color"), self.document.numpy("shape") if transparent else None)


@contextmanager
def opened(data: bytes) -> Iterator[Psd]:
    """Within this, a channel that cannot be decoded raises. psd-tools would only warn, and give black."""
    from psd_tools import PSDImage
    from psd_tools.compression import PSDDecompressionWarning

    height, width, bits, mode, palette = struct.unpack_from(">14xIIHHI", data)
    check_size(width, height)
    if mode not in _READ_AS or bits not in _DTYPES:
        raise InputError("multichannel Photoshop files are not supported: convert it to RGB, CMYK or grey")
    start = 34 + palette
    block = data[start : start + int.from_bytes(data[start - 4 : start])]
    resources = {number: body for number, _, body in photoshop.parse(block)}
    dots = struct.unpack(">I4xI4x", resources[RESOLUTION]) if RESOLUTION in resources else None
    dpi = dots and (dots[0] / 65536, dots[1] / 65536)
    metadata = Metadata(resources.get(EXIF), resources.get(XMP), photoshop.portable(block), dpi)
    icc = tiff_colours.lab_profile() if mode == LAB else resources.get(ICC)
    space = ColourSpace(_READ_AS[mode], icc, 1, LINEAR if bits == 32 else SRGB)
    dtype = _DTYPES[16 if mode == LAB else bits]
    colours = _palette(data[30 : 30 + palette], resources.get(CLEAR_INDEX)) if mode == INDEXED else None
    with warnings.catch_warnings(action="error", category=PSDDecompressionWarning):
        document = PSDImage.open(io.BytesIO(data))
        _check_complete(data, start + len(block), document)
        yield Psd(document, space, dtype, metadata, colours)


def _palette(table: bytes, clear: bytes | None) -> np.ndarray:
    """The table has all the reds, then the greens, then the blues."""
    colours = np.frombuffer(table, np.uint8, 768).reshape(3, 256).T
    if clear is None or int.from_bytes(clear) > 255:
        return np.ascontiguousarray(colours)
    return np.column_stack([colours, np.where(np.arange(256) == int.from_bytes(clear), 0, 255).astype(np.uint8)])


def read(data: bytes) -> Source:
    with opened(data) as psd:
        if not psd.document.has_preview():
            raise InputError(
                'it has no merged picture: save it with "Maximize Compatibility", or open it in the editor'
            )
        photo = psd.merged()
    found = [extras.LAYERS] if len(psd.document) else []
    if psd.document.channels > (photo.pixels.shape[2] if psd.palette is None else 1):
        found.append(extras.CHANNELS)
    notices = ("it is a duotone, and is read as grey",) if psd.document.color_mode == DUOTONE else ()
    return Source(
        photo, "PSD", metadata=psd.metadata, bits=8 * psd.dtype.itemsize, extras=tuple(found), notices=notices
    )


def _check_complete(data: bytes, layers: int, document: Any) -> None:
    """The merged picture comes last, so it tells whether the file was cut short."""
    wide = document.version == 2
    start = layers + (4 << wide) + int.from_bytes(data[layers : layers + (4 << wide)]) + 2
    compression = data[start - 2 : start]
    rows = document.channels * document.height
    if compression == b"\0\1":
        lengths = np.frombuffer(data, f">u{2 << wide}", rows, start)
        start += lengths.nbytes + int(lengths.sum(dtype=np.int64))
    elif compression == b"\0\0":
        start += rows * -(-document.width * document.depth // 8)
    if start > len(data):
        raise ValueError("the PSD data stops before its end")
