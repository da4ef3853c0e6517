"""A piece of picture that covers part of another: a fill's result, and a layer's content."""

from dataclasses import dataclass

import numpy as np

from daftgan_core.imaging.colour import from_unit, to_unit
from daftgan_core.imaging.geometry import Box


@dataclass(frozen=True, eq=False)
class Patch:
    box: Box
    pixels: np.ndarray
    """In the photo's channels, depth and colour space."""
    coverage: np.ndarray
    """H x W uint8: 255 replaces what is below, alpha included; 0 leaves it bit for bit."""

    def lay_on(self, pixels: np.ndarray, box: Box, has_alpha: bool, opacity: float = 1) -> None:
        """Composite onto `pixels`, which cover `box`, in place."""
        shared = self.box & box
        if shared.area:
            mine = shared.within(self.box)
            mix(pixels[shared.within(box)], self.pixels[mine], self.coverage[mine], has_alpha, opacity)


def _copy_where(below: np.ndarray, above: np.ndarray, where: np.ndarray) -> None:
    """A pixel at a time if it can be, where NumPy would go a channel at a time."""
    if below.dtype == above.dtype and below.strides[2] == above.strides[2] == below.itemsize:
        pixel = f"V{below.shape[2] * below.itemsize}"
        below, above = below.view(pixel), above.view(pixel)
    np.copyto(below, above, where=where[..., None])


def mix(below: np.ndarray, above: np.ndarray, coverage: np.ndarray, has_alpha: bool, opacity: float = 1) -> None:
    """Move `below` toward `above` by `coverage` times `opacity`, in place."""
    partial = coverage > 0
    if opacity >= 1:
        whole = coverage == 255
        _copy_where(below, above, whole)
        partial &= ~whole
    if opacity > 0 and partial.any():
        share = coverage[partial][:, None] * np.float32(opacity / 255)
        old, new = to_unit(below[partial]), to_unit(above[partial])
        mixed = old + share * (new - old)
        if has_alpha:  # colours count by how opaque they are
            weight = share * new[:, -1:] / np.maximum(mixed[:, -1:], 1e-6)
            mixed[:, :-1] = (old + weight * (new - old))[:, :-1]
        below[partial] = from_unit(mixed, below.dtype)
