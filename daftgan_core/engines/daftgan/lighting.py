"""Give what is added the scene's exposure, colour cast and blur."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from daftgan_core.imaging.filters import blur, depth, dilate, spread
from daftgan_core.imaging.guides import Overlay
from daftgan_core.imaging.photo import Photo
from daftgan_core.imaging.window import Window

SIDE = 384
USUAL_HIGHLIGHT = 0.92
"""Where the highlights of a well exposed photo lie."""
LEAST_GAIN = 0.25
MOST_CAST = 0.12
"""The most that one channel is lowered beside the others."""
SHARP = 0.9
"""The blur, in pixels of the generator's picture, that its subjects have anyway."""


class Light(NamedTuple):
    gains: np.ndarray
    """For red, green and blue."""
    blur: float
    """In pixels of the generator's picture."""


def measure(window: Window, pixel: float) -> Light:
    """Judge the light from the whole window. One pixel of the generator's picture spans `pixel` of the photo's."""
    scale = min(1, SIDE / max(window.box.shape))
    rgb, hole = window.view(window.box, window.box.shape_at(scale))
    known = rgb[~hole]
    # A plain backdrop says nothing: it may be black velvet under a lamp.
    if not len(known) or (variety := float((known.std(0).max() / (known.mean() + 0.02) - 0.05) / 0.05)) <= 0:
        return Light(np.ones(3, np.float32), 0)
    brightest = known.max(1)
    exposure = np.clip(np.percentile(brightest, 99.5) / USUAL_HIGHLIGHT, LEAST_GAIN, 1) ** 0.85
    gains = exposure * _cast(known[brightest >= np.percentile(brightest, 90)])
    softness = _edge_width(rgb.mean(2), hole) / scale / pixel
    return Light((gains ** min(variety, 1)).astype(np.float32), max(softness**2 - SHARP**2, 0) ** 0.5)


def _cast(highlights: np.ndarray) -> np.ndarray:
    """The palest highlights have the light's colour, unless they are too vivid for a light, as leaves are."""
    tints = (highlights + 0.02) / (highlights.max(1, keepdims=True) + 0.02)
    tint = tints[tints.min(1) >= np.percentile(tints.min(1), 70)].mean(0)
    lack = 1 - tint / tint.max()
    return 1 - lack * min(0.6, MOST_CAST / max(lack.max(), 1e-6)) * np.clip((0.7 - lack.max()) / 0.2, 0, 1)


def _edge_width(grey: np.ndarray, hole: np.ndarray) -> float:
    """The blur of the sharpest strong edges, from how much a known blur flattens them."""
    clear = depth(~hole) > 6
    smooth = spread(grey[..., None], ~hole)[..., 0]
    fine, coarse = (
        np.hypot(*(cv2.Sobel(blur(smooth, sigma), -1, *axis) for axis in ((0, 1), (1, 0)))) for sigma in (1, 2.5)
    )
    edges = clear & (fine > max(0.04, 0.3 * fine[clear].max(initial=0))) & (fine >= cv2.dilate(fine, np.ones((3, 3))))
    if edges.sum() < 4:
        return 0
    ratio = max(float(np.percentile(fine[edges] / (coarse[edges] + 1e-6), 85)) ** 2, 1.05)
    return max((2.5**2 - ratio) / (ratio - 1) - 0.5, 0) ** 0.5  # Sobel's own blur has a variance of a half


def lit(overlay: Overlay, light: Light) -> Overlay:
    return replace(overlay, picture=Photo(overlay.picture.pixels * light.gains))


def defocused(overlay: Overlay, light: Light) -> Overlay:
    if light.blur < 0.3:
        return overlay
    inside = np.ones_like(overlay.opacity) if overlay.outline is None else (0.5 + overlay.outline / 4).clip(0, 1)
    weight = (inside * (overlay.opacity > 0) + np.float32(1e-4))[..., None]
    colours = blur(overlay.picture.pixels * weight, light.blur) / blur(weight, light.blur)
    return Overlay(overlay.box, Photo(colours), overlay.opacity * blur(inside, light.blur))


def joined(stuff: Overlay, rgb: np.ndarray, hole: np.ndarray) -> Overlay:
    """Where the hole's rim is such stuff already, take on its shade. A pale sky then gets only a little bluer."""
    colours = stuff.picture.pixels
    rim = dilate(hole, 4) & ~hole
    if not rim.any() or not hole.any():
        return stuff
    around, own = blur(spread(rgb, ~hole), 1.5), blur(spread(colours, depth(hole) > min(6, depth(hole).max() / 2)), 10)
    alike = (
        _alike(
            around, own[hole].mean(0)[None, None], smooth=float(np.abs(colours - blur(colours, 2))[hole].mean()) < 0.008
        )
        * rim
    )
    presence = np.minimum(spread(alike[..., None], rim) * 1.6, 1)
    step = spread(around - own, alike)
    inward = np.minimum(depth(hole) / max(depth(hole).max(), 1), 1)[..., None]
    return replace(stuff, picture=Photo((colours + step * presence * (1 - 0.3 * inward**2)).clip(0, 1)))


def _alike(around: np.ndarray, own: np.ndarray, smooth: bool) -> np.ndarray:
    """From 0 to 1: whether the colour `around` could be the same stuff as `own`, in another light."""
    theirs, ours = (x - x.mean(2, keepdims=True) for x in (around, own))
    their_chroma, our_chroma = (np.linalg.norm(x, axis=2) + 1e-3 for x in (theirs, ours))
    same_hue = (((theirs * ours).sum(2) / (their_chroma * our_chroma) - 0.7) / 0.15).clip(0, 1)
    same_hue *= ((np.minimum(their_chroma, our_chroma / 3) - 0.02) / 0.02).clip(0, 1)
    same_hue *= ((around.mean(2) - own.mean(2) + 0.35) / 0.1).clip(0, 1)
    close = ((0.14 - np.abs(around - own).max(2)) / 0.06).clip(0, 1)
    overcast = smooth * ((around.min(2) - 0.55) / 0.1).clip(0, 1) * ((0.12 - their_chroma) / 0.04).clip(0, 1)
    return np.maximum(np.maximum(same_hue, close), overcast).astype(np.float32)
