"""A photo in memory."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from daftgan_core.errors import InputError
from daftgan_core.imaging.colour import ColourSpace, from_unit, to_unit
from daftgan_core.imaging.filters import resize
from daftgan_core.imaging.geometry import Box

MOST_PIXELS = 250_000_000


def check_size(width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise InputError(f"{width} x {height} pixels is past the limit of {MOST_PIXELS // 10**6} megapixels")
    if width < 1 or height < 1:
        raise InputError("it has no pixels")


class Readable(Protocol):
    """Anything that a fill can take pixels from: a photo, or a document's visible layers."""

    @property
    def space(self) -> ColourSpace: ...

    def read(self, box: Box) -> np.ndarray:
        """Return a new array of the pixels in `box`."""


@dataclass(frozen=True, eq=False)
class Photo:
    pixels: np.ndarray
    """Upright, H x W x channels, uint8, uint16 or float32. Colour first; then alpha, not premultiplied, if any."""
    space: ColourSpace = field(default_factory=ColourSpace)

    @classmethod
    def from_array(cls, array: np.ndarray) -> "Photo":
        """Wrap an H x W or H x W x (1 to 4) array of grey or RGB, with or without alpha."""
        if array.dtype not in (np.uint8, np.uint16, np.float32):
            raise InputError(f"the image must be uint8, uint16 or float32, not {array.dtype}")
        if array.ndim not in (2, 3) or not 1 <= np.atleast_3d(array).shape[2] <= 4:
            raise InputError(f"the image must be H x W, or H x W x (1 to 4), not {array.shape}")
        check_size(array.shape[1], array.shape[0])
        pixels = np.atleast_3d(array)
        return cls(pixels, ColourSpace("gray" if pixels.shape[2] < 3 else "rgb"))

    @property
    def box(self) -> Box:
        return Box.of(self.pixels)

    @property
    def has_alpha(self) -> bool:
        return bool(self.pixels.shape[2] > self.space.channels)

    def read(self, box: Box) -> np.ndarray:
        return self.pixels[box.slices].copy()

    def preview(self, side: int) -> np.ndarray:
        """Return 8-bit sRGB over white, at most `side` pixels long."""
        scale = min(1.0, side / max(self.box.shape))
        skip = max(1, int(0.25 / scale))
        if self.pixels.dtype == np.uint8 and self.space == ColourSpace() and not self.has_alpha:
            return resize(np.ascontiguousarray(self.pixels[::skip, ::skip]), self.box.shape_at(scale))
        sparse = np.nan_to_num(to_unit(self.pixels[::skip, ::skip]))
        small = resize(sparse, tuple(max(1, round(n * scale)) for n in self.box.shape))
        rgb = self.space.to_srgb(small[..., : self.space.channels])
        return from_unit(1 + (rgb - 1) * small[..., -1:] if self.has_alpha else rgb, np.uint8)

    def converted(self, space: ColourSpace, dtype: np.dtype | type) -> "Photo":
        """Return the same picture in another space and depth. A change of space passes through sRGB."""
        out = np.empty((*self.box.shape, space.channels + self.has_alpha), dtype)
        for top in range(0, len(out), 512):
            values = np.nan_to_num(to_unit(self.pixels[top : top + 512]))
            colour, alpha = np.split(values, [self.space.channels], 2)
            if space != self.space:
                colour = space.from_srgb(self.space.to_srgb(colour))
            out[top : top + 512] = from_unit(np.dstack([colour, alpha]), dtype)
        return Photo(out, space)
