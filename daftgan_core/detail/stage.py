"""Stage 4: from a window, and what an engine drew in it, to the hole's pixels at full size."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from daftgan_core.detail import overlay, pyramid
from daftgan_core.detail.bridges import bridged
from daftgan_core.detail.flat_art import FlatArt, as_flat_art
from daftgan_core.detail.layout import lay_out
from daftgan_core.detail.search import Synthesis, synthesise
from daftgan_core.detail.steering import Steering
from daftgan_core.detail.trusted import Trusted
from daftgan_core.detail.working import Working
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.guides import Guide, Overlay
from daftgan_core.imaging.window import Window
from daftgan_core.tasks import Control

HAIRLINE = 0.02
"""In a hairline, no more than this share of the pixels is in a square of four."""


class Detail(NamedTuple):
    synthesis: Synthesis
    working: Working
    covered: np.ndarray | None
    """Over the window's target: how much of each pixel has the drawing's colour, and not that of the patches."""
    opaque: bool = False
    """What is so covered is a thing of its own, even where the photo is transparent."""
    art: FlatArt | None = None


def add_detail(
    window: Window, drawing: Guide | Overlay | None, rank: int, random: Generator, control: Control
) -> Detail:
    """Without a drawing, each `rank` lays the hole out in another way. The first is the best."""
    working = Working(window, outlines=drawing is None)
    guided = None
    art = None if drawing else as_flat_art(window)
    image = pyramid.encode(window, working, control)
    levels = [] if not drawing and _is_hairline(window) else pyramid.build(image, window, working, control)
    if isinstance(drawing, Guide):
        guided = (Trusted if drawing.trusted else Steering)(window, working, drawing, image)
    control.reached(0)
    if not levels:
        synthesis = Synthesis(bridged(image, ~window.hole, control)[0], Box.of(image), None)
    elif guided:
        synthesis = guided.synthesise(levels, random, control)
    else:
        layout = lay_out(levels[-1], control, 0 if window.thin else rank, window.thin, window.is_open)
        synthesis = synthesise(levels, layout, random, control, thin=window.thin, exact=art is not None)
    if isinstance(drawing, Overlay):
        return Detail(
            synthesis, working, overlay.lay_on(synthesis.image, window, working, drawing, random, control), True
        )
    return Detail(synthesis, working, guided.finish(synthesis.image) if guided else None, art=art)


def _is_hairline(window: Window) -> bool:
    """Whether it is too fine to show texture, as dead pixels are."""
    if not window.thin:
        return False
    wide = cv2.erode(window.hole.view(np.uint8), np.ones((2, 2), np.uint8))
    return bool(np.count_nonzero(wide) <= HAIRLINE * np.count_nonzero(window.hole))
