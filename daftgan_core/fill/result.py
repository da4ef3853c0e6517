"""What a fill returns for each seed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.patch import Patch


class FilledPart(NamedTuple):
    """A piece of the hole that touches no other."""

    box: Box
    hole: np.ndarray
    """Boolean, over `box`."""


@dataclass(frozen=True, eq=False)
class FillResult:
    canvas: Box
    patches: Sequence[Patch]
    notices: tuple[str, ...] = ()
    """What the user should be told. `Control.notify` has already had each of them."""
    by_model: bool = False
    """Whether a model drew any of it. If not, it was all made from the user's own pictures, or is a plain colour."""

    @cached_property
    def hole(self) -> np.ndarray:
        """Boolean, over the canvas: every pixel that was filled, with the mask's fringe and feather."""
        hole = np.zeros(self.canvas.shape, bool)
        for patch in self.patches:
            hole[patch.box.slices] |= patch.coverage > 0
        return hole

    @cached_property
    def parts(self) -> list[FilledPart]:
        extent = Box.around(self.hole)
        _, labels, stats, _ = cv2.connectedComponentsWithStats(self.hole[extent.slices].astype(np.uint8))
        boxes = [Box(top, left, top + height, left + width) for left, top, width, height, _ in stats[1:].tolist()]
        return [
            FilledPart(box.moved(extent.top, extent.left), labels[box.slices] == label)
            for label, box in enumerate(boxes, 1)
        ]
