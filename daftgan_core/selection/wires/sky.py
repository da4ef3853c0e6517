"""Finding all the wires that stand against the sky."""

import math

import cv2
import numpy as np

from daftgan_core.imaging.filters import dilate, resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.inference.control import Control
from daftgan_core.selection.things.found import Found
from daftgan_core.selection.wires import strips
from daftgan_core.selection.wires.tracing import Wire, trace

SIDE = 2000
"""Of the picture in which places to start from are looked for."""
SHORTEST = 0.06
"""A wire's run through clear sky is at least this share of the photo's length."""
SLENDEREST = 30
"""It is also at least this many times the wire's width."""
MOST_TRIES = 150


def wires_in_sky(rgb: np.ndarray, control: Control) -> list[Found]:
    """Each is followed on from the sky, in front of trees and buildings."""
    canvas = Box.of(rgb)
    scale = min(1, SIDE / max(rgb.shape))
    small = resize(rgb, canvas.shape_at(scale))
    behind = cv2.medianBlur(small, 2 * (max(small.shape) // 90) + 5)
    sky = _sky(small, behind)
    difference = cv2.cvtColor(cv2.absdiff(small, behind), cv2.COLOR_RGB2GRAY)
    if not sky.any():
        return []
    marked = sky & (difference > max(5, 4 * np.median(difference[sky])))
    pieces = cv2.HoughLinesP(marked.view(np.uint8), 1, np.pi / 360, 30, None, max(small.shape) / 30, 4)
    pieces = np.reshape([] if pieces is None else pieces, (-1, 2, 2))
    done = np.zeros(sky.shape, np.uint8)
    found = []
    tries = 0
    for start, end in sorted(pieces, key=lambda piece: -math.dist(*piece)):
        (x, y) = np.linspace(start, end, 9).round().astype(int).T
        (right, down) = end - start
        if done[y, x].mean() > 0.6 or abs(right) < 0.15 * abs(down) or (tries := tries + 1) > MOST_TRIES:
            continue  # what is upright is a pole
        free = np.flatnonzero(done[y, x] == 0)
        at = free[len(free) // 2]
        wire = trace(rgb, (x[at] / scale, y[at] / scale), 2 / scale, control, math.atan2(down, right))
        if wire:
            line = (wire.line * scale).round().astype(np.int32).clip(0, np.subtract(sky.shape[::-1], 1))
            along = line[:, 1], line[:, 0]
            if done[along].mean() < 0.85 and _is_wire(rgb, wire, sky[along]):
                found.append(wire.found(canvas))
            cv2.polylines(done, [line.astype(np.int32)], False, 1, round(np.median(wire.widths) * scale) + 4)
        cv2.line(done, tuple(start), tuple(end), 1, 3)
    return found


def _is_wire(rgb: np.ndarray, wire: Wire, in_sky: np.ndarray) -> bool:
    """A ledge or a joint has other things beside it, and a streak of cloud is faint."""
    width = float(np.median(wire.widths))
    away = strips.flank(width) + 1
    reach = away + max(2 * away, max(rgb.shape) // 100)
    lightness = strips.strip(rgb, wire.line, reach)[..., 0]
    left, right = lightness[:, : reach - away], lightness[:, reach + away :]
    beside = np.hstack([left, right])
    sky = np.median(beside, 1)
    contrast = sky - lightness[:, reach - 1 : reach + 2].min(1)
    uneven = np.percentile(np.abs(beside - sky[:, None]), 75, 1) + np.abs(np.median(left, 1) - np.median(right, 1))
    clear = np.count_nonzero(in_sky & (contrast > 10) & (uneven < np.minimum(2 + contrast / 10, 9)))
    return bool(clear > max(SHORTEST * max(rgb.shape), SLENDEREST * width, 0.15 * len(wire.line)))


def _sky(rgb: np.ndarray, behind: np.ndarray) -> np.ndarray:
    """What is smooth, not green, lighter than most of the picture or a clear blue, and joined to the top of it."""
    shape = Box.of(behind).shape_at(min(1, 400 / max(behind.shape)))
    small = resize(behind, shape).astype(np.int16)
    red, green, blue = np.moveaxis(small, 2, 0)
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    grain = cv2.medianBlur(cv2.absdiff(cv2.blur(grey, (2, 2)), cv2.medianBlur(grey, 9)), 41)
    smooth = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).max(2) < 15
    light = (small.max(2) > np.clip(np.median(small.max(2)), 90, 150)) | ((blue > 1.6 * red) & (blue > 110))
    likely = smooth & (resize(grain, shape) < 3) & light & (green < np.maximum(red, blue) + 12)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(dilate(likely, 2).view(np.uint8))
    high = (stats[:, cv2.CC_STAT_TOP] < 0.1 * len(small)) & (stats[:, cv2.CC_STAT_AREA] > 0.02 * likely.size)
    sky = high[labels] & likely
    if sky[: 1 + len(sky) // 8].mean() < 0.25:  # a patch of pale ground, seen from above
        sky[:] = False
    return resize(sky.view(np.uint8) * np.uint8(255), behind.shape) > 127
