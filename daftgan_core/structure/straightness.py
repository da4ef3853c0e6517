"""A quick look at whether a hole's surroundings are built or grown. Only the first are worth searching for repeats."""

import cv2
import numpy as np

from daftgan_core.imaging.filters import blur, depth, dilate, reduced_mask, resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.window import Window

DEPTH = 32
"""The hole's depth, in pixels of the picture that is looked at."""
TENSOR_CELL = 8
FAINT = 40


def straightness(window: Window) -> float:
    """From 0 to 1: how much of the ring around the hole has edges that keep to a few exact directions."""
    box = window.inner.grown(round(3 * window.thickness)) & Box.of(window.hole)
    scale = min(1, DEPTH / window.thickness, 320 / box.area**0.5)
    cells = box.shape_at(scale / TENSOR_CELL)
    shape = (TENSOR_CELL * cells[0], TENSOR_CELL * cells[1])
    step = max(1, int(0.6 / scale))
    grey = resize(window.grey(box, step), shape)
    hole = reduced_mask(window.hole[box.slices], shape, step)
    known = (~dilate(hole, 2)).astype(np.float32)
    grey = blur(grey, 0.7) - cv2.blur(grey * known, (9, 9)) / (cv2.blur(known, (9, 9)) + 1e-6)  # a ramp is no edge
    steepness, angle = cv2.cartToPolar(cv2.Scharr(grey, -1, 1, 0), cv2.Scharr(grey, -1, 0, 1))
    strength = steepness / (steepness + FAINT) * known
    share = resize(known, cells)
    # High multiples of the angle add up only where it is steady. Edges at right angles agree in these.
    steady = np.zeros(cells, np.float32)
    for multiple in (4, 6, 8):
        parts = cv2.polarToCart(np.asarray(strength, np.float32), np.asarray(multiple * angle, np.float32))
        steady += np.hypot(*(blur(resize(part, cells), 1.2) for part in parts))
    weight = share * np.exp(-depth(share > 0.1).clip(0, 1e3) * TENSOR_CELL / (1.5 * window.thickness * scale))
    return float((steady / 3 / (blur(share, 1.2) + 1e-6) * weight).sum() / (weight.sum() + 1e-6))
