"""How good a warped copy is likely to be inside the hole, from how well it would have predicted the ring around it."""

from typing import NamedTuple

import cv2
import numpy as np

from daftgan_core.detail.bridges import bridged
from daftgan_core.imaging.filters import blur, depth, local_mean, resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.inference.control import Control
from daftgan_core.structure.homographies import distortion, placing, warped
from daftgan_core.structure.miniature import Miniature, grey_of
from daftgan_core.structure.tuning import TUNING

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
        self.depth = small.depth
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
        self.contrast = self.in_hole(self._enlarged(self._contrast))
        inner = self._ring * (depth(self._known > 0) > 1.5)
        busy = self._around(inner * np.tanh(np.square(self._edges / TUNING.busy))) / (self._around(inner) + 1e-9)
        self.busy = self.in_hole(self._enlarged(busy))
        """From 0 to 1: the share of the nearest surroundings that is detail, and not plain."""
        variance = bridged(self._photo, small.known[self.box.slices], Control(threads=1))[1]
        doubt = local_mean(np.sqrt(variance)[..., None], self.hole, small.depth / 3)[..., 0]
        self.doubt = self.in_hole(doubt) / self.contrast
        """How far straight lines across the hole disagree, as a misfit. Where they do, the patch search does badly."""
        self.neighbours = self.in_hole(cv2.filter2D(self._known, -1, _CROSS))
        """How many known ones each pixel has."""

    def judge_warp(self, source: np.ndarray, warp: np.ndarray) -> Verdict:
        """`source` has three colours, and 1 where it may be used."""
        copy = warped(source, warp @ placing(self.box.left, self.box.top), self.box.shape)
        colours = np.ascontiguousarray(copy[..., :3])
        valid = (copy[..., 3] > 0.99).view(np.uint8)
        seen = self._ring * valid
        gap = self._photo - colours
        shift = self._shift(gap, seen)
        gap -= 0.85 * shift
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
        misfit = np.where(self.in_hole(valid), self.in_hole(self._enlarged(misfit)), UNUSABLE)
        y, x = divmod(self._places[misfit.argmin()], self.box.width)
        misfit += distortion(warp[None], placing(self.box.left + x, self.box.top + y, 1.6 * self.depth))[0]
        return self.verdict(colours + shift, misfit, valid)

    def verdict(self, colours: np.ndarray, misfit: np.ndarray, valid: np.ndarray | int = 1) -> Verdict:
        """For a picture of the box, and its `misfit` in the hole."""
        gaps = np.where(valid, grey_of(np.abs(self._photo - colours)), 0) * self._known
        border = self.in_hole(cv2.filter2D(gaps, -1, _CROSS)) / self.contrast
        border += 0.5 * self.in_hole(cv2.filter2D(self._known * (1 - valid), -1, _CROSS))
        return Verdict(self.in_hole(colours), np.minimum(misfit, UNUSABLE), border)

    def _shift(self, gap: np.ndarray, seen: np.ndarray) -> np.ndarray:
        """The slow change of light between the photo and the copy."""
        sums = resize(cv2.merge([*(plane * seen for plane in cv2.split(gap)), seen]), self._cells)
        sums = blur(sums, self.depth / MISFIT_CELL) + 0.05 * blur(sums, 3 * self.depth / MISFIT_CELL)
        return self._enlarged((sums[..., :3] / (sums[..., 3:] + 1e-3)).clip(-TUNING.most_shift, TUNING.most_shift))

    def _around(self, values: np.ndarray) -> np.ndarray:
        """In cells: a weighted sum with long tails, so that the nearest values count most at any depth."""
        cells = resize(values, self._cells)
        blurs = [blur(cells, reach * self.depth / MISFIT_CELL) for reach in TUNING.reaches]
        return np.asarray(sum(TUNING.reach_falloff**n * each for n, each in enumerate(blurs)))

    def _enlarged(self, cells: np.ndarray) -> np.ndarray:
        return resize(cells, self.box.shape)

    def in_hole(self, values: np.ndarray) -> np.ndarray:
        return values.reshape(-1, *values.shape[2:]).take(self._places, 0)


def _edges(colours: np.ndarray) -> np.ndarray:
    grey = grey_of(colours)
    return np.asarray(np.abs(cv2.Sobel(grey, -1, 1, 0, ksize=1)) + np.abs(cv2.Sobel(grey, -1, 0, 1, ksize=1)))
