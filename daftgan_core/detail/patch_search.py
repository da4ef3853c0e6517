"""The last step of every plan: the hole's pixels at full size, from small patches of the photo."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from daftgan_core.detail import overlay, pyramid
from daftgan_core.detail.blend import blend
from daftgan_core.detail.bridges import bridged
from daftgan_core.detail.flat_art import FlatArt
from daftgan_core.detail.layout import lay_out
from daftgan_core.detail.resampling import Grid
from daftgan_core.detail.search import Synthesis, synthesise
from daftgan_core.detail.steering import Steering
from daftgan_core.detail.trusted import Trusted
from daftgan_core.detail.working import Working
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.guides import Guide, Overlay
from daftgan_core.imaging.step import Step
from daftgan_core.imaging.window import Shape, Window
from daftgan_core.inference.control import Control
from daftgan_core.kernels.levels import Level

HAIRLINE = 0.02
"""In a hairline, no more than this share of the pixels is in a square of four. It is too fine to show texture."""


@dataclass
class PatchSearch(Step):
    """Follows the window's drawing, if it has one. Otherwise each seed lays the hole out in another way."""

    shape: Shape
    number: int
    """Tells this window's random numbers from the others'."""
    art: FlatArt | None = None
    name = "patch search"

    def apply(self, window: Window, seed: int, control: Control) -> Window:
        """The window that comes back is only the target."""
        window = window.cropped(window.nearby)
        drawing = window.drawing
        random = np.random.default_rng([seed, self.number])
        working = Working(window, outlines=drawing is None)
        image = pyramid.encode(window, working, control)
        hairline = self.shape is Shape.THIN and not drawing and _is_hairline(window.hole)
        levels = [] if hairline else pyramid.build(image, window, self.shape, working, control)
        guided = None
        if isinstance(drawing, Guide):
            guided = (Trusted if drawing.trusted else Steering)(window, working, drawing, image)
        control.reached(0)
        if not levels:
            synthesis = Synthesis(bridged(image, ~window.hole, control)[0], Box.of(image), None)
        elif guided:
            synthesis = guided.synthesise(levels, random, control)
        else:
            layout = lay_out(levels[-1], control, self.shape, seed, _given_layout(window, working, levels))
            synthesis = synthesise(levels, layout, random, control, self.shape is Shape.THIN, self.art is not None)
        covered = guided.finish(synthesis.image) if guided else None
        if isinstance(drawing, Overlay):
            covered = overlay.lay_on(synthesis.image, window, working, drawing, random, control)
        pixels = blend(window, synthesis, working, covered, self.art, control)
        return replace(window, box=window.target, pixels=pixels, hole=np.zeros(window.target.shape, bool), source=None)


def _given_layout(window: Window, working: Working, levels: list[Level]) -> np.ndarray | None:
    if window.layout is None or working.channels > 4:  # it has three colours, and no black ink or alpha
        return None
    box, colours = window.layout
    return Grid.over(window.box, 2 ** (len(levels) - 1)).sample(colours, box)


def _is_hairline(hole: np.ndarray) -> bool:
    wide = cv2.erode(hole.view(np.uint8), np.ones((2, 2), np.uint8))
    return bool(np.count_nonzero(wide) <= HAIRLINE * np.count_nonzero(hole))
