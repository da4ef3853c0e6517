"""A scan as 8-bit levels in which its damage shows, however dark or linear the scanner left it."""

import numpy as np

from daftgan_core.imaging.colour import ColourSpace, from_unit, to_unit
from daftgan_core.imaging.photo import Photo
from daftgan_core.inference.control import Control

SAMPLES = 512
"""Along the longer side."""
BAND = 64
DIMMEST_WHITE = 0.6
DARKEST_MEDIAN = 0.15
"""A dimmer or darker scan is brightened to these."""
MOST_GAIN = 16
"""Enough for 12 bits that are stored in 16."""
STEEPEST_GAMMA = 1 / 2.2


def levels_of(photo: Photo, control: Control) -> np.ndarray:
    """H x W x 1 or 3. Colour profiles are left aside: they make no difference to what is dust."""
    step = 1 + max(photo.box.shape) // SAMPLES
    sample = to_unit(_colour(photo.pixels[::step, ::step], photo.space)).max(2)
    white = float(sample.max())
    gain = 1 / white if white > 1 else min(max(DIMMEST_WHITE / max(white, 1e-6), 1), MOST_GAIN)
    median = float(np.clip(gain * np.median(sample), 1e-6, DARKEST_MEDIAN))
    gamma = max(np.log(DARKEST_MEDIAN) / np.log(median), STEEPEST_GAMMA)
    if photo.pixels.dtype == np.uint8 and photo.pixels.shape[2] in (1, 3) and gain == gamma == 1:
        return photo.pixels
    curve = from_unit(np.linspace(0, 1 if white > 1 else gain, 1 << 16) ** gamma, np.uint8)
    levels = np.empty((*photo.box.shape, min(photo.space.channels, 3)), np.uint8)

    def convert(first: int, last: int) -> None:
        colour = _colour(photo.pixels[first:last], photo.space)
        if colour.dtype.kind == "f":
            colour = from_unit(colour / max(white, 1), np.uint16)
        levels[first:last] = (curve[::257] if colour.dtype == np.uint8 else curve).take(colour)

    control.bands(convert, len(levels), BAND)
    return levels


def _colour(pixels: np.ndarray, space: ColourSpace) -> np.ndarray:
    colour = pixels[..., : space.channels]
    if colour.dtype.kind == "f":
        colour = np.nan_to_num(colour, posinf=1, neginf=0)
    return ColourSpace("cmyk").to_srgb(to_unit(colour)) if space.model == "cmyk" else colour
