"""Whether someone is inside a vehicle or behind a window, and so is no passer-by."""

import cv2
import numpy as np

from daftgan_core.imaging.filters import resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.masks import grown
from daftgan_core.selection.things.found import Detection, Found, mask_of, share_inside
from daftgan_core.selection.things.kinds import ENCLOSING

SURROUNDED = 0.6
"""A vehicle takes up this share of what lies around a passenger, both above and below."""
BUST = 2.0
"""Someone whose legs are hidden is at most this many times as tall as wide."""
HEIGHT = 44
"""Theirs, in the picture in which a window's frame is sought."""
TILT = 0.4
"""The most that its sides slope."""


def may_sit_in(person: Detection, vehicle: Detection) -> bool:
    """Someone who stands in front of a vehicle reaches down to its wheels."""
    windows = vehicle.box._replace(bottom=vehicle.box.bottom - vehicle.box.height // 5)
    return vehicle.kind in ENCLOSING and vehicle.is_sure and share_inside(person.box, windows) > 0.95


def sits_in(person: Found, vehicle: Found) -> bool:
    """Someone beyond a bonnet is in the car's box too, but the car does not surround them."""
    ring = person.box.grown(max(person.box.shape) // 4)
    around = ~grown(mask_of([person], ring), 2)
    body = mask_of([vehicle], ring) & around
    halves = np.s_[: ring.height // 2], np.s_[ring.height // 2 :]
    return all(body[half].sum() > SURROUNDED * around[half].sum() for half in halves)


def is_behind_a_window(rgb: np.ndarray, person: Box) -> bool:
    """A sill cuts them off, and straight edges rise from it on both sides and close above their head."""
    if person.height > BUST * person.width:
        return False
    view = person.grown(3 * person.height) & Box.of(rgb)
    scale = HEIGHT / person.height
    grey = cv2.cvtColor(resize(rgb[view.slices], view.shape_at(scale), cv2.INTER_CUBIC), cv2.COLOR_RGB2GRAY)
    lines = cv2.createLineSegmentDetector().detect(grey)[0]
    if lines is None:
        return False
    top, left, bottom, right = np.multiply(person.moved(-view.top, -view.left), scale)
    x, y = np.sort(lines.reshape(-1, 2, 2), 1).transpose(2, 1, 0)  # each has the lower and the higher of every line
    spans_them = np.minimum(x[1], right) - np.maximum(x[0], left) > 0.55 * (right - left)
    upper, lower = y[:, spans_them & (y[1] - y[0] < TILT * (x[1] - x[0]))]
    has_sill = ((upper < bottom + 0.2 * HEIGHT) & (lower > bottom - 0.15 * HEIGHT)).any()
    has_head = (upper < top + 0.1 * HEIGHT).any()
    rises_from_sill = (np.abs(y[1] - bottom) < 0.4 * HEIGHT) & (y[0] < top + 0.45 * HEIGHT) & (y[1] - y[0] > HEIGHT / 2)
    upright = x.mean(0)[rises_from_sill & (x[1] - x[0] < TILT * (y[1] - y[0]))]
    middle = (left + right) / 2
    return bool(has_sill and has_head and (upright < middle).any() and (upright > middle).any())
