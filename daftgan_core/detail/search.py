"""Guided PatchMatch, coarse to fine.

At each level, every patch that touches the hole looks for a like one outside it, and the hole becomes their weighted
mean. Small levels are searched densely and often; large ones mostly keep the offsets they inherit.
"""

import bisect
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from daftgan_core.detail import steps
from daftgan_core.detail.kernels import CELL, PATCH, Field, Level
from daftgan_core.detail.layout import Layout
from daftgan_core.detail.pyramid import BAND
from daftgan_core.detail.steps import Kind, Step
from daftgan_core.detail.tuning import TUNING
from daftgan_core.imaging.filters import depth
from daftgan_core.imaging.geometry import Box
from daftgan_core.tasks import Control

DENSE = 2
"""Up to this pitch, the whole window is searched and overused sources cost more."""


class Synthesis(NamedTuple):
    image: np.ndarray
    """The whole window, in working colours."""
    box: Box
    miss: np.ndarray | None
    """Over `box`, in cells: the sum and count of the steps from the fill to the photo along their border."""


def synthesise(levels: list[Level], layout: Layout, random: Generator, control: Control) -> Synthesis:
    """Fill the hole in the first of `levels`, in place."""
    image, hole = (x[levels[0].box.slices] for x in (levels[0].image, levels[0].hole))
    fields = [_field(level) for level in reversed(levels) if level.hole.any()]
    for level in levels:
        control.bands(level.quantise, len(level.hole), 2 * BAND)
    speck = hole.size < 128**2 and np.count_nonzero(hole) < 1_000  # dust settles in a few rounds
    for number, (coarser, field) in enumerate(zip([None, *fields], fields, strict=False), 1):
        rounds = 4 if speck else max(TUNING.rounds[field.pitch - 1], 0 if coarser else 4)
        radius = max(field.level.box.shape) if field.pitch <= DENSE or not coarser else 4
        stages = _stages(field, rounds, coarser is None, field is fields[-1], layout.throughout, random)
        miss = steps.run(stages, field, coarser, layout, radius, control)
        control.reached((number / len(fields)) ** 2)
    return Synthesis(image, fields[-1].box, miss)


def _field(level: Level) -> Field:
    box = Box.around(level.hole).grown(PATCH + CELL) & level.box
    hole = np.ascontiguousarray(level.hole[box.slices])
    pitch = 1 + bisect.bisect(TUNING.areas, np.count_nonzero(hole))
    ys, xs = (np.arange(0, side - PATCH + pitch, pitch) for side in box.shape)
    # Only at the window's edge may the last patch step back off the grid.
    ys = np.minimum(ys + box.top, level.box.height - PATCH)
    xs = np.minimum(xs + box.left, level.hole.shape[1] - PATCH)
    grid = np.ix_(ys - box.top, xs - box.left)
    trust = cv2.dilate(hole.view(np.uint8), np.ones((PATCH, PATCH), np.uint8), anchor=(0, 0))[grid].astype(np.float32)
    if pitch <= TUNING.inward_pitch:  # structure then grows from the border inward
        centres = cv2.blur(depth(hole), (2, 2))[grid[0] + PATCH // 2, grid[1] + PATCH // 2]
        trust *= TUNING.inward ** -np.minimum(centres, 12)
    covered = Box(int(ys[0]), int(xs[0]), int(ys[-1]) + PATCH, int(xs[-1]) + PATCH)
    return Field(level, covered, pitch, np.ascontiguousarray(trust))


def _stages(field: Field, rounds: int, first: bool, finest: bool, held: bool, random: Generator) -> list[list[Step]]:
    """The first level starts from the layout, and the others from the level before."""
    seeds = iter(random.integers(2**62, size=rounds + 3).tolist())
    share, vote = Step(Kind.SHARE), Step(Kind.VOTE, TUNING.taper)
    wear = [Step(Kind.WEAR)] * (field.pitch <= DENSE)  # only the next search reads it, so it goes beside a vote
    held = held or int(np.count_nonzero(field.trust)) * field.pitch**2 < TUNING.hold_area
    stages = [[Step(Kind.INHERIT, seed=next(seeds)), Step(Kind.ENLARGE)]]
    if first:
        for _ in range(2):
            stages += [[share], [Step(Kind.SEARCH, seed=next(seeds))]]
        stages.append([share])
    else:
        stages += [[Step(Kind.BIAS)], [*wear, share, vote]]
    for turn in range(rounds):
        stages += [[Step(Kind.SEARCH, seed=next(seeds))], [Step(Kind.SETTLE), share]]
        if turn < rounds - 1:
            stages.append([*wear * (turn % 2 != first), vote])
        else:
            stages.append([Step(Kind.LAST_VOTE, TUNING.last_tapers[field.pitch - 1]) if finest else vote])
        if held and turn < rounds - 2 * finest:
            stages += [[Step(Kind.PULL, TUNING.hold_texture * (turn < rounds / 2))], [Step(Kind.HOLD)]]
    return stages
