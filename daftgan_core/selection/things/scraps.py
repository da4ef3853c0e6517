"""What an outline left hanging on the hole: a strap, a shoe, or part of someone half hidden."""

import cv2
import numpy as np

from daftgan_core.imaging.filters import blur, dilate, resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.selection.things.found import Found, mask_of

SIDE = 320
"""The length of the picture that is searched, at most."""
LARGEST = 0.05
"""As a share of the thing that it hangs on."""
DARK = 0.4
"""A dark scrap has under this share of the brightness around it."""
ATTACHED = 0.4
"""At least this share of its rim is hole."""


def with_scraps(rgb: np.ndarray, thing: Found, going: list[Found], kept: list[Found]) -> Found:
    """A scrap is a small island among the holes, or a small, very dark patch that they half surround."""
    box = thing.box.grown(max(thing.box.shape) // 10) & Box.of(rgb)
    shape = box.shape_at(min(1, SIDE / max(box.shape)))
    hole, spared = (resize(mask_of(each, box).view(np.uint8) * np.uint8(255), shape) > 127 for each in (going, kept))
    cut = np.zeros(shape, bool)
    for edge, side, end in zip((cut[0], cut[:, 0], cut[-1], cut[:, -1]), box, Box.of(rgb), strict=True):
        edge |= side != end
    largest = LARGEST * np.count_nonzero(thing.mask) * hole.size / box.area
    grey = blur(resize(rgb[box.slices], shape).mean(2, dtype=np.float32), 0.7)
    around = dilate(hole, 12) & ~hole
    if not around.any():
        return thing
    dark = (grey < DARK * np.percentile(grey[around], 35)) & ~hole
    scraps = np.zeros(shape, bool)
    for piece in (*_small_pieces(~hole, cut, largest), *_small_pieces(dark, cut | spared, largest)):
        rim = dilate(piece, 2) & ~piece
        if np.count_nonzero(rim & hole) > ATTACHED * np.count_nonzero(rim):
            scraps |= piece
    if not scraps.any():
        return thing
    return thing.joined(
        Found(thing.kind, box, resize(dilate(scraps, 2).view(np.uint8) * np.uint8(255), box.shape) > 127)
    )


def _small_pieces(mask: np.ndarray, barred: np.ndarray, largest: float) -> list[np.ndarray]:
    """Those that reach nothing `barred`. Specks of noise are left out."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=4)
    areas = stats[:, cv2.CC_STAT_AREA]
    is_small = (areas < largest) & (areas > 8)
    is_small[[0, *np.unique(np.asarray(labels)[barred])]] = False
    return [np.asarray(labels) == label for label in np.flatnonzero(is_small)]
