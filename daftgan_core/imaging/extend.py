"""Making a photo's canvas larger."""

import math
import re
from typing import NamedTuple

import numpy as np

from daftgan_core.errors import InputError
from daftgan_core.imaging.colour import ColourSpace, from_unit
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import Photo, check_size

_NUMBER = r"(\d{1,7}(?:\.\d{1,7})?)"
HOW = "an aspect ratio such as 16:9, or margins such as 200, 10% or top,right,bottom,left"


class Margins(NamedTuple):
    top: int
    right: int
    bottom: int
    left: int

    def around(self, mask: np.ndarray) -> np.ndarray:
        """A mask of the photo, on the larger canvas."""
        return np.pad(mask, ((self.top, self.bottom), (self.left, self.right))) if any(self) else mask

    def canvas(self, box: Box) -> Box:
        return Box(0, 0, self.top + box.height + self.bottom, self.left + box.width + self.right)


def parse_margins(text: str, box: Box) -> Margins:
    """Read `HOW` for a photo of `box`. As in CSS, two margins are vertical and horizontal."""
    text = text.strip().lower()
    if (ratio := re.fullmatch(rf"{_NUMBER} ?[:x/] ?{_NUMBER}", text)) and (
        aspect := float(ratio[1]) / (float(ratio[2]) or np.inf)
    ):
        down, across = max(round(box.width / aspect) - box.height, 0), max(round(box.height * aspect) - box.width, 0)
        return Margins(down // 2, across - across // 2, down - down // 2, across // 2)
    sides = [found for part in re.split(r"\s*,\s*|\s+", text) if (found := re.fullmatch(rf"{_NUMBER}(%|px|)", part))]
    if len(sides) not in (1, 2, 4) or len(sides) != len(re.split(r"\s*,\s*|\s+", text)):
        raise InputError(f'"{text}" is not {HOW}')
    lengths = (box.height, box.width) * 2
    return Margins(
        *(round(float(s[1]) * (n / 100 if s[2] == "%" else 1)) for s, n in zip(sides * 4, lengths, strict=False))
    )


def white(space: ColourSpace, channels: int, dtype: np.dtype) -> np.ndarray:
    """One opaque pixel."""
    return from_unit(
        np.array([space.model != "cmyk"] * space.channels + [1] * (channels - space.channels), float), dtype
    )


def padded(photo: Photo, margins: Margins) -> Photo:
    """Return the photo on a larger canvas of white."""
    canvas = margins.canvas(photo.box)
    check_size(canvas.width, canvas.height)
    pixels = np.empty((*canvas.shape, photo.pixels.shape[2]), photo.pixels.dtype)
    pixels[:] = np.tile(white(photo.space, pixels.shape[2], pixels.dtype), (canvas.width, 1))
    pixels[photo.box.moved(margins.top, margins.left).slices] = photo.pixels
    return Photo(pixels, photo.space)


def new_area(box: Box, margins: Margins) -> np.ndarray:
    hole = np.ones(margins.canvas(box).shape, bool)
    hole[box.moved(margins.top, margins.left).slices] = False
    return hole


def within_margins(picture: Photo, box: Box, margins: Margins) -> Photo:
    """Of a `picture` of the larger canvas, at any size, return the part that shows the photo of `box`."""
    scales = np.tile(np.divide(picture.box.shape, margins.canvas(box).shape), 2)
    top, left, bottom, right = np.array(box.moved(margins.top, margins.left)) * scales
    return Photo(picture.pixels[int(top) : math.ceil(bottom), int(left) : math.ceil(right)], picture.space)
