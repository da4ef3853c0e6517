"""A new colour under the old light. A pixel is some amount of paint, plus white light that the surface mirrors.

Each way returns the new planes, and where they differ from the old. `reach` is how many pixels an edge is wide.
"""

from typing import NamedTuple

import cv2
import numpy as np

from daftgan_core.imaging.filters import dilate
from daftgan_core.recolouring.tones import DARK, brightness, chroma, hue_parts, length, ramp, strongest, tint

KNEE = 0.85
"""Above this a paint rolls off toward white, as it does in a camera."""
HUE_FADE = 0.16
"""As a tangent: over this much hue beyond its leeway, a pixel ceases to be paint."""
CHROMA_NOISE = 0.012
SKY = np.array([0.7, 0.85, 1], np.float32)


class Change(NamedTuple):
    """Both colours are as they look where the thing is well lit."""

    old: np.ndarray
    new: np.ndarray
    glossy: bool
    leeway: float

    @property
    def lightening(self) -> float:
        """A logarithm, so it is negative for a darker paint."""
        return float(np.log((brightness(self.new) + 0.15) / (brightness(self.old) + 0.15)))

    def body(self, amount: np.ndarray) -> np.ndarray:
        """The new paint, where there was this `amount` of the old. A camera gives light things less contrast."""
        bend = 1.1 * max(self.lightening, 0)
        values = self.new[:, None, None] * (amount * (1 + bend) / (1 + bend * amount))
        over = np.maximum(values - KNEE, 0)
        return np.asarray(values - over * over / (over + (1 - KNEE)))


def from_vivid(
    planes: np.ndarray, region: np.ndarray, joined: np.ndarray, change: Change, reach: int
) -> tuple[np.ndarray, np.ndarray]:
    """A pixel's chroma says how much paint it has, so lettering, chrome and mixed edges look after themselves."""
    light = np.maximum(brightness(planes), 1e-3)
    old_light = float(brightness(change.old))
    amount, weight = _amount_of_paint(planes, light, joined, change, reach)
    weight *= region
    share = np.minimum(_sharpened(amount * region, light, reach) * old_light / light, 1)
    # What is nearly all paint is all paint, or its grain would pass for reflections. A pale paint varies more.
    all_paint = float(np.interp(length(tint(change.old)), (0.3, 0.6), (0.5, 1)))
    share += (1 - share) * ramp(share, 0.6 * all_paint, all_paint) * weight
    amount = share * light / old_light
    rest = planes - change.old[:, None, None] * amount
    rest -= (rest - brightness(rest)) * weight
    return change.body(amount) + rest, (weight > 0.02) | (share > 0.01)


def _amount_of_paint(
    planes: np.ndarray, light: np.ndarray, joined: np.ndarray, change: Change, reach: int
) -> tuple[np.ndarray, np.ndarray]:
    """Also return, from 0 to 1, whether all of a pixel's chroma is the paint's."""
    old = change.old
    along, across = hue_parts(chroma(planes), old)
    along_paint = along / float(length(chroma(old)))
    amount = np.maximum(along_paint, 0)
    mirrored = np.maximum(light - amount * float(brightness(old)), 0)  # the sky's colour comes with it
    toward_sky = across * float(hue_parts(chroma(SKY), old)[1]) > 0
    stray = np.abs(across) - CHROMA_NOISE - mirrored * np.maximum(0.35 * joined, toward_sky * np.float32(0.25))
    deep_shade = ramp(light, 0.6 * brightness(old), 0.35 * brightness(old))  # it is lit by the paint, so its hue shifts
    match = ramp(
        stray / np.maximum(along * (1 + joined * (0.3 + 2 * deep_shade)), 1e-4), change.leeway + HUE_FADE, change.leeway
    )
    match *= ramp(along, 0, 2 * CHROMA_NOISE)
    purity = amount * float(brightness(old)) / (light + 0.01)
    sure = match * ramp(purity, 0.3, 0.5) * ramp(amount, 0.08, 0.2)
    near = np.minimum(3 * _mean(sure, reach), 1)
    plainness = np.clip(purity, 0.7 * amount, 2 * amount) * (1 + 0.5 * joined)
    weight = match * np.maximum(ramp(plainness, 0.1, 0.25), near)
    # At an edge the paint's chroma is mixed with its neighbour's, so what counts is the excess over that.
    away = 1.001 - near
    beside = _mean(along_paint * away, 2 * reach + 1) / _mean(away, 2 * reach + 1)
    excess = np.maximum(along_paint - beside, 0) * near / (1 - np.minimum(beside, 0))
    return excess + weight * (amount - excess), weight


def _sharpened(amount: np.ndarray, light: np.ndarray, reach: int) -> np.ndarray:
    """A guided filter. A file holds chroma more coarsely than brightness, and its blocks and noise would show."""
    mean_light, mean = _mean(light, reach), _mean(amount, reach)
    slope = _mean(light * amount, reach) - mean_light * mean
    slope /= _mean(light * light, reach) - mean_light * mean_light + 3e-4
    fitted = mean + slope * (light - mean_light)
    return np.minimum(np.maximum(fitted, 0.6 * amount), 1.3 * amount)


def from_pale(planes: np.ndarray, region: np.ndarray, change: Change, reach: int) -> tuple[np.ndarray, np.ndarray]:
    """Along the region's edge, a pixel is a mix of the colours on either side, and only the paint's share changes."""
    if region.min() > 0.999:
        return _repainted(planes, change), np.ones(region.shape, bool)
    inside = region > 0.5
    behind = _local_colour(planes, ~inside, reach)
    step = _local_colour(planes, inside, reach) - behind
    contrast = np.square(step).sum(0) + 1e-6
    mixed = ramp(((planes - behind) * step).sum(0) / contrast, 0.08, 0.92)
    share = region + ramp(np.sqrt(contrast), 0.06, 0.25) * (mixed - region)
    around = _mean(region, reach)
    share = 1 - (1 - share * ramp(around, 0.001, 0.15)) * ramp(around, 0.999, 0.85)
    paint = planes + (1 - share) * step
    rest = planes - share * step
    rest += np.minimum(2 * share, 1) * (behind - rest)  # the halo of a sharpened edge goes with the old paint
    return rest + share * (_repainted(paint, change) - rest), share > 0.004


def _local_colour(planes: np.ndarray, side: np.ndarray, reach: int) -> np.ndarray:
    """The mean on one `side` of the edge, from clear of that edge where there is room."""
    weight = ~dilate(~side, reach) + np.float32(0.01) * side + np.float32(1e-6)
    total = _mean(weight, 2 * reach)
    return np.stack([_mean(plane * weight, 2 * reach) / total for plane in planes])


def _repainted(planes: np.ndarray, change: Change) -> np.ndarray:
    """With no chroma to go by, what is much lighter than the paint is taken for a reflection."""
    light = np.maximum(brightness(planes), 0)
    level = float(brightness(change.old))
    knee = level * 1.05 + 0.05 if change.glossy else level * 1.3 + 0.15
    over = np.maximum(light - knee, 0)
    mirrored = over * over / (over + 0.06)
    darkening = max(-change.lightening, 0)
    # Black gloss shows little but reflections, so its paint is lit more evenly than it looks.
    floor = DARK / 2 + 0.1 * change.glossy * min(max(change.lightening + 0.3, 0), 1) * (level < 0.45)
    amount = ((light - mirrored + floor) / (level + floor)) ** (1 + 0.9 * darkening)
    body = change.body(amount)
    # A dark paint shows a sheen that a light one hid.
    mirrored += min(darkening, 1) * (0.2 if change.glossy else 0.08) * np.square(np.clip(amount - 0.6, 0, 1))
    cast = planes - change.old[:, None, None] * (light / max(level, 1e-3))
    cast *= np.minimum(0.3 * strongest(body) + mirrored, 1)
    return np.asarray(body + mirrored * np.maximum(1 - body, 0) / max(1 - knee, 0.8) + cast)


def _mean(plane: np.ndarray, radius: int) -> np.ndarray:
    return cv2.blur(plane, (2 * radius + 1,) * 2)
