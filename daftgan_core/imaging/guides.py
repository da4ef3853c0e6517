"""The small pictures that an engine hands to the detail stage."""

from dataclasses import dataclass

import numpy as np

from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import Photo


@dataclass(frozen=True, eq=False)
class Guide:
    """A picture of the filled window, which is to be rendered in the photo's own texture."""

    box: Box
    """What it covers, in the photo's coordinates."""
    picture: Photo
    """Where it is transparent, it asks for nothing."""
    trusted: bool
    """Keep its shapes and colours as they are, down to its own resolution. Otherwise they only steer the search."""
    focus: np.ndarray | None = None
    """From 0 to 1: the thing that the fill continues. A colour that the photo lacks takes its texture from there."""
    recoloured: np.ndarray | None = None
    """From 0 to 1: where the focus must have this picture's colour, however near the photo's own is."""
    may_be_sketch: bool = False
    """Where it is much flatter than the photo, it is then taken for rough paint, and given the photo's texture."""


@dataclass(frozen=True, eq=False)
class Overlay:
    """A picture of something new, which the photo has no texture for. It is laid on the filled background."""

    box: Box
    picture: Photo
    opacity: np.ndarray
    outline: np.ndarray | None = None
    """Logits that a pixel is inside. Unlike `opacity`, this edge stays crisp when it is enlarged."""
    repeats: bool = False
    """True for textures such as grass, which get finer copies of themselves when enlarged."""
