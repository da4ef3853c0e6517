"""A trusted guide is kept as it is, down to its own resolution. The patches give only the finer octaves."""

import math

import numpy as np
from numpy.random import Generator

from daftgan_core.detail import dyeing
from daftgan_core.detail.bridges import shrunk
from daftgan_core.detail.dyeing import Dye
from daftgan_core.detail.layout import Layout, lay_out, texture_like
from daftgan_core.detail.resampling import Grid, in_working_colours
from daftgan_core.detail.search import Synthesis, synthesise
from daftgan_core.detail.tuning import TUNING
from daftgan_core.detail.working import Working
from daftgan_core.imaging.colour import to_unit
from daftgan_core.imaging.filters import blur, depth, dilate, resize, spread
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.guides import Guide
from daftgan_core.imaging.photo import Photo
from daftgan_core.imaging.window import Window
from daftgan_core.inference.control import Control
from daftgan_core.kernels.levels import Level

RAREST = 0.02
"""A sketch's colour is copied from the photo if this share of the window has it, and otherwise dyed."""


class Trusted:
    def __init__(self, window: Window, working: Working, guide: Guide, image: np.ndarray) -> None:
        """`image` is the window in working colours."""
        self._window = window
        picture, box = _cut(guide, window.box)
        colours = in_working_colours(picture, window, working)
        alpha = to_unit(picture.pixels[..., -1:]).clip(0, 1) if picture.has_alpha else np.ones_like(colours[..., :1])
        weighted = Grid.over(window.box).sample(np.dstack([colours * alpha, alpha]), box)
        # A sketch, or an enlargement, has less detail than its size suggests.
        self._step = max(math.sqrt(box.area / picture.box.area), 1)
        coarsest = max(self._step, min(window.thickness / 5, TUNING.coarsest_guide))
        while True:
            self._shape = tuple(max(round(side / self._step), 1) for side in window.box.shape)
            drawn = resize(weighted, self._shape)
            self._weight = drawn[..., -1:].clip(0, 1)
            drawn = drawn[..., :-1] / np.maximum(drawn[..., -1:], 1e-3)
            photo, self._known = shrunk(image[..., :-1], ~window.hole, self._shape, 0.99)
            least = TUNING.flat_guide * _contrast(photo, self._known) if guide.may_be_sketch else 0
            self._flat = _contrast(drawn, ~self._known) < least
            if not self._flat or 2 * self._step > coarsest:
                break
            self._step *= 2
        self._colours = np.where(self._known[..., None], photo, drawn + self._seam(photo - drawn))
        self._dye = _dye(weighted, image, window) if self._flat else None

    def _seam(self, gap: np.ndarray) -> np.ndarray:
        """What to add to the guide so that it meets the photo. Further in, it keeps its own colours."""
        rim = (dilate(~self._known, 2) & self._known) * self._weight[..., 0]
        if not rim.any():
            return np.zeros_like(gap)
        inside = np.maximum(depth(~self._known) - 1.5, 0)[..., None]
        smooth = blur(gap * rim[..., None], 1.5) / (blur(rim, 1.5)[..., None] + 1e-4)
        return spread(smooth, rim) * np.exp(-inside / (0.25 * inside.max() + 1))

    def synthesise(self, levels: list[Level], random: Generator, control: Control) -> Synthesis:
        """The search starts where the guide's detail ends."""
        whole = self._weight[~self._known].min(initial=1) > 0.5
        if whole and not self._flat:
            levels = levels[: 1 + max(round(math.log2(self._step)), 0)]
        level = levels[-1]
        grid = Grid.over(self._window.box, 2 ** (len(levels) - 1))
        colours, weight = (grid.sample(x, self._window.box) for x in (self._colours, self._weight))
        image = np.dstack([colours, texture_like(colours, level.image, ~level.hole, by_contrast=not self._flat)])
        tolerance = np.float32(TUNING.trusted_tolerance) * level.hole
        if not whole:
            own = lay_out(level, control)
            image += (1 - weight.clip(0, 1)) * (resize(own.image, grid.shape) - image)
            tolerance += (1 - weight[..., 0].clip(0, 1)) * resize(own.tolerance, grid.shape) * level.hole
        if self._dye:
            foreign = grid.sample(self._dye.foreign, self._dye.box).clip(0, 1) * level.hole
            image = np.where(level.hole[..., None], image, level.image)
            image += foreign[..., None] * (spread(level.image, ~level.hole) - image)
            tolerance += TUNING.steered_tolerance * foreign
        return synthesise(levels, Layout(image, tolerance, throughout=True), random, control)

    def finish(self, image: np.ndarray) -> np.ndarray:
        """Change the hole in `image` so that, reduced, it is the guide. Return how much of the target that settles."""
        colours = image[..., :-1]
        hole = self._window.hole[..., None]
        held = self._weight * ~self._known[..., None]
        if self._dye:
            self._dye.apply(colours, np.ones(hole.shape[:2], np.float32), self._window)
            held = held * (1 - 2 * resize(blur(self._dye.foreign, 1), self._shape)[..., None]).clip(0, 1)
        for _ in range(2):
            gap = (self._colours - resize(colours, self._shape)) * held
            colours += Grid.over(self._window.box).sample(gap, self._window.box) * hole
        return Grid.over(self._window.target).sample(self._weight, self._window.box).clip(0, 1)


def _dye(weighted: np.ndarray, image: np.ndarray, window: Window) -> Dye | None:
    """Return the colours of a sketch that the photo lacks, if it has any. `weighted` is premultiplied by its alpha."""
    shape = window.box.shape_at(min(dyeing.SIDE / max(window.box.shape), 1))
    drawn = resize(weighted, shape)
    (photo, known) = shrunk(image[..., :-1], ~window.hole, shape, 0.99)
    colours = np.where(known[..., None], photo, drawn[..., :-1] / np.maximum(drawn[..., -1:], 1e-3))
    asked = ~known & (drawn[..., -1] > 0.5)
    if not (asked.any() and known.any()):
        return None
    foreign = dyeing.foreign_colours(colours, asked, known, RAREST)
    return Dye(window.box, colours, asked.astype(np.float32), foreign, smoothing=1) if foreign.max() > 0.5 else None


def _cut(guide: Guide, wanted: Box) -> tuple[Photo, Box]:
    """Return the part of the picture around `wanted`, and what that covers. Its edges fall on whole pixels of both."""
    picture, box = guide.picture, guide.box
    scales = np.tile(np.divide(picture.box.shape, box.shape), 2)
    inner = np.array(wanted.moved(-box.top, -box.left)) * scales
    part = Box(*inner.astype(int).tolist()).grown(4) & picture.box
    covered = Box(*np.rint(np.array(part) / scales).astype(int).tolist()).moved(box.top, box.left)
    return Photo(picture.pixels[part.slices], picture.space), covered


def _contrast(colours: np.ndarray, where: np.ndarray) -> float:
    """The usual size of the finest detail, which a few edges do not change."""
    grey = colours.mean(2)
    inner = depth(where) > 2
    return float(np.percentile(np.abs(grey - blur(grey, 0.8))[inner], 60)) if inner.any() else 0
