"""Running the shipped networks that mark pixels. OpenCV runs them, so torch is not loaded."""

import threading
from dataclasses import replace
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from daftgan_core.imaging.geometry import Box
from daftgan_core.inference.control import Control

STRIDE = 16
"""The networks take pictures whose sides are multiples of this."""
TILE = 464
MARGIN = 24
MOST_THREADS = 4
"""Each holds a tile's features, which take about 30 MB."""
STEPS = 8
"""Log odds are kept in a signed byte, with this many steps to the unit."""


class Marker:
    def __init__(self, weights: Path) -> None:
        self._weights = np.fromfile(weights, np.uint8)  # OpenCV cannot open every path on Windows
        self._own = threading.local()

    def odds(self, rgb: np.ndarray, control: Control) -> np.ndarray:
        """The log odds that each pixel of an 8-bit picture is marked, as int8 in `STEPS`. It may have one channel."""
        whole = Box.of(rgb)
        odds = np.empty(whole.shape, np.int8)

        def look(tile: Box) -> None:
            seen = tile.grown(MARGIN) & whole
            odds[tile.slices] = self._run(rgb[seen.slices])[tile.within(seen)]

        corners = product(range(0, whole.height, TILE), range(0, whole.width, TILE))
        tiles = [Box(0, 0, TILE, TILE).moved(*corner) & whole for corner in corners]
        few = replace(control, threads=min(control.threads, MOST_THREADS))
        for done, _ in enumerate(few.ahead(look, tiles, 6 * MOST_THREADS), 1):
            control.reached(done / len(tiles))
        return odds

    def _run(self, rgb: np.ndarray) -> np.ndarray:
        if not hasattr(self._own, "network"):
            self._own.network = cv2.dnn.readNetFromONNX(self._weights)
        height, width = rgb.shape[:2]
        padded = cv2.copyMakeBorder(rgb, 0, -height % STRIDE, 0, -width % STRIDE, cv2.BORDER_REPLICATE)
        planes = np.empty((1, 3, *padded.shape[:2]), np.float32)
        planes[0] = np.atleast_3d(padded).transpose(2, 0, 1)
        self._own.network.setInput(planes)
        return np.asarray(np.rint(self._own.network.forward()[0, 0] * STEPS).clip(-127, 127))
