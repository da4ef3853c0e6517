"""Pictures that lie under the photo, such as its infrared or its gain map. They move with it, and share its hole."""

import math

import numpy as np

from daftgan_core.imaging.filters import dilate, spread
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.placement import Placement

STRIP = 512
"""Rows that are smoothed at a time, since floats take much room."""
CONTEXT = 16
"""Pixels around a hole that it is smoothed from."""


def placed(picture: np.ndarray, placement: Placement, canvas: Box) -> np.ndarray:
    """Return a new array of `picture` on `canvas`. Nothing that was cropped off goes into it."""
    shown = placement.inverse.bounds(canvas) & Box.of(picture)
    if not shown.area:
        return np.zeros((*canvas.shape, picture.shape[2]), picture.dtype)
    return placement.sample(lambda box: picture[box.slices], shown, canvas)


def reach(hole: np.ndarray, placement: Placement) -> np.ndarray:
    """Where the things in `hole` may show after `placed`, since resampling spreads them."""
    return hole if placement.is_exact else dilate(hole, math.ceil(2 * max(placement.scale, 1)))


def smooth_over(picture: np.ndarray, hole: np.ndarray) -> None:
    """Replace the `hole` in H x W x C `picture` with a smooth continuation of what is around it."""
    whole = Box.of(hole)
    for top in range(0, whole.height, STRIP):
        part = Box.around(hole[top : top + STRIP]).moved(top, 0)
        if not part.area:
            continue
        box = part.grown(CONTEXT) & whole
        if hole[box.slices].all():
            box = whole
        inside = hole[part.slices]
        smooth = spread(picture[box.slices], ~hole[box.slices])[part.within(box)][inside]
        picture[part.slices][inside] = smooth if picture.dtype.kind == "f" else np.rint(smooth)
