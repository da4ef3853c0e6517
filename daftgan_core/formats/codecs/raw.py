"""Camera raw, which is only read: developed by LibRaw, with the camera's white balance, to 16-bit sRGB."""

import io
from contextlib import suppress
from dataclasses import replace

import numpy as np

from daftgan_core.errors import InputError
from daftgan_core.formats.codecs import jpeg_metadata, tiff
from daftgan_core.formats.metadata import ifd, segments
from daftgan_core.formats.metadata.record import UNREADABLE, Metadata
from daftgan_core.formats.samples import model_of
from daftgan_core.formats.source import Source
from daftgan_core.imaging.colour import ColourSpace, srgb_profile
from daftgan_core.imaging.photo import Photo, check_size


def read(data: bytes) -> Source:
    try:
        import rawpy
    except ImportError as error:
        raise InputError("camera raw files need the raw extra: pip install rawpy") from error

    metadata = Metadata()
    with rawpy.RawPy() as raw:
        raw.open_buffer(io.BytesIO(data))
        check_size(raw.sizes.raw_width, raw.sizes.raw_height)
        pixels = np.atleast_3d(raw.postprocess(use_camera_wb=True, output_bps=16, gamma=(2.4, 12.92)))
        with suppress(*UNREADABLE, rawpy.LibRawError):
            if data[:2] in (b"II", b"MM"):
                metadata = replace(tiff.read_metadata(ifd.parse(data)), dpi=None)
            else:  # other containers keep their EXIF in the preview
                metadata = jpeg_metadata.read(segments.split(bytes(raw.extract_thumb().data))[0])[0]
    space = ColourSpace(model_of(pixels), srgb_profile() if pixels.shape[2] == 3 else None)
    return Source(Photo(pixels, space), "raw", metadata=metadata, bits=16, extras=("the camera's previews",))
