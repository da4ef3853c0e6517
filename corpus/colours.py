"""Which colour a subject is. Captions dwell on what stands out, such as a blue bird's orange eye, so pixels decide."""

import numpy as np

from daftgan_core.colour_names import basic_colours
from daftgan_core.imaging.hues import colour_names
from daftgan_core.training.prompts import keywords

LEAST = {"white": 0.5, "black": 0.55}
"""Most birds have some of these two. Another colour needs a third of the subject."""


def named(captions: tuple[str, ...]) -> list[str]:
    """The colours that the captions agree on, commonest first."""
    return basic_colours(keywords(captions))


def confirmed(colours: list[str], pixels: np.ndarray) -> str:
    """Return the one of `colours` that covers most of a subject's N x 3 `pixels`, if any covers enough."""
    seen = colour_names(pixels[None] / 255)
    shares = {colour: share for colour in colours if (share := np.mean(seen == colour)) >= LEAST.get(colour, 1 / 3)}
    return max(shares, key=shares.get, default="")
