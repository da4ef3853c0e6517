"""Stage 4: from a window, and what an engine drew in it, to the hole's pixels at full size."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from daftgan_core.detail import overlay, pyramid
from daftgan_core.detail.layout import lay_out
from daftgan_core.detail.pyramid import Working
from daftgan_core.detail.search import Synthesis, synthesise
from daftgan_core.detail.steering import Steering
from daftgan_core.detail.trusted import Trusted
from daftgan_core.imaging.filters import spread
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.guides import Guide, Overlay
from daftgan_core.imaging.window import Window
from daftgan_core.tasks import Control


class Detail(NamedTuple):
    synthesis: Synthesis
    working: Working
    covered: np.ndarray | None
    """Over the window's target: how much of each pixel has the drawing's colour, and not that of the patches."""
    opaque: bool = False
    """What is so covered is a thing of its own, even where the photo is transparent."""


def add_detail(window: Window, drawing: Guide | Overlay | None, random: Generator, control: Control) -> Detail:
    working, guided = Working(window), None
    image, levels = pyramid.build(window, working, control)
    if isinstance(drawing, Guide):
        guided = (Trusted if drawing.trusted else Steering)(window, working, drawing, image)
    control.reached(0)
    if not levels:  # no whole patch can be copied
        synthesis = Synthesis(spread(image, ~window.hole), Box.of(image), None)
    elif guided:
        synthesis = guided.synthesise(levels, random, control)
    else:
        synthesis = synthesise(levels, lay_out(levels[-1], control), random, control)
    if isinstance(drawing, Overlay):
        return Detail(
            synthesis, working, overlay.lay_on(synthesis.image, window, working, drawing, random, control), True
        )
    return Detail(synthesis, working, guided.finish(synthesis.image) if guided else None)
