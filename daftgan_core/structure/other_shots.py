"""Filling a hole from other photos of the same scene, taken when the passers-by had moved."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from daftgan_core.detail.resampling import nearest
from daftgan_core.detail.working import Working
from daftgan_core.imaging.colour import to_unit
from daftgan_core.imaging.filters import blur, depth, dilate, resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import Photo
from daftgan_core.imaging.step import Step
from daftgan_core.imaging.window import Window
from daftgan_core.inference.control import Control
from daftgan_core.structure.alignment import AlignedShot
from daftgan_core.structure.homographies import covered, placing, warped
from daftgan_core.structure.miniature import Miniature, grey_of, miniature
from daftgan_core.structure.pieces import Collage, Source

DEPTH = 32
"""The hole's depth, in pixels of the miniature that shots are compared in."""
UNLIKE = 30
"""In levels of a byte: where two differ by this much over a whole area, something stands in one of them."""
MOST_LEFT = 0.02
"""If more of the hole is left, the user is told."""


class Glimpse(NamedTuple):
    """What one shot shows of a window. The arrays have the miniature's size."""

    warp: np.ndarray
    source: Source
    colours: np.ndarray
    clear: np.ndarray
    """Where it shows the background."""


@dataclass
class OtherShots(Step):
    shots: Sequence[AlignedShot]
    name = "other shots"

    def prepare(self, window: Window, control: Control) -> Window:
        """The shot that shows most of what is left is laid first."""
        working = Working(window)
        small = miniature(window, working, DEPTH)
        glimpses = [glimpse for shot in self.shots if (glimpse := _glimpse(shot, window, working, small))]
        _outvote(glimpses, small.hole)
        collage = Collage(window, working)
        left = small.hole.copy()
        while glimpses and collage.left(window.inner).any():
            control.check()
            best = glimpses.pop(int(np.argmax([np.count_nonzero(left & each.clear) for each in glimpses])))
            left &= ~best.clear
            wanted = resize(best.clear.astype(np.float32), window.box.shape)[window.inner.slices] > 0.5
            collage.lay(window.inner, wanted, best.warp, best.source)
        if np.count_nonzero(collage.window.remaining) > MOST_LEFT * np.count_nonzero(window.remaining):
            control.notify("the source photo does not show all of the masked area; the rest is filled as usual")
        return collage.window


def _glimpse(shot: AlignedShot, window: Window, working: Working, small: Miniature) -> Glimpse | None:
    warp = shot.warp_near(window.target) @ placing(window.box.left, window.box.top)
    box, colours, usable = _read(shot, window, working, None, covered(warp, window.box.shape).grown(2))
    if not box.area:
        return None
    to_theirs = placing(-box.left, -box.top) @ warp
    planes = [*cv2.split(colours[..., :-1]), usable.astype(np.float32)]
    seen = np.dstack([resize(warped(plane, to_theirs, window.box.shape), small.hole.shape) for plane in planes])
    theirs, shown = seen[..., :-1], seen[..., -1] > 0.99
    if (both := shown & small.known).sum() < 20:
        return None
    ours = resize(working.encode(window.pixels)[..., :-1], small.hole.shape)
    light = _light(theirs[both], ours[both])
    theirs = working.appearance(_relit(theirs, light))
    clear = dilate(shown, 1) & ~_blocked(working.appearance(ours), theirs, both, small.hole)
    return Glimpse(warp, partial(_read, shot, window, working, light), theirs, clear)


def _outvote(glimpses: Sequence[Glimpse], hole: np.ndarray) -> None:
    """Where a shot differs from two others that agree, someone stands wholly behind the mask in it."""
    box = (Box.around(hole).grown(4) & Box.of(hole)).slices
    pictures = [blur(np.ascontiguousarray(each.colours[box]), 1) for each in glimpses]
    votes = [
        sum(
            other.clear[box] & (np.abs(picture - theirs).max(2) < UNLIKE / 2)
            for other, theirs in zip(glimpses, pictures, strict=True)
        )
        for picture in pictures
    ]
    for glimpse, own in zip(glimpses, votes, strict=True):
        alone = (own <= 1) & (np.max(votes, 0) > 1)
        glimpse.clear[box] &= ~dilate(depth(alone) > 2, 5)


def _read(
    shot: AlignedShot, window: Window, working: Working, light: np.ndarray | None, box: Box
) -> tuple[Box, np.ndarray, np.ndarray]:
    """A `Source` of the shot, in the window's colours and, if that is given, its `light`."""
    box &= shot.photo.box
    if not box.area:
        return box, np.empty(0), np.empty(0)
    pixels = Photo(shot.photo.pixels[box.slices], shot.photo.space).converted(window.space, np.float32).pixels
    colours = working.encode(np.ascontiguousarray(pixels[..., : window.space.channels]))
    if light is not None:
        colours[..., :-1] = _relit(colours[..., :-1], light)
    usable = to_unit(pixels[..., -1]) > 0.99 if shot.photo.has_alpha else np.ones(box.shape, bool)
    return box, colours, usable if shot.unusable is None else usable & ~shot.unusable[box.slices]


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
    """Where something that only the other shot has crosses into the hole: as far as its colours go on."""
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
