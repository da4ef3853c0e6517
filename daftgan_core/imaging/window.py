"""The crop around a hole, which is all that the stages of a fill see of a photo."""

from dataclasses import dataclass, replace

import numpy as np

from daftgan_core.imaging.colour import ColourSpace, to_unit
from daftgan_core.imaging.filters import depth, resize
from daftgan_core.imaging.geometry import Box


@dataclass(frozen=True, eq=False)
class Window:
    """All boxes are in the photo's coordinates."""

    box: Box
    pixels: np.ndarray
    """Zero wherever `hole` is true: what was painted over never travels further."""
    hole: np.ndarray
    """Every pixel in the box that is to be replaced, by this window or another."""
    target: Box
    coverage: np.ndarray
    """Over `target`: how much of each pixel this window replaces, 0 to 255."""
    nearby: Box
    """The part of `box` that texture is taken from. An engine may need to see further."""
    source: np.ndarray | None
    """Where texture may be taken from, if not everywhere."""
    space: ColourSpace
    group: int
    """Pieces of one long hole share this, and each continues from those before it."""

    @property
    def has_alpha(self) -> bool:
        return bool(self.pixels.shape[2] > self.space.channels)

    @property
    def thickness(self) -> float:
        """How far the deepest pixel of its own hole is from that hole's edge."""
        return float(depth(np.pad(self.coverage > 0, 1)).max())

    def cropped(self, box: Box) -> "Window":
        if box == self.box:
            return self
        inner = box.within(self.box)
        source = None if self.source is None else self.source[inner].copy()
        return replace(self, box=box, pixels=self.pixels[inner].copy(), hole=self.hole[inner].copy(), source=source)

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
        own = np.zeros(self.box.shape, bool)
        own[self.target.within(self.box)] = self.coverage > 0
        ys, xs = self._samples(box, list(shape))
        return own.take(ys, 0, mode="clip").take(xs, 1, mode="clip")

    def _samples(self, box: Box, counts: list[int]) -> tuple[np.ndarray, np.ndarray]:
        ys = box.top - self.box.top + (np.arange(counts[0]) + 0.5) * box.height / counts[0]
        xs = box.left - self.box.left + (np.arange(counts[1]) + 0.5) * box.width / counts[1]
        return ys.astype(int), xs.astype(int)
