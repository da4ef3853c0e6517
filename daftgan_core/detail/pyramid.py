"""A window at every scale, in the form that the patch search works on."""

import cv2
import numpy as np

from daftgan_core.detail.tuning import TUNING
from daftgan_core.detail.working import LUMA, Working
from daftgan_core.imaging.filters import depth, dilate, spread
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.window import Shape, Window
from daftgan_core.inference.control import Control
from daftgan_core.kernels.levels import PATCH, Level

BAND = 64


def encode(window: Window, working: Working, control: Control) -> np.ndarray:
    image = np.empty((*window.box.shape, working.channels), np.float32)
    control.bands(lambda a, b: working.encode(window.pixels[a:b], image[a:b]), len(image), BAND)
    return image


def build(image: np.ndarray, window: Window, shape: Shape, working: Working, control: Control) -> list[Level]:
    """Return the levels of the encoded window, finest first. There are none if no whole patch can be copied."""
    hole = window.hole
    barred = _barred(window, shape, image, working)
    if min(hole.shape) < PATCH or (unusable := unusable_patches(hole, barred)).all():
        return []
    _add_texture(image, hole, TUNING.grain, control, replace=True)
    levels = [Level(image, working.matrix, hole, unusable)]
    # `known` counts the quarters of each pixel that are not hole, and `total` holds only those. Rounded, it would tint.
    total = image
    known = (~hole).view(np.uint8) * np.uint8(4)
    share = np.mean(~unusable[::4, ::4])
    while min(hole.shape) > 2 * TUNING.smallest and not _shallow(hole, len(levels), shape is Shape.THIN):
        total = _halve(total, control)
        known = _halve(known, control).astype(np.float32, copy=False)
        hole = known < 4 * TUNING.enough
        barred = None if barred is None else _halve(barred.view(np.uint8) * np.uint8(255), control) > 127
        if np.mean(~(unusable := unusable_patches(hole, barred))) <= TUNING.variety * share:
            break
        coarse = total.copy()
        box = Box.around(known < 4).slices
        coarse[box] *= (4 / np.maximum(known[box], 1e-3))[..., None]
        _add_texture(coarse, hole, TUNING.texture, control, replace=False)
        levels.append(Level(coarse, working.matrix, hole, unusable))
    return levels


def _barred(window: Window, shape: Shape, image: np.ndarray, working: Working) -> np.ndarray | None:
    """Return the known pixels that may not be copied. Whatever colour hides under transparency is smoothed away."""
    barred = None if window.source is None else ~window.source
    if barred is None and shape is Shape.OPEN:  # a photo's very edge is often tinted
        edge = dilate(window.hole, round(window.thickness / 5))
        barred = edge if edge.mean() < 0.8 else None
    if window.has_alpha and not working.has_alpha and (clear := (window.pixels[..., -1] <= 0) & ~window.hole).any():
        image[clear] = spread(image, ~(clear | window.hole))[clear]
        barred = clear if barred is None else barred | clear
    return barred


def unusable_patches(hole: np.ndarray, barred: np.ndarray | None) -> np.ndarray:
    """Mark the patches that touch the hole, a barred pixel or the edge."""
    bad = (hole if barred is None else hole | barred).view(np.uint8)
    return cv2.dilate(bad, np.ones((PATCH, PATCH), np.uint8), None, (0, 0), 1, cv2.BORDER_CONSTANT, (1,)).view(bool)


def _shallow(hole: np.ndarray, levels: int, thin: bool) -> bool:
    if thin and levels > 1:
        return True
    around = Box.around(hole).grown(1) & Box.of(hole)
    small = thin or np.count_nonzero(hole) < 20_000
    return not around.area or bool(small and depth(hole[around.slices]).max() <= TUNING.start_depths[levels > 1])


def _halve(image: np.ndarray, control: Control) -> np.ndarray:
    height, width = (-(-side // 2) for side in image.shape[:2])
    out = np.empty((height, width, *image.shape[2:]), image.dtype)

    def band(first: int, last: int) -> None:
        rows = image[2 * first : 2 * last]
        if len(rows) % 2 or rows.shape[1] % 2:
            rows = cv2.copyMakeBorder(rows, 0, len(rows) % 2, 0, rows.shape[1] % 2, cv2.BORDER_REPLICATE)
        out[first:last] = cv2.resize(rows, (width, last - first), interpolation=cv2.INTER_LINEAR)  # 2 x 2 means

    control.bands(band, height, BAND // 2 if image.ndim == 3 else 8 * BAND)
    return out


def _add_texture(image: np.ndarray, hole: np.ndarray, gain: float, control: Control, replace: bool) -> None:
    """Put local contrast in the last channel. It adds up over the levels, and keeps flat patches off rough ground."""
    weights = np.pad(LUMA, (0, image.shape[2] - 3))[None] * gain
    weights[0, 3:-1] = gain
    grey = np.empty(hole.shape, np.float32)
    control.bands(lambda a, b: np.copyto(grey[a:b], cv2.transform(image[a:b], weights)), len(hole), BAND)

    def band(first: int, last: int) -> None:
        top = max(first - 4, 0)
        rows = grey[top : last + 4]
        unknown = hole[top : last + 4]
        inner = slice(first - top, last - top)
        contrast: np.ndarray = cv2.absdiff(rows, cv2.blur(rows, (3, 3)))
        if (box := Box.around(unknown)).area:
            near = (box.grown(4) & Box.of(unknown)).slices
            valid = (~dilate(unknown[near], 1)).astype(np.float32)
            contrast[near] *= valid
        energy: np.ndarray = cv2.blur(contrast, (5, 5))
        if box.area:
            energy[near] *= ~unknown[near] / (cv2.blur(valid, (5, 5)) + 1e-3)
        image[first:last, :, -1] = energy[inner] if replace else energy[inner] + image[first:last, :, -1]

    control.bands(band, len(hole), BAND)
