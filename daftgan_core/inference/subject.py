"""Stage 3 for a prompt: set the guide's subject, enlarged and with the photo's grain, on the filled background."""

import cv2
import numpy as np
from numpy.random import Generator

from daftgan_core.imaging.filters import blur, depth
from daftgan_core.imaging.geometry import Box
from daftgan_core.inference.guide import Guide
from daftgan_core.inference.pyramid import Working
from daftgan_core.inference.windows import Window

BLOCK = 16


class Subject:
    def __init__(self, window: Window, working: Working, guide: Guide, image: np.ndarray, random: Generator) -> None:
        """`image` is the window in working colours."""
        self._guide, self._scale = guide, guide.box.height / len(guide.matte)
        self._colours = _cleaned(working.encode(guide.colours)[..., :-1], guide.matte)
        # The subject fades before the hole's border, so that it is never cut off by it.
        ys, xs = (
            (start + (np.arange(count) + 0.5) * self._scale).astype(int)
            for start, count in zip(guide.box.moved(-window.box.top, -window.box.left), guide.matte.shape, strict=False)
        )
        inside = depth(window.hole.take(ys, 0, mode="clip").take(xs, 1, mode="clip"))
        rim = min(3.0, float(inside.max()) / 2)
        self._matte = np.minimum(
            blur(guide.matte.clip(-4, 4), 0.6), 8 * (inside.clip(0, 2 * rim + 1) - 0.5) / (rim + 0.5) - 4
        )
        self._grain = _grain(image[..., :-1], window.hole, random)

    def draw(self, colours: np.ndarray, box: Box) -> np.ndarray:
        """Draw onto `colours`, which cover `box` of the photo. Return how much of each pixel the subject takes."""
        guide, scale = self._guide.box, self._scale
        to_guide = np.array([[1, 0, box.left - guide.left + 0.5], [0, 1, box.top - guide.top + 0.5]]) / scale - [
            0,
            0,
            0.5,
        ]
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        subject, matte = (
            cv2.warpAffine(small, to_guide, box.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
            for small in (blur(self._colours, 0.4 / scale) if scale < 1 else self._colours, self._matte)
        )
        # Enlarging would blur the outline with it; a steeper matte keeps it nearly as crisp as the photo.
        share = (0.5 + matte * (0.2 * max(scale, 1) ** 0.6)).clip(0, 1)[..., None]
        grain = self._grain.take(range(box.top, box.bottom), 0, mode="wrap").take(
            range(box.left, box.right), 1, mode="wrap"
        )
        colours += share * (subject.clip(0, 255) + grain - colours)
        return share


def _cleaned(colours: np.ndarray, matte: np.ndarray) -> np.ndarray:
    """Remove what enlarging would make ugly: the generator's finest pattern, speckles of colour, and its rim."""
    sure = blur((matte > 0).astype(np.float32), 1).clip(0, 1)[..., None] ** 4 + np.float32(1e-4)
    colours = colours + (1 - sure) * 0.7 * (blur(colours * sure, 1.5) / blur(sure, 1.5) - colours)
    grey = colours.mean(2, keepdims=True)
    fine = blur(grey, 0.7)
    return fine + 0.8 * (fine - blur(fine, 1.3)) + blur(colours - grey, 1.1)


def _grain(image: np.ndarray, hole: np.ndarray, random: Generator) -> np.ndarray:
    """Return a sheet of the photo's own noise, pieced together from its calmer blocks."""
    blocks = []
    if min(hole.shape) >= BLOCK:
        for y, x in random.integers(0, np.array(hole.shape) - BLOCK + 1, (160, 2)):
            if not hole[y : y + BLOCK, x : x + BLOCK].any():
                block = image[y : y + BLOCK, x : x + BLOCK].copy()
                blocks.append(block - blur(block, 1.5))
    if not blocks:
        return np.zeros((1, 1, image.shape[2]), np.float32)
    calm = np.stack(sorted(blocks, key=lambda block: float(np.abs(block).mean()))[: len(blocks) // 4 + 1])
    # In a window that is all texture, even these hold more than noise.
    calm *= min(1, 6 / max(float(calm.std()), 1e-6))
    count = 24
    sheet = calm[random.integers(len(calm), size=(count, count))] * random.choice(
        np.array([-1, 1], np.float32), (count, count, 1, 1, 1)
    )
    return np.asarray(sheet.swapaxes(1, 2).reshape(count * BLOCK, count * BLOCK, -1))
