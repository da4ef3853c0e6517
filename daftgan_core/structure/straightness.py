"""A quick look at whether a hole's surroundings are built or grown. Only the first are worth searching for repeats."""

from typing import NamedTuple

import cv2
import numpy as np

from daftgan_core.imaging.filters import blur, depth, dilate, reduced_mask, resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.window import Window
from daftgan_core.structure.tuning import TUNING

DEPTH = 32
"""The hole's depth, in pixels of the picture that is looked at."""
TENSOR_CELL = 8
FAINT = 40
"""A gradient of this size counts half, in the units of Scharr's filter."""


class Straightness(NamedTuple):
    """Both are from 0 to 1."""

    around: float
    """How much of the ring around the hole has edges that keep to a few exact directions."""
    at_best: float
    """How much one direction rules where it does most, beside the hole. A horizon alone makes this high."""

    @property
    def trust(self) -> float:
        """From 0 among grown things, where an edge may wander, to 1 among built ones."""
        by_all = np.interp(self.around, TUNING.trusted_straightness, (0, 1))
        return float(max(by_all, np.interp(self.at_best, TUNING.trusted_ruling, (0, 1))))


def straightness(window: Window) -> Straightness:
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
    steady = sum(_in_step(strength, multiple * angle, cells, 1.2) for multiple in (4, 6, 8)) / 3
    away = depth(share > 0.1).clip(0, 1e3) * TENSOR_CELL / (window.thickness * scale)
    weight = share * np.exp(-away / 1.5)
    energy = np.square(steepness) * known
    ruling = _in_step(energy, 8 * angle, cells, 2) / (blur(resize(energy, cells), 2) + FAINT**2)
    around = (steady / (blur(share, 1.2) + 1e-6) * weight).sum() / (weight.sum() + 1e-6)
    return Straightness(float(around), float(ruling[(away > 0) & (away < 0.6)].max(initial=0)))


def _in_step(strength: np.ndarray, phase: np.ndarray, cells: tuple[int, int], sigma: float) -> np.ndarray:
    parts = cv2.polarToCart(np.asarray(strength, np.float32), np.asarray(phase, np.float32))
    return np.hypot(*(blur(resize(part, cells), sigma) for part in parts))
