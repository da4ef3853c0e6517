"""A window reduced until its hole has a set depth, so that work on it does not grow with the photo."""

from dataclasses import dataclass

import cv2
import numpy as np

from daftgan_core.detail.working import Working
from daftgan_core.imaging.filters import reduced_mask, resize, spread
from daftgan_core.imaging.window import Window
from daftgan_core.structure.homographies import placing, resizing

MOST_PIXELS = 200_000


@dataclass(frozen=True, eq=False)
class Miniature:
    colours: np.ndarray
    """H x W x 3, with white at 255. It is continued smoothly where it is not known."""
    known: np.ndarray
    usable: np.ndarray
    """What may be copied."""
    hole: np.ndarray
    """The window's own."""
    depth: float
    to_photo: np.ndarray
    """From its pixels to the photo's."""


def miniature(window: Window, working: Working, depth: float) -> Miniature:
    scale = min(1, depth / window.thickness, (MOST_PIXELS / window.box.area) ** 0.5)
    shape = window.box.shape_at(scale)
    step = max(1, round(0.25 / scale))
    pixels = np.ascontiguousarray(window.pixels[::step, ::step])
    colours = working.appearance(resize(working.encode(pixels), shape))
    known = ~reduced_mask(window.hole, shape, step)
    usable = known if window.source is None else known & ~reduced_mask(~window.source, shape, step)
    if window.has_alpha and not working.has_alpha:
        usable = usable & ~reduced_mask(window.pixels[..., -1] <= 0, shape, step)
    hole = reduced_mask(window.own, shape, step)
    to_photo = placing(window.box.left, window.box.top) @ resizing(shape, window.box.shape)
    return Miniature(spread(colours, known), known, usable, hole, window.thickness * scale, to_photo)


def grey_of(colours: np.ndarray) -> np.ndarray:
    return cv2.transform(colours, np.full((1, 3), 1 / 3, np.float32))
