"""Many small windows side by side in one, so that they are filled at the cost of their area and not of their number."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.window import Window
from daftgan_core.kernels.levels import PATCH

SHEET = Box(0, 0, 384, 512)


def fits(window: Window) -> bool:
    """At the photo's edge it does not, since the next window would pass for the hole's surroundings."""
    around = window.target.grown(PATCH)
    return (around & window.box) == around and not window.has_alpha and max(window.box.shape) <= SHEET.width // 2


def joined(windows: Sequence[Window], places: Sequence[Box]) -> Window:
    first = windows[0]
    box = Box(0, 0, *np.max(places, 0)[2:].tolist())
    # Black between the windows would darken a wire that runs out of one.
    pixels = np.tile(first.sample(4)[0], (*box.shape, 1))
    hole, source = np.zeros((2, *box.shape), bool)
    coverage = np.zeros(box.shape, np.uint8)
    for window, place in zip(windows, places, strict=True):
        pixels[place.slices] = window.pixels
        hole[place.slices] = window.hole
        source[place.slices] = True if window.source is None else window.source
        coverage[place.slices][window.inner.slices] = window.coverage
    return replace(first, box=box, pixels=pixels, hole=hole, target=box, coverage=coverage, nearby=box, source=source)
