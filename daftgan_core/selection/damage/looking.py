"""Showing a scan to the network at the sizes where its damage is as wide as the network knows it."""

import cv2
import numpy as np

from daftgan_core import resources
from daftgan_core.imaging.filters import resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.inference.control import Control
from daftgan_core.selection.marker import STEPS, Marker

WEIGHTS = resources.FOLDER / "damage.onnx"
SHORTEST = 750
MOST_ENLARGING = 2
"""A shorter picture is enlarged, or its collars and ribbons would be the size of specks."""
VIEWS = (lambda x: x, lambda x: x[::-1, ::-1], lambda x: x.swapaxes(0, 1), lambda x: x[::-1, ::-1].swapaxes(0, 1))
"""Each is its own inverse. Their mean has fewer chance marks than one look."""
VIEWED_PIXELS = 4_000_000
"""A small picture gets as many views as fit in this."""
REDUCTION = 3
SHORTEST_REDUCED = 800
"""A fine scan is looked at again reduced, for as long as it stays this long. That finds its wide, soft marks."""
REDUCED_DOUBT = 1.0
"""Log odds that are taken off at each reduction, since more of the picture then looks like damage."""


def damage_odds(levels: np.ndarray, control: Control) -> np.ndarray:
    """The log odds that each pixel is damaged, as `Marker.odds` gives them."""
    return _odds(levels, Marker(WEIGHTS), control)


def _odds(levels: np.ndarray, marker: Marker, control: Control) -> np.ndarray:
    whole = Box.of(levels)
    odds = _at_one_size(levels, marker, control.part(0, 0.85))
    if max(whole.shape) >= REDUCTION * SHORTEST_REDUCED:
        coarse = _odds(resize(levels, whole.shape_at(1 / REDUCTION)), marker, control.part(0.85, 1))
        np.maximum(odds, _resized(coarse - np.float32(REDUCED_DOUBT * STEPS), whole.shape), out=odds)
    return odds


def _at_one_size(levels: np.ndarray, marker: Marker, control: Control) -> np.ndarray:
    whole = Box.of(levels)
    if whole.area > VIEWED_PIXELS / 2:
        return marker.odds(levels, control)
    zoom = min(max(SHORTEST / max(whole.shape), 1), MOST_ENLARGING)
    shown = resize(levels, whole.shape_at(zoom), cv2.INTER_CUBIC)
    return _resized(mean_of_views(shown, marker, control), whole.shape)


def mean_of_views(shown: np.ndarray, marker: Marker, control: Control) -> np.ndarray:
    """The odds of a small picture at its own size, as floats."""
    views = VIEWS[: VIEWED_PIXELS // Box.of(shown).area]
    total = np.zeros(shown.shape[:2], np.float32)
    for number, view in enumerate(views):
        total += view(marker.odds(view(shown), control.part(number / len(views), (number + 1) / len(views))))
    return total / len(views)


def _resized(odds: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """From floats to signed bytes, which OpenCV cannot resize."""
    unsigned = resize(np.rint(odds + 128).clip(0, 255).astype(np.uint8), shape)
    unsigned -= 128
    return unsigned.view(np.int8)
