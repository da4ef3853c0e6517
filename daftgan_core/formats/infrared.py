"""Telling a film scanner's infrared picture from transparency, which some scanners mark it as.

Transparency is drawn: it has flat areas that are fully opaque or fully clear, or it is smooth. Infrared is measured: it
has a sensor's noise all over. Colour film is almost clear to it, so it is even, with dark specks where dust lies and a
faint ghost of the picture.
"""

import cv2
import numpy as np

from daftgan_core.imaging.colour import to_unit
from daftgan_core.imaging.filters import blur

MARGIN = 0.15
"""Of each side, which is not looked at, since the film holder and the sprocket holes are there."""
SAMPLES = 768
"""The most rows, and the most columns, that are looked at."""
MOST_FLAT = 0.2
"""The share of a measured picture that may be fully black or fully white."""
LEAST_NOISY = 0.3
"""The share of its pixels that must be off the line between their two neighbours."""
LEAST_LEVEL = 0.3
"""Of clear film, where white is 1."""
MOST_SPREAD = 0.2
"""Between the quartiles of clear film, as a share of its level."""
SPECK = 0.85
"""Dust is darker than this share of the level around it."""
LEAST_SPECKS = 8
MOST_DUST = 0.05
LEAST_AGREEMENT = 0.8
"""The share of the specks that must show in the picture too."""
MOST_IN_STEP = 0.7
"""From 0, if their steps from pixel to pixel are unrelated, to 1."""
LEAST_GHOST = 0.5
"""The correlation with the picture's red, whose dye holds back a little infrared."""


def is_infrared(plane: np.ndarray, picture: np.ndarray, expected: bool) -> bool:
    """Judge the H x W `plane` that came with `picture`. Both are of unsigned samples that fill their type.

    Less proof is needed if infrared is `expected`: nothing in the file says that the plane is something else.
    """
    height, width = plane.shape
    rows, columns = (slice(int(MARGIN * n), n - int(MARGIN * n), 1 + n // SAMPLES) for n in (height, width))
    if min(plane[rows, columns].shape) < 8:
        return False
    measured = _is_measured(plane[rows, columns.start : columns.stop])
    if measured == expected:
        return measured
    light, colours = to_unit(plane[rows, columns]), to_unit(picture[rows, columns])
    if not _is_even(light) or _is_made_from(light, colours):
        return False
    red = np.ascontiguousarray(colours[..., 0])
    return _has_dust(light, red) or (measured and _has_ghost(light, red))


def _is_measured(rows: np.ndarray) -> bool:
    flat = (rows == 0) | (rows == np.iinfo(rows.dtype).max)
    bends = np.diff(rows.astype(np.int32), 2)
    return bool(flat.mean() < MOST_FLAT and (bends != 0).mean() > LEAST_NOISY)


def _is_even(light: np.ndarray) -> bool:
    low, level, high = np.percentile(light, (25, 50, 75))
    return bool(level > LEAST_LEVEL and high - low < MOST_SPREAD * level)


def _is_made_from(light: np.ndarray, colours: np.ndarray) -> bool:
    """Whether it rises and falls with the picture at nearly every pixel, as transparency made from brightness does."""
    steps = np.diff(light)
    greys = (*np.moveaxis(colours, 2, 0), colours.mean(2))
    products = (steps * np.diff(grey) for grey in greys)
    return any(
        abs(np.sign(each).sum()) > MOST_IN_STEP * max(np.count_nonzero(each), each.size / 4) for each in products
    )


def _has_dust(light: np.ndarray, red: np.ndarray) -> bool:
    specks = light < SPECK * cv2.medianBlur(light, 5)
    count = specks.sum()
    if not LEAST_SPECKS <= count <= MOST_DUST * specks.size or (light == 0).sum() > count / 4:  # those are cut out
        return False
    contrast = (red - cv2.medianBlur(red, 5))[specks]
    return bool(max((contrast < 0).mean(), (contrast > 0).mean()) >= LEAST_AGREEMENT)  # light, if it was inverted


def _has_ghost(light: np.ndarray, red: np.ndarray) -> bool:
    light, red = (blur(each, 1) - blur(each, 6) for each in (light, red))  # neither noise nor a gradient counts
    return bool(abs((light * red).mean()) > LEAST_GHOST * light.std() * red.std())
