"""Selection with nothing downloaded: it tells the colours inside a box from those around it."""

import cv2
import numpy as np

from daftgan_core.errors import InputError
from daftgan_core.imaging.filters import resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.selection.objects import Hints

WORKING_SIDE = 256


class GrabCut:
    def __init__(self, rgb: np.ndarray) -> None:
        self._rgb = rgb
        self.shape = Box.of(rgb).shape

    def score(self, hints: Hints) -> np.ndarray:
        if hints.box is None or min(hints.box.shape) < 2:
            raise InputError("drag a box around the object; a single click needs Segment Anything")
        box = hints.box
        for x, y, on in hints.clicks:
            box |= Box(int(y), int(x), int(y) + 1, int(x) + 1).grown(max(box.shape) // 10) if on else box
        around = box.grown(max(8, max(box.shape) // 4)) & Box.of(self._rgb)
        scale = WORKING_SIDE / max(around.shape)
        small = resize(self._rgb[around.slices], tuple(max(8, round(side * scale)) for side in around.shape))
        labels = np.full(small.shape[:2], cv2.GC_BGD, np.uint8)
        inner = Box(*(round(side * scale) for side in (box & around).moved(-around.top, -around.left)))
        labels[(inner & Box.of(labels).grown(-1)).slices] = cv2.GC_PR_FGD
        for x, y, on in hints.clicks:
            centre = round((x - around.left) * scale), round((y - around.top) * scale)
            cv2.circle(labels, centre, WORKING_SIDE // 40, cv2.GC_FGD if on else cv2.GC_BGD, -1)
        scores = np.full(self.shape, -1, np.float32)
        if 16 < np.count_nonzero(labels & 1) < labels.size - 16:
            cv2.setRNGSeed(0)
            cv2.grabCut(small, labels, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 4, cv2.GC_INIT_WITH_MASK)
        scores[around.slices] = resize((labels & 1).astype(np.float32), around.shape) - 0.5
        return scores
