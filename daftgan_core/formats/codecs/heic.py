"""HEIC, which is only read."""

import io

import numpy as np
import pillow_heif

from daftgan_core.formats.codecs.heif_boxes import Container
from daftgan_core.formats.metadata.record import Metadata
from daftgan_core.formats.samples import model_of, widen
from daftgan_core.formats.source import Source
from daftgan_core.imaging.colour import ColourSpace
from daftgan_core.imaging.photo import Photo, check_size


def read(data: bytes) -> Source:
    container = Container(data)
    check_size(*container.largest_size())
    file = pillow_heif.open_heif(io.BytesIO(data), convert_hdr_to_8bit=False, hdr_to_16bit=False)
    bits = file.info["bit_depth"]
    exif = file.info.get("exif") or b""
    pixels = widen(np.atleast_3d(np.array(file)), bits)  # libheif has turned it upright
    return Source(
        Photo(pixels, ColourSpace(model_of(pixels), file.info.get("icc_profile"), *container.code_points()[:2])),
        "HEIC",
        metadata=Metadata(exif.removeprefix(b"Exif\0\0") or None, file.info.get("xmp")),
        bits=bits,
        lossless=False,
        frames=len(file),
        extras=container.extras(),
    )
