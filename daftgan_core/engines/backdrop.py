"""A plain colour, in an engine's place."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from daftgan_core.colour_names import Rgb
from daftgan_core.imaging.filters import dilate, spread
from daftgan_core.imaging.guides import Overlay
from daftgan_core.imaging.photo import Photo
from daftgan_core.imaging.window import Window
from daftgan_core.inference.control import Control

SIDE = 96
NEAR = 0.14
"""A colour that differs by less than this in each channel passes for the named one."""
LEAST_SHARE = 0.25


@dataclass(frozen=True)
class Backdrop:
    colour: Rgb
    reach: float = 0
    slow: bool = False

    def draw(self, window: Window, text: str, seeds: Sequence[int], control: Control) -> list[Overlay]:
        """Where the hole lies in such a backdrop already, its own shade goes on: paper is seldom pure white."""
        box = window.target.grown(max(window.target.shape) // 12 + 2) & window.box
        rgb, hole = window.view(box, (min(SIDE, box.height), min(SIDE, box.width)))
        named = np.array(self.colour, np.float32) / 255
        rim = dilate(hole, 2) & ~hole
        alike = rim & (np.abs(rgb - named).max(2) < NEAR)
        shade = spread(rgb, alike) if alike.sum() > LEAST_SHARE * rim.sum() else np.tile(named, (*hole.shape, 1))
        return [Overlay(box, Photo(shade), np.ones(hole.shape, np.float32))] * len(seeds)
