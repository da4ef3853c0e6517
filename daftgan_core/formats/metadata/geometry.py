"""What became of each place in a picture: where it is now, and whether it was filled over."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.orientation import upright_matrix
from daftgan_core.imaging.placement import UNMOVED, Placement

FILLED_SHARE = 0.5
"""A region is gone when this much of its middle was filled."""


@dataclass(frozen=True)
class Move:
    """Metadata names places in the picture as it is stored, before its orientation is applied."""

    old: Box
    """The upright photo."""
    placement: Placement
    """Where that lies on the upright new canvas."""
    new: Box
    old_orientation: int
    new_orientation: int
    hole: Callable[[], np.ndarray]
    """Returns what was filled, over the new canvas."""

    @property
    def old_size(self) -> np.ndarray:
        """Stored width and height."""
        return np.array(self.old.shape if self.old_orientation > 4 else self.old.shape[::-1])

    @property
    def new_size(self) -> np.ndarray:
        return np.array(self.new.shape if self.new_orientation > 4 else self.new.shape[::-1])

    @property
    def moves(self) -> bool:
        return (self.old, self.placement, self.old_orientation) != (self.new, UNMOVED, self.new_orientation)

    @property
    def matrix(self) -> np.ndarray:
        """From old stored pixels, as x, y and 1, to new ones."""
        return np.linalg.inv(upright_matrix(self.new_orientation, *self.new_size)) @ self._to_canvas

    @property
    def _to_canvas(self) -> np.ndarray:
        return self.placement.matrix @ upright_matrix(self.old_orientation, *self.old_size)

    def pixels(self, points: np.ndarray) -> np.ndarray:
        """Move N x 2 points, in pixels."""
        return points @ self.matrix[:2, :2].T + self.matrix[:2, 2]

    def shares(self, points: np.ndarray) -> np.ndarray:
        """Move N x 2 points that are shares of the width and height."""
        return self.pixels(points * self.old_size) / self.new_size

    def filled_over(self, corners: np.ndarray) -> bool:
        """Whether the box between two old `corners`, as shares, is gone or cropped off.

        Its own corners are mostly background.
        """
        middle = (corners + (corners.mean(0) - corners) / 3) * self.old_size
        points = middle @ self._to_canvas[:2, :2].T + self._to_canvas[:2, 2]
        (left, top) = np.floor(points.min(0)).astype(int)
        (right, bottom) = np.floor(points.max(0)).astype(int) + 1
        box = Box(top, left, bottom, right) & self.new
        return bool(not box.area or self.hole()[box.slices].mean() >= FILLED_SHARE)
