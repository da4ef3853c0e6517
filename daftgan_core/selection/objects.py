"""From a box and clicks to an object's mask."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

import cv2
import numpy as np

from daftgan_core.imaging.filters import resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.masks import grown

SIDE = 1024
"""Segmenters see a picture at most this long."""
FRINGE = 0.05, 0.01
"""The mask is grown by these shares of the object's width and the picture's, to take in blur, hair and glow."""

Click = tuple[float, float, bool]
"""x, y, and whether the point is on the object."""


class Fit(Enum):
    """What a box asks for."""

    TIGHT = auto()
    """One thing's likeliest outline."""
    LOOSE = auto()
    """All that may be part of one thing."""
    EVERYTHING = auto()
    """Each thing that lies in the box."""


@dataclass(frozen=True)
class Hints:
    box: Box | None = None
    clicks: tuple[Click, ...] = ()
    fit: Fit = Fit.EVERYTHING


class Segmenter(Protocol):
    """Holds one picture, as 8-bit sRGB."""

    shape: tuple[int, int]

    def score(self, hints: Hints) -> np.ndarray:
        """Return floats over the picture that are positive on the object."""


def select(
    segmenter: Segmenter,
    region: Box,
    hints: Hints,
    tight: bool = False,
    shade_of: Callable[[np.ndarray], np.ndarray] | None = None,
) -> tuple[Box, np.ndarray]:
    """Return the object's box and mask, where the segmenter's picture shows `region` of the photo.

    A `tight` mask has no fringe. `shade_of` gives the shadows and reflections of a mask over the picture, to be added.
    """
    down, across = np.divide(segmenter.shape, region.shape)
    clicks = tuple(((x - region.left) * across, (y - region.top) * down, on) for x, y, on in hints.clicks)
    box = hints.box and (hints.box & region).moved(-region.top, -region.left)
    box = box and Box(
        int(box.top * down), int(box.left * across), int(np.ceil(box.bottom * down)), int(np.ceil(box.right * across))
    )
    found = segmenter.score(Hints(box, clicks)) > 0
    if box and not clicks:  # nothing outside it was meant
        found, inside = np.zeros_like(found), found[box.slices]
        found[box.slices] = inside
    found = _tidied(found)
    shade = shade_of(found) if shade_of and found.any() else False
    if not tight:
        found = grown(found, FRINGE[0] * np.count_nonzero(found) ** 0.5 + FRINGE[1] * max(found.shape))
    found |= shade
    if not (small := Box.around(found)).area:
        return Box(0, 0, 0, 0), np.zeros((0, 0), bool)
    large = Box(*(round(side / scale) for side, scale in zip(small, (down, across) * 2, strict=True)))
    return large.moved(region.top, region.left), resize(
        found[small.slices].view(np.uint8) * np.uint8(255), large.shape
    ) > 127


def _tidied(found: np.ndarray) -> np.ndarray:
    """Drop crumbs, and close pinholes."""
    least = 0.01 * np.count_nonzero(found)
    for _ in range(2):
        _, labels, stats, _ = cv2.connectedComponentsWithStats(found.view(np.uint8))
        found = ~(found & (stats[:, cv2.CC_STAT_AREA] >= least).take(np.asarray(labels, np.intp)))
    return found
