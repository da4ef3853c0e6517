"""The directions in which edges run into a hole. Each is a set of rails: lines or curves that lie side by side."""

from itertools import combinations
from typing import NamedTuple

import cv2
import numpy as np

from daftgan_core.imaging.filters import depth, reduced_mask, resize, spread
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.window import Window
from daftgan_core.structure.homographies import moved, placing, resizing
from daftgan_core.structure.tuning import TUNING

DEPTH = 44
"""The hole's depth, in pixels of the picture that edges are found in. The other lengths are in those pixels too."""
MOST_PIXELS = 250_000
SHORTEST = 7
REACH = 10
"""An edge enters the hole if it would get there within this."""
MOST_EDGES = 48
MOST_STRAIGHT = 6
MOST_CURVED = 3
LEAST_VOTES = 12
"""The length of edge that a vanishing point must account for."""
LEAST_SAG = 1.5
MOST_SLOPE = 1.6
"""A curve must leave its chord by the first, and at a slope of no more than the second."""
MOST_BULGE = 4
"""A curve that bulges more than this is not detected as one straight edge."""
UNLIKE = 25
"""In levels of a byte: two ends are not of one curve if their sides differ by this much."""


class Rails(NamedTuple):
    """Coordinates along and across the rails, which are in pixels near the `origin`."""

    origin: np.ndarray
    heading: np.ndarray
    convergence: float = 0
    """One over the distance to their vanishing point."""
    bend: tuple[float, ...] = (0,)
    """A polynomial: how far they lie to the side of the heading."""

    @property
    def is_curved(self) -> bool:
        return len(self.bend) > 1

    def coordinates(self, points: np.ndarray) -> np.ndarray:
        """From x and y, on the last axis, to along and across."""
        (x, y), (right, down) = self.origin.tolist(), self.heading.tolist()
        xs, ys = points[..., 0] - x, points[..., 1] - y
        along, aside = xs * right + ys * down, ys * right - xs * down
        return np.stack([along, (aside - self._aside(along)) / self._spacing(along)], -1)

    def points(self, coordinates: np.ndarray) -> np.ndarray:
        (x, y), (right, down) = self.origin.tolist(), self.heading.tolist()
        along = coordinates[..., 0]
        aside = coordinates[..., 1] * self._spacing(along) + self._aside(along)
        return np.stack([x + along * right - aside * down, y + along * down + aside * right], -1)

    def _aside(self, along: np.ndarray) -> np.ndarray | float:
        return np.polyval(np.array(self.bend, along.dtype), along) if self.is_curved else 0

    def _spacing(self, along: np.ndarray) -> np.ndarray:
        return np.maximum(1 - self.convergence * along, 0.1)


def find_rails(window: Window) -> list[Rails]:
    """In the photo's pixels."""
    box = window.inner.grown(round(TUNING.edge_margin * window.thickness)) & Box.of(window.hole)
    scale = min(1, DEPTH / window.thickness, (MOST_PIXELS / box.area) ** 0.5)
    shape, step = box.shape_at(scale), max(1, int(0.6 / scale))
    unknown, own = (reduced_mask(mask[box.slices], shape, step) for mask in (window.hole, window.own))
    grey = spread(resize(window.grey(box, step), shape)[..., None], ~unknown)[..., 0]
    # A dim picture is stretched, since the detector's threshold is fixed.
    stretched = cv2.normalize(grey, grey.copy(), 0, 255, cv2.NORM_MINMAX).astype(np.uint8)
    found = cv2.createLineSegmentDetector(quant=TUNING.edge_noise).detect(stretched)[0]
    if found is None:
        return []
    ends, entering = _edges_near(found.reshape(-1, 2, 2).astype(float), unknown, own)
    if not entering.any():
        return []
    to_photo = placing(window.box.left + box.left, window.box.top + box.top) @ resizing(shape, box.shape)
    best, enters = ends[:MOST_EDGES], entering[:MOST_EDGES]
    return [*_straight(best, enters, Box.around(own), to_photo), *_curved(best[enters], grey, own, to_photo)]


def _at(picture: np.ndarray, points: np.ndarray) -> np.ndarray:
    xs, ys = np.moveaxis(np.rint(points).astype(int), -1, 0)
    return picture[ys.clip(0, picture.shape[0] - 1), xs.clip(0, picture.shape[1] - 1)]


def _lengths(ends: np.ndarray) -> np.ndarray:
    return np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1)


def _edges_near(ends: np.ndarray, unknown: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the edges that matter most, each with its end at the hole last, and which of them enter it."""
    shares = np.linspace(0, 1, 33)[:, None]
    clear = _at(depth(~unknown), ends[:, :1] + shares * (ends[:, 1:] - ends[:, :1])) > 1.5
    first, last = clear.argmax(1), 32 - clear[:, ::-1].argmax(1)
    ends = ends[:, :1] + shares[np.column_stack([first, last])] * (ends[:, 1:] - ends[:, :1])
    ends = ends[(clear.mean(1) > 0.3) & (_lengths(ends) >= SHORTEST)]
    away = _at(depth(~own), ends)
    ends = np.where((away[:, 0] < away[:, 1])[:, None, None], ends[:, ::-1], ends)
    headings = (ends[:, 1] - ends[:, 0]) / _lengths(ends)[:, None]
    ahead = ends[:, 1:] + np.arange(2, REACH + 1, 2)[:, None] * headings[:, None]
    entering = np.asarray(_at(own, ahead).any(1))
    best = np.argsort(-_lengths(ends) * np.where(entering, 1, TUNING.distant_vote), kind="stable")
    return ends[best], entering[best]


def _straight(ends: np.ndarray, entering: np.ndarray, hole: Box, to_photo: np.ndarray) -> list[Rails]:
    """Greedily, the vanishing points that most length of edge runs toward. A point may be at infinity."""
    centre = np.array([hole.left + hole.right, hole.top + hole.bottom]) / 2
    lengths, middles = _lengths(ends), ends.mean(1) - centre
    headings = (ends[:, 1] - ends[:, 0]) / lengths[:, None]
    parallel = np.pad(headings, ((0, 0), (0, 1)))
    lines = np.cross(np.pad(middles, ((0, 0), (0, 1)), constant_values=1), parallel)
    first, second = np.triu_indices(len(ends), 1)
    points = np.vstack([parallel, np.cross(lines[first], lines[second])])
    points = points[np.hypot(*points[:, :2].T) > TUNING.nearest_vanishing * max(hole.shape) * np.abs(points[:, 2])]
    toward = points[:, None, :2] - middles * points[:, None, 2:]
    sines = (toward[..., 0] * headings[:, 1] - toward[..., 1] * headings[:, 0]) / np.linalg.norm(toward, axis=2)
    fits = np.exp(-np.square(sines / (0.008 + 0.5 / lengths)))
    votes = lengths * np.where(entering, 1, TUNING.distant_vote)
    found = list[Rails]()
    while len(found) < MOST_STRAIGHT:
        totals = (fits @ votes) * (fits @ (votes * entering) > LEAST_VOTES)
        if not totals.any():
            break
        point, fit = points[totals.argmax()], fits[totals.argmax()]
        size = np.hypot(*point[:2])
        found.append(Rails(moved(to_photo, centre[None])[0], point[:2] / size, float(point[2] / size / to_photo[0, 0])))
        votes = votes * (fit < 0.3)
    return found


def _curved(ends: np.ndarray, grey: np.ndarray, own: np.ndarray, to_photo: np.ndarray) -> list[Rails]:
    """Pairs of edges that one gentle curve through the hole would join, with the same shades on its two sides."""
    headings = (ends[:, 1] - ends[:, 0]) / _lengths(ends)[:, None]
    normals = 2 * headings[:, ::-1] * (-1, 1)
    near_hole = ends[:, 1] - SHORTEST / 2 * headings
    sides = np.column_stack([_at(grey, near_hole + normals), _at(grey, near_hole - normals)])
    candidates = []
    for one, other in combinations(range(len(ends)), 2):
        chord = ends[other, 1] - ends[one, 1]
        length = np.hypot(*chord) + 1e-6
        facing = min(headings[one] @ chord, -headings[other] @ chord) / length
        unlike = np.abs(sides[one] - sides[other, ::-1]).max()
        contrast = abs(sides[one, 0] - sides[one, 1])
        if facing < 1 / np.hypot(1, MOST_SLOPE) or unlike > min(UNLIKE + contrast / 4, contrast / 2):
            continue
        rails = Rails(moved(to_photo, ends[[one, other], 1]).mean(0), chord / length)
        along, aside = rails.coordinates(moved(to_photo, ends[[one, other]].reshape(4, 2))).T
        cubic = np.linalg.lstsq(np.vander(along, 4), aside)[0]
        half = length / 2 * to_photo[0, 0]
        sag, skew = abs(cubic[1]) * half**2, abs(cubic[0]) * half**3
        # Edges that stay straight for longer than such a curve could are the sides of a corner.
        is_corner = abs(cubic[1]) * to_photo[0, 0] * _lengths(ends[[one, other]]).max() ** 2 / 4 > MOST_BULGE
        if (
            not is_corner
            and sag > LEAST_SAG * to_photo[0, 0]
            and skew < sag / 3
            and _at(own, ends[[one, other], 1].mean(0))
        ):
            candidates.append((contrast / (1 + 10 * skew / sag), one, other, rails._replace(bend=tuple(cubic))))
    found, used = list[Rails](), set[int]()
    for _, one, other, rails in sorted(candidates, key=lambda candidate: -candidate[0]):
        if len(found) < MOST_CURVED and not used & {one, other}:
            found.append(rails)
            used |= {one, other}
    return found
