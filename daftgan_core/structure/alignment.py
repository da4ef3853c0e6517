"""Where the pixels of a photo are in another shot of the same scene."""

from collections.abc import Sequence

import cv2
import numpy as np

from daftgan_core.errors import InputError
from daftgan_core.imaging.filters import blur, depth, dilate, reduced_mask
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import Photo, Readable
from daftgan_core.imaging.shot import Shot
from daftgan_core.inference.control import Control
from daftgan_core.structure.homographies import moved, resizing, warped

SIDE = 1280
"""The photos are aligned at this size."""
MOST_FEATURES = 3000
LEAST_MATCHES = 12
LEAST_LIKENESS = 0.5
"""The correlation of the two photos' detail, once they are aligned."""
Features = tuple[np.ndarray, np.ndarray]
"""SIFT's places, as x and y, and its descriptors."""


def aligned(shots: Sequence[Shot], photo: Readable, hole: np.ndarray, control: Control) -> list["AlignedShot"]:
    """Those that do not align are left out, with a notice. If none does, that is an `InputError`."""
    if not shots:
        return []
    first = Photo(photo.read(Box.of(hole)), photo.space)
    first.pixels[hole > 0] = 0
    ours = _grey(first)
    known = ~dilate(reduced_mask(hole > 0, ours.shape), 4)
    features = _features(ours, known)
    tried = control.map(lambda shot: AlignedShot(shot, ours, known, features, first.box), shots)
    if not (good := [shot for shot in tried if shot.likeness >= LEAST_LIKENESS]):
        raise InputError("the source photo does not align with this one: it must show the same scene, from nearby")
    for number, shot in enumerate(tried, 1):
        if shot not in good:
            control.notify(f"source photo {number} does not align with this one, and is left out")
    return good


class AlignedShot:
    def __init__(self, shot: Shot, ours: np.ndarray, known: np.ndarray, features: Features, canvas: Box) -> None:
        """`ours` is a small grey picture of the `canvas`."""
        self.photo, self.unusable = shot
        theirs = _grey(self.photo)
        points, matches = _matches(features, _features(theirs, np.ones(theirs.shape, bool)))
        to_ours, to_theirs = resizing(ours.shape, canvas.shape), resizing(theirs.shape, self.photo.box.shape)
        self._points, self._matches = moved(to_ours, points), moved(to_theirs, matches)
        self._tolerance = 2 * to_theirs[0, 0]
        self.likeness = 0.0
        if (warp := self._fitted(np.arange(len(points)))) is not None:
            self._warp = warp
            self.likeness = _likeness(ours, known, theirs, np.linalg.inv(to_theirs) @ warp @ to_ours)

    def warp_near(self, target: Box) -> np.ndarray:
        """From a step aside, near and far things shift differently. So the matches around the hole decide."""
        centre = (target.left + target.right) / 2, (target.top + target.bottom) / 2
        near = np.flatnonzero(np.hypot(*(self._points - centre).T) < 1.2 * max(target.shape) + 16 * self._tolerance)
        warp = self._fitted(near) if len(near) > 4 * LEAST_MATCHES else None
        better = warp is not None and self._agreeing(warp, near) > 1.2 * self._agreeing(self._warp, near)
        return warp if warp is not None and better else self._warp

    def _fitted(self, chosen: np.ndarray) -> np.ndarray | None:
        if len(chosen) < LEAST_MATCHES:
            return None
        warp = cv2.findHomography(self._points[chosen], self._matches[chosen], cv2.RANSAC, self._tolerance)[0]
        return None if warp is None or self._agreeing(warp, chosen) < LEAST_MATCHES else warp

    def _agreeing(self, warp: np.ndarray, chosen: np.ndarray) -> int:
        return int(np.sum(np.hypot(*(moved(warp, self._points[chosen]) - self._matches[chosen]).T) < self._tolerance))


def _grey(photo: Photo) -> np.ndarray:
    return cv2.cvtColor(photo.preview(SIDE), cv2.COLOR_RGB2GRAY)


def _features(grey: np.ndarray, where: np.ndarray) -> Features:
    """OpenCV's own limit lets all equally strong features through, and a pattern of dots has a million."""
    sift = cv2.SIFT.create(MOST_FEATURES, contrastThreshold=0.015)
    points, looks = sift.detectAndCompute(grey, where.view(np.uint8))
    best = sorted(range(len(points)), key=lambda n: (-points[n].response, points[n].pt))[:MOST_FEATURES]
    return np.array([points[n].pt for n in best]).reshape(-1, 2), looks[best] if best else np.empty((0, 128))


def _matches(ours: Features, theirs: Features) -> tuple[np.ndarray, np.ndarray]:
    """N x 2 places in each, by Lowe's ratio test."""
    pairs = cv2.BFMatcher().knnMatch(ours[1], theirs[1], 2) if len(ours[0]) and len(theirs[0]) > 1 else []
    found = [best for best, second in pairs if best.distance < 0.8 * second.distance]
    return ours[0][[match.queryIdx for match in found]], theirs[0][[match.trainIdx for match in found]]


def _likeness(ours: np.ndarray, known: np.ndarray, theirs: np.ndarray, warp: np.ndarray) -> float:
    both = known & (depth(warped(np.ones_like(theirs), warp, ours.shape) > 0) > 8)
    a, b = (
        (blur(x, 3) - blur(x, 12))[both]
        for x in (ours.astype(np.float32), warped(theirs.astype(np.float32), warp, ours.shape))
    )
    return float(np.dot(a, b) / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-6))
