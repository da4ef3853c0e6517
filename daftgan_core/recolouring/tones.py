"""The measures of colour that recolouring works in. Pictures are planes, 3 x H x W, with white at 1."""

from dataclasses import dataclass

import numpy as np

from daftgan_core.colour_names import Rgb
from daftgan_core.imaging.colour import ColourSpace, from_unit, to_unit

DARK = 0.06
"""Added to a brightness before dividing by it, so that noise in the shadows is not taken for colour."""


@dataclass(frozen=True)
class Tones:
    """A photo's own primaries, on a curve like sRGB's. Nothing is clipped, so wide gamuts and HDR survive."""

    space: ColourSpace
    white: float = 1
    exponent: float = 1

    @classmethod
    def of(cls, space: ColourSpace) -> "Tones":
        if space.model == "cmyk":
            return cls(space)
        middle, white = space.from_srgb(np.full((1, 2, 3), [[0.5], [1]], np.float32)).mean(2)[0].tolist()
        exponent = float(np.log(0.5) / np.log(middle / white))
        return cls(space, white, 1 if abs(exponent - 1) < 0.03 else exponent)

    def planes(self, pixels: np.ndarray) -> np.ndarray:
        """Of H x W x channels pixels, at any depth."""
        values = to_unit(pixels[..., : self.space.channels])
        if pixels.dtype.kind == "f":
            values = np.nan_to_num(values, posinf=1, neginf=0)
        if self.space.model == "cmyk":
            values = self.space.to_srgb(values)
        planes = np.empty((3, *pixels.shape[:2]), np.float32)
        np.multiply(values.transpose(2, 0, 1), np.float32(1 / self.white), out=planes)
        return planes if self.exponent == 1 else np.maximum(planes, 0) ** self.exponent

    def pixels(self, planes: np.ndarray, dtype: np.dtype) -> np.ndarray:
        planes = np.maximum(planes, 0)
        if self.exponent != 1:
            planes **= 1 / self.exponent
        if self.space.model == "cmyk":
            return from_unit(self.space.from_srgb(np.dstack(list(planes))), dtype)
        planes = planes if self.space.model == "rgb" else brightness(planes)[None]
        return np.dstack(list(from_unit(planes * self.white, dtype)))

    def colour(self, srgb: Rgb | np.ndarray) -> np.ndarray:
        return self.planes(self.space.from_srgb(np.array(srgb, np.float32).reshape(1, 1, 3) / 255))[:, 0, 0]


def brightness(planes: np.ndarray) -> np.ndarray:
    return (planes[0] + planes[1] + planes[2]) * np.float32(1 / 3)


def strongest(planes: np.ndarray) -> np.ndarray:
    return np.maximum(np.maximum(planes[0], planes[1]), planes[2])


def chroma(planes: np.ndarray) -> np.ndarray:
    """Two planes: the place on the colour wheel, where red is at (1, 0) and grey at the centre."""
    red, green, blue = planes
    return np.stack([red - 0.5 * (green + blue), 0.866 * (green - blue)])


def tint(planes: np.ndarray) -> np.ndarray:
    """Chroma as a share of brightness, which shade leaves alone."""
    return chroma(planes) / (np.maximum(strongest(planes), 0) + DARK)


def length(planes: np.ndarray) -> np.ndarray:
    return np.sqrt(np.square(planes).sum(0))


def ramp(values: np.ndarray, zero: float, one: float) -> np.ndarray:
    """0 at `zero`, 1 at `one`, and level beyond them."""
    return np.clip((values - float(zero)) * float(1 / (one - zero)), 0, 1)


def hue_parts(wheel: np.ndarray, colour: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Split chroma or tint into its parts along the hue of `colour`, and across it."""
    x, y = wheel
    cosine, sine = (chroma(colour) / length(chroma(colour))).tolist()
    return x * cosine + y * sine, y * cosine - x * sine
