"""Remove any step along the hole's border, and return to the photo's own depth and channels."""

import numpy as np

from daftgan_core.detail.flat_art import FlatArt
from daftgan_core.detail.pyramid import BAND
from daftgan_core.detail.search import Synthesis
from daftgan_core.detail.working import Working
from daftgan_core.imaging.colour import from_unit, to_unit
from daftgan_core.imaging.filters import depth, dilate, resize, spread
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.guides import Overlay
from daftgan_core.imaging.window import Window
from daftgan_core.inference.control import Control
from daftgan_core.kernels.levels import CELL

FADE = 0.3
"""As a share of the furthest distance from the border."""


def blend(
    window: Window,
    synthesis: Synthesis,
    working: Working,
    drawn: np.ndarray | None,
    art: FlatArt | None,
    control: Control,
) -> np.ndarray:
    """Return the target's pixels. `drawn` is how much of each has the drawing's colour, and not that of the patches."""
    opaque = isinstance(window.drawing, Overlay)  # a thing of its own, even where the photo is transparent
    membrane = _membrane(synthesis)
    target = window.inner
    alpha = _alpha(window, target) if window.has_alpha and not working.has_alpha else None
    pixels = np.empty((*target.shape, window.pixels.shape[2]), window.pixels.dtype)

    def band(first: int, last: int) -> None:
        box = Box(target.top + first, target.left, target.top + last, target.right)
        values = synthesis.image[box.slices]
        covered = 0 if drawn is None else drawn[first:last]
        if membrane is not None and (part := box & synthesis.box).area:
            inner = part.moved(-synthesis.box.top, -synthesis.box.left)
            cells = Box(*(side // CELL for side in inner)).grown(2) & Box.of(membrane)
            step = np.zeros_like(values)
            step[part.within(box)] = resize(membrane[cells.slices], cells.scaled(CELL).shape)[
                inner.within(cells.scaled(CELL))
            ]
            values = values + (step if drawn is None else step * (1 - covered))
        out = pixels[first:last]
        out[..., : working.colours + working.has_alpha] = working.decode(values)
        if alpha is not None:
            out[..., -1:] = from_unit(np.maximum(alpha[first:last], covered * opaque), pixels.dtype)
        if art:
            out[:] = art.snapped(out)
        if (laid := (window.coverage[first:last] > 0) & ~window.hole[box.slices]).any():  # by an earlier step
            out[laid] = window.pixels[box.slices][laid]

    control.bands(band, target.height, BAND)
    return pixels


def _membrane(synthesis: Synthesis) -> np.ndarray | None:
    """The smooth sheet that, added to the fill, meets the photo all along the border.

    It fades inward, so that a colour which is only on the border does not spread.
    """
    if synthesis.border_error is None:
        return None
    count = synthesis.border_error[..., -1]
    sheet = spread(synthesis.border_error / np.maximum(count, 1)[..., None], np.minimum(count / 12, 0.5))
    away = depth(count == 0).clip(0, max(count.shape))
    return np.asarray(sheet * np.exp(-np.square(away / max(FADE * away.max(), 4)))[..., None])


def _alpha(window: Window, target: Box) -> np.ndarray:
    """Continue alpha from the border. A cut-out's edge stays hard; a translucent layer stays translucent."""
    box = target.grown(4) & Box.of(window.hole)
    box = Box.of(window.hole) if window.hole[box.slices].all() else box
    hole = np.ascontiguousarray(window.hole[box.slices])
    alpha = to_unit(window.pixels[box.slices][..., -1:])
    rim = dilate(hole, 1) & ~hole
    if alpha[rim].min() == alpha[rim].max():
        return np.broadcast_to(alpha[rim][0], (*target.shape, 1))
    smooth = spread(alpha, rim)[target.within(box)]
    hard = np.mean((alpha[rim] > 0.02) & (alpha[rim] < 0.98)) < 0.25
    return (0.5 + (smooth - 0.5) * (max(2, min(target.shape) / 4) if hard else 1)).clip(0, 1)
