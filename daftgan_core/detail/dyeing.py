"""Patches cannot reach a colour that the photo lacks. The photo's own texture is dyed in it."""

from typing import NamedTuple

import cv2
import numpy as np

from daftgan_core.detail.resampling import Grid, nearest
from daftgan_core.detail.tuning import TUNING
from daftgan_core.imaging.filters import blur, depth, local_mean, resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.window import Window

SIDE = 128
"""Colours are compared in pictures of this size."""
SAMPLES = 256
MOST_GAIN = 1.6
"""Faint texture is strengthened by up to this."""
FADE, WAVE = 0.06, 0.6
"""The width of a dye's edge and the length of its waves, as shares of the hole's depth."""
BLACK = 24
"""Added to a brightness before dividing by it, so that noise in the shadows is not taken for form."""


def foreign_colours(colours: np.ndarray, asked: np.ndarray, sources: np.ndarray, rarest: float) -> np.ndarray:
    """From 0 to 1: where a small picture has a colour that less than the share `rarest` of its `sources` have.

    `asked` weighs the pixels in question, and `sources` those that patches would be copied from.
    """
    foreign = np.zeros(asked.shape, np.float32)
    hole = asked > 0
    weight = asked.astype(np.float32)
    if not (sources.any() and hole.any()):
        return foreign
    picks = np.searchsorted(np.cumsum(sources), (np.arange(SAMPLES) + 0.5) * sources.sum() / SAMPLES)
    known = _comparable(colours.reshape(hole.size, -1)[picks.clip(0, hole.size - 1)])
    wanted = _comparable(local_mean(colours, weight, 2)[hole])
    low, high = TUNING.foreign
    distances = nearest(wanted, known, int(SAMPLES * rarest))[1][:, -1]
    foreign[hole] = ((distances - low) / (high - low)).clip(0, 1)
    # Where much of a part is foreign, all of it is, or it would be piebald.
    around = local_mean(foreign[..., None], weight, 6)[..., 0]
    return np.maximum(foreign * (4 * around).clip(0, 1), (3 * around - 0.6).clip(0, 1)) * hole


def typical(colours: np.ndarray, among: np.ndarray) -> np.ndarray:
    """From 0 to 1: how near each pixel is to the commonest colour `among` some."""
    return _nearness(colours, _commonest(colours[among]))


class Dye(NamedTuple):
    """Small pictures of `box`."""

    box: Box
    colours: np.ndarray
    subject: np.ndarray
    """The share of each pixel that is both hole and focus."""
    foreign: np.ndarray
    smoothing: float
    """Of the colours, in these small pixels."""

    def apply(self, image: np.ndarray, label: np.ndarray, window: Window) -> np.ndarray | None:
        """Dye the window's `image` where its `label` is 1. Return how much of each pixel of the target is dyed."""
        inner, target = self.box.within(window.box), window.target.within(window.box)
        made, member = (resize(x[inner], self.foreign.shape) for x in (image, label.clip(0, 1) * window.hole))
        if not (dyed := member * self.foreign > 0.04).any():
            return None
        commonest = _commonest(made[dyed])
        weight = (member * (_nearness(made, commonest) + 0.1)) ** 2
        # A guide's colour is truest where it is least mixed with the photo's.
        purity = np.linalg.norm((_comparable(self.colours) - _comparable(commonest))[..., 1:], axis=2) / 100 + 0.1
        colour = local_mean(self.colours, (self.subject * (self.foreign + 0.01)) ** 4 * purity**2, self.smoothing)
        wanted = local_mean(self.foreign[..., None], self.subject**2, 1.5)
        level = local_mean(_brightness(made), weight, 6)
        variance = local_mean(_relative(made, level) ** 2, weight, 6)
        gain = np.minimum(TUNING.most_shading / np.sqrt(variance + 1e-4), MOST_GAIN)
        grid = Grid.over(window.target)
        pixels = image[target]
        colour, wanted, level, gain = (grid.sample(x, self.box) for x in (colour, wanted, level, gain))
        shading = gain * _relative(pixels, level)
        share = (4 * label[target][..., None] - 0.5).clip(0, 1) * (1.5 * wanted).clip(0, 1)
        share *= _edge(image, window, commonest, shading)
        pixels += share * (_shaded(colour, 1.2 * np.tanh(shading / 1.2)) - pixels)
        return share


def _edge(image: np.ndarray, window: Window, commonest: np.ndarray, shading: np.ndarray) -> np.ndarray:
    """Where a dye ends: at another colour that reaches into the hole, or across the same one, along its texture."""
    thickness = max(window.thickness, 4)
    around = window.target.grown(round(thickness / 3) + 2) & window.box
    hole = window.hole[around.within(window.box)]
    inner = window.target.within(around)
    alike = blur(_nearness(image[around.within(window.box)], commonest), 0.7)
    from_same = np.minimum(depth(hole | (alike < 0.2)) / thickness, 1)
    from_any = depth(hole)[inner] / thickness
    # Rounded, wavy and led by the veins or feathers, the dye's edge shows nothing of a lasso's sides.
    y, x = (np.float32(axis * 2 * np.pi / (WAVE * thickness)) for axis in np.ogrid[Box.of(from_any).slices])
    waves = np.sin(0.8 * x + 0.6 * y) + np.sin(0.7 * y - 0.45 * x)
    patch = (int(0.4 * thickness) | 1,) * 2
    texture = blur(shading[..., 0], 0.7) - cv2.blur(shading[..., 0], patch)
    texture = np.tanh(texture / np.sqrt(cv2.blur(texture**2, patch) + 1e-4))
    rounded = cv2.blur(from_same, patch)[inner]
    inward = rounded + 0.035 * waves + 0.05 * texture
    fade = ((inward - 0.04) / FADE).clip(0, 1) * (from_same[inner] / 0.03).clip(0, 1)
    fade *= (rounded / 0.03 - 1).clip(0, 1)  # a corner stays undyed, whatever the waves
    spared = (2 * alike[inner] - 0.5 + 1.3 * from_any).clip(0, 1)
    return np.asarray(fade * spared, np.float32)[..., None]


def _commonest(colours: np.ndarray) -> np.ndarray:
    some = colours[:: 1 + len(colours) // SAMPLES]
    return some[nearest(_comparable(some), _comparable(some), 1 + len(some) // 3)[1].sum(1).argmin()]


def _nearness(colours: np.ndarray, colour: np.ndarray) -> np.ndarray:
    squares = np.square(_comparable(colours) - _comparable(colour)).sum(2)
    return np.exp(-np.square(squares / TUNING.same_colour**2))


def _comparable(colours: np.ndarray) -> np.ndarray:
    """Hue tells two colours apart more than light and shade do."""
    grey = colours.mean(-1, keepdims=True)
    return np.concatenate([0.6 * grey, (colours - grey) * (170 / (np.abs(grey) + 60))], -1)


def _brightness(colours: np.ndarray) -> np.ndarray:
    """Halfway to the strongest channel, since a vivid petal shows its form in the others too."""
    return (colours.mean(2, keepdims=True) + colours.max(2, keepdims=True)) / 2


def _relative(colours: np.ndarray, level: np.ndarray) -> np.ndarray:
    """The logarithm of how much brighter than `level` they are."""
    return np.log((np.maximum(_brightness(colours), 0) + BLACK) / (np.maximum(level, 0) + BLACK))


def _shaded(colour: np.ndarray, shading: np.ndarray) -> np.ndarray:
    """Shade darkens `colour`, and light both brightens and pales it. A pale thing shows less of either."""
    shading = shading * (1.2 - colour.mean(2, keepdims=True) / 300).clip(0.3, 1)
    light = np.maximum(shading, 0)
    return (colour + 12) * np.exp(np.minimum(shading, 0) * 1.2) * (1 + 0.6 * light) + 32 * light - 12
