"""Another photo of the same scene, taken when the passers-by had moved."""

from functools import partial

import cv2
import numpy as np

from daftgan_core.detail.resampling import nearest
from daftgan_core.detail.working import Working
from daftgan_core.errors import InputError
from daftgan_core.imaging.colour import to_unit
from daftgan_core.imaging.filters import blur, depth, dilate, reduced_mask, resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import Photo, Readable
from daftgan_core.imaging.window import Window
from daftgan_core.structure.homographies import moved, placing, resizing, warped
from daftgan_core.structure.miniature import grey_of, miniature
from daftgan_core.structure.pieces import Collage
from daftgan_core.tasks import Control

SIDE = 1280
"""The photos are aligned at this size."""
LEAST_MATCHES = 12
LEAST_LIKENESS = 0.5
"""The correlation of the two photos' detail, once they are aligned."""
UNLIKE = 30
"""In levels of a byte: where the two differ by this much over a whole area, something stands in the second."""


class SecondPhoto:
    def __init__(self, photo: Readable, hole: np.ndarray, other: Photo) -> None:
        """Raises `InputError` if the two do not align."""
        first = Photo(photo.read(Box.of(hole)), photo.space)
        first.pixels[hole > 0] = 0
        ours, theirs = (cv2.cvtColor(x.preview(SIDE), cv2.COLOR_RGB2GRAY) for x in (first, other))
        known = ~dilate(reduced_mask(hole > 0, ours.shape), 4)
        self._other = other
        self._points, self._matches = (
            moved(resizing(small.shape, whole.box.shape), points)
            for small, whole, points in zip((ours, theirs), (first, other), _matches(ours, known, theirs), strict=True)
        )
        self._tolerance = 2 * max(other.box.shape) / max(theirs.shape)
        warp = self._fitted(np.arange(len(self._points)))
        small = (
            None if warp is None else resizing(other.box.shape, theirs.shape) @ warp @ resizing(ours.shape, hole.shape)
        )
        if warp is None or small is None or _likeness(ours, known, theirs, small) < LEAST_LIKENESS:
            raise InputError("the source photo does not align with this one: it must show the same scene, from nearby")
        self._warp = warp

    def lay_in(self, window: Window, control: Control) -> Window:
        """Return the window with as much of its hole filled as the second photo shows."""
        working = Working(window)
        warp = self._nearby_warp(window.target) @ placing(window.box.left, window.box.top)
        small = miniature(window, working, 32)
        corners = moved(warp, np.array([[0, 0], [window.box.width, 0], [0, window.box.height], window.box.shape[::-1]]))
        (left, top), (right, bottom) = corners.min(0).astype(int), corners.max(0).astype(int)
        box, colours, usable = self._read(window, working, None, Box(top, left, bottom, right).grown(2))
        if box.area:
            to_theirs = placing(-box.left, -box.top) @ warp
            theirs = np.dstack([warped(x, to_theirs, window.box.shape) for x in cv2.split(colours[..., :-1])])
            shown = resize(warped(usable.astype(np.float32), to_theirs, window.box.shape), small.hole.shape) > 0.99
            ours = resize(working.encode(window.pixels)[..., :-1], small.hole.shape)
            theirs = resize(theirs, small.hole.shape)
        if not box.area or (both := shown & small.known).sum() < 20:
            control.notify("the source photo does not show all of the masked area; the rest is filled as usual")
            return window
        light = _light(theirs[both], ours[both])
        blocked = _blocked(working.appearance(ours), working.appearance(_relit(theirs, light)), both, small.hole)
        collage = Collage(window, working)
        part = window.inner
        wanted = resize(blocked.astype(np.float32), window.box.shape)[part.slices] < 0.5
        collage.lay(part, wanted, warp, partial(self._read, window, working, light))
        if np.count_nonzero(collage.window.remaining) > 0.02 * np.count_nonzero(window.remaining):
            control.notify("the source photo does not show all of the masked area; the rest is filled as usual")
        return collage.window

    def _read(
        self, window: Window, working: Working, light: np.ndarray | None, box: Box
    ) -> tuple[Box, np.ndarray, np.ndarray]:
        """A `Source` of the second photo, in the window's colours and, if that is given, its `light`."""
        other = self._other
        box = box & self._other.box
        if not box.area:
            return box, np.empty(0), np.empty(0)
        pixels = Photo(other.pixels[box.slices], other.space).converted(window.space, np.float32).pixels
        colours = working.encode(np.ascontiguousarray(pixels[..., : window.space.channels]))
        if light is not None:
            colours[..., :-1] = _relit(colours[..., :-1], light)
        return box, colours, to_unit(pixels[..., -1]) > 0.99 if other.has_alpha else np.ones(box.shape, bool)

    def _nearby_warp(self, target: Box) -> np.ndarray:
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


def _matches(ours: np.ndarray, known: np.ndarray, theirs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """N x 2 places in each, by SIFT and Lowe's ratio test."""
    sift = cv2.SIFT.create(3000, contrastThreshold=0.015)
    (points, looks), (others, other_looks) = (
        sift.detectAndCompute(ours, known.view(np.uint8)),
        sift.detectAndCompute(theirs, None),
    )
    pairs = cv2.BFMatcher().knnMatch(looks, other_looks, 2) if len(points) and len(others) > 1 else []
    found = sorted((*points[a.queryIdx].pt, *others[a.trainIdx].pt) for a, b in pairs if a.distance < 0.8 * b.distance)
    table = np.array(found).reshape(-1, 4)
    return table[:, :2], table[:, 2:]


def _likeness(ours: np.ndarray, known: np.ndarray, theirs: np.ndarray, warp: np.ndarray) -> float:
    both = known & (depth(warped(np.ones_like(theirs), warp, ours.shape) > 0) > 8)
    a, b = (
        (blur(x, 3) - blur(x, 12))[both]
        for x in (ours.astype(np.float32), warped(theirs.astype(np.float32), warp, ours.shape))
    )
    return float(np.dot(a, b) / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-6))


def _light(theirs: np.ndarray, ours: np.ndarray) -> np.ndarray:
    """For each channel, the parabola from their values to ours. Pixels that show different things count little."""
    curves = []
    for x, y in zip(theirs.T / 255, ours.T / 255, strict=True):
        powers = np.column_stack([x**0, x, x**2]).astype(float)
        weight = np.ones(len(x))
        for _ in range(5):  # where the values span little, it stays near a plain change of exposure
            prior = np.array([0, np.average(y, weights=weight) / (np.average(x, weights=weight) + 1e-6), 0])
            normal = powers.T @ (powers * weight[:, None]) + 1e-5 * weight.sum() * np.eye(3)
            curve = prior + np.linalg.solve(normal, powers.T @ (weight * (y - powers @ prior)))
            weight = 1 / (1 + np.square((y - powers @ curve) / 0.03))
        curves.append(curve)
    return np.array(curves, np.float32).T


def _relit(colours: np.ndarray, light: np.ndarray) -> np.ndarray:
    return np.asarray(255 * light[0] + colours * (light[1] + light[2] * colours.clip(0, 255) / 255))


def _blocked(ours: np.ndarray, theirs: np.ndarray, both: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """Where something that only the second photo has crosses into the hole: as far as its colours go on."""
    difference = blur(grey_of(np.abs(ours - theirs)) * both, 1.5) / (blur(both.astype(np.float32), 1.5) + 1e-4)
    thickness = depth(both & (difference > max(UNLIKE, 4 * float(np.median(difference[both])))))
    crossing = (thickness > 3) & (depth(~hole) < thickness + 2)
    if not crossing.any():
        return crossing
    colours = theirs[crossing][:: 1 + crossing.sum() // 100]
    alike = nearest(theirs.reshape(-1, 3), colours, 1)[1].reshape(hole.shape) < UNLIKE
    away = depth(~crossing) / thickness[crossing].max()
    parts = np.asarray(cv2.connectedComponents(((alike & (away < 8)) | (away < 1.5)).view(np.uint8))[1])
    return dilate(np.isin(parts, parts[crossing]), 3)
