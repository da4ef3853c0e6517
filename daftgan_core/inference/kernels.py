"""The compiled loops in _patches.c, behind NumPy arrays. They release the GIL."""

import ctypes
from ctypes import c_float, c_int, c_int32, c_uint64, c_void_p
from dataclasses import dataclass, field
from importlib import import_module

import numpy as np

from daftgan_core.imaging.geometry import Box

PATCH, UNUSABLE, CELL = 8, 255, 4
BAND_PATCHES, MOST_BANDS = 700, 32


def _structure(**fields: type) -> type[ctypes.Structure]:
    return type("Structure", (ctypes.Structure,), {"_fields_": list(fields.items())})


_Level = _structure(
    height=c_int32, width=c_int32, channels=c_int32,
    image=c_void_p, bytes=c_void_p, matrix=c_void_p, hole=c_void_p, wear=c_void_p,
)  # fmt: skip
_Field = _structure(
    rows=c_int32, columns=c_int32, pitch=c_int32, top=c_int32, left=c_int32,
    trust=c_void_p, offsets=c_void_p, cost=c_void_p, bias=c_void_p,
)  # fmt: skip
Search = _structure(
    near_y=c_float, near_x=c_float, wear=c_float, loyalty=c_float, base=c_float,
    radius=c_int32, step=c_int32, seed=c_uint64,
)  # fmt: skip

_library = ctypes.CDLL(import_module("daftgan_core.inference._patches").__file__)
_library.search.argtypes = [c_void_p] * 4 + [c_int] * 2
_library.measure_bias.argtypes = [c_void_p, c_void_p, c_float, c_int, c_int]
_library.quantise.argtypes = [c_void_p, c_int, c_int]
_library.vote.argtypes = [c_void_p, c_void_p, c_void_p, c_float, c_void_p, c_int, c_int]
_library.bridge.argtypes = [c_void_p] * 4 + [c_int] * 3 + [c_float, c_int, c_int]


def _address(array: np.ndarray, dtype: type, shape: tuple[int, ...]) -> int:
    if array.dtype != dtype or array.shape != shape or not array.flags.c_contiguous:
        raise TypeError(f"expected a contiguous {dtype.__name__} array of shape {shape}")
    return array.ctypes.data


def bridge(
    image: np.ndarray, smooth: np.ndarray, tensor: np.ndarray, depth: np.ndarray, level: float, first: int, last: int
) -> None:
    height, width, channels = image.shape
    arrays = (image, (channels,)), (smooth, (channels,)), (tensor, (3,)), (depth, ())
    _library.bridge(
        *(_address(a, np.float32, (height, width, *rest)) for a, rest in arrays), *image.shape, level, first, last
    )


@dataclass
class Level:
    """One scale of a window. The arrays are described in _patches.c, and may only be changed in place."""

    image: np.ndarray
    matrix: np.ndarray
    hole: np.ndarray
    wear: np.ndarray
    bytes: np.ndarray = field(init=False)

    def __post_init__(self) -> None:
        height, width, channels = self.image.shape
        assert channels in (4, 5) and min(height, width) >= PATCH
        self.bytes = np.empty((height, width, 4), np.uint8)
        self._c = _Level(
            height, width, channels,
            _address(self.image, np.float32, self.image.shape),
            self.bytes.ctypes.data,
            _address(self.matrix, np.float32, (channels + 1, 4)),
            _address(self.hole, np.bool_, (height, width)),
            _address(self.wear, np.uint8, (height, width)),
        )  # fmt: skip

    def quantise(self, first: int, last: int) -> None:
        _library.quantise(ctypes.byref(self._c), first, last)


class Field:
    """The patches at rows `ys` and columns `xs` of a level. Offsets must lead to usable sources wherever trust > 0."""

    def __init__(self, level: Level, ys: np.ndarray, xs: np.ndarray, pitch: int, trust: np.ndarray) -> None:
        self.level, self.ys, self.xs, self.pitch, self.trust = level, ys, xs, pitch, trust
        shape = len(ys), len(xs)
        self.box = Box(int(ys[0]), int(xs[0]), int(ys[-1]) + PATCH, int(xs[-1]) + PATCH)
        self.offsets = np.zeros((*shape, 2), np.int32)
        self.cost = np.zeros(shape, np.float32)
        self.bias = np.zeros((*shape, level.image.shape[2]), np.float32)
        self._c = _Field(
            *shape, pitch, self.box.top, self.box.left, _address(trust, np.float32, shape),
            self.offsets.ctypes.data, self.cost.ctypes.data, self.bias.ctypes.data,
        )  # fmt: skip
        self.miss_shape = (*(-(-side // CELL) for side in self.box.shape), level.image.shape[2])
        self.places = np.empty((*shape, 2), np.int32)
        self.places[..., 0], self.places[..., 1] = ys[:, None], xs
        self.active = trust > 0
        # Threads wait for each other twice a round, so the bands hold equal numbers of patches, and are even in number.
        before = np.cumsum(np.count_nonzero(self.active, axis=1))
        count = 2 * min(-(-int(before[-1]) // BAND_PATCHES) // 2, len(ys) // 12, MOST_BANDS // 2) or 1
        cuts = np.searchsorted(before, np.arange(1, count) * before[-1] / count) + 1
        self.grid_bands = sorted({0, *cuts.tolist(), len(ys)})
        rows = (cuts * pitch + PATCH // 2) // CELL * CELL
        self.pixel_bands = sorted({0, *rows.clip(0, self.box.height).tolist(), self.box.height})
        self._both = ctypes.byref(level._c), ctypes.byref(self._c)

    def search(self, search: ctypes.Structure, before: np.ndarray, first: int, last: int) -> None:
        _library.search(*self._both, ctypes.byref(search), _address(before, np.int32, self.offsets.shape), first, last)

    def measure_bias(self, limit: float, first: int, last: int) -> None:
        _library.measure_bias(*self._both, limit, first, last)

    def vote(self, taper: np.ndarray, typical: float, miss: np.ndarray | None, first: int, last: int) -> None:
        """Rows count from the top of the field's box."""
        out = None if miss is None else _address(miss, np.float32, self.miss_shape)
        top = self.box.top
        if _library.vote(*self._both, _address(taper, np.float32, (PATCH,)), typical, out, top + first, top + last):
            raise MemoryError
