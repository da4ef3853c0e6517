"""Which basic colour a pixel has."""

import cv2
import numpy as np


def colour_names(rgb: np.ndarray) -> np.ndarray:
    """Return a key of `colour_names.DYES` for each pixel of H x W x 3 sRGB in [0, 1]."""
    hue, saturation, value = np.moveaxis(cv2.cvtColor(rgb.astype(np.float32), cv2.COLOR_RGB2HSV), 2, 0)
    reddish = (hue >= 340) | (hue < 15)
    first_that_holds = {
        "black": (value < 0.16) | (value < 0.3) & (saturation < 0.5),
        "white": (saturation < 0.18) & (value > 0.62),
        "grey": saturation < 0.18,
        "red": reddish & (saturation > 0.5),
        "pink": (reddish | (hue >= 305)) & (value > 0.5),
        "orange": (hue < 40) & (saturation > 0.6) & (value > 0.6),
        "brown": (hue < 40) | (hue >= 305) | (hue < 60) & (saturation < 0.4),
        "yellow": hue < 66,
        "green": hue < 175,
        "blue": hue < 250,
    }
    return np.select(list(first_that_holds.values()), list(first_that_holds), "purple")
