"""Edits of a mask. Points are (x, y) in the photo, where (0.5, 0.5) is the first pixel's centre."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from daftgan_core.document.raster import TILE, Raster, tile_box
from daftgan_core.imaging.filters import depth
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.masks import feathered

Point = tuple[float, float]


class Dab(NamedTuple):
    x: float
    y: float
    radius: float


def segment(start: Dab, end: Dab, canvas: Box) -> tuple[Box, np.ndarray]:
    """Return the box of a stroke's piece, and there each pixel's distance from its axis, in radii."""
    reach = max(start.radius, end.radius) + 1
    xs = (start.x, end.x)
    ys = (start.y, end.y)
    box = Box(int(min(ys) - reach), int(min(xs) - reach), int(max(ys) + reach) + 1, int(max(xs) + reach) + 1) & canvas
    y = np.arange(box.top, box.bottom, dtype=np.float32)[:, None] + (0.5 - start.y)
    x = np.arange(box.left, box.right, dtype=np.float32) + (0.5 - start.x)
    dx, dy = end.x - start.x, end.y - start.y
    length = max(dx * dx + dy * dy, 1e-6)
    along = (x * (dx / length) + y * (dy / length)).clip(0, 1)
    radius = start.radius if start.radius == end.radius else start.radius + along * (end.radius - start.radius)
    return box, np.sqrt(np.square(x - along * dx) + np.square(y - along * dy)) / np.maximum(radius, np.float32(0.71))


def pieces(start: Dab, end: Dab) -> list[tuple[Dab, Dab]]:
    """Cut a long move into short ones, whose boxes hug it."""
    count = 1 + int(math.dist(start[:2], end[:2]) / max(128, 2 * end.radius))
    dabs = [Dab(*(a + (b - a) * n / count for a, b in zip(start, end, strict=True))) for n in range(count + 1)]
    return list(pairwise(dabs))


def stroke(mask: Raster, start: Dab, end: Dab, add: bool) -> Raster:
    for a, b in pieces(start, end):
        mask = polygon(mask, _capsule(a, b), add) if b.radius > 16 else _paint(mask, *_thin(a, b, mask.box), add)
    return mask


def polygon(mask: Raster, points: Sequence[Point] | np.ndarray, add: bool) -> Raster:
    corners = np.asarray(points, np.float64).clip(-1e6, 1e6) - 0.5
    (left, top) = np.floor(corners.min(0)).astype(int)
    (right, bottom) = np.ceil(corners.max(0)).astype(int) + 1
    box = Box(int(top), int(left), int(bottom), int(right)) & mask.box
    inside = np.zeros(box.shape, np.uint8)
    if box.area:
        cv2.fillPoly(inside, [np.rint((corners - (box.left, box.top)) * 16).astype(np.int32)], 1, shift=4)
    return _paint(mask, box, inside.view(bool), add)


def rectangle(mask: Raster, corner: Point, opposite: Point, add: bool) -> Raster:
    (left, right), (top, bottom) = (sorted(map(round, pair)) for pair in zip(corner, opposite, strict=True))
    box = Box(top, left, bottom, right) & mask.box
    return _paint(mask, box, np.broadcast_to(True, box.shape), add)


def ellipse_outline(corner: Point, opposite: Point) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, 256)
    (a, b) = np.array([corner, opposite])
    return np.asarray((a + b) / 2 + (b - a) / 2 * np.stack([np.cos(angles), np.sin(angles)], 1))


def inverted(mask: Raster) -> Raster:
    tiles = {**Raster.full(mask.box).tiles, **{key: 255 - tile for key, tile in mask.tiles.items()}}
    return replace(mask, tiles={key: tile for key, tile in tiles.items() if key not in mask.tiles or tile.any()})


def shrunk(mask: Raster, pixels: float) -> Raster:
    """The photo's own edge does not count as the mask's."""
    box = mask.extent.grown(1) & mask.box
    return mask.painted(box, depth(mask.read(box) > 0) <= pixels, 0) if box.area else mask


def curve(start: Point, through: Point, end: Point) -> np.ndarray:
    """N x 2 points of the parabola that is at `through` half way. A hanging wire is very nearly one."""
    first, middle, last = np.array([start, through, end])
    share = np.linspace(0, 1, 48)[:, None]
    return np.asarray(first + share * (last - first) + 4 * share * (1 - share) * (middle - (first + last) / 2))


def sketched(sketch: Raster, start: Dab, end: Dab, colour: tuple[int, ...]) -> Raster:
    """`colour` is sRGB and alpha. All zeros erase."""
    for a, b in pieces(start, end):
        box, where = _thin(a, b, sketch.box)
        sketch = sketch.written(box, np.broadcast_to(np.array(colour, np.uint8), (*box.shape, 4)), where)
    return sketch


def widened(mask: Raster, grow: float = 0, feather: float = 0) -> Raster:
    """Grow or feather the painted part. Softness goes outward, so nothing painted shows through."""
    box = mask.extent.grown(int(grow + feather) + 1) & mask.box
    values = mask.read(box)
    return mask.written(box, np.maximum(values, feathered(values == 255, grow, feather)))


def union(mask: Raster, *others: Raster | None) -> Raster:
    for other in filter(None, others):
        tiles = {key: np.maximum(tile, mask.tiles.get(key, 0)) for key, tile in other.tiles.items()}
        mask = replace(mask, tiles={**mask.tiles, **tiles}) if tiles else mask
    return mask


def share_within(mask: Raster, other: Raster) -> float:
    """How much of what `mask` holds lies on `other`, from 0 to 1."""
    shared = mask.tiles.keys() & other.tiles.keys()
    inside = sum(np.count_nonzero(mask.tiles[key][other.tiles[key] > 127]) for key in shared)
    return float(inside and inside / sum(map(np.count_nonzero, mask.tiles.values())))


def outside(sketch: Raster, filled: Raster) -> Raster:
    """Clear the strokes that a fill has dealt with, and their ends around it."""
    return replace(
        sketch,
        tiles={
            key: tile
            for key, tile in sketch.tiles.items()
            if not filled.keys_within(tile_box(key).grown(TILE) & filled.box)
        },
    )


def without(mask: Raster, filled: Raster) -> Raster:
    """Clear what a fill has dealt with, and keep whatever was painted since."""
    tiles = {}
    for key, tile in mask.tiles.items():
        rest = tile if key not in filled.tiles else tile * (tile > filled.tiles[key])
        if rest is tile or rest.any():
            tiles[key] = rest
    return replace(mask, tiles=tiles)


def _thin(start: Dab, end: Dab, canvas: Box) -> tuple[Box, np.ndarray]:
    box, distance = segment(start, end, canvas)
    return box, distance <= 1


def _capsule(start: Dab, end: Dab) -> np.ndarray:
    circles = [ellipse_outline((x - r + 0.5, y - r + 0.5), (x + r - 0.5, y + r - 0.5)) for x, y, r in (start, end)]
    return cv2.convexHull(np.concatenate(circles).astype(np.float32))[:, 0]


def _paint(mask: Raster, box: Box, where: np.ndarray, add: bool) -> Raster:
    return mask.painted(box, where, 255 * add)
