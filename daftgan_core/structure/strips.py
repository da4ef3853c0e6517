"""Carrying the hole's border inward along rails, so that edges go on exactly as they came.

The photo is resampled so that each rail is a row. A row is carried in from its start, from its end, or from both.
"""

from typing import NamedTuple

import cv2
import numpy as np

from daftgan_core.imaging.filters import dilate, remapped
from daftgan_core.structure.homographies import moved
from daftgan_core.structure.miniature import Miniature, grey_of
from daftgan_core.structure.rails import Rails
from daftgan_core.structure.tuning import TUNING

START, END, BOTH = SIDES = range(3)
NEVER = 1e4
"""The distance to the border on a rail that has none."""
NEAR = 0.6 ** np.arange(5, dtype=np.float32)
FAR = 0.9 ** np.arange(20, dtype=np.float32)
"""The weights of the columns beyond the border: in its colour, and in judging how steady that is."""


class Carried(NamedTuple):
    """Each array has a row for each rail. Differences are in levels of a byte."""

    colours: np.ndarray
    edge: np.ndarray
    """The step from one rail to the next, as far as it keeps on along them."""
    change: np.ndarray
    """How much the photo changes along the rail, outside the hole."""
    distance: np.ndarray
    """In columns, from the border that it comes from."""
    gap: np.ndarray
    """How much the far border disagrees."""


class Strip:
    """The rails that cross a miniature's hole. A row or a column is one of its pixels."""

    def __init__(self, small: Miniature, rails: Rails) -> None:
        self.rails = rails
        self._pixel = np.float32(small.to_photo[0, 0])
        outlines = cv2.findContours(small.hole.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
        outline = rails.coordinates(moved(small.to_photo, np.concatenate(outlines)[:, 0])) / self._pixel
        margin = np.array([len(FAR), 8])
        self._origin = np.float32(outline.min(0) - margin)
        width, height = (np.ptp(outline, axis=0) + 2 * margin).astype(int) + 1
        self._grid = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
        places = cv2.perspectiveTransform(self.in_photo(self._grid), np.linalg.inv(small.to_photo))
        colours = remapped(small.colours, places, cv2.INTER_LINEAR)
        # The hole is widened, so that what is carried can be checked against its border.
        known = cv2.remap((~dilate(~small.known, 1)).view(np.uint8), places, None, cv2.INTER_NEAREST).view(bool)
        start = self._from_start(colours, known)
        backward = self._from_start(colours[:, ::-1], known[:, ::-1])
        end = Carried(*(np.ascontiguousarray(each[:, ::-1]) for each in backward))
        both = self._from_both(start, end)
        # The nearer one side comes to the other, the more it matters that they differ.
        span = start.distance + end.distance + 1e-3
        gap = both.gap * (span < NEVER)
        self.sides = *(side._replace(gap=gap * (side.distance / span) ** 2) for side in (start, end)), both

    def places(self, points: np.ndarray) -> np.ndarray:
        """From points of the photo to columns and rows."""
        return np.asarray(self.rails.coordinates(points) / self._pixel - self._origin, np.float32)

    def in_photo(self, places: np.ndarray) -> np.ndarray:
        return np.asarray(self.rails.points((places + self._origin) * self._pixel), np.float32)

    def _from_start(self, colours: np.ndarray, known: np.ndarray) -> Carried:
        weight = known.astype(np.float32)
        near, far = _behind(colours, weight, NEAR), _behind(colours, weight, FAR)
        variance = grey_of(_behind(colours**2, weight, FAR) - far**2 + (far - near) ** 2)
        unseen = 1 - _summed(weight, FAR) / FAR.sum()
        change = _root(variance) + TUNING.unseen_change * unseen**2

        # An edge has the same step all along, and texture does not.
        inner = cv2.erode(weight, np.ones((3, 1)))
        steps = cv2.Sobel(colours, -1, 0, 1, ksize=1)
        usual = _behind(steps, inner, FAR)
        steady = np.minimum(grey_of(usual**2), 2 * grey_of(usual * _behind(steps, inner, NEAR)))
        wavering = grey_of(_behind(steps**2, inner, FAR) - usual**2)
        edge = np.maximum(_root(steady) - TUNING.wavering * _root(wavering), 0) * (2 - 4 * unseen).clip(0, 1)

        columns = np.arange(known.shape[1])
        last = np.maximum.accumulate(np.where(known, columns, -1), 1)
        borders = np.maximum(last, 0) + np.arange(len(known))[:, None] * known.shape[1]
        near, edge, change = (x.reshape(known.size, *x.shape[2:]).take(borders, 0) for x in (near, edge, change))
        distance = np.where(last < 0, NEVER, columns - last).astype(np.float32)
        return Carried(near, edge * (distance < TUNING.longest_edge * TUNING.depth), change, distance, 0 * distance)

    def _from_both(self, start: Carried, end: Carried) -> Carried:
        """The rails are never quite true, so the two sides are first slid across them to meet: optical flow in 1D."""
        span = start.distance + end.distance + 1e-3
        share = start.distance / span
        slip = np.zeros_like(span)

        def met(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            places = [np.dstack([self._grid[..., 0], self._grid[..., 1] + part * slip]) for part in (-share, 1 - share)]
            return remapped(first, places[0]), remapped(second, places[1])

        greys = [grey_of(side.colours) for side in (start, end)]
        for sigma in (1.2, 0.8):
            first, second = (np.gradient(_across(grey, sigma), axis=0) for grey in met(*greys))
            slope = np.gradient(first + second, axis=0) / 2
            firmness = _across(slope**2 + 0.2 * (first - second) ** 2 / sigma**2, 3 * sigma) + 0.3 / sigma**4
            slip += _across(slope * (first - second), 3 * sigma) / firmness
            slip = slip.clip(-TUNING.most_slip, TUNING.most_slip)
        self.slip, self.share = slip, share
        """How many rows apart the two ends of a rail are, and how far each place is from the start to the end."""
        first, second = met(start.colours, end.colours)
        edges = met(start.edge, end.edge)
        return Carried(
            first + share[..., None] * (second - first),
            np.minimum(edges[0] + share * (edges[1] - edges[0]), 3 * np.minimum(*edges)),
            np.minimum(start.change, end.change),
            np.where(span < NEVER, start.distance * end.distance / span, NEVER),
            grey_of(np.abs(first - second)),
        )


def _summed(values: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    return cv2.filter2D(values, -1, kernel[None, ::-1], anchor=(len(kernel) - 1, 0))


def _behind(values: np.ndarray, weight: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    """The mean of each column and those before it, by `kernel`."""
    return np.asarray(_summed(values * weight[..., None], kernel) / (_summed(weight, kernel)[..., None] + 1e-6))


def _across(values: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(values, (1, 0), 0, sigmaY=sigma)


def _root(squares: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum(squares, 0))
