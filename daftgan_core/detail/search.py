"""Guided PatchMatch, coarse to fine.

At each level, every patch that touches the hole looks for a like one outside it, and the hole becomes their weighted
mean. Small levels are searched densely and often; large ones mostly keep the offsets they inherit.
"""

import bisect
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from daftgan_core.detail.layout import Layout
from daftgan_core.detail.pyramid import BAND
from daftgan_core.detail.searcher import Searcher
from daftgan_core.detail.tuning import TUNING
from daftgan_core.imaging.filters import depth
from daftgan_core.imaging.geometry import Box
from daftgan_core.inference.control import Control
from daftgan_core.kernels import voting
from daftgan_core.kernels.levels import CELL, PATCH, Field, Level

DENSE = 2
"""Up to this pitch, the whole window is searched and overused sources cost more."""


class Synthesis(NamedTuple):
    image: np.ndarray
    """The whole window, in working colours."""
    box: Box
    border_error: np.ndarray | None
    """Over `box`, in cells: the sum and count of the steps from the fill to the photo along their border."""


def synthesise(
    levels: list[Level], layout: Layout, random: Generator, control: Control, thin: bool = False, exact: bool = False
) -> Synthesis:
    """Fill the hole in the first of `levels`, in place. If `exact`, sources keep their own colours."""
    image = levels[0].image[levels[0].box.slices]
    fields = [_field(level, thin) for level in reversed(levels) if level.hole.any()]
    for level in levels:
        control.bands(partial(voting.quantise, level.image, level.matrix, level.bytes), len(level.hole), 2 * BAND)
    for number, (coarser, field) in enumerate(zip([None, *fields], fields, strict=False), 1):
        rounds, width, radius = _effort(field, coarser is None, thin)
        searcher = Searcher(field, width, radius, _most_bias(field, layout) * (not exact), random, control)
        finest = field is fields[-1]
        small = int(np.count_nonzero(field.trust)) * field.pitch**2 < TUNING.hold_area
        held = (layout.throughout or small) and not (exact and finest)
        border_error = _fill_level(searcher, field, coarser, layout, rounds, held, finest)
        control.reached((number / len(fields)) ** 2)
    return Synthesis(image, fields[-1].box, None if exact else border_error)


def _most_bias(field: Field, layout: Layout) -> np.ndarray:
    """For each patch, how far its source may be shifted in colour."""
    if layout.most_bias is None:
        return np.full(field.trust.shape, TUNING.most_bias, np.float32)
    scale = len(layout.image) / field.level.box.height
    ys, xs = (((places + PATCH / 2) * scale).astype(int) for places in (field.ys, field.xs))
    return layout.most_bias.take(ys, 0, mode="clip").take(xs, 1, mode="clip")


def _effort(field: Field, first: bool, thin: bool) -> tuple[int, float, int]:
    """The rounds of search and vote, the hole's width, and how far random sources are tried."""
    if thin:
        return TUNING.thin_rounds[first], TUNING.thin_reach, TUNING.thin_reach if first else 4
    rounds = max(TUNING.rounds[field.pitch - 1], 4 if first else 0)
    width = max(int(np.count_nonzero(field.level.hole[field.box.slices])), 64) ** 0.5
    return rounds, width, max(field.level.box.shape) if field.pitch <= DENSE or first else 4


def _field(level: Level, thin: bool) -> Field:
    box = Box.around(level.hole).grown(PATCH + CELL) & level.box
    hole = np.ascontiguousarray(level.hole[box.slices])
    pitch = TUNING.thin_pitch if thin else 1 + bisect.bisect(TUNING.areas, np.count_nonzero(hole))
    ys, xs = (np.arange(0, side - PATCH + pitch, pitch) for side in box.shape)
    # Only at the window's edge may the last patch step back off the grid.
    ys = np.minimum(ys + box.top, level.box.height - PATCH)
    xs = np.minimum(xs + box.left, level.hole.shape[1] - PATCH)
    grid = np.ix_(ys - box.top, xs - box.left)
    trust = cv2.dilate(hole.view(np.uint8), np.ones((PATCH, PATCH), np.uint8), anchor=(0, 0))[grid].astype(np.float32)
    if pitch <= TUNING.inward_pitch:  # structure then grows from the border inward
        centres = cv2.blur(depth(hole), (2, 2))[grid[0] + PATCH // 2, grid[1] + PATCH // 2]
        trust *= TUNING.inward ** -np.minimum(centres, 12)
    return Field(level, ys, xs, pitch, trust)


def _fill_level(
    searcher: Searcher, field: Field, coarser: Field | None, layout: Layout, rounds: int, held: bool, finest: bool
) -> np.ndarray:
    """The first level starts from the layout, and the others from the level before.

    Return the last vote's border error.
    """
    dense = field.pitch <= DENSE
    if coarser:
        searcher.start(coarser.level.image[coarser.level.box.slices], coarser)
        searcher.vote(TUNING.taper, count_reuse=dense)
    else:
        searcher.start(layout.image, None)
        searcher.search()
        searcher.search()
    for turn in range(rounds):
        searcher.search()
        searcher.settle()
        if finest and turn == rounds - 1:
            border_error = searcher.vote(TUNING.last_tapers[field.pitch - 1], last=True)
        else:
            border_error = searcher.vote(
                TUNING.taper, count_reuse=dense and turn < rounds - 1 and turn % 2 == bool(coarser)
            )
        if held and turn < rounds - 2 * finest:
            searcher.hold(layout, TUNING.hold_texture if turn < rounds / 2 else 0)
    return border_error
