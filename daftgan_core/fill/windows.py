"""Cutting a window of context around each group of holes."""

from dataclasses import dataclass, replace

import numpy as np

from daftgan_core.errors import InputError
from daftgan_core.fill import grouping
from daftgan_core.fill.fringe import with_fringes
from daftgan_core.fill.grouping import GROUP_CELL
from daftgan_core.fill.scene import Read, Scene
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.matting import behind_subject
from daftgan_core.imaging.step import Step
from daftgan_core.imaging.window import Window
from daftgan_core.inference.control import Control

MOST_HOLE = 0.6
"""A thin hole's window is widened until no more than this share of it is hole."""


def hole_and_windows(scene: Scene, reach: float, prompted: bool) -> tuple[Scene, list[Window]]:
    """Return the scene with its hole as it is to be filled, and its windows, with what was painted over erased."""
    options = scene.options
    automatic = options.grow == "auto"
    hole = scene.hole if options.keep is None else behind_subject(scene.hole, options.keep, automatic)
    windows = cut_windows(scene.with_hole(hole), reach, prompted) if automatic else []
    wider = options.widened(with_fringes(hole, windows))
    if wider is not hole or not windows:
        windows.clear()
        hole = wider if options.keep is None else behind_subject(wider, options.keep, False)
        windows = cut_windows(scene.with_hole(hole), reach, prompted)
    for window in windows:
        window.erase()
    return scene.with_hole(hole), windows


def cut_windows(scene: Scene, reach: float = 0, prompted: bool = False) -> list[Window]:
    """Return windows whose coverages share out the hole.

    With a `reach`, an engine is to draw in each: a window then holds a square of that many times its hole's length.
    What is `prompted` is never cut into tiles.
    """
    hole, source, whole = scene.hole, scene.options.source, scene.canvas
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
        nearby, read = _with_enough_known(scene, box & whole, MOST_HOLE if part.thin else 0.999)
        box = (nearby | target.squared(reach)) & whole if reach else nearby
        pixels, unknown, allowed = read if box == nearby else scene.read(box)
        windows.append(Window(box, pixels, unknown, target, share, nearby, allowed, scene.photo.space, part.thin))
    return windows


@dataclass
class LookFurther(Step):
    """Gives the window at least `margin` pixels around its hole."""

    scene: Scene
    margin: int
    name = "look further"

    def prepare(self, window: Window, control: Control) -> Window:
        box = (window.box | window.target.grown(self.margin)) & self.scene.canvas
        pixels, unknown, allowed = self.scene.read(box)
        window = replace(window, box=box, pixels=pixels, hole=unknown, source=allowed)
        window.erase()
        return window


def _with_enough_known(scene: Scene, box: Box, most: float) -> tuple[Box, Read]:
    """Widen `box` until no more than the share `most` of it is unknown. Also return what was read there."""
    while np.count_nonzero((read := scene.read(box))[1]) > most * box.area and box != scene.canvas:
        box = box.grown(max(box.shape) // 2) & scene.canvas
    if box == scene.canvas and read[1].all():
        raise InputError("all that the mask leaves is kept or has no value, so there is nothing to fill it from")
    return box, read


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
