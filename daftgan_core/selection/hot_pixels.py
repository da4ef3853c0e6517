"""Hot pixels: points that are bright in photo after photo, whatever the scene."""

from collections.abc import Sequence

import cv2
import numpy as np

from daftgan_core.imaging.geometry import Box

LEAST_EXCESS = 16
"""Levels by which one of a pixel's colours must outshine the whole ring around it."""
RING = np.pad(np.zeros((3, 3), np.uint8), 1, constant_values=1)
"""Demosaicing spreads a hot pixel to its neighbours, so the ring lies beyond them."""
USUAL_SHARE = 1 / 3
"""Of the photos. A hot pixel does not show against a bright or busy ground, or in a short exposure."""
BAND = 256


def bright_points(levels: np.ndarray) -> np.ndarray:
    """Flat indices of the points in an 8-bit H x W x C picture that stand alone on an even ground."""
    whole = Box.of(levels)
    points = []
    for top in range(0, whole.height, BAND):
        band = Box(top, 0, top + BAND, whole.width) & whole
        seen = band.grown(len(RING) // 2) & whole
        part = levels[seen.slices]
        brightest, darkest = cv2.dilate(part, RING), cv2.erode(part, RING)
        alone = cv2.subtract(part, brightest) > np.maximum(brightest - darkest, LEAST_EXCESS)
        points.append(np.unique(np.flatnonzero(alone[band.within(seen)]) // levels.shape[2]) + top * whole.width)
    return np.concatenate(points)


def fixed_points(each_photo: Sequence[np.ndarray], shape: tuple[int, int]) -> list[tuple[int, int]]:
    """The x and y of each hot pixel, from every photo's `bright_points`."""
    points, counts = np.unique(np.concatenate(each_photo), return_counts=True)
    least = max(min(len(each_photo), 3), 2, USUAL_SHARE * len(each_photo))
    fixed = {divmod(point, shape[1]) for point in points[counts >= least].tolist()}
    earlier = (0, -1), (-1, -1), (-1, 0), (-1, 1)
    return [(x, y) for y, x in sorted(fixed) if not any((y + down, x + right) in fixed for down, right in earlier)]
