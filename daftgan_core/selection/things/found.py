"""What finding passes around."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from daftgan_core.imaging.geometry import Box


class Detection(NamedTuple):
    kind: str
    box: Box
    confidence: float


class Found(NamedTuple):
    """One thing, with what goes with it."""

    kind: str
    box: Box
    mask: np.ndarray
    """Over `box`."""

    def joined(self, other: "Found") -> "Found":
        return Found(self.kind, self.box | other.box, mask_of([self, other], self.box | other.box))


def mask_of(things: Iterable[Found], box: Box) -> np.ndarray:
    mask = np.zeros(box.shape, bool)
    for thing in things:
        if (shared := thing.box & box).area:
            mask[shared.within(box)] |= thing.mask[shared.within(thing.box)]
    return mask


def share_inside(box: Box, other: Box) -> float:
    return (box & other).area / max(box.area, 1)
