"""Detecting over a whole photo: once at the detector's own size, and again in tiles where something small may be."""

import itertools
import math
from collections.abc import Callable
from functools import reduce
from operator import or_

import numpy as np

from daftgan_core.imaging.filters import resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.inference.control import Control
from daftgan_core.selection.things.found import Detection, overlap, share_inside
from daftgan_core.selection.things.kinds import CARRIED, NAMES

VIEW = 800, 1150
"""The height and width of what the detector looks at."""
MOST_TILES = 9
OVERLAP = 0.16
DOUBTFUL = 0.25
"""A guess this confident is not a find, but may be something that a person carries."""
LEAD = 0.01
SMALL = 90
"""A guess this confident, and under this many pixels long in the first look, is worth a closer one."""
EMPTY_WEIGHT = 0.1
"""DETR was trained with this weight on "nothing here", so its confidences are higher than the true chances."""
SURE_IN_A_TILE = 0.9
"""A tile lacks the scene around it, and so has more false alarms."""

Detect = Callable[[np.ndarray, Box], list[Detection]]


def detect_all(rgb: np.ndarray, detect: Detect, sought: frozenset[str], control: Control) -> list[Detection]:
    """The sure ones come first. Tiles are looked at only where the first look hints at something small and `sought`."""
    whole = Box.of(rgb)

    def look(view: Box) -> list[Detection]:
        shape = [max(side, 32) for side in view.shape_at(_scale(view))]
        return [each for each in detect(resize(rgb[view.slices], tuple(shape)), view) if each.box.area]

    control.reached(0)
    guesses = look(whole)
    found = _pooled([each for each in guesses if each.confidence > DOUBTFUL])
    leads = [each.box for each in guesses if each.kind in sought and each.confidence > LEAD]
    views = _covering([box for box in leads if max(box.shape) * _scale(whole) < SMALL], whole)
    for number, view in enumerate(views, 1):
        control.reached(number / (len(views) + 1))
        closer = [each for each in look(view) if not _is_cut(each.box, view, whole)]
        # A doubtful bag may be a small person's. A doubtful person in a tile is usually nobody.
        closer = [each for each in closer if each.confidence > (DOUBTFUL if each.kind in CARRIED else SURE_IN_A_TILE)]
        found += sorted(closer, key=lambda each: -each.confidence)
    distinct = list[Detection]()
    for each in sorted(found, key=lambda each: not each.is_sure):
        if not any(_repeats(each, other) for other in distinct):
            distinct.append(each)
    return distinct


def _pooled(guesses: list[Detection]) -> list[Detection]:
    """The most confident first. DETR shares one thing's chance among its guesses at it, so those are added up."""
    pooled = []
    waiting = sorted(guesses, key=lambda each: -each.confidence)
    while waiting:
        best = waiting.pop(0)
        alike = [each for each in waiting if _is_same_kind(each, best) and overlap(each.box, best.box) > 0.5]
        if not best.is_sure:
            chance = min(1, sum(_reweighted(each.confidence, EMPTY_WEIGHT) for each in (best, *alike)))
            best = best._replace(confidence=_reweighted(chance, 1 / EMPTY_WEIGHT))
        waiting = [each for each in waiting if each.is_sure or each not in alike]
        pooled.append(best)
    return pooled


def _reweighted(chance: float, weight: float) -> float:
    """Multiply its odds."""
    return weight * chance / (weight * chance + 1 - chance)


def _is_same_kind(one: Detection, other: Detection) -> bool:
    return one.kind == other.kind or {one.kind, other.kind} == NAMES["car"]


def _scale(view: Box) -> float:
    return min(math.sqrt(math.prod(VIEW) / view.area), 2000 / max(view.shape))


def _covering(leads: list[Box], whole: Box) -> list[Box]:
    """As few tiles as show each lead whole. One is centred on them, which is often enough."""
    tiles = _tiles(whole)
    if not (tiles and leads):
        return []
    height, width = tiles[0].shape
    group = reduce(or_, leads)
    top = min(max((group.top + group.bottom - height) // 2, 0), whole.height - height)
    left = min(max((group.left + group.right - width) // 2, 0), whole.width - width)

    def shown(tile: Box) -> list[Box]:
        return [box for box in leads if share_inside(box, tile) == 1 and not _is_cut(box, tile, whole)]

    if shown(centred := Box(top, left, top + height, left + width)) == leads:
        return [centred]
    chosen = []
    while covered := shown(tile := max(tiles, key=lambda tile: len(shown(tile)))):
        chosen.append(tile)
        leads = [box for box in leads if box not in covered]
    return chosen


def _tiles(whole: Box) -> list[Box]:
    """As many as show the photo at its own size, up to `MOST_TILES`."""
    scale = min(1, math.sqrt(MOST_TILES * math.prod(VIEW) / whole.area))
    rows = min(max(round(whole.height * scale / VIEW[0]), 1), MOST_TILES)
    columns = min(max(round(whole.width * scale / VIEW[1]), 1), MOST_TILES // rows)
    if rows * columns == 1:
        return []
    spans = []
    for length, count in zip(whole.shape, (rows, columns), strict=True):
        side = math.ceil(length / (count - (count - 1) * OVERLAP))
        spans.append([(start, start + side) for start in np.linspace(0, length - side, count).astype(int).tolist()])
    return [Box(top, left, bottom, right) for (top, bottom), (left, right) in itertools.product(*spans)]


def _is_cut(box: Box, tile: Box, whole: Box) -> bool:
    """By an edge of the tile that is not the photo's. What is small enough to need tiles is whole in another."""
    near = max(tile.shape) / 150
    return any(edge != end and abs(side - edge) < near for side, edge, end in zip(box, tile, whole, strict=True))


def _repeats(one: Detection, other: Detection) -> bool:
    return one.kind == other.kind and (
        overlap(one.box, other.box) > 0.7
        or (share_inside(one.box, other.box) > 0.9 and one.box.area > 0.45 * other.box.area)
    )
