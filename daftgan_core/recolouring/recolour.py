"""From a photo, a mask and a colour to patches. Unlike a fill, this works from the pixels under the mask."""

import colorsys
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from daftgan_core.colour_names import Rgb
from daftgan_core.errors import InputError
from daftgan_core.imaging.filters import blur, dilate, reduced_mask, resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.patch import Patch
from daftgan_core.imaging.photo import Readable
from daftgan_core.inference.control import Control
from daftgan_core.recolouring import shading
from daftgan_core.recolouring.paint import Survey
from daftgan_core.recolouring.tones import Tones, length, strongest, tint

FRINGE = 3
"""A thing's colour bleeds this many pixels past an exact outline."""
SMALL_AREA = 340**2
"""Of the picture in which the paint is found."""
TILE = 320
OWN_PAINT = 0.2
"""A separate part of the mask is a thing of its own if it is this share of the largest. The others go with those."""
MOST_THINGS = 16
DARKEST, LIGHTEST = 0.11, 0.95
"""No real paint is pure black or white."""
VARIANTS = ((0.78, 0), (1.15, 0.02), (1, -0.03), (0.62, 0.015), (0.9, 0.04), (1.25, -0.015), (0.75, -0.04))
"""From seed 1 on: a factor of lightness, and a turn of hue."""


class Part(NamedTuple):
    box: Box
    coverage: np.ndarray


class Recolouring:
    """Finds the paint once, for any number of colours."""

    def __init__(self, photo: Readable, hole: np.ndarray, keep: np.ndarray | None, fringe: bool) -> None:
        """`hole` is boolean, or a uint8 coverage. What is in `keep` never changes.

        With `fringe`, a mask that hugs its thing is widened a little.
        """
        extent = Box.around(hole)
        coverage = hole[extent.slices] * np.uint8(255 if hole.dtype == bool else 1)
        if keep is not None:
            coverage[keep[extent.slices]] = 0
        if not coverage.any():
            raise InputError("all of the mask is to be kept, which leaves nothing to recolour")
        self._is_grey = photo.space.model == "gray"
        self.things = [Thing(photo, Box.of(hole), part, keep, fringe) for part in _parts(extent, coverage)]

    def patches(self, colour: Rgb, seed: int, control: Control) -> list[Patch]:
        """Seed 0 gives the colour itself, and others give shades of it."""
        if self._is_grey and max(colour) - min(colour) > 16:
            control.notify("the photo is greyscale, so only the lightness changes")
        count = len(self.things)
        shade = _shade(colour, seed)
        return [thing.patch(shade, control.part(n / count, (n + 1) / count)) for n, thing in enumerate(self.things)]


class Thing:
    def __init__(self, photo: Readable, canvas: Box, part: Part, keep: np.ndarray | None, fringe: bool) -> None:
        self._tones = Tones.of(photo.space)
        self._box = part.box.grown(max(part.box.shape) // 25 + 2 * FRINGE) & canvas
        self._pixels = photo.read(self._box)
        self._coverage: np.ndarray = np.zeros(self._box.shape, np.uint8)
        self._coverage[part.box.within(self._box)] = part.coverage
        shape = self._box.shape_at(min(1, (SMALL_AREA / self._box.area) ** 0.5))
        scale = self._box.height / shape[0]
        skip = max(1, int(scale / 2))
        self._small = np.stack([resize(plane, shape) for plane in self._tones.planes(self._pixels[::skip, ::skip])])
        self._reach = max(2, round(0.7 * scale))
        survey = self._survey()
        if fringe and survey.slack < FRINGE:
            disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * FRINGE + 1,) * 2)
            self._coverage = cv2.dilate(self._coverage, disc)
            if keep is not None:
                self._coverage[keep[self._box.slices]] = 0
            survey = self._survey()
        self.paint = survey.paint()

    def _survey(self) -> Survey:
        mask = reduced_mask(self._coverage > 0, self._small.shape[1:])
        if self._pixels.shape[2] > self._tones.space.channels:
            shown = mask & reduced_mask(self._pixels[..., -1] > 0, mask.shape)
            mask = shown if shown.any() else mask
        return Survey(self._small, mask)

    def patch(self, colour: np.ndarray, control: Control) -> Patch:
        paint, whole = self.paint, Box.of(self._pixels)
        new_colour = self._in_this_light(self._tones.colour(colour))
        change = shading.Change(paint.colour, new_colour, paint.glossy, paint.leeway)
        region = resize(blur(paint.region.astype(np.float32), 0.5), whole.shape)
        joined = None if paint.joined is None else resize(paint.joined, whole.shape)
        pixels, coverage = self._pixels.copy(), np.zeros_like(self._coverage)

        def repaint(tile: Box) -> None:
            seen = tile.grown(5 * self._reach + 1) & whole
            if not (self._coverage[tile.slices].any() and region[seen.slices].any()):
                return
            planes = self._tones.planes(self._pixels[seen.slices])
            if joined is None:
                new, changed = shading.from_pale(planes, region[seen.slices], change, self._reach)
            else:
                new, changed = shading.from_vivid(planes, region[seen.slices], joined[seen.slices], change, self._reach)
            rows, columns = tile.within(seen)
            if pixels.dtype.kind == "f":
                changed &= np.isfinite(self._pixels[seen.slices]).all(2)
            colours = self._tones.pixels(new[:, rows, columns], pixels.dtype)
            pixels[tile.slices][..., : colours.shape[2]] = colours
            coverage[tile.slices] = self._coverage[tile.slices] * changed[rows, columns]

        corners = ((top, left) for top in range(0, whole.height, TILE) for left in range(0, whole.width, TILE))
        control.map(repaint, [Box(0, 0, TILE, TILE).moved(*corner) & whole for corner in corners])
        control.reached(1)
        return Patch(self._box, pixels, coverage)

    def _in_this_light(self, colour: np.ndarray) -> np.ndarray:
        """The brightest things nearby show how strong the light is, and the pale ones among them its cast."""
        scene = self._small[:, ::4, ::4].reshape(3, -1)
        value = strongest(scene)
        bright, white = np.percentile(value, (80, 97))
        white = np.clip(white, 0.3, 1)
        on_paint = np.clip(strongest(self.paint.colour) / 0.8, 0.6 * white, 1)
        pale = scene[:, (value >= bright) & (length(tint(scene)) < 0.3)]
        cast = pale.sum(1) + 0.01 * len(value)
        return np.asarray(colour * (cast / cast.max()) ** 0.5 * (max(white, on_paint) * on_paint) ** 0.5, np.float32)


def is_blank(photo: Readable, hole: np.ndarray) -> bool:
    """Whether what is under the mask was blacked out, painted over in white or grey, or made transparent."""
    extent = Box.around(hole)
    box = extent.grown(4) & Box.of(hole)
    step = 1 + int(box.area**0.5 / 200)
    pixels, mask = photo.read(box)[::step, ::step], hole[box.slices][::step, ::step] > 0
    if not mask.any():
        return not extent.area
    if pixels.shape[2] > photo.space.channels and not pixels[..., -1][mask].any():
        return True
    planes = Tones.of(photo.space).planes(pixels)
    flat = np.abs(planes - np.median(planes[:, mask])).max(0) < 0.012
    around = dilate(mask, 2) & ~mask
    return bool(flat[mask].mean() > 0.9 and not (around.any() and flat[around].mean() > 0.9))


def _parts(extent: Box, coverage: np.ndarray) -> Iterator[Part]:
    """Two cars may have two colours, but a sleeve beyond an arm has the shirt's."""
    small = reduced_mask(coverage > 0, extent.shape_at(min(1, 256 / max(extent.shape))))
    _, parts, stats, _ = cv2.connectedComponentsWithStats(small.view(np.uint8))
    areas = stats[1:, cv2.CC_STAT_AREA]
    large = 1 + np.argsort(-areas)[: min(np.count_nonzero(areas >= OWN_PAINT * areas.max()), MOST_THINGS)]
    if len(large) == 1:
        yield Part(extent, coverage)
        return
    _, nearest = cv2.distanceTransformWithLabels((~np.isin(parts, large)).view(np.uint8), cv2.DIST_L2, 3)
    owners = cv2.resize(nearest.astype(np.uint8), extent.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    for owner in np.unique(nearest):
        own = coverage * (owners == owner)
        if (box := Box.around(own)).area:
            yield Part(box.moved(extent.top, extent.left), own[box.slices])


def _shade(colour: Rgb, seed: int) -> np.ndarray:
    factor, turn = VARIANTS[(seed - 1) % len(VARIANTS)] if seed else (1, 0)
    hue, lightness, saturation = colorsys.rgb_to_hls(*(value / 255 for value in colour))
    lightness = np.clip(lightness, DARKEST, LIGHTEST)
    # Near white there is less room to vary in.
    lightness += (factor - 1) * min(lightness, 1.1 - lightness)
    return 255 * np.array(colorsys.hls_to_rgb((hue + turn) % 1, lightness, saturation))
