"""How good a warped copy is likely to be inside the hole, from how well it would have predicted the ring around it."""

from typing import NamedTuple

import cv2
import numpy as np

from daftgan_core.detail.bridges import bridged
from daftgan_core.imaging.filters import blur, depth, resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.structure.homographies import distortion, placing, warped
from daftgan_core.structure.miniature import Miniature, grey_of
from daftgan_core.structure.tuning import TUNING
from daftgan_core.tasks import Control

MISFIT_CELL = 4
"""Misfits are averaged in squares of this side."""
UNUSABLE = 9.0
_CROSS = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]], np.float32)


class Verdict(NamedTuple):
    """Each array has a row for each pixel of the hole."""

    colours: np.ndarray
    misfit: np.ndarray
    """`UNUSABLE` where it has no source."""
    border: np.ndarray
    """The summed misfit at the pixel's known neighbours."""


class Judge:
    def __init__(self, small: Miniature) -> None:
        self.box = Box.around(small.hole).grown(int(2 * small.depth)) & Box.of(small.hole)
        self.hole = np.ascontiguousarray(small.hole[self.box.slices])
        self._depth = small.depth
        self._places = np.flatnonzero(self.hole)
        self._cells = tuple(-(-side // MISFIT_CELL) for side in self.box.shape)
        self._photo = np.ascontiguousarray(small.colours[self.box.slices])
        self._known = small.known[self.box.slices].astype(np.float32)
        self._ring = self._known * np.exp(-depth(~self.hole) / (1.5 * small.depth))
        self._total = self._around(self._ring) + 1e-9
        self._edges = _edges(self._photo)
        mean = self._enlarged(self._around(self._photo * self._ring[..., None]) / self._total[..., None])
        spread = grey_of(np.abs(self._photo - mean)) + TUNING.edge_weight * self._edges
        self._contrast = self._around(spread * self._ring) / self._total + TUNING.contrast_floor
        self.contrast = self._in_hole(self._enlarged(self._contrast))
        doubt = bridged(self._photo, small.known[self.box.slices], Control(threads=1))[1]
        self.doubt = (
            self._in_hole(
                blur(np.sqrt(doubt), small.depth / 3) / (blur(self.hole.astype(np.float32), small.depth / 3) + 1e-6)
            )
            / self.contrast
        )
        """How far straight lines across the hole disagree, as a misfit. Where they do, the patch search does badly."""
        self.neighbours = self._in_hole(cv2.filter2D(self._known, -1, _CROSS))
        """How many known ones each pixel has."""

    def judge(self, source: np.ndarray, warp: np.ndarray) -> Verdict:
        """`source` has three colours, and 1 where it may be used."""
        copy = warped(source, warp @ placing(self.box.left, self.box.top), self.box.shape)
        colours = np.ascontiguousarray(copy[..., :3])
        valid = (copy[..., 3] > 0.99).view(np.uint8)
        seen = self._ring * valid
        gap = self._photo - colours
        difference = grey_of(np.abs(gap))
        inner = seen * cv2.erode(valid, np.ones((3, 3), np.uint8))
        errors = difference * seen + TUNING.edge_weight * _edges(gap) * inner
        error, weight, own_edges, edges = cv2.split(
            self._around(cv2.merge([errors, seen, _edges(colours) * inner, self._edges * inner]))
        )
        unseen = 0.25 * np.maximum(self._total - weight, 0)
        misfit = (error / self._contrast + TUNING.unseen * unseen) / (weight + unseen + 1e-12)
        # A blank source has small errors, and must not win by that.
        floor = weight * TUNING.contrast_floor + 1e-9
        misfit /= 0.5 + 0.5 * np.minimum((own_edges + floor) / (edges + floor), 1)
        misfit = np.where(self._in_hole(valid), self._in_hole(self._enlarged(misfit)), UNUSABLE)
        y, x = divmod(self._places[misfit.argmin()], self.box.width)
        misfit += distortion(warp[None], placing(self.box.left + x, self.box.top + y, 1.6 * self._depth))[0]
        border = self._in_hole(cv2.filter2D(difference * self._known * valid, -1, _CROSS)) / self.contrast
        border += 0.5 * self._in_hole(cv2.filter2D(self._known * (1 - valid), -1, _CROSS))
        return Verdict(self._in_hole(colours), np.minimum(misfit, UNUSABLE), border)

    def _around(self, values: np.ndarray) -> np.ndarray:
        """In cells: a weighted sum with long tails, so that the nearest values count most at any depth."""
        cells = resize(values, self._cells)
        blurs = [blur(cells, reach * self._depth / MISFIT_CELL) for reach in TUNING.reaches]
        return np.asarray(sum(TUNING.reach_falloff**n * each for n, each in enumerate(blurs)))

    def _enlarged(self, cells: np.ndarray) -> np.ndarray:
        return resize(cells, self.box.shape)

    def _in_hole(self, values: np.ndarray) -> np.ndarray:
        return values.reshape(-1, *values.shape[2:]).take(self._places, 0)


def _edges(colours: np.ndarray) -> np.ndarray:
    grey = grey_of(colours)
    return np.asarray(np.abs(cv2.Sobel(grey, -1, 1, 0, ksize=1)) + np.abs(cv2.Sobel(grey, -1, 0, 1, ksize=1)))
