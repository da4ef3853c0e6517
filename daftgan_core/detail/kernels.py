"""The compiled loops in native/, behind NumPy arrays. They release the GIL. patches.h describes the arrays."""

import ctypes
from ctypes import c_float, c_int, c_int32, c_void_p
from dataclasses import dataclass, field
from importlib import import_module

import numpy as np

from daftgan_core.imaging.geometry import Box

PATCH, CELL = 8, 4


def structure(**fields: type) -> type[ctypes.Structure]:
    return type("Structure", (ctypes.Structure,), {"_fields_": list(fields.items())})


_Level = structure(
    height=c_int32, width=c_int32, channels=c_int32, sheet=c_int32,
    image=c_void_p, bytes=c_void_p, matrix=c_void_p, hole=c_void_p, unusable=c_void_p,
)  # fmt: skip
_Field = structure(
    level=c_void_p, rows=c_int32, columns=c_int32, pitch=c_int32, top=c_int32, left=c_int32, right=c_int32,
    trust=c_void_p, offsets=c_void_p, before=c_void_p, cost=c_void_p, bias=c_void_p, wear=c_void_p,
    usable=c_void_p, usables=c_int32,
)  # fmt: skip

library = ctypes.CDLL(import_module("daftgan_core.detail._patches").__file__)
library.quantise.argtypes = [c_void_p, c_int, c_int]
library.bridge.argtypes = [c_void_p] * 5 + [c_int] * 3 + [c_float, c_int, c_int]
library.work.argtypes = [c_void_p, c_int]


def address(array: np.ndarray, dtype: type, shape: tuple[int, ...]) -> int:
    if array.dtype != dtype or array.shape != shape or not array.flags.c_contiguous:
        raise TypeError(f"expected a contiguous {dtype.__name__} array of shape {shape}")
    return array.ctypes.data


def bridge(
    image: np.ndarray,
    doubt: np.ndarray,
    smooth: np.ndarray,
    tensor: np.ndarray,
    depth: np.ndarray,
    level: float,
    first: int,
    last: int,
) -> None:
    height, width, channels = image.shape
    arrays = (image, (channels,)), (doubt, ()), (smooth, (channels,)), (tensor, (3,)), (depth, ())
    library.bridge(
        *(address(a, np.float32, (height, width, *rest)) for a, rest in arrays), *image.shape, level, first, last
    )


@dataclass
class Level:
    """One scale of a window. The arrays may only be changed in place."""

    image: np.ndarray
    matrix: np.ndarray
    hole: np.ndarray
    unusable: np.ndarray
    sheets: int = 1
    """The window is the first of this many pictures, one below the other."""
    bytes: np.ndarray = field(init=False)

    def __post_init__(self) -> None:
        height, width, channels = self.image.shape
        assert channels in (4, 5, 6) and min(height, width) >= PATCH
        self.bytes = np.empty((height, width, 4), np.uint8)
        self.c = _Level(
            height, width, channels, height // self.sheets,
            address(self.image, np.float32, self.image.shape),
            self.bytes.ctypes.data,
            address(self.matrix, np.float32, (channels + 1, 4)),
            address(self.hole, np.bool_, (height, width)),
            address(self.unusable, np.bool_, (height, width)),
        )  # fmt: skip

    @property
    def box(self) -> Box:
        """The window's own part."""
        return Box(0, 0, len(self.hole) // self.sheets, self.hole.shape[1])

    def quantise(self, first: int, last: int) -> None:
        library.quantise(ctypes.byref(self.c), first, last)


class Field:
    """The patches that cover `box` of a level, one every `pitch` pixels. Those with no `trust` are left out."""

    def __init__(self, level: Level, box: Box, pitch: int, trust: np.ndarray) -> None:
        self.level, self.box, self.pitch, self.trust = level, box, pitch, trust
        shape, channels, step = trust.shape, level.image.shape[2], 1 + max(level.hole.shape) // 64
        usable = np.argwhere(~level.unusable[::step, ::step]) * step
        usable = np.ascontiguousarray(usable if len(usable) else np.argwhere(~level.unusable), np.int32)
        self._arrays = (
            np.zeros((*shape, 2), np.int32),
            np.empty((*shape, 2), np.int32),
            np.zeros(shape, np.float32),
            np.zeros((*shape, channels), np.float32),
            np.zeros(in_cells(level.hole.shape), np.uint8),
            usable,
        )
        self.c = _Field(
            ctypes.addressof(level.c), *shape, pitch, box.top, box.left, box.right,
            address(trust, np.float32, shape), *(array.ctypes.data for array in self._arrays), len(usable),
        )  # fmt: skip


def in_cells(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(-(-side // CELL) for side in shape)
