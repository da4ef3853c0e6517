"""Stage 3 for a prompt: set the guide's subject, enlarged and with the photo's grain, on the filled background."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from daftgan_core.imaging.filters import blur, depth, dilate, resize, spread
from daftgan_core.imaging.geometry import Box
from daftgan_core.inference.guide import Guide
from daftgan_core.inference.pyramid import Working
from daftgan_core.inference.windows import Window

BLOCK, WEAVE, MOST_WEAVE = 16, 4, 12


class Subject:
    def __init__(self, window: Window, working: Working, guide: Guide, image: np.ndarray, random: Generator) -> None:
        """`image` is the window in working colours."""
        self._guide, self._scale = guide, guide.box.height / len(guide.matte)
        ys, xs = (
            (start + (np.arange(count) + 0.5) * self._scale).astype(int)
            for start, count in zip(guide.box.moved(-window.box.top, -window.box.left), guide.matte.shape, strict=False)
        )
        hole = window.hole.take(ys, 0, mode="clip").take(xs, 1, mode="clip")
        self._matte = matte = _outline(guide, hole)
        colours = working.encode(guide.colours)[..., :-1]
        self._colours = _cleaned(_unwoven(colours, guide.stuff), np.where(hole, matte, -4))
        self._fade = _fade(hole, len(hole) / (14 if guide.stuff else 64), self._colours)
        self._sheets = [_grain(image[..., :-1], window.hole, random)]
        if guide.stuff and self._scale > 1.5:
            self._sheets += _finer(self._colours, ~hole, self._scale, random)

    def draw(self, colours: np.ndarray, box: Box) -> np.ndarray:
        """Draw onto `colours`, which cover `box` of the photo. Return how much of each pixel the subject takes."""
        guide, scale = self._guide.box, self._scale
        to_guide = np.array([[1, 0, box.left - guide.left + 0.5], [0, 1, box.top - guide.top + 0.5]]) / scale
        to_guide[:, 2] -= 0.5
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        subject, matte, fade = (
            cv2.warpAffine(small, to_guide, box.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
            for small in (blur(self._colours, 0.4 / scale) if scale < 1 else self._colours, self._matte, self._fade)
        )
        # Enlarging would blur the outline with it; a steeper matte keeps it nearly as crisp as the photo.
        share = ((0.5 + matte * (0.25 * max(scale, 1) ** 0.6)).clip(0, 1) * fade.clip(0, 1))[..., None]
        subject = subject.clip(0, 255)
        for sheet in self._sheets:
            rows = sheet.take(range(box.top, box.bottom), 0, mode="wrap")
            subject += rows.take(range(box.left, box.right), 1, mode="wrap")
        colours += share * (subject - colours)
        return share


def _outline(guide: Guide, hole: np.ndarray) -> np.ndarray:
    """Return the matte to draw through, as logits."""
    if guide.stuff:
        return np.full(hole.shape, 4, np.float32)
    matte = blur(spread(guide.matte.clip(-4, 4)[..., None], hole)[..., 0], 0.8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(((matte > -1) & hole).view(np.uint8))
    areas = stats[:, cv2.CC_STAT_AREA]
    crumbs = (areas < 0.05 * areas[1:].max(initial=0))[labels] & (labels > 0)
    return np.where(dilate(crumbs, 2), np.float32(-4), matte)


def _fade(hole: np.ndarray, width: float, colours: np.ndarray) -> np.ndarray:
    """Rise from 0 at the hole's border to 1 over `width`, raggedly, following the subject's own texture."""
    inside = depth(hole).clip(0, len(hole))
    ramp = ((inside - 1) / max(min(width, float(inside.max()) / 3), 0.5)).clip(0, 1)
    grey = colours.mean(2)
    ramp = (ramp + ramp * (1 - ramp) * ((blur(grey, 1) - blur(grey, 6)) / 8).clip(-1, 1)).clip(0, 1)
    return ramp * ramp * (3 - 2 * ramp)


def _unwoven(colours: np.ndarray, stuff: bool) -> np.ndarray:
    """Remove what repeats in every block of pixels that the generator makes at once. Even parts show it as a weave."""
    detail, evened = colours - blur(colours, WEAVE / 2), colours.copy()
    if not stuff:  # or its edges would echo
        detail = detail.clip(-MOST_WEAVE, MOST_WEAVE)
    for y, x in np.ndindex(WEAVE, WEAVE):
        evened[y::WEAVE, x::WEAVE] -= blur(detail[y::WEAVE, x::WEAVE], 2.5)
    return evened


def _cleaned(colours: np.ndarray, matte: np.ndarray) -> np.ndarray:
    """Remove what enlarging would make ugly: the generator's finest pattern, speckles of colour, and its rim."""
    sure = blur((matte > 0).astype(np.float32), 1.5).clip(0, 1)[..., None] ** 4 + np.float32(1e-4)
    colours = colours + (1 - sure) * 0.7 * (blur(colours * sure, 2.5) / blur(sure, 2.5) - colours)
    grey = colours.mean(2, keepdims=True)
    fine = blur(grey, 0.7)
    return fine + 0.8 * (fine - blur(fine, 1.3)) + blur(colours - grey, 1.5)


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
    typical, sheets = np.stack(blocks[: len(blocks) * 2 // 3 + 1]), []
    for octave in range(1, math.ceil(math.log(scale, 2.2)) + 1):
        zoom = max(scale / 2.2**octave, 1)
        sheet = _sheet(typical * 0.85**octave, max(4, min(24, int(96 / zoom))), random)
        sheets.append(resize(sheet, (round(len(sheet) * zoom),) * 2, cv2.INTER_CUBIC))
    return sheets
