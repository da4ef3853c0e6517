"""Rectangles of pixels."""

import math
from typing import NamedTuple

import cv2
import numpy as np


class Box(NamedTuple):
    """Rows [top, bottom) and columns [left, right)."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def of(cls, array: np.ndarray, top: int = 0, left: int = 0) -> "Box":
        return cls(top, left, top + array.shape[0], left + array.shape[1])

    @classmethod
    def around(cls, mask: np.ndarray) -> "Box":
        """The smallest box that holds every non-zero pixel; empty if there is none."""
        if mask.size < 1 << 16 and mask.itemsize == 1 and mask.size:  # quicker when small
            left, top, width, height = cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8))
            return cls(top, left, top + height, left + width)
        rows = np.flatnonzero(mask.any(axis=1))
        if not rows.size:
            return cls(0, 0, 0, 0)
        columns = np.flatnonzero(mask[rows[0] : rows[-1] + 1].any(axis=0))
        return cls(int(rows[0]), int(columns[0]), int(rows[-1]) + 1, int(columns[-1]) + 1)

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def area(self) -> int:
        return self.height * self.width

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def within(self, outer: "Box") -> tuple[slice, slice]:
        """Slices that pick this box out of an array that covers `outer`."""
        return self.moved(-outer.top, -outer.left).slices

    def moved(self, down: int, right: int) -> "Box":
        return Box(self.top + down, self.left + right, self.bottom + down, self.right + right)

    def grown(self, margin: int) -> "Box":
        return Box(self.top - margin, self.left - margin, self.bottom + margin, self.right + margin)

    def squared(self, factor: float) -> "Box":
        """The square with the same centre, and `factor` times the longer side."""
        side = math.ceil(factor * max(self.shape))
        return Box(0, 0, side, side).moved(self.top - (side - self.height) // 2, self.left - (side - self.width) // 2)

    def shape_at(self, scale: float) -> tuple[int, int]:
        """The shape of a picture of it at `scale`, which has at least one pixel."""
        return max(round(self.height * scale), 1), max(round(self.width * scale), 1)

    def scaled(self, factor: int) -> "Box":
        return Box(*(side * factor for side in self))

    def __and__(self, other: "Box") -> "Box":
        top, left = max(self.top, other.top), max(self.left, other.left)
        return Box(top, left, max(top, min(self.bottom, other.bottom)), max(left, min(self.right, other.right)))

    def __or__(self, other: "Box") -> "Box":
        if not (self.area and other.area):
            return self if self.area else other
        top, left = min(self.top, other.top), min(self.left, other.left)
        return Box(top, left, max(self.bottom, other.bottom), max(self.right, other.right))
