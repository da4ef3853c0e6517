"""Where in a hole a subject goes. The network has learnt to draw one in a roundish hole, and people paint any shape."""

import math

import cv2
import numpy as np

from daftgan_core.imaging.filters import depth, resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.window import Window

SIDE = 192
ASPECTS = (1, 1.2, 1 / 1.2, 1.45, 1 / 1.45)
MOST_RAGGED = 10
"""A hole's squared perimeter over a disc's of the same area. Past this it is a web of strokes, with no room."""


def room(window: Window) -> Box | None:
    """Return the box of the largest ellipse in the window's hole, in the photo's coordinates."""
    target = window.target
    step = max(1, max(target.shape) // (2 * SIDE))
    hole = window.coverage[::step, ::step]
    scale = SIDE / max(target.shape)
    best, found = 0.0, None
    for aspect in ASPECTS:
        shape = max(1, round(target.height * scale)), max(1, round(target.width * scale / aspect))
        small = np.pad(resize(hole, shape) > hole.max() // 2, 1)
        if aspect == 1 and _raggedness(small) > MOST_RAGGED:
            return None
        deep = depth(small)
        (ys, xs) = np.indices(small.shape) - (np.array(small.shape)[:, None, None] - 1) / 2
        place = np.unravel_index((deep - 0.02 * np.hypot(ys, xs)).argmax(), deep.shape)  # the middle wins a tie
        if (area := float(deep[place]) ** 2 * aspect) > 1.03 * best:
            pixel = np.divide(target.shape, shape)
            middle = (np.array(place) - 0.5) * pixel
            reach = max(deep[place] - 1.5, deep[place] / 2) * pixel
            corners = [*np.floor(middle - reach), *np.ceil(middle + reach)]
            best = area
            found = Box(*map(int, corners)).moved(target.top, target.left)
    return found


def ellipse(inner: Box, outer: Box, shape: tuple[int, int]) -> np.ndarray:
    """The ellipse that `inner` holds, in a picture of `outer` at `shape`."""
    ys, xs = (
        ((np.arange(count) + 0.5) * whole / count + start - mine) * 2 / length - 1
        for count, whole, start, mine, length in zip(shape, outer.shape, outer, inner, inner.shape, strict=False)
    )
    return ys[:, None] ** 2 + xs**2 < 1


def _raggedness(hole: np.ndarray) -> float:
    outlines, _ = cv2.findContours(hole.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    perimeter = sum(cv2.arcLength(outline, True) for outline in outlines if cv2.contourArea(outline) > 20)
    return perimeter**2 / (4 * math.pi * max(int(np.count_nonzero(hole)), 1))
