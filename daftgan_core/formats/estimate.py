"""About how large a file will be, without writing it."""

from dataclasses import replace

import numpy as np

from daftgan_core.formats.capabilities import recompresses
from daftgan_core.formats.photos import encode_photo
from daftgan_core.formats.source import Edit, Source
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import Photo, Readable

GRID = 5
SIDE = 96
"""Of each of the GRID x GRID samples, in pixels of the result."""


def estimate_bytes(picture: Readable, canvas: Box, source: Source, name: str, edit: Edit) -> int:
    """From encoding samples spread over the picture."""
    size = edit.size(canvas)
    if name == source.format == "JPEG" and not recompresses(source, name, edit, canvas):
        return round(len(source.data) * canvas.area / source.photo.box.area)
    scale = size.width / canvas.width
    height, width = (max(1, min(round(SIDE / scale), side // GRID)) for side in canvas.shape)
    tops, lefts = (
        np.linspace(0, side - part, GRID).astype(int) for side, part in zip(canvas.shape, (height, width), strict=True)
    )
    samples = [[picture.read(Box(0, 0, height, width).moved(top, left)) for left in lefts] for top in tops]
    mosaic = Photo(np.vstack([np.hstack(row) for row in samples]), picture.space)
    mosaic = edit.applied(mosaic, Box(0, 0, *mosaic.box.shape_at(scale)))
    share = size.area / mosaic.box.area
    quality = edit.quality or (95 if name == "JPEG" else None)
    plain = Edit(strip_metadata=edit.strip_metadata, strip_private=edit.strip_private, quality=quality)
    if name == "TIFF" and source.infrared is not None:  # it is one more channel, and would not fit the samples
        share *= 1 + 1 / mosaic.pixels.shape[2]
        source = replace(source, infrared=None)
    whole, header = (
        len(encode_photo(photo, source, name, plain)[0])
        for photo in (mosaic, Photo(mosaic.pixels[:1, :1], mosaic.space))
    )
    return round(header + max(whole - header, 0) * share)
