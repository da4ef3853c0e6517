"""Pillow images in and out of the library."""

import numpy as np
from PIL import Image

from daftgan_core.errors import InputError
from daftgan_core.formats.codecs.pillow import expanded, palette_of
from daftgan_core.formats.samples import model_of, to_indices
from daftgan_core.imaging.colour import ColourSpace
from daftgan_core.imaging.photo import Photo, check_size

_DIRECT = ("L", "LA", "RGB", "RGBA", "CMYK", "F", "I;16", "I;16L", "I;16B")


def to_photo(image: Image.Image) -> Photo:
    check_size(*image.size)
    if image.mode == "I" and 0 <= np.min(values := np.asarray(image)) <= np.max(values) <= 65_535:
        array = values.astype(np.uint16)
    elif image.mode in ("1", "P", *_DIRECT):
        array = np.asarray(expanded(image))
    else:
        raise InputError(f"this Pillow image of mode {image.mode} cannot be filled: convert it to RGB")
    pixels = np.atleast_3d(array.astype(array.dtype.newbyteorder("="), copy=False))
    return Photo(
        pixels, ColourSpace("cmyk" if image.mode == "CMYK" else model_of(pixels), image.info.get("icc_profile"))
    )


def from_photo(filled: Photo, before: Photo, like: Image.Image) -> Image.Image:
    """Return `filled` with the mode, palette and info of `like`, from which `before` came."""
    out = like.copy()
    stored = np.array(like)
    if like.mode == "P":
        changed = (filled.pixels != before.pixels).any(2)
        stored[changed] = to_indices(filled.pixels, palette_of(like))[changed]
    elif like.mode == "1":
        stored = np.packbits(filled.pixels[..., 0] > 127, axis=1)
    else:
        stored = filled.pixels.astype(stored.dtype)
    out.frombytes(stored.tobytes())
    return out
