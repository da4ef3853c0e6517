"""Stage 2: cut a window of context around each group of holes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from daftgan_core.errors import InputError
from daftgan_core.imaging.filters import depth, dilate
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.masks import feathered
from daftgan_core.imaging.photo import Readable
from daftgan_core.imaging.window import Window
from daftgan_core.limits import MOST_WIDENING

CELL = 8
"""Holes are grouped on a grid of cells of this side."""


@dataclass(frozen=True, eq=False)
class _Piece:
    cells: Box
    owned: np.ndarray
    margin: int
    group: int


def cut_windows(
    photo: Readable,
    hole: np.ndarray,
    *,
    reach: float = 0,
    grow: float = 0,
    feather: float = 0,
    source: np.ndarray | None = None,
) -> list[Window]:
    """Return windows whose coverages share out `hole`: boolean, to be widened here, or a ready uint8 coverage.

    With a `reach`, an engine is to draw in each: a window then holds a square of that many times its hole's length.
    """
    if not (0 <= grow <= MOST_WIDENING and 0 <= feather <= MOST_WIDENING):
        raise InputError(f"grow and feather must be from 0 to {MOST_WIDENING} pixels")
    coverage = feathered(hole, grow, feather) if grow or feather else None if hole.dtype == bool else hole
    hole = hole if coverage is None else coverage > 0
    whole, extent = Box.of(hole), Box.around(hole)
    if not extent.area:
        raise InputError("the mask is empty: paint what to fill in white")
    if extent == whole and hole.all():
        raise InputError("the mask covers the whole photo, which leaves nothing to fill it from")
    sources = None if source is None else _source_cells(source, hole)

    windows = []
    for piece in _pieces(_any_in_cells(hole[extent.slices]), prompted=reach > 0):
        target = piece.cells.scaled(CELL).moved(extent.top, extent.left) & extent
        owned = piece.owned.repeat(CELL, 0).repeat(CELL, 1)[: target.height, : target.width]
        share = hole[target.slices] * np.uint8(255) if coverage is None else coverage[target.slices]
        if not (tight := Box.around(share := share * owned)).area:
            continue
        target, share = tight.moved(target.top, target.left), share[tight.slices].copy()
        box = target.grown(piece.margin)
        if sources is not None:
            box = _reaching(box, target, sources, piece.margin)
        while hole[(box & whole).slices].all():
            box = box.grown(max(box.shape))
        nearby = box & whole
        box = (box | target.squared(reach)) & whole
        pixels, unknown = photo.read(box), hole[box.slices].copy()
        _erase(pixels, unknown)
        allowed = None if source is None else source[box.slices].copy()
        windows.append(Window(box, pixels, unknown, target, share, nearby, allowed, photo.space, piece.group))
    return windows


def _erase(pixels: np.ndarray, hole: np.ndarray) -> None:
    inner = Box.around(hole).slices
    pixels.view(f"V{pixels.shape[2] * pixels.itemsize}")[..., 0][inner][hole[inner]] = bytes(pixels.strides[1])


def _any_in_cells(mask: np.ndarray) -> np.ndarray:
    for _ in range(2):
        pooled = mask[::CELL].copy()
        for offset in range(1, CELL):
            rows = mask[offset::CELL]
            pooled[: len(rows)] |= rows
        mask = pooled.T
    return np.ascontiguousarray(mask)


def _pieces(cells: np.ndarray, prompted: bool) -> Iterator[_Piece]:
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
        if not prompted and max(box.shape) > 2 * tile:  # a wire: its bounding box would cost far more than it does
            for y, x in np.ndindex(-(-height // tile), -(-width // tile)):
                part = Box(y, x, y + 1, x + 1).scaled(tile) & Box.of(owned)
                if (mine := owned[part.slices]).any():
                    yield _Piece(part.moved(top, left), mine, _margin(mine, thickness), label)
            labels[box.slices][owned] = 0
            continue
        # Small holes well inside this one's window are filled with it.
        near = box.grown(_margin(owned, thickness) // (2 * CELL)) & Box.of(cells)
        others: np.ndarray = np.unique(labels[near.slices])[1:] if count > 2 else np.array([label])
        x, y, w, h, _ = stats[others].T
        inside = others[(y >= near.top) & (x >= near.left) & (y + h <= near.bottom) & (x + w <= near.right)]
        owned = np.isin(labels[near.slices], [label, *inside])
        labels[near.slices][owned] = 0
        for n, mine in enumerate(_subjects(owned) if prompted else [owned]):
            yield _Piece(near, mine, _margin(mine, thickness), label + n * count)


def _subjects(owned: np.ndarray) -> list[np.ndarray]:
    """Blots of like size each get a subject, however close they are. Dabs and strokes go with the largest."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(owned.view(np.uint8))
    areas = stats[1:, cv2.CC_STAT_AREA]
    blots = (areas >= areas.max() / 4) & (areas >= stats[1:, cv2.CC_STAT_WIDTH : cv2.CC_STAT_AREA].max(1) ** 2 * 0.45)
    blots[areas.argmax()] = False
    others = np.flatnonzero(blots) + 1
    return [owned & ~np.isin(labels, others), *(labels == label for label in others)]


def _margin(owned: np.ndarray, thickness: float) -> int:
    return max(32, round(CELL * min(0.8 * math.sqrt(owned.sum()), 6 * thickness)))


def _source_cells(source: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """Return the centres of the cells that hold nothing but usable source."""
    centres = (
        np.argwhere(~_any_in_cells(~source | hole)[: len(hole) // CELL, : hole.shape[1] // CELL]) * CELL + CELL // 2
    )
    if not len(centres):
        raise InputError("the source mask leaves nothing to copy from: paint a larger area, outside the hole")
    return centres


def _reaching(box: Box, target: Box, sources: np.ndarray, margin: int) -> Box:
    """Stretch `box` to take in the nearest sources, a few times the hole's area of them."""
    wanted = min(len(sources), max(64, 2 * (margin // CELL) ** 2))
    away = np.abs(sources - [(target.top + target.bottom) / 2, (target.left + target.right) / 2]).max(1)
    nearest = sources[np.argpartition(away, wanted - 1)[:wanted]]
    return box | Box(*nearest.min(0).tolist(), *nearest.max(0).tolist()).grown(CELL)
