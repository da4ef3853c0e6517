"""Drawings in a few flat colours, which must be copied exactly. Shading them to fit would make them glow."""

from typing import NamedTuple

import numpy as np

from daftgan_core.detail.resampling import nearest
from daftgan_core.imaging.colour import to_unit
from daftgan_core.imaging.window import Window

MAIN_COLOURS = 8
"""In a drawing, this many colours cover `MAIN_SHARE` of the window, and differ by more than `LEAST_CONTRAST`."""
MAIN_SHARE = 0.9
LEAST_CONTRAST = 0.1
MOST_PALETTE = 64


class FlatArt(NamedTuple):
    palette: np.ndarray | None
    """All its colours, if they are few, as in pixel art."""

    def snapped(self, pixels: np.ndarray) -> np.ndarray:
        if self.palette is None:
            return pixels
        places = nearest(to_unit(pixels.reshape(-1, pixels.shape[2])), to_unit(self.palette), 1)[0]
        return self.palette[places].reshape(pixels.shape)


def as_flat_art(window: Window, glance: np.ndarray) -> FlatArt | None:
    """`glance` is a few hundred of its pixels, as unit floats. They rule most photos out."""
    counts = np.unique(glance.sum(1), return_counts=True)[1]
    if np.sort(counts)[-MAIN_COLOURS:].sum() < MAIN_SHARE**2 * len(glance) or np.ptp(glance, 0).max() < LEAST_CONTRAST:
        return None
    sample = window.sample()
    colours, counts = _distinct(sample[:: 1 + len(sample) // 500])
    main = np.argsort(-counts)[:MAIN_COLOURS]
    values = to_unit(colours[main])
    steps = np.abs(values[:, None] - values).max(2) + np.eye(len(main))
    # A smooth sky has few colours too, but each is next to another.
    apart = counts[main][steps.min(1) > LEAST_CONTRAST / 4].sum() > counts[main].sum() / 2
    if counts[main].sum() < MAIN_SHARE * counts.sum() or np.ptp(values, axis=0).max() < LEAST_CONTRAST or not apart:
        return None
    palette = _distinct(window.pixels[~window.hole])[0] if len(colours) <= MOST_PALETTE else colours
    return FlatArt(palette if len(palette) <= MOST_PALETTE else None)


def _distinct(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    whole = np.ascontiguousarray(pixels).view(f"V{pixels.shape[1] * pixels.itemsize}")[:, 0]
    whole = whole[np.append(True, whole[1:] != whole[:-1])] if len(whole) > 10_000 else whole  # runs sort slowly
    colours, counts = np.unique(whole, return_counts=True)
    return colours.view(pixels.dtype).reshape(-1, pixels.shape[1]), counts
