"""A box around several things. A click on a thing gives a mask inside the box, and one on the background runs out."""

from collections.abc import Callable

import cv2
import numpy as np

from daftgan_core.imaging.filters import depth, dilate
from daftgan_core.imaging.geometry import Box

CONFIDENT = 0.85
"""The network's own score for a mask that is surely one thing,"""
PLAUSIBLE = 0.7
"""and for one that may be."""
SPANNED = 0.75
"""One thing fills a box if it spans this share of its height and of its width."""
INSIDE = 0.92
"""This share of a thing lies in the box that is meant for it."""
MOST_CLICKS = 20
MOST_PIECES = 10
NARROWEST = 1.5
"""A gap that is under twice this many pixels wide is not asked about."""

Ask = Callable[[int, int], tuple[np.ndarray, np.ndarray]]
"""From a clicked row and column to a few masks, as logits, and the network's score for each."""


def is_background(mask: np.ndarray, box: Box) -> bool:
    """It is, if it goes on past most of the box's sides."""
    rim = np.zeros_like(mask)
    rim[(box.grown(2) & Box.of(mask)).slices] = True
    rim[(box.grown(1) & Box.of(mask)).slices] = False
    return bool(np.count_nonzero(mask & rim) > np.count_nonzero(rim) / 2)


def is_one_thing(masks: np.ndarray, qualities: np.ndarray, box: Box) -> bool:
    """Whether the network's answers to a `box` hold one that fills it."""
    for mask in masks[qualities > CONFIDENT]:
        extent = Box.around(mask > 0) & box
        if extent.height >= SPANNED * box.height and extent.width >= SPANNED * box.width:
            return True
    return False


def with_the_rest(first: np.ndarray, box: Box, ask: Ask) -> np.ndarray:
    """Add to the `first` answer's logits what it left out of the box, by clicking wherever most is unexplained."""
    unexplained = np.zeros(first.shape, bool)
    unexplained[(box & Box.of(unexplained).grown(-1)).slices] = True
    inside = dilate(unexplained, 1)
    unexplained &= first <= 0
    things = [first]
    for _ in range(MOST_CLICKS):
        room = depth(unexplained)
        if room.max() < NARROWEST:
            break
        row, column = divmod(int(room.argmax()), first.shape[1])
        logits, qualities = ask(row, column)
        masks = logits > 0
        areas = masks.sum((1, 2))
        is_thing = ((masks & inside).sum((1, 2)) > INSIDE * areas) & (qualities > PLAUSIBLE)
        if is_thing.any():
            things.append(logits[(areas * is_thing).argmax()])
            unexplained &= things[-1] <= 0
        else:  # the widest answer may be the background with all that is on it
            unexplained &= (logits[qualities >= min(PLAUSIBLE, qualities.max())] < 1).any(0)
        unexplained[Box(row, column, row + 1, column + 1).grown(int(room.max() / 2)).slices] = False
    return np.max(things, 0)


def piece_boxes(mask: np.ndarray) -> list[Box]:
    """Roomy boxes around the largest pieces of a mask, crumbs aside."""
    stats = cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:].tolist()
    largest = sorted(stats, key=lambda piece: -piece[cv2.CC_STAT_AREA])[:MOST_PIECES]
    least = np.count_nonzero(mask) / 50
    return [Box(y, x, y + h, x + w).grown(max(h, w) // 12) for x, y, w, h, area in largest if area > least]
