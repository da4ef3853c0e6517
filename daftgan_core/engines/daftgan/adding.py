"""Draw a whole subject, or stuff such as grass, where the photo has none."""

from collections.abc import Sequence

import cv2
import numpy as np

from daftgan_core.engines.daftgan import lighting, placement, poses
from daftgan_core.engines.daftgan.network import Drawn, Network
from daftgan_core.imaging.filters import blur, depth, dilate, spread
from daftgan_core.imaging.guides import Overlay
from daftgan_core.imaging.photo import Photo
from daftgan_core.imaging.window import Window
from daftgan_core.inference.control import Control
from daftgan_core.networks.damsm import Text

ZOOM = 1.25
"""The generator's square is this many times the hole's longer side."""
WEAVE = 4
"""The side of the blocks of pixels that the generator makes at once."""
MOST_WEAVE = 12 / 255


def is_stuff(network: Network, text: Text) -> bool:
    return poses.names_stuff(network.model.prior, text.sentence)


def add_subject(network: Network, window: Window, text: Text, seeds: Sequence[int], control: Control) -> list[Overlay]:
    """Draw it in the largest ellipse that the hole has room for. There is none in a web of strokes."""
    if not network.model.prior.fitted or (room := placement.room(window)) is None:
        return []
    box = room.squared(ZOOM)
    shape = (network.model.config.size,) * 2
    rgb, hole = window.view(box, shape)
    ellipse = placement.ellipse(room, box, shape)
    light = lighting.measure(window, box.height / shape[0])
    overlays = []
    for picture, matte in _drawn(network, spread(rgb, ~hole), ellipse, text, False, seeds, control):
        outline = _outline(np.where(ellipse, matte, -8), hole)
        colours = _cleaned(unwoven(picture, stuff=False), np.where(hole, outline, -4))
        overlay = Overlay(box, Photo(colours), _fade(hole, len(hole) / 64, colours), outline)
        overlays.append(lighting.defocused(lighting.lit(overlay, light), light))
    return overlays


def add_stuff(network: Network, window: Window, text: Text, seeds: Sequence[int], control: Control) -> list[Overlay]:
    """It takes the whole hole, with a ragged, soft edge."""
    box = window.target.squared(ZOOM)
    shape = (network.model.config.size,) * 2
    rgb, hole = window.view(box, shape)
    light = lighting.measure(window, box.height / shape[0])
    overlays = []
    for picture, _ in _drawn(network, rgb, hole, text, True, seeds, control):
        colours = _cleaned(unwoven(picture, stuff=True), np.where(hole, 4, -4))
        overlay = Overlay(box, Photo(colours), _fade(hole, len(hole) / 14, colours), repeats=True)
        overlays.append(lighting.defocused(lighting.joined(lighting.lit(overlay, light), rgb, hole), light))
    return overlays


def _drawn(
    network: Network, rgb: np.ndarray, hole: np.ndarray, text: Text, stuff: bool, seeds: Sequence[int], control: Control
) -> list[Drawn]:
    """The surroundings are shown in grey, or their colour would show through what is drawn."""
    grey = rgb.mean(2, keepdims=True).repeat(3, 2)
    prior = network.model.prior
    return network.generate(
        grey, hole, text, lambda seed, _: poses.choose(prior, text.sentence, stuff, hole, seed), seeds, control
    )


def _outline(matte: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """Smooth the logits, and clear away crumbs."""
    matte = blur(spread(matte.clip(-4, 4)[..., None], hole)[..., 0], 0.8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(((matte > -1) & hole).view(np.uint8))
    areas = stats[:, cv2.CC_STAT_AREA]
    crumbs = (areas < 0.05 * areas[1:].max(initial=0))[labels] & (labels > 0)
    return np.where(dilate(crumbs, 2), np.float32(-4), matte)


def _fade(hole: np.ndarray, width: float, colours: np.ndarray) -> np.ndarray:
    """Rise from 0 at the hole's border to 1 over `width`, raggedly, following the picture's own texture."""
    inside = depth(hole).clip(0, len(hole))
    ramp = ((inside - 1) / max(min(width, float(inside.max()) / 3), 0.5)).clip(0, 1)
    grey = colours.mean(2)
    ramp = (ramp + ramp * (1 - ramp) * (32 * (blur(grey, 1) - blur(grey, 6))).clip(-1, 1)).clip(0, 1)
    return ramp * ramp * (3 - 2 * ramp)


def unwoven(colours: np.ndarray, stuff: bool) -> np.ndarray:
    """Remove what repeats in every block of pixels that the generator makes at once. Even parts show it as a weave."""
    detail = colours - blur(colours, WEAVE / 2)
    evened = colours.copy()
    if not stuff:  # or its edges would echo
        detail = detail.clip(-MOST_WEAVE, MOST_WEAVE)
    for y, x in np.ndindex(WEAVE, WEAVE):
        evened[y::WEAVE, x::WEAVE] -= blur(detail[y::WEAVE, x::WEAVE], 2.5)
    return evened


def _cleaned(colours: np.ndarray, matte: np.ndarray) -> np.ndarray:
    """Remove what enlarging would make ugly: the generator's finest pattern, speckles of colour, and its rim."""
    sure = blur((matte > 0).astype(np.float32), 1.5).clip(0, 1)[..., None] ** 4 + np.float32(1e-4)
    colours = colours + (1 - sure) * 0.7 * (blur(colours * sure, 2.5) / blur(sure, 2.5) - colours)
    grey = colours.mean(2, keepdims=True)
    fine = blur(grey, 0.7)
    return (fine + 0.8 * (fine - blur(fine, 1.3)) + blur(colours - grey, 1.5)).clip(0, 1)
