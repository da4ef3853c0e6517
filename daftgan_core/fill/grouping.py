"""Which parts of a hole are filled together. It is worked out on a grid of cells."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from daftgan_core.imaging.filters import depth, dilate
from daftgan_core.imaging.geometry import Box

GROUP_CELL = 8
SPOT_MARGIN = 24
WIRE_MARGIN = 40
"""In pixels. The other lengths here are in cells."""
LIMB = 8
"""Thin parts within this distance of a thick one are filled with it."""
SMALL_TILE = 12
LARGE_TILE = 48


@dataclass(frozen=True, eq=False)
class Part:
    cells: Box
    owned: np.ndarray
    margin: int
    """Of context, in pixels."""
    thin: bool = False


def split(hole: np.ndarray, prompted: bool) -> Iterator[Part]:
    """Yield the thin parts, such as wires and dust, and then the thick ones, largest first."""
    cells = in_cells(hole, np.logical_or)
    if not prompted:
        full = in_cells(hole, np.logical_and).view(np.uint8)
        cores = cv2.erode(full, np.ones((3, 3), np.uint8), borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
        thick = dilate(cores.view(bool), LIMB)
        yield from _thin_parts(cells & ~thick)
        cells &= thick
    yield from _thick_parts(cells, prompted)


def in_cells(mask: np.ndarray, combine: np.ufunc) -> np.ndarray:
    for _ in range(2):
        pooled = mask[::GROUP_CELL].copy()
        for offset in range(1, GROUP_CELL):
            rows = mask[offset::GROUP_CELL]
            combine(pooled[: len(rows)], rows, out=pooled[: len(rows)])
        mask = np.ascontiguousarray(pooled.T)
    return mask


def _thin_parts(cells: np.ndarray) -> Iterator[Part]:
    """A spot is a part, and a wire is cut into tiles. Where they are crowded, one large tile costs less."""
    if not cells.any():
        return
    count, labels, stats, _ = cv2.connectedComponentsWithStats(dilate(cells, 1).view(np.uint8))
    ys, xs = np.nonzero(cells)
    label = np.asarray(labels, np.intp)[ys, xs]
    left, top, width, height, _ = stats[label].T
    spot = np.maximum(width, height) <= 2 * SMALL_TILE
    y, x = np.where(spot, top, ys), np.where(spot, left, xs)  # a spot is never cut
    context = dilate(cells, SPOT_MARGIN // GROUP_CELL).view(np.uint8)
    context = np.pad(context, [(0, -side % LARGE_TILE) for side in cells.shape])
    shares = context.reshape(-1, LARGE_TILE, context.shape[1] // LARGE_TILE, LARGE_TILE).mean((1, 3))
    crowded = shares[y // LARGE_TILE, x // LARGE_TILE] > 0.45
    tile = np.where(crowded, LARGE_TILE, SMALL_TILE)
    keys = np.where(spot & ~crowded, label, count + 2 * (y // tile * cells.shape[1] + x // tile) + crowded)
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    sides = [combine.reduceat(along[order], starts) for combine in (np.minimum, np.maximum) for along in (ys, xs)]
    owners = np.zeros(cells.shape, keys.dtype)
    owners[ys, xs] = keys
    for key, *corners in np.column_stack(
        [keys[order][starts], sides[0], sides[1], sides[2] + 1, sides[3] + 1]
    ).tolist():
        box = Box(*corners)
        yield Part(box, owners[box.slices] == key, SPOT_MARGIN if max(box.shape) < 6 else WIRE_MARGIN, thin=True)


def _thick_parts(cells: np.ndarray, prompted: bool) -> Iterator[Part]:
    count, labels, stats, _ = cv2.connectedComponentsWithStats(dilate(cells, 2).view(np.uint8))
    labels[~cells] = 0
    for label in sorted(range(1, count), key=lambda n: -stats[n, cv2.CC_STAT_AREA]):
        left, top, width, height, _ = stats[label].tolist()
        box = Box(top, left, top + height, left + width)
        owned = labels[box.slices] == label
        if not owned.any():  # a larger hole took it along
            continue
        thickness = float(depth(np.pad(owned, 1)).max())
        tile = max(32, round(16 * thickness))
        if not prompted and max(box.shape) > 2 * tile:  # a pole: its bounding box would cost far more than it does
            for y, x in np.ndindex(-(-height // tile), -(-width // tile)):
                part = Box(y, x, y + 1, x + 1).scaled(tile) & Box.of(owned)
                if (mine := owned[part.slices]).any():
                    yield Part(part.moved(top, left), mine, _margin(mine, thickness))
            labels[box.slices][owned] = 0
            continue
        # Small holes well inside this one's window are filled with it.
        near = box.grown(_margin(owned, thickness) // (2 * GROUP_CELL)) & Box.of(cells)
        others: np.ndarray = np.unique(labels[near.slices])[1:] if count > 2 else np.array([label])
        x, y, w, h, _ = stats[others].T
        inside = others[(y >= near.top) & (x >= near.left) & (y + h <= near.bottom) & (x + w <= near.right)]
        owned = np.isin(labels[near.slices], [label, *inside])
        labels[near.slices][owned] = 0
        for mine in _subjects(owned) if prompted else [owned]:
            yield Part(near, mine, _margin(mine, thickness))


def _subjects(owned: np.ndarray) -> list[np.ndarray]:
    """Blots of like size each get a subject, however close they are. Dabs and strokes go with the largest."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(owned.view(np.uint8))
    areas = stats[1:, cv2.CC_STAT_AREA]
    blots = (areas >= areas.max() / 4) & (areas >= stats[1:, cv2.CC_STAT_WIDTH : cv2.CC_STAT_AREA].max(1) ** 2 * 0.45)
    blots[areas.argmax()] = False
    others = np.flatnonzero(blots) + 1
    return [owned & ~np.isin(labels, others), *(labels == label for label in others)]


def _margin(owned: np.ndarray, thickness: float) -> int:
    return max(32, round(GROUP_CELL * min(0.8 * math.sqrt(owned.sum()), 6 * thickness)))
