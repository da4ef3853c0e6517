"""Patterns that repeat to the pixel, such as screentone, dithering and pixel art. They are simply copied on."""

from dataclasses import replace

import cv2
import numpy as np

from daftgan_core.imaging.colour import to_unit
from daftgan_core.imaging.filters import dilate
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.step import Step
from daftgan_core.imaging.window import Window
from daftgan_core.inference.control import Control
from daftgan_core.kernels import aligning

LONGEST_PERIOD = 96
SHORTEST_STEP = 3
SAMPLES = 96
LEAST_CONTRAST = 0.2
CANDIDATES = 8
MOST_COST = 0.1
RIM = 4
LARGEST_HOLE = 512**2
MOST_MISFIT = 0.25
"""The mean difference around the hole, over that between neighbouring pixels there."""


class Tiling(Step):
    """Fills the hole if one shift carries the pattern across it and meets the far side."""

    name = "tiling"

    def prepare(self, window: Window, control: Control) -> Window:
        if window.source is not None or window.target.area > LARGEST_HOLE or not (steps := _periods(window)):
            return window
        box = window.inner.grown(LONGEST_PERIOD) & Box.of(window.hole)
        pixels = window.pixels[box.slices]
        hole = window.hole[box.slices]
        own = window.own[box.slices]
        rim = dilate(own, RIM) & ~hole
        detail = _difference(pixels, np.roll(pixels, (2, 1), (0, 1)), rim & ~np.roll(hole, (2, 1), (0, 1)))

        def misfit(step: np.ndarray) -> float:
            guess, reached = _carried(pixels, hole | rim, rim, step)
            if np.count_nonzero(reached) < np.count_nonzero(rim) / 3:
                return np.inf
            return _difference(pixels, guess, reached) / (detail + 1e-6)

        least, number = min((misfit(step), n) for n, step in enumerate(steps))
        if least > MOST_MISFIT:
            return window
        step = steps[number]
        filled, reached = _carried(pixels, hole, own, step)
        filled, rest = _carried(filled, hole & ~reached, own & ~reached, -step)
        pixels, hole = window.pixels.copy(), window.hole.copy()
        pixels[box.slices] = filled
        hole[box.slices] &= ~(reached | rest)
        return replace(window, pixels=pixels, hole=hole)


def _difference(a: np.ndarray, b: np.ndarray, where: np.ndarray) -> float:
    return float(np.abs(to_unit(a[where]) - to_unit(b[where])).sum() / max(np.count_nonzero(where), 1))


def _periods(window: Window) -> list[np.ndarray]:
    """The shifts, as y and x, under which a scatter of pixels around the hole matches almost exactly."""
    outline = max(cv2.findContours(window.coverage, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len)[:, 0]
    random = np.random.default_rng(0)
    points: np.ndarray = outline[random.integers(len(outline), size=2 * SAMPLES)] + random.integers(
        -8, 9, (2 * SAMPLES, 2)
    )
    points += window.inner.left, window.inner.top
    points = points.clip(0, np.subtract(window.box.shape[::-1], 1))
    xs, ys = points[~window.hole[points[:, 1], points[:, 0]]][:SAMPLES].T
    greys = 255 * to_unit(window.pixels[ys, xs]).mean(1)
    if len(greys) < SAMPLES / 2:
        return []
    reach = min(LONGEST_PERIOD, max(window.box.shape) // 2)
    around = Box(int(ys.min()), int(xs.min()), int(ys.max()) + 1, int(xs.max()) + 1).grown(reach)
    inside, grey, usable = around & Box.of(window.hole), *np.zeros((2, *around.shape), np.float32)
    grey[inside.within(around)] = window.grey(inside)
    usable[inside.within(around)] = ~window.hole[inside.slices]
    places = np.column_stack([xs - xs.min(), ys - ys.min()]).astype(np.int32)
    costs = np.empty((2 * reach + 1,) * 2, np.float32)
    aligning.scan(grey, usable, places, greys, places[:0], 0.02, costs)
    lengths = np.hypot(*np.ogrid[-reach : reach + 1, -reach : reach + 1])
    most = min(MOST_COST, costs[min(reach + 2, 2 * reach), reach] / 3 + costs[reach, min(reach + 2, 2 * reach)] / 3)
    costs += np.where(lengths < SHORTEST_STEP, 1, 1e-5 * lengths)
    lows = np.argwhere((costs == cv2.erode(costs, np.ones((3, 3), np.uint8))) & (costs < most))
    return list(lows[np.argsort(costs[lows[:, 0], lows[:, 1]], kind="stable")[:CANDIDATES]] - reach)


def has_few_tones(sample: np.ndarray) -> bool:
    """Whether unit pixels are a few distinct values, or mostly black and white. A photograph's are neither."""
    greys = sample.sum(1) * (255 / sample.shape[1])
    ordered = np.sort(greys)
    low, high = ordered[0], ordered[-1]
    if high - low < 255 * LEAST_CONTRAST:
        return False
    between = np.searchsorted(ordered, (0.8 * low + 0.2 * high, 0.2 * low + 0.8 * high))
    two_tones = high - low > 150 and between[1] - between[0] < len(greys) / 3 and 5 < between[0] < len(greys) - 5
    return bool(two_tones or np.count_nonzero(np.diff(ordered)) < len(greys) / 6)


def _carried(
    pixels: np.ndarray, unknown: np.ndarray, wanted: np.ndarray, step: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give each `wanted` pixel the first known one that whole `step`s lead to. Also return which found one."""
    filled = pixels.copy()
    reached = np.zeros_like(wanted)
    targets = sources = np.argwhere(wanted)
    while len(targets):
        sources = sources + step
        inside = ((sources >= 0) & (sources < unknown.shape)).all(1)
        targets, sources = targets[inside], sources[inside]
        found = ~unknown[sources[:, 0], sources[:, 1]]
        ys, xs = targets[found].T
        filled[ys, xs] = pixels[sources[found, 0], sources[found, 1]]
        reached[ys, xs] = True
        targets, sources = targets[~found], sources[~found]
    return filled, reached
