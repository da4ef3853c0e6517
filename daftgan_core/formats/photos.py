"""The one reader and the one writer of photos and masks."""

import logging
import os
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image

from daftgan_core.errors import DaftganError, InputError
from daftgan_core.formats.atomic import write_bytes
from daftgan_core.formats.capabilities import RAW_SUFFIXES, codec, fit, format_for, pixel_choices
from daftgan_core.formats.metadata import ifd
from daftgan_core.formats.sensor import sensor_orientation
from daftgan_core.formats.source import Edit, Output, Source
from daftgan_core.imaging.colour import ColourSpace, from_unit
from daftgan_core.imaging.filters import resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.masks import check_fit, to_hole
from daftgan_core.imaging.photo import MOST_PIXELS, Photo, check_size
from daftgan_core.imaging.placement import Placement

_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG",
    "raw": rb"II\*\0....CR|IIR[OS]|MMOR|IIU\0|FUJIFILMCCD|....ftypcrx |\0MRM|II\x1a\0\0\0HEAP",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "WebP": rb"RIFF....WEBP",
    "AVIF": rb"....ftyp(?:.{4}){0,8}?avi[fs]",
    "HEIC": rb"....ftyp(?:hei[cxms]|hev[cx]|mif1|msf1)",
    "BMP": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    "GIF": rb"GIF8[79]a",
    "JPEG XL": rb"\xff\x0a|\0\0\0\x0cJXL ",
    "JPEG 2000": rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  ",
    "PSD": rb"8BPS",
}

# Our own limit is checked first; Pillow's lower one would refuse, or warn of, large photos.
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MOST_PIXELS)
for _library in ("tifffile", "imagecodecs"):  # they log remarks on odd files, which would land on the terminal
    logging.getLogger(_library).addHandler(logging.NullHandler())


@contextmanager
def blaming_input(name: object) -> Iterator[None]:
    """Put a file's name before any complaint about it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


@contextmanager
def blaming(name: object, what: str = "damaged or cut short") -> Iterator[None]:
    """Turn whatever goes wrong with a file into one line that names it. Decoders raise errors of every type."""
    try:
        yield
    except DaftganError as error:
        raise type(error)(f"{name}: {error}") from error
    except MemoryError as error:
        raise DaftganError(f"{name}: not enough memory") from error
    except Exception as error:
        if isinstance(error, IsADirectoryError | PermissionError) and os.path.isdir(str(name)):
            raise InputError(f"{name}: it is a folder") from error  # Windows says only that access is denied
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{name}: {error.strerror}") from error
        raise InputError(f"{name}: {what} ({' '.join(str(error).split()) or type(error).__name__})") from error


def read_photo(path: Path) -> Source:
    """Read a file by its content, whatever its extension."""
    with blaming(path), path.open("rb") as file:
        name = _sniff(file.read(64), path.suffix)  # before reading what may be a huge file of another kind
        if path.stat().st_size > 1 << 25:
            _check_claim(file, name)
        file.seek(0)
        return decode_photo(file.read(), path.suffix)


def read_shape(path: Path) -> tuple[int, int]:
    """Return a picture's upright height and width, without decoding it if that can be done."""
    with blaming(path), path.open("rb") as file:
        name = _sniff(file.read(64), path.suffix)
        size = None if path.suffix.lower() in RAW_SUFFIXES else _stated_size(file, name)
    if size is None:
        return read_photo(path).photo.box.shape
    return size if (sensor_orientation(str(path)) or 1) > 4 else size[::-1]


def decode_photo(data: bytes, suffix: str = "") -> Source:
    name = _sniff(data, suffix)
    if name == "TIFF" and _is_raw(data, suffix):
        name = "raw"
    source: Source = codec(name).read(data)
    return replace(source, suffix=suffix.lower())


def read_mask(path: Path, canvas: Box | None = None, invert: bool = False) -> np.ndarray:
    """Return the hole that a mask file means, upright. It must be the size of `canvas`, if one is given."""
    mask = read_photo(path).photo
    with blaming_input(path):
        if canvas:
            check_fit(mask.box.shape, canvas.shape)
        return to_hole((mask.converted(ColourSpace(), np.uint8) if mask.space.model == "cmyk" else mask).pixels, invert)


def encode_photo(photo: Photo, source: Source, name: str, edit: Edit | None = None) -> tuple[bytes, list[str]]:
    """Return `photo`, an edit of `source`, in format `name`, and what was dropped as it might show the old."""
    edit = edit or Edit()
    old = source.photo
    if photo.has_alpha and not old.has_alpha:  # what was erased is gone too
        erased = photo.pixels[..., -1] < from_unit(np.ones(1), photo.pixels.dtype)
        edit = replace(edit, mask=erased if edit.mask is None else erased | edit.mask)
    if (size := edit.size(photo.box)) != photo.box:
        scaling = Placement(a=size.width / photo.box.width, d=size.height / photo.box.height)
        mask = None if edit.mask is None else resize(edit.mask * np.uint8(255), size.shape) > 127
        edit = replace(edit, mask=mask, placement=edit.placement.then(scaling))
    source = replace(source, metadata=edit.kept(source.metadata))
    photo = fit(pixel_choices(source, name, edit).applied(photo, size), name)
    alike = (photo.space, photo.has_alpha, photo.pixels.dtype) == (old.space, old.has_alpha, old.pixels.dtype)
    unpacked = bool(edit.depth and source.bits < 8)
    output = Output(photo, source, alike and name == source.format and not unpacked, edit, list(source.extras))
    return codec(name).write(output), output.dropped


def write_photo(path: Path, photo: Photo, source: Source, edit: Edit | None = None) -> list[str]:
    """Write atomically in the format that `path` names. `capabilities.losses` says what it cannot hold."""
    name = format_for(path, source)
    with blaming(path, "cannot be encoded"):
        data, dropped = encode_photo(photo, source, name, edit)
    write_bytes(path, data)
    return dropped


def encode_mask(hole: np.ndarray) -> bytes:
    """Return a PNG that is white in the hole."""
    mask = Photo.from_array(hole * np.uint8(255))
    return encode_photo(mask, plain_source(mask), "PNG")[0]


def plain_source(photo: Photo) -> Source:
    """The source of a picture that came from no file."""
    return Source(photo, "", bits=8 * photo.pixels.itemsize)


def _sniff(head: bytes, suffix: str) -> str:
    name = next((name for name, signature in _SIGNATURES.items() if re.match(signature, head, re.DOTALL)), None)
    if name is None and suffix.lower() == ".tga" and head:  # it has no signature
        return "TGA"
    if name is None and not (head and suffix.lower() in RAW_SUFFIXES):
        raise InputError("not a JPEG, PNG, TIFF or other picture that can be read" if head else "the file is empty")
    return name or "raw"


def _check_claim(file: BinaryIO, name: str) -> None:
    """Refuse a large file past the limit before it is read in. Whatever else is wrong with it, its codec will say."""
    if size := _stated_size(file, name):
        check_size(*size)


def _stated_size(file: BinaryIO, name: str) -> tuple[int, int] | None:
    """The stored width and height, for the formats whose header is quick to read."""
    file.seek(0)
    with suppress(Exception):
        if name == "TIFF":
            import tifffile

            page = tifffile.TiffFile(file).pages.first
            return page.imagewidth, page.imagelength
        if name in ("JPEG", "PNG", "BMP", "GIF", "TGA"):
            return getattr(import_module(f"PIL.{name.title()}ImagePlugin"), f"{name.title()}ImageFile")(file).size
    return None


def _is_raw(data: bytes, suffix: str) -> bool:
    """Most raw files are TIFFs whose first picture is only a preview."""
    with suppress(ValueError, struct.error):
        root = ifd.parse(data)
        pictures = [root, *(ifd.parse(data, offset) for offset in root.numbers(330)[:8])]
        if 50706 in root.tags or any(p.numbers(262) in ((32803,), (34892,)) for p in pictures):  # DNG, or sensor data
            return True
    return suffix.lower() in RAW_SUFFIXES
