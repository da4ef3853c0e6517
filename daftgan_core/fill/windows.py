"""Stage 2: cut a window of context around each group of holes."""

from dataclasses import replace

import numpy as np

from daftgan_core.errors import InputError
from daftgan_core.fill import grouping
from daftgan_core.fill.grouping import GROUP_CELL
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import Readable
from daftgan_core.imaging.window import Window

MOST_HOLE = 0.6
"""A thin hole's window is widened until no more than this share of it is hole."""


def cut_windows(
    photo: Readable,
    hole: np.ndarray,
    *,
    reach: float = 0,
    prompted: bool = False,
    source: np.ndarray | None = None,
    erase: bool = True,
) -> list[Window]:
    """Return windows whose coverages share out `hole`, which is boolean or a uint8 coverage.

    With a `reach`, an engine is to draw in each: a window then holds a square of that many times its hole's length.
    What is `prompted` is never cut into tiles.
    """
    whole = Box.of(hole)
    extent = Box.around(hole)
    if not extent.area:
        raise InputError("the mask is empty: paint what to fill in white")
    if extent == whole and hole.all():
        raise InputError("the mask covers the whole photo, which leaves nothing to fill it from")
    sources = None if source is None else _source_cells(source, hole != 0)

    windows = []
    for part in grouping.split(hole[extent.slices].astype(bool, copy=False), prompted):
        target = part.cells.scaled(GROUP_CELL).moved(extent.top, extent.left) & extent
        owned = part.owned.repeat(GROUP_CELL, 0).repeat(GROUP_CELL, 1)[: target.height, : target.width]
        share = hole[target.slices] * owned * np.uint8(255 if hole.dtype == bool else 1)
        tight = Box.around(share)
        target = tight.moved(target.top, target.left)
        share = share[tight.slices].copy()
        box = target.grown(part.margin)
        if sources is not None:
            box = _reaching(box, target, sources, part.margin)
        while (box := box & whole) != whole and _crowded(hole[box.slices], MOST_HOLE if part.thin else 0.999):
            box = box.grown(max(box.shape) // 2)
        nearby = box
        box = (box | target.squared(reach)) & whole if reach else box
        pixels, unknown, allowed = _read(photo, hole, source, box)
        windows.append(Window(box, pixels, unknown, target, share, nearby, allowed, photo.space, part.thin))
        if erase:
            windows[-1].erase()
    return windows


def widened(window: Window, margin: int, photo: Readable, hole: np.ndarray, source: np.ndarray | None) -> Window:
    """The same window with at least `margin` pixels around its hole."""
    box = (window.box | window.target.grown(margin)) & Box.of(hole)
    pixels, unknown, allowed = _read(photo, hole, source, box)
    window = replace(window, box=box, pixels=pixels, hole=unknown, source=allowed)
    window.erase()
    return window


def _read(
    photo: Readable, hole: np.ndarray, source: np.ndarray | None, box: Box
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    return (
        photo.read(box),
        hole[box.slices].astype(bool, order="C"),
        None if source is None else source[box.slices].copy(),
    )


def _crowded(hole: np.ndarray, most: float) -> bool:
    return bool(np.count_nonzero(hole) > most * hole.size)


def _source_cells(source: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """Return the centres of the cells that hold nothing but usable source."""
    spoilt = grouping.in_cells(~source | hole, np.logical_or)[: len(hole) // GROUP_CELL, : hole.shape[1] // GROUP_CELL]
    centres = np.argwhere(~spoilt) * GROUP_CELL + GROUP_CELL // 2
    if not len(centres):
        raise InputError("the source mask leaves nothing to copy from: paint a larger area, outside the hole")
    return centres


def _reaching(box: Box, target: Box, sources: np.ndarray, margin: int) -> Box:
    """Stretch `box` to take in the nearest sources, a few times the hole's area of them."""
    wanted = min(len(sources), max(64, 2 * (margin // GROUP_CELL) ** 2))
    away = np.abs(sources - [(target.top + target.bottom) / 2, (target.left + target.right) / 2]).max(1)
    nearest = sources[np.argpartition(away, wanted - 1)[:wanted]]
    return box | Box(*nearest.min(0).tolist(), *nearest.max(0).tolist()).grown(GROUP_CELL)
