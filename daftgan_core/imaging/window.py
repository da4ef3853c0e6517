"""The crop around a hole, which is all that the steps of a fill see of a photo."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from daftgan_core.imaging.colour import ColourSpace, to_unit
from daftgan_core.imaging.filters import depth, resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.guides import Guide, Overlay
from daftgan_core.imaging.patch import Patch

OPEN = 0.48
"""A hole is open if this share of its outline is the photo's edge."""


class Shape(StrEnum):
    THIN = "thin"
    """A wire, a scratch or specks."""
    OPEN = "open"
    """Much of its outline is the photo's edge, as when the canvas is extended."""
    ENCLOSED = "enclosed"


@dataclass(frozen=True, eq=False)
class Window:
    """All boxes are in the photo's coordinates."""

    box: Box
    pixels: np.ndarray
    """Once erased, zero wherever `hole` is true: what was painted over never travels further."""
    hole: np.ndarray
    """Every pixel in the box that is not background: the holes of all windows, what is kept, and missing values."""
    target: Box
    coverage: np.ndarray
    """Over `target`: how much of each pixel this window replaces, 0 to 255."""
    nearby: Box
    """The part of `box` that texture is taken from. An engine may need to see further."""
    source: np.ndarray | None
    """Where texture may be taken from, if not everywhere."""
    space: ColourSpace
    thin: bool
    """Its own hole is a wire, a scratch or specks: nowhere more than about 32 pixels across."""
    drawing: Guide | Overlay | None = None
    """What an earlier step says should be in the hole."""
    layout: tuple[Box, np.ndarray] | None = None
    """A box, and an earlier step's rough picture of it for the patch search to start from: see `lay_out`."""

    @property
    def has_alpha(self) -> bool:
        return bool(self.pixels.shape[2] > self.space.channels)

    @property
    def inner(self) -> Box:
        """`target`, in the window's own pixels."""
        return self.target.moved(-self.box.top, -self.box.left)

    @cached_property
    def thickness(self) -> float:
        """How far the deepest pixel of its own hole is from that hole's edge."""
        step = 1 + min(self.target.shape) // 200
        return step * float(depth(np.pad(self.remaining[::step, ::step], 1)).max())

    @cached_property
    def remaining(self) -> np.ndarray:
        """Over `target`: what this window has yet to fill."""
        return np.asarray(np.logical_and(self.coverage, self.hole[self.inner.slices]))

    @cached_property
    def own(self) -> np.ndarray:
        """The same over `box`."""
        own = np.zeros(self.box.shape, bool)
        own[self.inner.slices] = self.remaining
        return own

    @property
    def shape(self) -> Shape:
        if self.thin:
            return Shape.THIN
        edges = self.remaining[0], self.remaining[:, 0], self.remaining[-1], self.remaining[:, -1]
        length = sum(np.count_nonzero(edge) for edge, a, b in zip(edges, self.target, self.box, strict=True) if a == b)
        return Shape.OPEN if length > OPEN * 2 * (self.target.height + self.target.width) else Shape.ENCLOSED

    def sample(self, side: int = 64) -> np.ndarray:
        """The known pixels on a grid of about `side` by `side`, as N x channels."""
        step = 1 + int(self.box.area**0.5 / side)
        known = ~self.hole[::step, ::step]
        return self.pixels[::step, ::step][known] if known.any() else self.pixels[~self.hole]

    def grey(self, inner: Box, step: int = 1) -> np.ndarray:
        """The mean of all channels, with white at 255, at every `step`-th of the window's own pixels in `inner`."""
        pixels = self.pixels[inner.slices][::step, ::step]
        total = sum(pixels[..., channel].astype(np.float32) for channel in range(pixels.shape[2]))
        if pixels.dtype.kind == "f":
            return np.asarray(np.clip(total, 0, 1e6) * (255 / pixels.shape[2]))
        return np.asarray(total * np.float32(255 / np.iinfo(pixels.dtype).max / pixels.shape[2]))

    def erase(self) -> None:
        inner = Box.around(self.hole).slices
        size = self.pixels.strides[1]
        self.pixels.view(f"V{size}")[..., 0][inner][self.hole[inner]] = bytes(size)

    def cropped(self, box: Box) -> "Window":
        if box == self.box:
            return self
        inner = box.within(self.box)
        source = None if self.source is None else self.source[inner].copy()
        return replace(self, box=box, pixels=self.pixels[inner].copy(), hole=self.hole[inner].copy(), source=source)

    def after(self, earlier: Sequence[Patch]) -> "Window":
        """Treat what `earlier` patches filled as known."""
        overlapping = [patch for patch in earlier if (patch.box & self.box).area]
        if not overlapping:
            return self
        pixels, hole = self.pixels.copy(), self.hole.copy()
        for patch in overlapping:
            shared = patch.box & self.box
            here, there = shared.within(self.box), shared.within(patch.box)
            filled = patch.coverage[there] > 0
            pixels[here][filled] = patch.pixels[there][filled]
            hole[here][filled] = False
        return replace(self, pixels=pixels, hole=hole)

    def view(self, box: Box, shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        """Return `box` at `shape` in sRGB, and which pixels are unknown. Past the window's edge, the edge continues."""
        counts = [min(length, 2 * side) for length, side in zip(box.shape, shape, strict=True)]
        ys, xs = self._samples(box, counts)
        sparse, hole = (a.take(ys, 0, mode="clip").take(xs, 1, mode="clip") for a in (self.pixels, self.hole))
        values = np.nan_to_num(to_unit(sparse), posinf=1, neginf=0)
        if self.has_alpha:
            hole = hole | (values[..., -1] <= 0)
        colours = resize(values[..., : self.space.channels], shape)
        return self.space.to_srgb(colours), resize(hole.astype(np.float32), shape) > 0

    def own_hole(self, box: Box, shape: tuple[int, int]) -> np.ndarray:
        """Which pixels of that view this window itself replaces."""
        ys, xs = self._samples(box, list(shape))
        return self.own.take(ys, 0, mode="clip").take(xs, 1, mode="clip")

    def _samples(self, box: Box, counts: list[int]) -> tuple[np.ndarray, np.ndarray]:
        ys = box.top - self.box.top + (np.arange(counts[0]) + 0.5) * box.height / counts[0]
        xs = box.left - self.box.left + (np.arange(counts[1]) + 0.5) * box.width / counts[1]
        return ys.astype(int), xs.astype(int)
