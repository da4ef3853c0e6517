"""The floats that a window's pixels are worked on in."""

import cv2
import numpy as np

from daftgan_core.detail.tuning import TUNING
from daftgan_core.imaging.colour import LINEAR, from_unit, to_unit
from daftgan_core.imaging.filters import dilate
from daftgan_core.imaging.window import Window

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_CHROMA = np.array([[-0.169, -0.331, 0.5], [0.5, -0.419, -0.081]], np.float32)
_ALPHA_WEIGHT = 0.35


class Working:
    """Three or four colours, with white at 255; then perhaps alpha; then texture.

    Alpha is carried, and the colours premultiplied, only if asked for and if an outline runs into the hole.
    """

    def __init__(self, window: Window, outlines: bool = False) -> None:
        self.dtype = window.pixels.dtype
        self.colours = window.space.channels
        self.has_alpha = outlines and window.has_alpha and _meets_outline(window)
        self.channels = max(self.colours, 3) + self.has_alpha + 1
        self._linear = window.space.transfer == LINEAR and not window.space.icc
        self._scale = np.float32(255 if self.dtype.kind == "f" else 255 / np.iinfo(self.dtype).max)
        sample = self.encode(window.sample()[None])[0, :, :-1]
        self.brightest = float(sample.max())

        # Dim or flat windows are stretched, so that a byte tells their patches apart.
        self.matrix = np.zeros((self.channels + 1, 4), np.float32)
        self.matrix[:3, :3] = np.vstack([LUMA, TUNING.chroma * _CHROMA]).T
        self.matrix[3 : self.colours, 0] = 1  # black ink
        mixed = self.matrix[:-2, :3].T @ sample.T
        low, high = mixed.min(1), mixed.max(1)
        self.gain = min(TUNING.most_gain, 250 / max(float((high - low).max()), 1))
        self.matrix[-2, 3] = 1
        self.matrix *= self.gain
        self.matrix[-1, :3] = 128 - self.gain * (low + high) / 2
        if self.has_alpha:  # it shares a byte with the texture
            self.matrix[-3:-1, 3] = _ALPHA_WEIGHT, self.gain * (1 - _ALPHA_WEIGHT)

    def encode(self, pixels: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """Takes the window's own type, or unit floats. The texture channel is left for the caller to set."""
        scale = self._scale if pixels.dtype == self.dtype else np.float32(255)
        if self.has_alpha or self.colours == 4:
            colours = [0, 0, 0] if self.colours == 1 else list(range(self.colours))
            wide = pixels.take(colours + ([-1] if self.has_alpha else []) + [0], 2)
        elif self.colours == 1:
            wide = cv2.cvtColor(pixels[..., 0], cv2.COLOR_GRAY2RGBA)
        else:
            wide = pixels if pixels.shape[2] == 4 else cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)
        if wide.dtype.kind == "f":
            wide = np.nan_to_num(wide, posinf=1, neginf=0).clip(-1e12, 1e12)
        out = np.multiply(wide, scale, out=out, dtype=np.float32)
        if self._linear:  # differences in linear light say little about shadows
            out[:] = np.sign(out) * np.sqrt(255 * np.abs(out))
        if self.has_alpha:
            out[..., :-2] *= out[..., -2:-1] / 255
        return out

    def appearance(self, values: np.ndarray) -> np.ndarray:
        """Three channels, in which black ink and alpha show too."""
        colours = np.ascontiguousarray(values[..., :3])
        for channel in range(3, self.channels - 1):
            colours = colours + np.float32(0.5) * values[..., channel, None]
        return colours

    def decode(self, values: np.ndarray) -> np.ndarray:
        """Return the colours, and the alpha if it is carried. `values` need no texture channel."""
        unit = values * np.float32(1 / 255)
        if self.has_alpha:
            alpha = unit[..., self.channels - 2, None]
            # A faint haze on either side of an outline comes from averaging.
            solid = np.where(alpha < 0.1, 0, np.where(alpha > 0.9, 1, alpha))
            unit = np.dstack([unit[..., : self.colours] / np.maximum(alpha, 1e-3), solid])
        return from_unit(unit * np.abs(unit) if self._linear else unit, self.dtype)[
            ..., : self.colours + self.has_alpha
        ]


def _meets_outline(window: Window) -> bool:
    inner = (window.target.grown(2) & window.box).within(window.box)
    hole = np.ascontiguousarray(window.hole[inner])
    alpha = to_unit(window.pixels[inner][dilate(hole, 2) & ~hole][:, -1])
    return bool(alpha.size and np.ptp(alpha) > 0.5)
