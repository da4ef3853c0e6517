"""The work on one level, as a list of steps that native/steps.c shares out among threads."""

import ctypes
from ctypes import c_float, c_int32, c_uint64, c_void_p
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from daftgan_core.detail.kernels import CELL, PATCH, Field, address, in_cells, library, structure
from daftgan_core.detail.layout import Layout
from daftgan_core.detail.tuning import TUNING
from daftgan_core.tasks import Control

BAND_PATCHES, MOST_BANDS = 700, 32
BETWEEN_CHECKS = 10_000
"""Patches that a thread works through before it asks whether the fill is cancelled."""

Kind = IntEnum("Kind", "INHERIT ENLARGE BIAS SEARCH VOTE LAST_VOTE HOLD SHARE SETTLE WEAR PULL", start=0)
"""Those before SHARE are split into bands."""


class Step(NamedTuple):
    kind: Kind
    value: float = 0
    seed: int = 0


_Step = structure(kind=c_int32, first=c_int32, end=c_int32, after=c_int32, value=c_float, seed=c_uint64)
_Small = structure(height=c_int32, width=c_int32, shift=c_int32, image=c_void_p)
_Rules = structure(
    near_y=c_float, near_x=c_float, wear=c_float, most_wear=c_float, base=c_float, loyalty=c_float,
    most_bias=c_float, misfit=c_float, hold_label=c_float, copy_penalty=c_float, radius=c_int32,
)  # fmt: skip
_Job = structure(
    field=c_void_p, coarser=c_void_p, rules=_Rules, start=_Small, layout=_Small,
    leeway=c_void_p, pull=c_void_p, miss=c_void_p, steps=c_void_p, grid_edges=c_void_p, pixel_edges=c_void_p,
    bands=c_int32, tasks=c_int32, taken=c_int32, done=c_int32, failed=c_int32, base=c_float, typical=c_float,
)  # fmt: skip


def run(
    stages: list[list[Step]], field: Field, coarser: Field | None, layout: Layout, radius: int, control: Control
) -> np.ndarray:
    """Do `stages` in order, and the steps within each side by side. Return the last vote's `miss`, as in vote.c."""
    patches, (grid_edges, pixel_edges) = np.count_nonzero(field.trust), _edges(field)
    bands, listed, tasks = len(grid_edges) - 1, [], 0
    for stage in stages:
        after = tasks
        for kind, value, seed in stage:
            listed.append(_Step(kind, tasks, tasks := tasks + (bands if kind < Kind.SHARE else 1), after, value, seed))
    steps, pull = (_Step * len(listed))(*listed), np.zeros_like(layout.image)
    miss = np.zeros((*in_cells(field.box.shape), pull.shape[2]), np.float32)
    width = max(int(np.count_nonzero(field.level.hole[field.box.slices])), 64) ** 0.5
    rules = _Rules(
        TUNING.near_y / width, TUNING.near_x / width, TUNING.wear / 8, TUNING.most_wear, TUNING.base, TUNING.loyalty,
        TUNING.most_bias, TUNING.misfit, layout.hold_label, TUNING.copy_penalty, radius,
    )  # fmt: skip
    start = coarser.level.image[coarser.level.box.slices] if coarser else layout.image
    job = _Job(
        ctypes.addressof(field.c), coarser and ctypes.addressof(coarser.c), rules,
        _small(start, field), _small(layout.image, field),
        address(layout.leeway, np.float32, pull.shape[:2]), pull.ctypes.data, miss.ctypes.data,
        ctypes.addressof(steps), grid_edges.ctypes.data, pixel_edges.ctypes.data,
        bands, tasks, base=PATCH**2, typical=1,
    )  # fmt: skip

    def work(_: int) -> None:
        while library.work(ctypes.byref(job), 1 + int(BETWEEN_CHECKS * bands // patches)):
            control.check()

    control.map(work, range(min(control.threads, bands)))
    if job.failed:
        raise MemoryError
    return miss


def _small(image: np.ndarray, field: Field) -> ctypes.Structure:
    """`image` is the field's level, halved some number of times."""
    sides, channels = field.level.box.shape, field.level.image.shape[2]
    shift = next(n for n in range(32) if [-(-side >> n) for side in sides] == list(image.shape[:2]))
    return _Small(*image.shape[:2], shift, address(image, np.float32, (*image.shape[:2], channels)))


def _edges(field: Field) -> tuple[np.ndarray, np.ndarray]:
    """Return bands of equal work, in rows of the grid and of pixels. They do not depend on the number of threads."""
    before, box = np.cumsum(np.count_nonzero(field.trust, axis=1)), field.box
    count = 2 * min(-(-int(before[-1]) // BAND_PATCHES) // 2, len(before) // 12, MOST_BANDS // 2) or 1
    cuts = np.unique(np.searchsorted(before, np.arange(1, count) * before[-1] / count).clip(1, len(before) - 1))
    rows = (cuts * field.pitch + PATCH // 2) // CELL * CELL + box.top
    return np.array([0, *cuts, len(before)], np.int32), np.array([box.top, *rows, box.bottom], np.int32)
