"""An immutable, tiled array. An edit copies only the tiles it touches, so old versions cost little to keep."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from daftgan_core.imaging.geometry import Box

TILE = 128
Key = tuple[int, int]


def tile_box(key: Key) -> Box:
    return Box(key[0], key[1], key[0] + 1, key[1] + 1).scaled(TILE)


def keys_in(box: Box) -> Iterator[Key]:
    if box.area:
        for row in range(box.top // TILE, (box.bottom - 1) // TILE + 1):
            for column in range(box.left // TILE, (box.right - 1) // TILE + 1):
                yield row, column


@dataclass(frozen=True, eq=False)
class Raster:
    """Where there is no tile, values come from `base`, or are zero without one."""

    shape: tuple[int, ...]
    dtype: np.dtype = field(default_factory=lambda: np.dtype(np.uint8))
    base: np.ndarray | None = None
    tiles: Mapping[Key, np.ndarray] = field(default_factory=dict)

    @classmethod
    def over(cls, array: np.ndarray) -> "Raster":
        """Share `array`, which must not change afterwards."""
        return cls(array.shape, array.dtype, array)

    @classmethod
    def sparse(cls, array: np.ndarray) -> "Raster":
        """Copy the tiles of `array` that are not all zero."""
        return cls(array.shape, array.dtype).written(Box.of(array), array)

    @classmethod
    def of_hole(cls, hole: np.ndarray) -> "Raster":
        return cls(hole.shape).painted(Box.of(hole), hole)

    @classmethod
    def full(cls, box: Box) -> "Raster":
        """255 all over. Its tiles share their memory."""
        tile = np.full((TILE, TILE), 255, np.uint8)
        return cls(box.shape, tiles={key: tile[tuple(map(slice, (tile_box(key) & box).shape))] for key in keys_in(box)})

    @property
    def box(self) -> Box:
        return Box(0, 0, self.shape[0], self.shape[1])

    @property
    def empty(self) -> bool:
        return self.base is None and not self.tiles

    @property
    def keys(self) -> set[Key]:
        """The tiles that may hold something."""
        return set(self.tiles if self.base is None else keys_in(self.box))

    @property
    def extent(self) -> Box:
        """A box of whole tiles that holds every value that is not zero."""
        if self.base is not None or not self.tiles:
            return Box(0, 0, 0, 0) if self.empty else self.box
        rows, columns = zip(*self.tiles, strict=True)
        return Box(min(rows), min(columns), max(rows) + 1, max(columns) + 1).scaled(TILE) & self.box

    @cached_property
    def bounds(self) -> Box:
        """The smallest box that holds all of a mask."""
        extent = self.extent
        found = Box(0, 0, 0, 0)
        for key, tile in self.tiles.items():
            if (box := tile_box(key)).grown(1) & extent != box.grown(1):  # only the outermost tiles decide
                found |= Box.around(tile).moved(box.top, box.left)
        return found

    def painted(self, box: Box, where: np.ndarray, value: int = 255) -> "Raster":
        return self.written(box, np.broadcast_to(np.uint8(value), box.shape), where)

    def keys_within(self, box: Box) -> list[Key]:
        if len(self.tiles) < box.area // TILE**2:
            top, left = box.top // TILE, box.left // TILE
            return [k for k in self.tiles if top <= k[0] < box.bottom / TILE and left <= k[1] < box.right / TILE]
        return [key for key in keys_in(box) if key in self.tiles]

    def read(self, box: Box | None = None, step: int = 1) -> np.ndarray:
        """Copy every `step`-th value in `box`. `step` must divide the tile size and the box's corner."""
        box = self.box if box is None else box
        if self.base is None:
            out = np.zeros((-(-box.height // step), -(-box.width // step), *self.shape[2:]), self.dtype)
        else:
            out = _copy(self.base[box.slices][::step, ::step])
        for key in self.keys_within(box):
            whole = tile_box(key)
            shared = whole & box
            part = self.tiles[key][shared.within(whole)][::step, ::step]
            top, left = (shared.top - box.top) // step, (shared.left - box.left) // step
            out[top : top + part.shape[0], left : left + part.shape[1]] = part
        return out

    def written(self, box: Box, values: np.ndarray, where: np.ndarray | None = None) -> "Raster":
        """Return a raster with `values` in `box`, or only `where` is true. It is `self` if nothing differs."""
        tiles = dict(self.tiles)
        changed = False
        for key in keys_in(box & self.box):
            whole = tile_box(key) & self.box
            here, there = (whole & box).within(whole), (whole & box).within(box)
            if where is not None and not where[there].any():
                continue
            tile = self.read(whole)
            new = values[there]
            if where is not None:
                new = np.where(where[there].reshape(*new.shape[:2], *[1] * (new.ndim - 2)), new, tile[here])
            if not np.array_equal(tile[here], new):
                tile[here], changed, tiles[key] = new, True, tile
                if self.base is None and not tile.any():
                    del tiles[key]
        return replace(self, tiles=tiles) if changed else self

    def cleared(self) -> "Raster":
        return self if self.empty else Raster(self.shape, self.dtype)

    def arrays(self) -> list[np.ndarray]:
        return [*self.tiles.values(), *([] if self.base is None else [self.base])]

    def differing(self, other: "Raster") -> set[Key]:
        """The tiles that may not be equal in the two."""
        if self is other:
            return set()
        if self.base is not other.base:
            return self.keys | other.keys
        return {
            key for key in self.tiles.keys() | other.tiles.keys() if self.tiles.get(key) is not other.tiles.get(key)
        }


def _copy(view: np.ndarray) -> np.ndarray:
    """`view.copy()`, a pixel at a time where NumPy would go a channel at a time."""
    if view.ndim == 2 or view.strides[2] != view.itemsize or not view.size:
        return view.copy()
    return view.view(f"V{view.shape[2] * view.itemsize}").copy().view(view.dtype)
