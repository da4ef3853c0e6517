"""Stage 3 for background: guided PatchMatch, coarse to fine.

At each level, every patch that touches the hole looks for a like one outside it, and the hole becomes their weighted
mean. Small levels are searched densely and often; large ones mostly keep the offsets they inherit.
"""

import bisect
import ctypes
import operator
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from daftgan_core.imaging.filters import blur, depth, resize, spread
from daftgan_core.imaging.geometry import Box
from daftgan_core.inference.control import Control
from daftgan_core.inference.kernels import CELL, PATCH, UNUSABLE, Field, Level, Search
from daftgan_core.inference.layout import lay_out
from daftgan_core.inference.pyramid import BAND
from daftgan_core.inference.tuning import TUNING
from daftgan_core.inference.windows import Window

DENSE = 2
"""Up to this pitch, the whole window is searched and overused sources cost more."""


class Synthesis(NamedTuple):
    image: np.ndarray
    """The whole window, in working colours."""
    box: Box
    miss: np.ndarray | None
    """Over `box`, in cells: the sum and count of the steps from the fill to the photo along their border."""


def wants_guide(window: Window) -> bool:
    """In a hole that patches can see across, there is no layout to decide."""
    inner = window.coverage[::4, ::4] > 0
    return inner.size > 64 and depth(np.pad(inner, 1)).max() * 4 > 2 * TUNING.start_depth


def synthesise(
    image: np.ndarray,
    hole: np.ndarray,
    levels: list[Level],
    correction: Callable[[], np.ndarray | None],
    random: Generator,
    control: Control,
) -> Synthesis:
    """Fill `image`, which is the finest of `levels`. With none, nothing can be copied and the fill is smooth."""
    control.reached(0)
    if not levels:
        return Synthesis(spread(image, ~hole), Box.of(image), None)
    fields = [_field(level) for level in reversed(levels) if level.hole.any()]
    for level in levels:  # now, while the network may still be at work
        control.bands(level.quantise, len(level.hole), 2 * BAND)
    layout, miss = lay_out(levels, correction, control), None
    speck = hole.size < 128**2 and np.count_nonzero(hole) < 1_000  # dust settles in a few rounds
    for number, (coarser, field) in enumerate(zip([None, *fields], fields, strict=False), 1):
        _begin(field, coarser, layout, random, control)
        miss = np.zeros(field.miss_shape, np.float32) if field is fields[-1] else None
        _refine(field, coarser is None, 4 if speck else TUNING.rounds[field.pitch - 1], layout, miss, random, control)
        control.reached((number / len(fields)) ** 2)
    return Synthesis(image, fields[-1].box, miss)


def _field(level: Level) -> Field:
    box = Box.around(level.hole).grown(PATCH + CELL) & Box.of(level.hole)
    hole = np.ascontiguousarray(level.hole[box.slices])
    pitch = 1 + bisect.bisect(TUNING.areas, np.count_nonzero(hole))
    ys, xs = (np.arange(0, side - PATCH + pitch, pitch) for side in box.shape)
    # Only at the window's edge may the last patch step back off the grid.
    ys = np.minimum(ys + box.top, len(level.hole) - PATCH)
    xs = np.minimum(xs + box.left, level.hole.shape[1] - PATCH)
    grid = np.ix_(ys - box.top, xs - box.left)
    trust = cv2.dilate(hole.view(np.uint8), np.ones((PATCH, PATCH), np.uint8), anchor=(0, 0))[grid].astype(np.float32)
    if pitch <= TUNING.inward_pitch:  # structure then grows from the border inward
        centres = cv2.blur(depth(hole), (2, 2))[grid[0] + PATCH // 2, grid[1] + PATCH // 2]
        trust *= TUNING.inward ** -np.minimum(centres, 12)
    return Field(level, ys, xs, pitch, np.ascontiguousarray(trust))


def _begin(field: Field, coarser: Field | None, layout: np.ndarray, random: Generator, control: Control) -> None:
    """Give every patch a usable source, and the hole its first pixels."""
    level, places, lost = field.level, field.places, field.active.copy()
    if coarser:
        rows, columns = (
            np.rint(((mine + PATCH / 2) / 2 - PATCH / 2 - its[0]) / coarser.pitch).astype(int).clip(0, len(its) - 1)
            for mine, its in ((field.ys, coarser.ys), (field.xs, coarser.xs))
        )
        field.offsets[:] = 2 * coarser.offsets.take(rows, 0).take(columns, 1)
        sources = places + field.offsets
        v, u = (sources[..., axis].clip(0, side - 1) for axis, side in enumerate(level.hole.shape))
        outside = (v != sources[..., 0]) | (u != sources[..., 1])
        lost &= outside | (level.wear.ravel().take(v.astype(np.intp) * level.hole.shape[1] + u) == UNUSABLE)
        field.cost[lost] = np.inf
    step = 1 + max(level.hole.shape) // 128
    usable = np.argwhere(level.wear[::step, ::step] == 0) * step
    usable = usable if len(usable) else np.argwhere(level.wear == 0)
    field.offsets[lost] = usable[random.integers(len(usable), size=np.count_nonzero(lost))] - places[lost]

    if coarser:
        control.bands(partial(_enlarge, coarser.level.image, level, field.box), field.box.height, BAND)
        control.between(partial(field.measure_bias, TUNING.most_bias), field.grid_bands)
        _vote(field, TUNING.taper, 1, None, control, field.pitch <= DENSE)
    else:
        np.copyto(level.image, resize(layout, level.hole.shape), where=level.hole[..., None])
        control.bands(level.quantise, len(level.hole), BAND)


def _enlarge(coarse: np.ndarray, level: Level, box: Box, first: int, last: int) -> None:
    part = Box(box.top + first, box.left, box.top + last, box.right)
    half = Box(*(side // 2 for side in part)).grown(2) & Box.of(coarse)
    enlarged = resize(coarse[half.slices], half.scaled(2).shape)[part.within(half.scaled(2))]
    pixel = f"V{enlarged.strides[1]}"  # copies whole pixels, which is several times quicker
    np.copyto(level.image[part.slices].view(pixel), enlarged.view(pixel), where=level.hole[part.slices][..., None])


def _refine(
    field: Field,
    first: bool,
    rounds: int,
    layout: np.ndarray,
    miss: np.ndarray | None,
    random: Generator,
    control: Control,
) -> None:
    level, active = field.level, field.active
    area = np.count_nonzero(active) * field.pitch**2
    width, radius = (
        max(int(np.count_nonzero(level.hole[field.box.slices])), 64) ** 0.5,
        max(level.hole.shape) if field.pitch <= DENSE else 4,
    )
    wanted = resize(layout, level.hole.shape)[field.box.slices] if area < TUNING.hold_area else None
    if first:  # nothing is inherited, however large the level
        radius, rounds = max(level.hole.shape), max(rounds, 4)
    base = float(PATCH**2)
    for turn in range(rounds):
        if (turn or not first) and wanted is not None and turn < rounds / 2:
            _hold(field, wanted)
        for _ in range(3 if first and not turn else 1):
            rules = TUNING.near_y / width, TUNING.near_x / width, TUNING.wear / 8, TUNING.loyalty, base
            passes = [Search(*rules, radius, step, int(random.integers(2**62))) for step in (1, -1)]
            control.between(partial(_search, field, passes, field.offsets.copy()), field.grid_bands)
        costs = field.cost[active][:: 1 + area // (2_000 * field.pitch**2)]
        typical = TUNING.misfit * float(np.partition(costs, quartile := len(costs) * 3 // 4)[quartile])
        base = PATCH**2 + TUNING.base * float(np.median(costs))
        last = miss is not None and turn == rounds - 1
        taper = TUNING.last_taper * (0.3 + 0.2 * field.pitch) if last else TUNING.taper
        wears = turn % 2 != first and field.pitch <= DENSE and turn < rounds - 1
        _vote(field, taper, typical, miss if last else None, control, wears)


def _search(field: Field, passes: list[ctypes.Structure], before: np.ndarray, first: int, last: int) -> None:
    """All of a round's work on one band, since waking the threads for each step would cost as much as the step."""
    for search in passes:
        field.search(search, before, first, last)
    field.measure_bias(TUNING.most_bias, first, last)


def _hold(field: Field, wanted: np.ndarray) -> None:
    """Draw the hole's broad colours and contrast toward the layout's."""
    level, box = field.level, field.box
    pull = blur(wanted - level.image[box.slices], 1.5)
    pull[..., -1] = np.maximum(pull[..., -1], 0) * TUNING.hold_texture / TUNING.hold
    level.image[box.slices] += pull * (level.hole[box.slices] * np.float32(TUNING.hold))[..., None]
    level.quantise(box.top, box.bottom)


def _wear(field: Field) -> None:
    """Make much-used sources dearer, so that one patch is not stamped over and over."""
    wear = field.level.wear
    sources = (field.places + field.offsets) // CELL
    cells = Box(0, 0, *(-(-side // CELL) for side in wear.shape))
    uses = np.bincount((sources[..., 0] * cells.width + sources[..., 1])[field.active], minlength=cells.area)
    worn = np.minimum(uses.reshape(cells.shape) * (8 * field.pitch**2) // CELL**2, TUNING.most_wear).astype(np.uint8)
    np.maximum(resize(worn, wear.shape), (wear == UNUSABLE) * np.uint8(UNUSABLE), out=wear)


def _vote(field: Field, sigma: float, typical: float, miss: np.ndarray | None, control: Control, wears: bool) -> None:
    """Only the next search reads the wear, so that can be brought up to date beside the vote."""
    taper = np.exp(-0.5 * ((np.arange(PATCH, dtype=np.float32) - (PATCH - 1) / 2) / sigma) ** 2)
    bands = [partial(field.vote, taper, typical, miss, *band) for band in pairwise(field.pixel_bands)]
    control.map(operator.call, [partial(_wear, field)] * wears + bands)
