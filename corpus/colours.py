"""Which colour a subject is. Captions dwell on what stands out, such as a blue bird's orange eye, so pixels decide."""

import cv2
import numpy as np

from daftgan_core.training.prompts import keywords

COLOURS = "red orange yellow green blue purple pink white grey gray brown black".split()
LEAST = {"white": 0.5, "black": 0.55}
"""Most birds have some of these two. Another colour needs a third of the subject."""


def named(captions: tuple[str, ...]) -> list[str]:
    """The colours that the captions agree on, commonest first."""
    return [word.replace("gray", "grey") for word in keywords(captions) if word in COLOURS]


def confirmed(colours: list[str], pixels: np.ndarray) -> str:
    """Return the one of `colours` that covers most of a subject's N x 3 `pixels`, if any covers enough."""
    hue, saturation, value = cv2.cvtColor(pixels[None].astype(np.float32) / 255, cv2.COLOR_RGB2HSV)[0].T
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
    seen = np.select(list(first_that_holds.values()), list(first_that_holds), "purple")
    shares = {colour: share for colour in colours if (share := np.mean(seen == colour)) >= LEAST.get(colour, 1 / 3)}
    return max(shares, key=shares.get, default="")
