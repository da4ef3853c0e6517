"""AVIF, at 8, 10 or 12 bits."""

import io
import os

import imagecodecs
import numpy as np
from PIL.AvifImagePlugin import AvifImageFile

from daftgan_core.formats.codecs.heif_boxes import Container, with_metadata
from daftgan_core.formats.metadata.record import Metadata
from daftgan_core.formats.samples import model_of, narrow, widen
from daftgan_core.formats.source import Output, Source
from daftgan_core.imaging.colour import ColourSpace
from daftgan_core.imaging.photo import Photo, check_size

IDENTITY = 0
"""The matrix of a lossless file: RGB is coded as it is."""


def read(data: bytes) -> Source:
    container = Container(data)
    check_size(*container.largest_size())
    flags = next(body[2] for name, body in container.properties if name == b"av1C")
    bits = 12 if flags & 0x20 else 10 if flags & 0x40 else 8
    pixels = widen(np.atleast_3d(imagecodecs.avif_decode(data, 0, numthreads=os.cpu_count())), bits)
    # The container turns the picture; an EXIF orientation beside it is not to be obeyed.
    for turns in container.primary_properties(b"irot"):
        pixels = np.rot90(pixels, turns[0] & 3)
    for axis in container.primary_properties(b"imir"):
        pixels = np.flip(pixels, axis[0] & 1)
    image = AvifImageFile(io.BytesIO(data))
    (primaries, transfer, matrix) = container.code_points()
    exif = image.info.get("exif", b"").removeprefix(b"Exif\0\0") if b"Exif" in container.meta[b"iinf"] else None
    return Source(
        Photo(pixels, ColourSpace(model_of(pixels), image.info.get("icc_profile"), primaries, transfer)),
        "AVIF",
        metadata=Metadata(exif, image.info.get("xmp")),
        bits=bits,
        lossless=matrix == IDENTITY or pixels.shape[2] < 3,
        frames=image.n_frames,
        extras=container.extras(),
    )


def write(output: Output) -> bytes:
    pixels = output.stored
    space = output.photo.space
    metadata = output.metadata().with_resolution_in_exif()
    bits = 8 if pixels.dtype == np.uint8 else 10 if output.source.bits == 10 and not output.edit.depth else 12
    samples = np.ascontiguousarray(narrow(pixels, bits))
    lossless = output.lossless
    coded = imagecodecs.avif_encode(
        samples[..., 0] if pixels.shape[2] == 1 else samples,
        100 if lossless else output.edit.quality or 92,
        speed=8,
        bitspersample=bits,
        pixelformat="yuv444" if space.model == "rgb" else None,
        primaries=space.primaries,
        transfer=space.transfer,
        matrix=IDENTITY if lossless and space.model == "rgb" else 9 if space.primaries == 9 else 6,
        numthreads=os.cpu_count(),
    )
    return with_metadata(bytes(coded), space.icc, metadata.exif, metadata.xmp)
