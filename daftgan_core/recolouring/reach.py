"""Geodesic distance: how much edge must be crossed to get from some pixels to each of the others."""

import cv2
import numpy as np

from daftgan_core.recolouring.tones import DARK, brightness, length, tint

FREE_STEP = 0.008, 0.05
"""A step between neighbours is free if those around it are as large, as in grain or shading: at least, and at most."""
ROUNDS = 2
"""A way can turn twice in each."""


class Edges:
    def __init__(self, planes: np.ndarray) -> None:
        """A change of tint counts for more than one of light."""
        light = np.log(np.maximum(brightness(planes), 0) + 2 * DARK)
        features = np.concatenate([2 * tint(planes), 0.5 * light[None]])
        self._down = _travelled(features)
        self._across = _travelled(np.ascontiguousarray(features.transpose(0, 2, 1)))

    def cost_from(self, starts: np.ndarray) -> np.ndarray:
        cost = np.where(starts, np.float32(0), np.float32(100))
        for _ in range(ROUNDS):
            cost = cv2.transpose(_swept(cv2.transpose(_swept(cost, self._down)), self._across))
        return cost


def _travelled(features: np.ndarray) -> np.ndarray:
    """The cost of going down each column from its top."""
    steps = length(np.diff(features, axis=1, prepend=features[:, :1]))
    least, most = FREE_STEP
    free = np.minimum(least + 1.2 * cv2.blur(steps, (1, 11)), most)
    return np.asarray(np.maximum(steps - free, 0).cumsum(0))


def _swept(cost: np.ndarray, travelled: np.ndarray) -> np.ndarray:
    """Carry the costs down and up every column. With the steps summed, that is a running minimum."""
    down = np.minimum.accumulate(cost - travelled) + travelled
    up = np.minimum.accumulate((cost + travelled)[::-1])[::-1] - travelled
    return np.minimum(down, up)
