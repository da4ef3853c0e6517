"""Laying warped pieces in the hole at full size. Each is shaded to meet what is there already."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from daftgan_core.detail.flat_art import FlatArt
from daftgan_core.detail.working import Working
from daftgan_core.imaging.filters import blur, depth, dilate, resize, spread
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.window import Window
from daftgan_core.structure.homographies import covered, placing, warped
from daftgan_core.structure.miniature import grey_of
from daftgan_core.structure.tuning import TUNING

Source = Callable[[Box], tuple[Box, np.ndarray, np.ndarray]]
"""From a box to the part of it that exists, that part's working colours, and which of them may be copied."""
SHADING_DEPTH = 36
"""A piece is shaded at a size where the hole is no deeper than this."""
FEATHER = 3


class Collage:
    def __init__(self, window: Window, working: Working, art: FlatArt | None = None) -> None:
        self._window = window
        self._working = working
        self._pixels = window.pixels.copy()
        self._hole = window.hole.copy()
        self._own = window.own
        self._art = art
        self._alpha = np.median(window.pixels[dilate(self._own, 2) & ~window.hole, -1]) if window.has_alpha else 0
        self._depth = max(window.thickness, TUNING.least_depth)

    @property
    def window(self) -> Window:
        """With the pieces in it, and the hole that they leave."""
        return replace(self._window, pixels=self._pixels, hole=self._hole)

    def left(self, box: Box) -> np.ndarray:
        """What is still to be filled in `box`, of the window's pixels."""
        return np.asarray(self._own[box.slices] & self._hole[box.slices])

    def own_source(self, box: Box) -> tuple[Box, np.ndarray, np.ndarray]:
        """The window as it was, as a `Source`."""
        window = self._window
        box = box & Box.of(self._hole)
        usable = ~window.hole[box.slices] & (True if window.source is None else window.source[box.slices])
        return box, self._working.encode(window.pixels[box.slices]) if box.area else np.empty(0), usable

    def lay(self, part: Box, wanted: np.ndarray, warp: np.ndarray, source: Source) -> None:
        """Fill what is `wanted` of the hole in `part` from `source`. `warp` goes from the window's pixels to its."""
        box = part.grown(round(0.2 * self._depth) + FEATHER) & Box.of(self._hole)
        warp = warp @ placing(box.left, box.top)
        found, colours, usable = source(covered(warp, box.shape).grown(8))
        if not found.area:
            return
        warp = placing(-found.left, -found.top) @ warp
        usable = (depth(np.pad(usable, 1))[1:-1, 1:-1] > 2.5).astype(np.float32)  # the interpolation's reach
        mine = np.zeros(box.shape, bool)
        mine[part.within(box)] = wanted
        mine &= self.left(box)
        photo = self._working.encode(self._pixels[box.slices])
        known = ~self._hole[box.slices]
        away = depth(~mine)
        piece = warped(colours, warp, box.shape, cv2.INTER_NEAREST if self._art else cv2.INTER_LANCZOS4)
        valid = warped(usable, warp, box.shape) > 0.99
        shape = box.shape_at(min(1, SHADING_DEPTH / self._depth))
        piece += self._shading(photo - piece, known & valid & (away <= max(2, 0.06 * self._depth)), shape)

        mine &= valid
        share = np.maximum((1 - depth(~mine) / FEATHER) * (self._own[box.slices] & known & valid), mine)
        share = mine.astype(np.float32) if self._art else share
        laid = share > 0
        self.paste(box, laid, photo[laid] + share[laid, None] * (piece[laid] - photo[laid]))

    def paste(self, box: Box, laid: np.ndarray, colours: np.ndarray) -> None:
        """`colours` has a row of working colours for each pixel that is `laid`."""
        if not laid.any():
            return
        values = self._working.decode(colours[None])[0]
        pixels = self._pixels[box.slices]
        pixels[laid, : values.shape[1]] = values
        if pixels.shape[2] > values.shape[1]:  # alpha, which is the same all round
            pixels[laid, -1] = self._alpha
        if self._art:
            pixels[laid] = self._art.snapped(pixels[laid][None])[0]
        self._hole[box.slices] &= ~laid

    def _shading(self, gap: np.ndarray, rim: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
        """The smooth sheet that closes the `gap` along the `rim`. Where the two show other things, it is ignored."""
        if self._art or self._working.has_alpha:  # it would put a haze beside an outline
            return np.zeros_like(gap)
        weight = rim / (1 + np.square(grey_of(np.abs(self._working.appearance(gap))) / 20))
        sigma = max(1.5, 0.06 * self._depth * shape[0] / len(gap))
        parts = gap * weight[..., None], weight, rim.astype(np.float32)
        sums, weights, counts = (resize(part, shape) for part in parts)
        on_rim = counts > 0
        weights = blur(weights, sigma) + 1e-6
        agreement = weights / (blur(counts, sigma) + 1e-6)
        return resize(spread(blur(sums, sigma) / weights[..., None], on_rim * agreement**2), gap.shape)
