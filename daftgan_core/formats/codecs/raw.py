"""Camera raw, which is only read: developed by LibRaw, with the camera's white balance, to 16-bit sRGB."""

import io
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from daftgan_core.errors import InputError
from daftgan_core.formats import extras
from daftgan_core.formats.codecs import jpeg_metadata, scanner_dng, tiff_pages, tiff_tags
from daftgan_core.formats.metadata import ifd, segments
from daftgan_core.formats.metadata.record import UNREADABLE, Metadata
from daftgan_core.formats.samples import model_of
from daftgan_core.formats.source import Source
from daftgan_core.imaging.colour import LINEAR, ColourSpace, convert_depth, from_unit, srgb_profile
from daftgan_core.imaging.filters import resize
from daftgan_core.imaging.orientation import upright
from daftgan_core.imaging.photo import Photo, check_size

KNEE = 0.6
"""In linear light. Above it, highlights are compressed."""
_ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)
"""By LibRaw's number for each."""


def read(data: bytes) -> Source:
    try:
        import rawpy
    except ImportError as error:
        raise InputError("camera raw files need the raw extra: pip install rawpy") from error

    metadata = Metadata()
    found = ["the camera's previews"]
    with suppress(*UNREADABLE):
        root = ifd.parse(data)
        found += [extras.CREDENTIALS] if tiff_pages.has_credentials(data, root) else []
    data, infrared = scanner_dng.split_infrared(data)
    with rawpy.RawPy() as raw:
        raw.open_buffer(io.BytesIO(data))
        check_size(raw.sizes.raw_width, raw.sizes.raw_height)
        sizes = raw.sizes
        pixels = _developed(raw)
        with suppress(*UNREADABLE, rawpy.LibRawError):
            if data[:2] in (b"II", b"MM"):
                metadata = replace(tiff_tags.read_metadata(ifd.parse(data), raw=True), dpi=None)
            else:  # other containers keep their EXIF in the preview
                metadata = jpeg_metadata.read(segments.split(bytes(raw.extract_thumb().data))[0])[0]
    space = ColourSpace(model_of(pixels), srgb_profile() if pixels.shape[2] == 3 else None)
    if space.icc:  # whichever space the camera was set to
        metadata = metadata.in_srgb()
    if infrared is not None:
        active = infrared[sizes.top_margin :, sizes.left_margin :][: sizes.height, : sizes.width]
        turned = upright(convert_depth(active, np.uint16), _ORIENTATIONS[sizes.flip])
        infrared = turned if turned.shape == pixels.shape[:2] else resize(np.ascontiguousarray(turned), pixels.shape)
        found.append(extras.INFRARED)
    return Source(Photo(pixels, space), "raw", metadata=metadata, bits=16, extras=tuple(found), infrared=infrared)


def _developed(raw: Any) -> np.ndarray:
    """At the exposure that it was shot with. What white balance lifts past white is rolled off, and not clipped."""
    import rawpy

    # Blending the highlights of a grey picture turns all of it black.
    highlights = rawpy.HighlightMode.Blend if raw.num_colors > 1 else rawpy.HighlightMode.Clip
    options = {"no_auto_bright": True, "adjust_maximum_thr": 0, "highlight_mode": highlights}
    linear = np.atleast_3d(raw.postprocess(use_camera_wb=True, output_bps=16, gamma=(1, 1), **options))
    # To leave that room, LibRaw darkens the picture by the spread of the white balance.
    balance = [gain for gain in raw.camera_whitebalance if gain > 0] or [
        gain for gain in raw.daylight_whitebalance if gain > 0
    ]
    top = max(balance, default=1) / min(balance, default=1)
    light = np.linspace(0, top, 65536)
    over = (light - KNEE).clip(0)
    light += over / (1 + over * (1 / (1 - KNEE) - 1 / (top - KNEE))) - over
    curve = ColourSpace(transfer=LINEAR).to_srgb(light[None, :, None].astype(np.float32))[0, :, 0]
    return from_unit(curve, np.uint16)[linear]
