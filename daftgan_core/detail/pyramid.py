"""A window at every scale, in the form that the patch search works on."""

import cv2
import numpy as np

from daftgan_core.detail.levels import PATCH, Level
from daftgan_core.detail.tuning import TUNING
from daftgan_core.imaging.colour import LINEAR, from_unit
from daftgan_core.imaging.filters import depth, dilate, spread
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.window import Window
from daftgan_core.tasks import Control

BAND = 64
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_CHROMA = np.array([[-0.169, -0.331, 0.5], [0.5, -0.419, -0.081]], np.float32)


class Working:
    """Between a window's own pixels and the search's floats: three or four colours, white at 255, then texture."""

    def __init__(self, window: Window) -> None:
        self.dtype, self.colours = window.pixels.dtype, window.space.channels
        self.channels = max(self.colours, 3) + 1
        self._linear = window.space.transfer == LINEAR and not window.space.icc
        self._scale = np.float32(255 if self.dtype.kind == "f" else 255 / np.iinfo(self.dtype).max)
        step = 1 + max(window.box.shape) // 64
        sparse, known = window.pixels[::step, ::step], ~window.hole[::step, ::step]
        sample = self.encode(sparse[known][None] if known.any() else window.pixels[~window.hole][None])[0, :, :-1]
        self.brightest = float(sample.max())

        # Dim or flat windows are stretched, so that a byte tells their patches apart.
        self.matrix = np.zeros((self.channels + 1, 4), np.float32)
        self.matrix[:3, :3] = np.vstack([_LUMA, TUNING.chroma * _CHROMA]).T
        self.matrix[3 : self.channels - 1, 0] = 1  # black ink
        mixed = self.matrix[:-2, :3].T @ sample.T
        low, high = mixed.min(1), mixed.max(1)
        self.gain = min(TUNING.most_gain, 250 / max(float((high - low).max()), 1))
        self.matrix[-2, 3] = 1
        self.matrix *= self.gain
        self.matrix[-1, :3] = 128 - self.gain * (low + high) / 2

    def encode(self, pixels: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """Takes the window's own type, or unit floats. The texture channel is left for the caller to set."""
        scale = self._scale if pixels.dtype == self.dtype else np.float32(255)
        if self.colours == 4:
            wide = np.dstack([pixels[..., :4], pixels[..., :1]])
        elif self.colours == 1:
            wide = cv2.cvtColor(pixels[..., 0], cv2.COLOR_GRAY2RGBA)
        else:
            wide = pixels if pixels.shape[2] == 4 else cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)
        if wide.dtype.kind == "f":
            wide = np.nan_to_num(wide, posinf=1, neginf=0).clip(-1e12, 1e12)
        out = np.multiply(wide, scale, out=out, dtype=np.float32)
        if self._linear:  # differences in linear light say little about shadows
            out[:] = np.sign(out) * np.sqrt(255 * np.abs(out))
        return out

    def decode(self, values: np.ndarray) -> np.ndarray:
        colours = values * np.float32(1 / 255)
        return from_unit(colours * np.abs(colours) if self._linear else colours, self.dtype)[..., : self.colours]


def build(window: Window, working: Working, control: Control) -> tuple[np.ndarray, list[Level]]:
    """Return the full-size image and its levels, finest first. There are none if no whole patch can be copied."""
    hole = window.hole
    image = np.empty((*hole.shape, working.channels), np.float32)
    control.bands(lambda a, b: working.encode(window.pixels[a:b], image[a:b]), len(hole), BAND)
    barred = _barred(window, image)
    if min(hole.shape) < PATCH or (unusable := unusable_patches(hole, barred)).all():
        return image, []
    _add_texture(image, hole, TUNING.grain, control, replace=True)
    levels = [Level(image, working.matrix, hole, unusable)]
    # `known` counts the quarters of each pixel that are not hole, and `total` holds only those. Rounded, it would tint.
    total, known, share = image, (~hole).view(np.uint8) * np.uint8(4), np.mean(~unusable[::4, ::4])
    while min(hole.shape) > 2 * TUNING.smallest and not _shallow(hole, TUNING.start_depths[len(levels) > 1]):
        total, known = _halve(total, control), _halve(known, control).astype(np.float32, copy=False)
        hole = known < 4 * TUNING.enough
        barred = None if barred is None else _halve(barred.view(np.uint8) * np.uint8(255), control) > 127
        if np.mean(~(unusable := unusable_patches(hole, barred))) <= TUNING.variety * share:
            break
        coarse, box = total.copy(), Box.around(known < 4).slices
        coarse[box] *= (4 / np.maximum(known[box], 1e-3))[..., None]
        _add_texture(coarse, hole, TUNING.texture, control, replace=False)
        levels.append(Level(coarse, working.matrix, hole, unusable))
    return image, levels


def _barred(window: Window, image: np.ndarray) -> np.ndarray | None:
    """Return the known pixels that may not be copied. Whatever colour hides under transparency is smoothed away."""
    barred = None if window.source is None else ~window.source
    if window.has_alpha and (clear := (window.pixels[..., -1] <= 0) & ~window.hole).any():
        image[clear] = spread(image, ~(clear | window.hole))[clear]
        barred = clear if barred is None else barred | clear
    return barred


def unusable_patches(hole: np.ndarray, barred: np.ndarray | None) -> np.ndarray:
    """Mark the patches that touch the hole, a barred pixel or the edge."""
    bad = (hole if barred is None else hole | barred).view(np.uint8)
    return cv2.dilate(bad, np.ones((PATCH, PATCH), np.uint8), None, (0, 0), 1, cv2.BORDER_CONSTANT, (1,)).view(bool)


def _shallow(hole: np.ndarray, most: float) -> bool:
    around = Box.around(hole).grown(1) & Box.of(hole)
    return not around.area or bool(np.count_nonzero(hole) < 20_000 and depth(hole[around.slices]).max() <= most)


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
    weights = np.pad(_LUMA, (0, image.shape[2] - 3))[None] * gain
    weights[0, 3:-1] = gain
    grey = np.empty(hole.shape, np.float32)
    control.bands(lambda a, b: np.copyto(grey[a:b], cv2.transform(image[a:b], weights)), len(hole), BAND)

    def band(first: int, last: int) -> None:
        top = max(first - 4, 0)
        rows, unknown, inner = grey[top : last + 4], hole[top : last + 4], slice(first - top, last - top)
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
