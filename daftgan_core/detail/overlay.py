"""Lay a new thing on the filled background, enlarged and with the photo's grain."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from daftgan_core.detail.pyramid import BAND
from daftgan_core.detail.resampling import Grid, in_working_colours
from daftgan_core.detail.working import Working
from daftgan_core.imaging.filters import blur, resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.guides import Overlay
from daftgan_core.imaging.window import Window
from daftgan_core.inference.control import Control

BLOCK = 16
"""The side of the pieces that grain is made from."""


def lay_on(
    image: np.ndarray, window: Window, working: Working, overlay: Overlay, random: Generator, control: Control
) -> np.ndarray:
    """Draw onto `image`, the window in working colours. Return how much of each pixel of the target is covered."""
    colours = in_working_colours(overlay.picture, window, working)
    scale = overlay.box.height / len(overlay.opacity)
    sheets = [_grain(image[..., :-1], window.hole, random)]
    target = window.target
    if overlay.repeats and scale > 1.5:
        sheets += _finer(colours, overlay.opacity == 0, scale, random)
    covered = np.empty((*target.shape, 1), np.float32)

    def band(first: int, last: int) -> None:
        box = Box(target.top + first, target.left, target.top + last, target.right)
        grid = Grid.over(box)
        drawn = grid.sample(colours, overlay.box)
        share = grid.sample(overlay.opacity, overlay.box).clip(0, 1)
        if overlay.outline is not None:  # a steeper edge stays nearly as crisp as the photo
            share *= (0.5 + grid.sample(overlay.outline, overlay.box) * 0.25 * max(scale, 1) ** 0.6).clip(0, 1)
        for sheet in sheets:
            rows = sheet.take(range(box.top, box.bottom), 0, mode="wrap")
            drawn += rows.take(range(box.left, box.right), 1, mode="wrap")
        below = image[box.within(window.box)][..., :-1]
        covered[first:last] = share[..., None]
        below += covered[first:last] * (drawn - below)

    control.bands(band, target.height, BAND)
    return covered


def _blocks(image: np.ndarray, barred: np.ndarray, random: Generator) -> list[np.ndarray]:
    """Return the finest detail of random blocks, calmest first."""
    blocks = []
    if min(barred.shape) >= BLOCK:
        for y, x in random.integers(0, np.array(barred.shape) - BLOCK + 1, (160, 2)):
            if not barred[y : y + BLOCK, x : x + BLOCK].any():
                block = image[y : y + BLOCK, x : x + BLOCK].copy()
                blocks.append(block - blur(block, 1.5))
    return sorted(blocks, key=lambda block: float(np.abs(block).mean()))


def _sheet(blocks: np.ndarray, count: int, random: Generator) -> np.ndarray:
    signs = random.choice(np.array([-1, 1], np.float32), (count, count, 1, 1, 1))
    sheet = blocks[random.integers(len(blocks), size=(count, count))] * signs
    return np.asarray(sheet.swapaxes(1, 2).reshape(count * BLOCK, count * BLOCK, -1))


def _grain(image: np.ndarray, hole: np.ndarray, random: Generator) -> np.ndarray:
    """Return a sheet of the photo's own noise, pieced together from its calmer blocks."""
    if not (blocks := _blocks(image, hole, random)):
        return np.zeros((1, 1, image.shape[2]), np.float32)
    calm = np.stack(blocks[: len(blocks) // 8 + 1])
    # In a window that is all texture, even these hold more than noise: edges, above all.
    calm = calm.clip(-(most := 4 * np.median(np.abs(calm))), most)
    return _sheet(calm * min(1, 6 / max(float(calm.std()), 1e-6)), 24, random)


def _finer(colours: np.ndarray, outside: np.ndarray, scale: float, random: Generator) -> list[np.ndarray]:
    """Stuff looks alike at every size, so its detail, repeated smaller, fills the octaves that enlarging empties."""
    if not (blocks := _blocks(colours, outside, random)):
        return []
    typical = np.stack(blocks[: len(blocks) * 2 // 3 + 1])
    sheets = []
    for octave in range(1, math.ceil(math.log(scale, 2.2)) + 1):
        zoom = max(scale / 2.2**octave, 1)
        sheet = _sheet(typical * 0.85**octave, max(4, min(24, int(96 / zoom))), random)
        sheets.append(resize(sheet, (round(len(sheet) * zoom),) * 2, cv2.INTER_CUBIC))
    return sheets
