"""The arrays that the patch search's kernels work on. A patch is named by its top left pixel."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from daftgan_core.imaging.geometry import Box

PATCH = 8
CELL = 4
"""Reuse of sources, and the step along the hole's border, are measured in squares of this side."""


@dataclass
class Level:
    """One scale of a window. The arrays may only be changed in place."""

    image: np.ndarray
    """H x W x channels, float32: colours, then maybe a label, then texture energy."""
    matrix: np.ndarray
    """(channels + 1) x 4, from `image` to `bytes`. The last row is added."""
    hole: np.ndarray
    unusable: np.ndarray
    """The patches that may not be copied, which include all that reach past the edge."""
    sheets: int = 1
    """The window is the first of this many pictures, one below the other. The rest are further sources."""
    bytes: np.ndarray = field(init=False)
    """H x W x 4: what patches are compared on."""

    def __post_init__(self) -> None:
        height, width, channels = self.image.shape
        # The kernels check no index.
        assert 4 <= channels <= 8 and min(height, width) >= PATCH and self.matrix.shape == (channels + 1, 4)
        assert self.hole.shape == self.unusable.shape == (height, width)
        self.bytes = np.empty((height, width, 4), np.uint8)

    @property
    def box(self) -> Box:
        """The window's own part."""
        return Box(0, 0, len(self.hole) // self.sheets, self.hole.shape[1])

    def some_sources(self) -> np.ndarray:
        """The rows and columns of a sample of the patches that may be copied."""
        step = 1 + max(self.hole.shape) // 64
        sample = np.argwhere(~self.unusable[::step, ::step]) * step
        return np.ascontiguousarray(sample if len(sample) else np.argwhere(~self.unusable), np.int32)


class Penalties(Protocol):
    """What a source pays beside its difference. detail/tuning.py has the values, and says what each means."""

    near_y: float
    near_x: float
    reuse_penalty: float
    copy_penalty: float
    coherence: float


class Field:
    """The patches to be filled, at rows `ys` and columns `xs` of a level, and where each is copied from."""

    def __init__(self, level: Level, ys: np.ndarray, xs: np.ndarray, pitch: int, trust: np.ndarray) -> None:
        self.level = level
        self.ys = ys.astype(np.int32)
        self.xs = xs.astype(np.int32)
        self.pitch = pitch
        self.box = Box(int(ys[0]), int(xs[0]), int(ys[-1]) + PATCH, int(xs[-1]) + PATCH)
        self.trust = np.ascontiguousarray(trust)
        """Each patch's weight in the vote; 0 for one that misses the hole."""
        self.offsets = np.zeros((*trust.shape, 2), np.int32)
        """Source minus target, as y and x."""
        self.cost = np.zeros(trust.shape, np.float32)


def in_cells(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(-(-side // CELL) for side in shape)
