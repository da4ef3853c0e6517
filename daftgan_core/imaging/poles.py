"""The floor or the sky of a 360-degree panorama, as an ordinary camera that looked straight at it would show it."""

from dataclasses import dataclass

import cv2
import numpy as np

from daftgan_core.imaging.filters import remapped
from daftgan_core.imaging.geometry import Box

WIDEST = np.radians(70)
"""The view reaches no further than this from the pole."""


@dataclass(frozen=True)
class PoleCamera:
    """A pixel at the middle of its view spans one row of the panorama."""

    panorama: Box
    down: bool
    radius: int

    @classmethod
    def showing(cls, panorama: Box, down: bool, rows: int, times: float) -> "PoleCamera":
        """Its view is `times` as wide as the `rows` nearest to the pole, if it can be."""
        focal = panorama.height / np.pi
        return cls(panorama, down, round(focal * min(times * np.tan(rows / focal), np.tan(WIDEST))))

    @property
    def view(self) -> Box:
        return Box(0, 0, 2 * self.radius, 2 * self.radius)

    @property
    def band(self) -> Box:
        """The rows of the panorama that it shows, out to its corners."""
        height, width = self.panorama.shape
        rows = min(int(np.arctan(2**0.5 * self.radius * np.pi / height) * height / np.pi) + 4, height)
        return Box(height - rows, 0, height, width) if self.down else Box(0, 0, rows, width)

    def seen(self, band: np.ndarray, box: Box, how: int) -> np.ndarray:
        """Return `box` of the view, from a picture of the `band`."""
        height, width = self.panorama.shape
        ys, xs = (places + np.float32(0.5 - self.radius) for places in np.mgrid[box.slices].astype(np.float32))
        distance, turn = cv2.cartToPolar(xs, -ys if self.down else ys)
        rows = np.arctan(distance * (np.pi / height)) * (height / np.pi) - 0.5
        places = np.dstack([turn * (width / 2 / np.pi) + 1.5, len(band) - 1 - rows if self.down else rows])
        return remapped(np.hstack([band[:, -2:], band, band[:, :3]]), places, how)

    def unseen(self, picture: np.ndarray, box: Box, part: Box, how: int) -> np.ndarray:
        """Return `part` of the panorama, from a `picture` of `box` of the view."""
        height, width = self.panorama.shape
        ys, xs = (places + 0.5 for places in np.ogrid[part.slices])
        distance = np.tan((height - ys if self.down else ys) * np.pi / height) * height / np.pi
        turn = xs * 2 * np.pi / width
        right, down = distance * np.cos(turn), distance * np.sin(-turn if self.down else turn)
        places = np.dstack([right - box.left, down - box.top]) + self.radius - 0.5
        return remapped(picture, places.astype(np.float32), how)
