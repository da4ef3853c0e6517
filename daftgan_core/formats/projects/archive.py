"""The zip file under a project: pictures stream in a strip at a time, and sizes are checked before anything unpacks."""

import itertools
import struct
import zlib
from collections.abc import Iterable
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np

from daftgan_core.errors import InputError
from daftgan_core.formats.codecs import png
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import Photo, check_size

MOST_BYTES = 16 << 30
MOST_TEXT_BYTES = 16 << 20


def check_archive(archive: ZipFile) -> None:
    if sum(entry.file_size for entry in archive.infolist()) > MOST_BYTES:
        raise InputError(f"it unpacks past the limit of {MOST_BYTES >> 30} GB")


def read_entry(archive: ZipFile, name: str, most: int = MOST_TEXT_BYTES) -> bytes:
    if archive.getinfo(name).file_size > most:
        raise InputError(f"its part {name} unpacks past the limit of {most} bytes")
    with archive.open(name) as entry:
        return entry.read(most + 1)


def png_size(archive: ZipFile, name: str) -> tuple[int, int]:
    """Return the width and height, from the header alone."""
    with archive.open(name) as entry:
        signature, width, height = struct.unpack(">8s8xII", entry.read(24))
    if signature != png.SIGNATURE:
        raise ValueError(f"{name} is not a PNG")
    check_size(width, height)
    return width, height


def read_png(archive: ZipFile, name: str) -> Photo:
    width, height = png_size(archive, name)
    return png.read(read_entry(archive, name, 9 * width * height + height + MOST_TEXT_BYTES)).photo


def write_png(archive: ZipFile, name: str, box: Box, strips: Iterable[np.ndarray], icc: bytes | None = None) -> None:
    first = np.atleast_3d(next(rest := iter(strips)))
    kind = (0, 4, 2, 6)[first.shape[2] - 1]
    packer = zlib.compressobj(1, strategy=zlib.Z_RLE)
    above = np.zeros((1, first[0].nbytes), np.uint8)
    with archive.open(ZipInfo(name), "w", force_zip64=first[0].nbytes * box.height > 1 << 30) as entry:
        entry.write(
            png.SIGNATURE + png.chunk(b"IHDR", struct.pack(">IIBB3x", box.width, box.height, 8 * first.itemsize, kind))
        )
        entry.write(png.chunk(b"iCCP", b"ICC profile\0\0" + zlib.compress(icc)) if icc else b"")
        for strip in itertools.chain([first], rest):
            rows = np.ascontiguousarray(strip, strip.dtype.newbyteorder(">")).reshape(len(strip), -1).view(np.uint8)
            filtered = np.pad(
                np.diff(rows, axis=0, prepend=above), ((0, 0), (1, 0)), constant_values=2
            )  # the Up filter
            entry.write(png.chunk(b"IDAT", packer.compress(filtered.tobytes())))
            above = rows[-1:]
        entry.write(png.chunk(b"IDAT", packer.flush()) + png.chunk(b"IEND", b""))


def write_samples(archive: ZipFile, name: str, strips: Iterable[np.ndarray]) -> None:
    """Store bare little-endian samples, for what PNG cannot hold."""
    info = ZipInfo(name)
    info.compress_type = ZIP_DEFLATED
    with archive.open(info, "w", force_zip64=True) as entry:
        for strip in strips:
            entry.write(strip.astype(strip.dtype.newbyteorder("<")).tobytes())


def read_samples(archive: ZipFile, name: str, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    data = read_entry(archive, name, int(np.prod(shape)) * dtype.itemsize)
    return np.frombuffer(data, dtype.newbyteorder("<")).reshape(shape).astype(dtype, copy=False)
