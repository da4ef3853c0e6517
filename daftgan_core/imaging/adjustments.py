"""Exposure, contrast and colour."""

from typing import NamedTuple

import numpy as np

from daftgan_core.imaging.blending import as_light
from daftgan_core.imaging.colour import LINEAR, ColourSpace, from_unit, to_unit

_CASTS = np.array([[1, 1, 1], [0.5, 0, -0.5], [0.25, -0.5, 0.25]])
"""Stops of red, green and blue for one unit of exposure, of warmth and of tint."""
MIDDLE_GREY = 0.18
LIMITS = {"exposure": 4.0, "contrast": 1.0, "hue": 180.0, "saturation": 1.0, "warmth": 3.0, "tint": 3.0}


class Adjustment(NamedTuple):
    """Each is 0 for no change, and within plus or minus its `LIMITS`."""

    exposure: float = 0
    """In stops."""
    contrast: float = 0
    saturation: float = 0
    warmth: float = 0
    """Stops between red and blue."""
    tint: float = 0
    """Toward magenta."""
    hue: float = 0
    """Degrees around the colour wheel, from red toward yellow."""

    def apply(self, pixels: np.ndarray, space: ColourSpace) -> np.ndarray:
        if not any(self):
            return pixels
        values = as_light(to_unit(pixels[..., : space.channels]), space)
        gamma = _gamma(space)
        colours = values[..., :3]
        middle = MIDDLE_GREY ** (1 / gamma)
        stops = np.array([self.exposure, self.warmth, self.tint]) @ _CASTS if space.channels > 1 else self.exposure
        colours *= np.exp2(np.divide(stops, gamma), dtype=np.float32)
        if self.contrast:
            colours[:] = middle + (colours - middle) * 2**self.contrast
        if self.hue and space.channels > 1:
            colours[:] = colours @ _turned(self.hue).T
        if self.saturation:
            colours += self.saturation * (colours - colours.mean(2, keepdims=True))
        return np.dstack([from_unit(as_light(values, space), pixels.dtype), pixels[..., space.channels :]])

    def matching(self, own: np.ndarray, wanted: np.ndarray, space: ColourSpace) -> "Adjustment":
        """Change the exposure, warmth and tint so that the N x channels pixels `own` average as those `wanted` do."""
        goal = _stops(wanted, space)
        found = self
        for _ in range(4):  # contrast and clipping make it not quite linear
            missing = goal - _stops(found.apply(own[None], space)[0], space)
            steps = np.linalg.solve(_CASTS.T, missing) if len(missing) == 3 else (missing[0], 0, 0)
            for name, step in zip(("exposure", "warmth", "tint"), steps, strict=True):
                value = np.clip(getattr(found, name) + step, -LIMITS[name], LIMITS[name])
                found = found._replace(**{name: round(float(value), 2)})
        return found


def _turned(degrees: float) -> np.ndarray:
    """A rotation about the line of greys."""
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    onward = np.roll(np.eye(3), 1, 0)
    return np.asarray(cosine * np.eye(3) + (1 - cosine) / 3 + sine / 3**0.5 * (onward - onward.T), np.float32)


def _gamma(space: ColourSpace) -> float:
    return 1 if space.transfer == LINEAR and not space.icc else 2.2


def _stops(pixels: np.ndarray, space: ColourSpace) -> np.ndarray:
    light = as_light(np.nan_to_num(to_unit(pixels[:, : space.channels])), space)[:, :3]
    return np.asarray(np.log2(np.maximum(light.mean(0), 1e-3)) * _gamma(space))
