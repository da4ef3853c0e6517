"""Print on plain paper. Clearing a word or a cell must leave paper, and not pieces of other words."""

from dataclasses import replace

import cv2
import numpy as np

from daftgan_core.imaging.colour import from_unit, to_unit
from daftgan_core.imaging.filters import dilate, spread
from daftgan_core.imaging.step import Step
from daftgan_core.imaging.window import Window
from daftgan_core.inference.control import Control

PAPER = 0.05
INK = 0.2
"""Paper is within the first of its own colour, and ink is further than the second. White is 1."""
LEAST_PAPER = 0.6
LEAST_INK = 0.01
LARGEST_WINDOW = 4_000_000
SHADING_SIDE = 400
"""The paper's colour under the letters is worked out at no more than this size."""


def is_print(window: Window, sample: np.ndarray) -> bool:
    """`sample` is a few hundred of its pixels, as unit floats."""
    return _print_in(window, sample) is not None


class Paper(Step):
    """Wipes the letters from the window, so that later steps see only paper and the rules that run into the hole."""

    name = "paper"

    def prepare(self, window: Window, control: Control) -> Window:
        if (found := _print_in(window, to_unit(window.sample(20)))) is None:
            return window
        paper, ink, wiped = found
        wiped = dilate(wiped, 2) & ~window.hole & ~(ink & ~wiped)
        clean = ~dilate(ink, 2) & ~window.hole
        pixels = window.pixels.copy()
        step = 1 + int(window.box.area**0.5 / SHADING_SIDE)
        if clean[::step, ::step].any():
            shading = spread(to_unit(pixels[::step, ::step]), clean[::step, ::step])
            ys, xs = np.divmod(np.flatnonzero(wiped), window.box.width)
            pixels[ys, xs] = from_unit(shading, pixels.dtype)[ys // step, xs // step]
        else:
            pixels[wiped] = from_unit(paper, pixels.dtype)
        # Wiped paper has no grain, so it is a source only if little else is left.
        grained = ~wiped if np.mean(~dilate(wiped | window.hole, 4)) > 0.05 else np.ones_like(wiped)
        return replace(window, pixels=pixels, source=grained if window.source is None else grained & window.source)


def _print_in(window: Window, sample: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """If it is print: the paper's colour, where there is ink, and which of that is no rule that runs into the hole."""
    paper = np.sort(sample, axis=0)[len(sample) // 2]
    apart = np.abs(sample - paper).max(1)
    plain, inked = np.count_nonzero(apart < PAPER), np.count_nonzero(apart > INK)
    if plain < LEAST_PAPER * len(apart) or inked < max(LEAST_INK * len(apart), 0.4 * (len(apart) - plain)):
        return None
    if window.box.area > LARGEST_WINDOW:
        return None
    ink = np.zeros_like(window.hole)
    for channel, level in enumerate(paper):
        ink |= np.abs(to_unit(window.pixels[..., channel]) - level) > INK / 2
    ink &= ~window.hole
    _, labels, stats, _ = cv2.connectedComponentsWithStats(ink.view(np.uint8))
    marks = np.asarray(labels, np.intp)
    lengths = stats[:, cv2.CC_STAT_WIDTH : cv2.CC_STAT_AREA].max(1)
    rim = dilate(window.own, 1) & ~window.hole
    letters = lengths <= 3 * np.median(lengths[1:]) if len(lengths) > 8 else np.zeros(len(lengths), bool)
    letters[0] = False
    lettering = letters.take(marks)
    # A pattern runs into the hole as often as it occurs. Print is painted round, or is unlike itself and on white.
    avoided = lettering[rim].mean() < 0.25 * np.count_nonzero(lettering) / np.count_nonzero(~window.hole)
    white = window.space.to_srgb(paper[None, None, : window.space.channels]).min() > 0.6
    if not (avoided or (white and letters.any() and not _regular(lettering))):
        return None
    wiped = np.ones(len(lengths), bool)
    wiped[marks[rim]] = letters[marks[rim]]
    wiped[0] = False
    return paper, ink, wiped.take(marks)


def _regular(marks: np.ndarray) -> bool:
    """Whether they match themselves under some shift, as dots or a printed pattern do."""
    values = marks[:512, :512].astype(np.float32)
    spectrum = np.abs(np.fft.rfft2(values - values.mean())) ** 2
    likeness = np.fft.fftshift(np.fft.irfft2(spectrum, values.shape))
    peaks = likeness[likeness == cv2.dilate(likeness, np.ones((3, 3), np.uint8))]
    return bool(len(peaks) > 1 and np.sort(peaks)[-2] > 0.5 * peaks.max())
