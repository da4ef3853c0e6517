"""Start a layout from large pieces of the subject. From a smooth one, the search drifts to the smoothest patches.

Each function changes the `layout` in its `hole`, as far as `wanted` says. `label` is 1 on the subject.
"""

import cv2
import numpy as np

from daftgan_core.detail.dyeing import typical
from daftgan_core.detail.symmetry import Symmetry
from daftgan_core.imaging.filters import blur, depth, local_mean

MOST_PIECES = 8
RIM = 0.1
"""This share of the hole's depth is left to continue what is beside it."""


def from_symmetries(
    layout: np.ndarray, hole: np.ndarray, label: np.ndarray, wanted: np.ndarray, symmetries: list[Symmetry], step: int
) -> None:
    """Lay the two best copies over it, with their own outlines where those are near the guide's."""
    known = np.dstack([layout, label, ~hole])
    wanted = wanted * (4 * blur(label, 2)).clip(0, 1)
    for symmetry in symmetries[:2]:
        copy = symmetry.moved(known, step)
        share = wanted * (2 * blur(copy[..., -1], 1) - 1).clip(0, 1) * copy[..., -1]
        share *= (1.5 - 3 * np.abs(blur(copy[..., -2] - label, 3))).clip(0, 1)
        layout += share[..., None] * (copy[..., :-2] - layout)
        wanted -= share


def from_commonest_texture(layout: np.ndarray, hole: np.ndarray, label: np.ndarray, wanted: np.ndarray) -> None:
    """Quilt it from the best-textured part that has the subject's commonest colour, so that it is all of a piece."""
    subject = ~hole & (label > 0.9)
    if not subject.any():
        return
    donor = subject & (typical(layout[..., :-2], subject) > 0.5)
    donor &= depth(donor) > min(2, depth(donor).max() / 2)
    if not donor.any():
        return
    texture = local_mean(np.minimum(layout[..., -1:], np.percentile(layout[donor, -1], 85)), donor, 2)[..., 0]
    worth = (donor * np.minimum(texture / (np.percentile(texture[donor], 85) + 1e-6) + 1e-3, 1) ** 3).astype(np.float32)
    original = layout.copy()
    inward = depth(hole)
    left = (wanted * label * (inward / (RIM * inward.max() + 0.5) - 0.5).clip(0, 1)).astype(np.float32)
    layout += left[..., None] * (np.average(original[donor], 0, worth[donor]) - layout)
    for _ in range(MOST_PIECES):
        x, y, width, height = cv2.boundingRect((left > 0.5).view(np.uint8))
        if not width:
            break
        part = np.s_[y : y + height, x : x + width]
        margins = ((height, height), (width, width))
        gains = cv2.matchTemplate(np.pad(worth, margins), left[part], cv2.TM_CCORR)
        top, start = np.unravel_index(gains.argmax(), gains.shape)
        source = np.s_[top : top + height, start : start + width]
        good = np.pad(worth, margins)[source] > 0.5 * worth.max()
        share = left[part] * good
        layout[part] += share[..., None] * (np.pad(original, (*margins, (0, 0)))[source] - layout[part])
        left[part] -= share
