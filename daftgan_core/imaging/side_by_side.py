"""IOPaint's --concat: the photo, its mask and the result in one picture."""

import numpy as np

from daftgan_core.imaging.colour import ColourSpace
from daftgan_core.imaging.photo import Photo, check_size


def joined(before: Photo, hole: np.ndarray, after: Photo) -> Photo:
    check_size(3 * after.box.width, after.box.height)
    swatches = np.array([[[0, 0, 0, 255], [255, 255, 255, 255]]], np.uint8)[..., : 3 + after.has_alpha]
    black_and_white = Photo(swatches, ColourSpace()).converted(after.space, after.pixels.dtype).pixels[0]
    return Photo(np.hstack([before.pixels, black_and_white[hole.view(np.uint8)], after.pixels]), after.space)
