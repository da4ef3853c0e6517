"""WebP."""

import io
from collections.abc import Iterator

import numpy as np
from PIL import Image
from PIL.WebPImagePlugin import WebPImageFile

from daftgan_core.formats import extras
from daftgan_core.formats.metadata.record import Metadata
from daftgan_core.formats.source import Output, Source
from daftgan_core.imaging.colour import ColourSpace
from daftgan_core.imaging.orientation import upright
from daftgan_core.imaging.photo import Photo, check_size

_KNOWN = (b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ANIM", b"ANMF", b"ICCP", b"EXIF", b"XMP ", b"C2PA")


def read(data: bytes) -> Source:
    if int.from_bytes(data[4:8], "little") + 8 > len(data):
        raise ValueError("the WebP data stops before its end")
    check_size(*_size(data))  # the decoder allocates the canvas on opening
    image = WebPImageFile(io.BytesIO(data))
    metadata = Metadata(image.info.get("exif", b"").removeprefix(b"Exif\0\0") or None, image.info.get("xmp"))
    photo = Photo(upright(np.asarray(image), metadata.orientation), ColourSpace("rgb", image.info.get("icc_profile")))
    chunks = dict(_chunks(data))
    lossless = b"VP8 " not in chunks
    found = [extras.CREDENTIALS] if b"C2PA" in chunks else []
    found += extras.private_parts({name: bytes(body) for name, body in chunks.items() if name not in _KNOWN}, "chunk")
    return Source(
        photo,
        "WebP",
        b"",
        metadata,
        metadata.orientation,
        lossless=lossless,
        frames=image.n_frames,
        extras=tuple(found),
    )


def write(output: Output) -> bytes:
    metadata = output.metadata().with_resolution_in_exif()
    lossless = output.lossless
    Image.fromarray(np.ascontiguousarray(output.stored)).save(
        out := io.BytesIO(),
        "WEBP",
        lossless=lossless,
        quality=50 if lossless else output.edit.quality or 98,  # for a lossless file this is effort
        exact=True,
        icc_profile=output.photo.space.icc,
        exif=metadata.exif or b"",
        xmp=metadata.xmp or b"",
    )
    return out.getvalue()


def _size(data: bytes) -> tuple[int, int]:
    start, bits, gap, least = {b"VP8X": (24, 24, 24, 1), b"VP8L": (21, 14, 14, 1), b"VP8 ": (26, 14, 16, 0)}[
        data[12:16]
    ]
    packed = int.from_bytes(data[start : start + 6], "little")
    return packed % (1 << bits) + least, (packed >> gap) % (1 << bits) + least


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    at = 12
    while at < len(data):
        name = data[at : at + 4]
        size = int.from_bytes(data[at + 4 : at + 8], "little")
        yield name, memoryview(data)[at + 8 : at + 8 + size]
        at += 8 + (16 if name == b"ANMF" else size + size % 2)  # step into a frame
