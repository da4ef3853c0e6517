"""What finding passes around."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from daftgan_core.imaging.geometry import Box

SURE = 0.7
"""The least confidence at which a detection counts by itself."""


class Detection(NamedTuple):
    kind: str
    box: Box
    confidence: float

    @property
    def is_sure(self) -> bool:
        return self.confidence > SURE


class Found(NamedTuple):
    """One thing, with what goes with it."""

    kind: str
    box: Box
    mask: np.ndarray
    """Over `box`."""

    def joined(self, other: "Found") -> "Found":
        return Found(self.kind, self.box | other.box, mask_of([self, other], self.box | other.box))

    def without(self, others: Iterable["Found"]) -> "Found":
        return self._replace(mask=self.mask & ~mask_of(others, self.box))


def mask_of(things: Iterable[Found], box: Box) -> np.ndarray:
    mask = np.zeros(box.shape, bool)
    for thing in things:
        if (shared := thing.box & box).area:
            mask[shared.within(box)] |= thing.mask[shared.within(thing.box)]
    return mask


def share_inside(box: Box, other: Box) -> float:
    return (box & other).area / max(box.area, 1)


def overlap(one: Box, other: Box) -> float:
    """Their intersection over their union."""
    shared = (one & other).area
    return shared / max(one.area + other.area - shared, 1)
