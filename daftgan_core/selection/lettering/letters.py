"""From a line of text to its letters, with their outlines and shadows."""

import cv2
import numpy as np

from daftgan_core import resources
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.masks import grown
from daftgan_core.inference.control import Control
from daftgan_core.selection.lettering.lines import Line, veil_of
from daftgan_core.selection.marker import STEPS, Marker
from daftgan_core.selection.marks import TEXT
from daftgan_core.selection.things.found import Found

WEIGHTS = resources.FOLDER / "letters.onnx"
HEIGHT = 44
"""Each line is scaled to this for the network."""
MOST_ENLARGING = 2.5
BEYOND_ENDS = 2.0
BEYOND_SIDES = 0.6
"""In heights of the line. The detector often stops short of a faint word, or a mark of punctuation."""
OVERHANG = 0.2
"""How far a letter or its shadow may reach above or below the line."""
WIDEST_GAP = 0.7
"""In heights too: letters that are further than this from the rest are not of the line."""
EDGE = -0.4
SURE = 1.5
"""The log odds at which a letter ends, and those of a sure one."""
PLAIN = 2.0
"""Those that a letter beyond the line's ends must reach."""
SURE_LINE = 0.85
"""The detector's confidence above which a line is text even if its letters cannot be made out."""
LEAST_INK = 0.02
"""The share of a line that its sure letters must cover."""
RIM = 1.5
"""In the network's pixels, or the picture's if those are larger. It takes in a letter's blur and ringing."""


def letters_of(rgb: np.ndarray, line: Line, marker: Marker, control: Control) -> Found | None:
    """None if there prove to be no letters."""
    scale = min(HEIGHT / line.height, MOST_ENLARGING)
    around = line._replace(
        length=line.length + 2 * BEYOND_ENDS * line.height, height=(1 + 2 * BEYOND_SIDES) * line.height
    )
    cut, matrix = around.levelled(rgb, scale)
    ends, sides = (round(share * line.height * scale) for share in (BEYOND_ENDS, BEYOND_SIDES))
    inner = Box(sides, ends, len(cut) - sides, cut.shape[1] - ends)
    odds = marker.odds(cut, control.alone()) / np.float32(STEPS)
    if _is_patchy(odds[inner.slices]):
        odds = np.maximum(odds, marker.odds(veil_of(cut), control.alone()) / np.float32(STEPS))
    overhang = round(OVERHANG * inner.height)
    odds[: inner.top - overhang] = odds[inner.bottom + overhang :] = -np.inf
    if np.mean(odds[inner.slices] > SURE) >= LEAST_INK:
        ink = _along_line(odds, inner)
    elif line.confidence >= SURE_LINE:
        ink = np.zeros(odds.shape, bool)
        ink[inner.slices] = True
    else:
        return None
    box = around.bounds(Box.of(rgb))
    to_cut = matrix @ np.array([[1, 0, box.left], [0, 1, box.top], [0, 0, 1]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    mask = cv2.warpAffine(ink.view(np.uint8) * np.uint8(255), to_cut, box.shape[::-1], flags=flags) > 127
    mask = grown(mask, RIM * max(1, 1 / scale))
    tight = Box.around(mask)
    return Found(TEXT, tight.moved(box.top, box.left), mask[tight.slices]) if tight.area else None


def _is_patchy(odds: np.ndarray) -> bool:
    """Whether less than half of a line's length has sure letters."""
    return bool((odds > SURE).any(0).mean() < 0.5)


def _along_line(odds: np.ndarray, inner: Box) -> np.ndarray:
    """The letters in the line's own box, and those that carry it on to either side."""
    count, numbered, stats, centres = cv2.connectedComponentsWithStats((odds > EDGE).view(np.uint8))
    labels = np.asarray(numbered, np.int32)
    is_plain = np.bincount(labels[odds > PLAIN], minlength=count) > stats[:, cv2.CC_STAT_AREA] / 10
    is_level = (centres[:, 1] >= inner.top) & (centres[:, 1] < inner.bottom)
    is_inside = np.bincount(labels[inner.slices].ravel(), minlength=count) > stats[:, cv2.CC_STAT_AREA] / 4
    is_plain[0] = is_inside[0] = False  # the background
    has_ink = np.asarray((is_plain & is_level)[labels].any(0))
    has_ink[inner.left : inner.right] = True
    gap = np.ones((1, round(WIDEST_GAP * inner.height) | 1), np.uint8)
    runs = cv2.connectedComponents(cv2.dilate(has_ink[None].view(np.uint8), gap))[1][0]
    is_joined = runs[centres[:, 0].clip(0, len(runs) - 1).astype(int)] == runs[inner.left]
    return np.asarray((is_inside | (is_plain & is_level & is_joined))[labels])
