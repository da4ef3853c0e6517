"""Detecting over a whole photo: once at the detector's own size, and again in tiles for what is small."""

import itertools
import math
from collections.abc import Callable

import numpy as np

from daftgan_core.imaging.filters import resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.selection.things.found import Detection, share_inside
from daftgan_core.tasks import Control

VIEW = 800, 1150
"""The height and width of what the detector looks at."""
MOST_TILES = 9
OVERLAP = 0.16
SURE = 0.7
"""The least confidence that counts."""
SURE_IN_A_TILE = 0.9
"""A tile lacks the scene around it, and so has more false alarms."""

Detect = Callable[[np.ndarray, Box], list[Detection]]


def detect_all(rgb: np.ndarray, detect: Detect, control: Control) -> list[Detection]:
    whole = Box.of(rgb)
    found = list[Detection]()
    views = [whole, *_tiles(whole)]
    for number, view in enumerate(views):
        control.reached(number / len(views))
        scale = min(math.sqrt(math.prod(VIEW) / view.area), 2000 / max(view.shape))
        shape = [max(side, 32) for side in view.shape_at(scale)]
        seen = [each for each in detect(resize(rgb[view.slices], tuple(shape)), view) if each.box.area]
        if number:
            seen = [each for each in seen if each.confidence > SURE_IN_A_TILE and not _is_cut(each.box, view, whole)]
        for each in sorted(seen, key=lambda each: -each.confidence):
            if each.confidence > SURE and not any(_repeats(each, other) for other in found):
                found.append(each)
    return found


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
    overlap = (one.box & other.box).area
    return one.kind == other.kind and (
        overlap > 0.7 * (one.box.area + other.box.area - overlap)
        or (share_inside(one.box, other.box) > 0.9 and one.box.area > 0.45 * other.box.area)
    )
