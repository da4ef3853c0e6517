"""Mirrored and turned copies of a window, as further sources. A flower's hidden half is like the other."""

from typing import NamedTuple

import cv2
import numpy as np

from daftgan_core.detail.pyramid import unusable_patches
from daftgan_core.detail.tuning import TUNING
from daftgan_core.imaging.filters import depth, dilate
from daftgan_core.imaging.geometry import Box
from daftgan_core.kernels.levels import PATCH, Level

_ALL = [np.diag(signs)[::order] for order in (1, -1) for signs in ((1, 1), (-1, 1), (1, -1), (-1, -1))]
TURNS = _ALL[1:]
"""Of x and y. Only mirrors and quarter turns, which move pixels without blurring them."""


class Symmetry(NamedTuple):
    turn: np.ndarray
    shift: np.ndarray
    """In pixels of the window."""

    def moved(self, picture: np.ndarray, step: int) -> np.ndarray:
        """Return the copy of a `picture` of the window whose pixels are `step` of the window's."""
        shift = np.rint((self.shift + (self.turn.sum(1) - 1) * (step - 1) / 2) / step)
        return _moved(picture, self.turn, shift, picture.shape[:2])


def find_symmetries(colours: np.ndarray, focus: np.ndarray, hole: np.ndarray, dyed: bool) -> list[Symmetry]:
    """Return the ways to lay a small picture on itself that best bring its visible `focus` over the hidden part.

    For a part that is to be `dyed`, covering all of it matters more than fitting its border.
    """
    hidden = focus * hole
    around = ~hole * np.exp(-depth(~hole) / 8) * (focus + 0.3)
    if hidden.sum() < 4 or around.sum() < 4:
        return []
    moments = cv2.moments(focus**2)
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    reach = max(hole.shape) // 8
    # Colours are compared around the hole, and the focus everywhere.
    known = (~hole).astype(np.float32)
    picture = np.dstack([colours[..., :3] / 64 * known[..., None], 2 * focus, known])
    found = []
    weight = (around / around.sum()).astype(np.float32)
    for turn in TURNS:
        shift = np.rint(centre - turn @ centre)
        moved = _moved(picture, turn, shift + reach, (hole.shape[0] + 2 * reach, hole.shape[1] + 2 * reach))
        seen = moved[..., -1].copy()
        overlap = _correlate(seen, weight)
        error = _correlate(np.square(moved[..., :-1]).sum(2) * seen, weight)
        error += _correlate(seen, weight * np.square(picture[..., :-1]).sum(2))
        error -= 2 * sum(_correlate(moved[..., n] * seen, weight * picture[..., n]) for n in range(4))
        covered = _correlate(seen * moved[..., 3] / 2, hidden / hidden.sum())
        costs = (error + 0.3) / (overlap + 0.1) / (covered + 0.05) ** (2 if dyed else 0.5)
        costs *= 1 if turn[1, 1] == 1 else 1.15  # light comes from above
        best = np.unravel_index(costs.argmin(), costs.shape)
        found.append((float(costs[best]), Symmetry(turn, shift + reach - best[::-1])))
    return [symmetry for _, symmetry in sorted(found, key=lambda pair: pair[0])[: TUNING.symmetries]]


def with_copies(level: Level, focus: np.ndarray, symmetries: list[Symmetry], step: int) -> Level:
    """Stack the copies below a level whose pixels are `step` of the window's."""
    shape = level.hole.shape
    kernel = np.ones((PATCH, PATCH), np.uint8)
    copyable = cv2.dilate((~level.unusable).view(np.uint8), kernel, anchor=(PATCH - 1, PATCH - 1))
    copyable = copyable * dilate(focus, PATCH // 2)
    images, unusable = [level.image], [level.unusable]
    for symmetry in symmetries:
        images.append(symmetry.moved(level.image, step))
        unusable.append(unusable_patches(symmetry.moved(copyable, step) == 0, None))
    hole = np.pad(level.hole, ((0, len(symmetries) * shape[0]), (0, 0)))
    return Level(np.vstack(images), level.matrix, hole, np.vstack(unusable), sheets=len(images))


def _moved(picture: np.ndarray, turn: np.ndarray, shift: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Turn `picture` about its first pixel and shift it, onto a canvas of zeros."""
    turned = picture if turn[0, 0] else picture.swapaxes(0, 1)
    across, down = turn.sum(1)
    turned = turned[::down, ::across]
    top, left = (
        int(at) - (sign < 0) * (side - 1)
        for at, sign, side in zip(shift[::-1], (down, across), turned.shape, strict=False)
    )
    canvas = np.zeros((*shape, *picture.shape[2:]), picture.dtype)
    placed = Box.of(turned, top, left)
    shared = placed & Box.of(canvas)
    if shared.area:
        canvas[shared.slices] = turned[shared.within(placed)]
    return canvas


def _correlate(larger: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return cv2.matchTemplate(larger.astype(np.float32), weights.astype(np.float32), cv2.TM_CCORR)
