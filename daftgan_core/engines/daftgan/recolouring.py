"""Where a prompt asks for a colour that the subject does not have, the guide insists on it."""

from dataclasses import replace

import numpy as np

from daftgan_core.colour_names import DYES, basic_colours
from daftgan_core.engines.daftgan import lighting
from daftgan_core.imaging.filters import depth, dilate, local_mean
from daftgan_core.imaging.guides import Guide
from daftgan_core.imaging.hues import colour_names
from daftgan_core.imaging.photo import Photo
from daftgan_core.imaging.window import Window

TERSE = 4
"""A prompt of up to this many words, with one colour, is about the masked part and no other."""
PRESENT = 0.3
"""A subject has a colour if this share of it does, near the hole. Twice that must have a terse prompt's."""
WEB = 200
"""A hole of this many times its mean depth squared is scratches, and no part. A long description does not dye it."""
MUTING = 0.5
NEIGHBOURS = {
    "black": ("grey", "brown"),
    "white": ("grey",),
    "grey": ("white", "black", "brown"),
    "brown": ("grey", "orange", "black"),
    "red": ("orange", "pink", "brown"),
    "orange": ("red", "yellow", "brown"),
    "yellow": ("orange", "brown"),
    "green": ("yellow",),
    "blue": ("purple",),
    "pink": ("purple", "red"),
    "purple": ("pink", "blue"),
}


def insisting(guide: Guide, window: Window, text: str) -> Guide:
    if guide.focus is None or not (named := basic_colours(text.split())):
        return guide
    rgb = guide.picture.pixels
    _, hole = window.view(guide.box, guide.focus.shape)
    names = colour_names(rgb)
    drawn = guide.focus**4 * hole
    seen = guide.focus**4 * ~hole / (depth(~hole) + 20) ** 2
    terse = len(named) == 1 and len(text.split()) <= TERSE
    # A long description is seldom exact: a "purple" flower is often pink.
    passes_for = {colour: [colour] if terse else [colour, *NEIGHBOURS[colour]] for colour in named}
    least = (2 if terse else 1) * PRESENT * seen.sum()
    lacking = [colour for colour in named if (seen * np.isin(names, passes_for[colour])).sum() < least]
    if not lacking or drawn.sum() < 1:
        return guide
    if not terse and hole.sum() > WEB * depth(hole)[hole].mean() ** 2:
        own = local_mean(rgb, guide.focus**4 * ~hole, 8)
        return replace(guide, picture=Photo(np.where((hole & (guide.focus > 0.2))[..., None], own, rgb)))
    if not terse:
        share = local_mean(np.isin(names, lacking)[..., None].astype(np.float32), drawn, 8)[..., 0]
        return replace(guide, recoloured=((share - 0.6) / 0.25).clip(0, 1) * hole)
    # The generator's colour can be dulled by the one around it.
    dulled = (drawn * (names == named[0])).sum() < 0.7 * drawn.sum()
    made = local_mean(rgb, drawn, 16)
    wanted = _as_vivid_as(made + 0.8 * dulled * (_in_this_light(named[0], window) - made), rgb[~hole])
    picture = (rgb + (wanted - made) * (guide.focus * hole)[..., None]).clip(0, 1).astype(np.float32)
    return replace(guide, picture=Photo(picture), recoloured=hole.astype(np.float32))


def _in_this_light(colour: str, window: Window) -> np.ndarray:
    return np.divide(DYES[colour][1], 255) * lighting.measure(window, 1).gains


def _as_vivid_as(colours: np.ndarray, scene: np.ndarray) -> np.ndarray:
    """A full-strength colour looks like paint in a muted photo, so it goes part of the way to the most vivid there."""
    grey = colours.mean(-1, keepdims=True)
    chroma = np.ptp(colours, axis=-1, keepdims=True) + 1e-3
    most = np.percentile(np.ptp(scene, axis=-1), 98) if len(scene) else 1
    return grey + (colours - grey) * (1 - MUTING * (1 - most / chroma).clip(0, 1))


def tinted(window: Window, colour: str) -> Guide:
    """Whatever surrounds the hole goes on, in `colour`. That is all that can be done for a thing the model lacks."""
    box = window.target.squared(1.5) & window.box
    rgb, hole = window.view(box, (min(box.height, 128), min(box.width, 128)))
    rgb[hole] = _in_this_light(colour, window)
    return Guide(box, Photo(rgb), False, np.ones(hole.shape, np.float32), dilate(hole, 1).astype(np.float32))
