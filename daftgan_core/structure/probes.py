"""A probe is a scatter of known pixels around one place in the hole. It tells how well a warp fits there."""

from typing import NamedTuple

import cv2
import numpy as np

from daftgan_core.imaging.filters import blur, depth
from daftgan_core.imaging.geometry import Box
from daftgan_core.kernels import aligning
from daftgan_core.structure.homographies import distortion, moved, placing
from daftgan_core.structure.miniature import Miniature, grey_of
from daftgan_core.structure.tuning import TUNING

SOFT = 0
SHARP = 1
_BLURS = 1.6, 0.6
_DAMPED = np.diag([1, 1, 0.3, 1, 1, 0.3, 3, 3])
"""Shifts are the freest of a homography's numbers, and perspective the least free."""
_CORNERS = np.array([[-0.7, 0], [0.7, 0], [0, 0.7]])


class Fits(NamedTuple):
    warps: np.ndarray
    """N x 3 x 3, from the miniature's pixels to their sources."""
    misfits: np.ndarray

    def joined(self, other: "Fits") -> "Fits":
        return Fits(np.concatenate([self.warps, other.warps]), np.concatenate([self.misfits, other.misfits]))


class Scene:
    """What all the probes of a miniature read."""

    def __init__(self, small: Miniature) -> None:
        self.small = small
        self.ring = np.exp(-depth(~small.hole) / (TUNING.ring * small.depth)) * (depth(small.known) > 1.2)
        greys = [blur(grey_of(small.colours), sigma) for sigma in _BLURS]
        self.pictures = [np.dstack([grey, small.usable]) for grey in greys]
        self.slopes = [[cv2.Sobel(grey, -1, x, 1 - x, ksize=1, scale=0.5) for x in (0, 1)] for grey in greys]
        self.margin = round(1.2 * max(TUNING.probe_sizes) * small.depth) + 1
        self.halves = [np.pad(plane[::2, ::2], self.margin) for plane in self.pictures[SOFT].transpose(2, 0, 1)]

    def probes(self, size: float) -> list["Probe"]:
        """Cover the hole with probes of `size` hole depths, from its deepest place outward."""
        uncovered = depth(self.small.hole)
        radius = size * self.small.depth
        probes = []
        while uncovered.max() > 0:
            x, y = cv2.minMaxLoc(uncovered)[3]
            cv2.circle(uncovered, (x, y), round(TUNING.probe_spacing * radius), (0,), -1)
            box = Box(y, x, y + 1, x + 1).grown(int(2.5 * radius)) & Box.of(uncovered)
            ys, xs = np.ogrid[box.slices]
            nearness = np.exp(-0.5 * ((ys - y) / radius) ** 2) * np.exp(-0.5 * ((xs - x) / radius) ** 2)
            if (nearness * self.ring[box.slices]).sum() > 20:
                probes.append(Probe(self, placing(x, y, radius), box, nearness))
        return probes


class Probe:
    def __init__(self, scene: Scene, place: np.ndarray, box: Box, nearness: np.ndarray) -> None:
        self._scene = scene
        self._place = place
        self._box = box
        weight = nearness * scene.ring[box.slices]
        self._samples = [self._sampled(weight, SOFT, TUNING.samples // 3), self._sampled(weight, SHARP, TUNING.samples)]
        self._needed = self._in_units(*self._drawn(nearness**4 * scene.small.hole[box.slices], 24))
        greys = self._samples[SHARP][0][:, 2]
        self.contrast = float(np.abs(greys - greys.mean()).mean())

    def scan(self) -> np.ndarray:
        """Try every second shift at each scale, mirrored too, and return the most promising warps."""
        grey, usable = self._scene.halves
        samples = self._samples[SOFT][0][::2]
        margin = self._scene.margin
        x, y = self._place[:2, 2].tolist()
        radius = self._place[0, 0]
        costs = np.empty([side - 2 * margin for side in grey.shape], np.float32)
        found = []
        for across, down in TUNING.scales:
            places, needed = (
                np.rint(points * (across, down) * radius / 2 + margin).clip(0, 2 * margin - 1).astype(np.int32)
                for points in (samples[:, :2], self._needed[::2])
            )
            aligning.scan(grey, usable, places, samples[:, 2].copy(), needed, 0.4, costs)
            lows = np.flatnonzero(costs == cv2.erode(costs, np.ones((5, 5), np.uint8)))
            lows = lows[np.argsort(costs.take(lows), kind="stable")[: TUNING.starts // 2]]
            penalty = 1 + abs(np.log(down)) + 0.1 * (across < 0)
            for low, cost in zip(lows.tolist(), (costs.take(lows) * penalty).tolist(), strict=True):
                row, column = divmod(low, costs.shape[1])
                found.append((cost, [[across, 0, 2 * column - across * x], [0, down, 2 * row - down * y], [0, 0, 1]]))
        return np.array([warp for _, warp in sorted(found)[: 2 * TUNING.starts]])

    def refine(self, warps: np.ndarray, sharpness: int, rounds: int = 8) -> Fits:
        placed = warps @ self._place
        local = (placed / np.where(np.abs(placed[:, 2:, 2:]) > 1e-9, placed[:, 2:, 2:], 1)).astype(np.float32)
        results = np.empty((len(local), 4), np.float32)
        picture = self._scene.pictures[sharpness]
        aligning.refine(picture, *self._samples[sharpness], self._needed, local, rounds, TUNING.outlier, results)
        difference, seen, covered, found = results.T
        warps = np.nan_to_num(local) @ np.linalg.inv(self._place)
        # Against its own contrast too, a blank source is no better than an unrelated one.
        contrast = (self.contrast + np.minimum(found, 1.2 * self.contrast)) / 2 + TUNING.contrast_floor
        unseen = 0.3 * (1 - seen) + (seen < 0.3) + 0.7 * (1 - covered)
        return Fits(warps, np.nan_to_num(difference / contrast + unseen + distortion(warps, self._place), nan=9))

    def best(self, fits: Fits, count: int) -> Fits:
        """Of warps that agree within two pixels here, only the best is kept."""
        order = np.argsort(fits.misfits, kind="stable")[: 8 * count]
        places = moved(fits.warps[order] @ self._place, _CORNERS).reshape(len(order), -1).T.astype(np.float32, "C")
        repeated = np.tril(np.abs(places[:, :, None] - places[:, None]).max(0) < 2, -1).any(1)
        kept = order[~repeated][:count]
        return Fits(fits.warps[kept], fits.misfits[kept])

    def polish(self, warps: np.ndarray) -> Fits:
        return self.best(self.refine(self.best(self.refine(warps, SOFT), TUNING.starts // 2).warps, SHARP), TUNING.kept)

    def _sampled(self, weight: np.ndarray, sharpness: int, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Samples, more of them on edges, and the steps that their differences ask for: see `aligning.refine`."""
        slopes = self._scene.slopes[sharpness]
        steepness = np.hypot(*(slope[self._box.slices] for slope in slopes))
        ys, xs = self._drawn(weight * (steepness + np.average(steepness, weights=weight) + 0.1), count)
        u, v = self._in_units(ys, xs).T
        down, across = (slope[ys, xs] * self._place[0, 0] for slope in slopes)
        inward = -(across * u + down * v)
        jacobian = np.column_stack([across * u, across * v, across, down * u, down * v, down, inward * u, inward * v])
        jacobian -= jacobian.mean(0)
        normal = jacobian.T @ jacobian
        descent = jacobian @ np.linalg.inv(normal + (TUNING.damping * (normal[2, 2] + normal[5, 5]) + 1e-3) * _DAMPED)
        return np.column_stack([u, v, self._scene.pictures[sharpness][ys, xs, 0]]), descent.astype(np.float32)

    def _drawn(self, weight: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Rows and columns in the miniature, as dense as `weight` is over the box."""
        total = np.cumsum(weight)
        ys, xs = np.divmod(np.searchsorted(total, (np.arange(count) + 0.5) / count * total[-1]), self._box.width)
        return ys + self._box.top, xs + self._box.left

    def _in_units(self, ys: np.ndarray, xs: np.ndarray) -> np.ndarray:
        return ((np.column_stack([xs, ys]) - self._place[:2, 2]) / self._place[0, 0]).astype(np.float32)
