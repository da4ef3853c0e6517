"""Stage 4: fill what can be continued in large pieces, and leave the rest of the hole to the detail stage."""

import cv2
import numpy as np

from daftgan_core.detail.flat_art import as_flat_art
from daftgan_core.detail.working import Working
from daftgan_core.imaging.colour import to_unit
from daftgan_core.imaging.filters import blur
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.window import Window
from daftgan_core.structure import repeats
from daftgan_core.structure.choosing import LEFT, Chooser
from daftgan_core.structure.homographies import placing, resizing, warped
from daftgan_core.structure.miniature import miniature
from daftgan_core.structure.paper import without_print
from daftgan_core.structure.pieces import Collage
from daftgan_core.structure.straightness import straightness
from daftgan_core.structure.tiling import has_few_tones, tiled
from daftgan_core.structure.tuning import TUNING
from daftgan_core.tasks import Control


def simplified(window: Window) -> Window:
    """Deal with print and with exact patterns. Any other window comes back as it is."""
    if not window.remaining.any():
        return window
    sample = to_unit(window.sample(20))
    sample = np.nan_to_num(sample, posinf=1, neginf=0) if window.pixels.dtype.kind == "f" else sample
    window = without_print(window, sample)
    return tiled(window) if has_few_tones(sample) else window


def wanted_margin(window: Window) -> int:
    """How much of the photo around the hole to search for repeats: 0 if that is not worth the time."""
    if window.thin or window.thickness < TUNING.least_depth:
        return 0
    if window.is_open:  # with nothing on its far side to answer to, a piece could bring in anything
        return 0
    built = straightness(window) > TUNING.least_straightness or as_flat_art(window)
    return round(TUNING.margin * window.thickness) if built else 0


class Structure:
    """The repeats around a window's hole."""

    def __init__(self, window: Window, control: Control) -> None:
        self._working = Working(window, outlines=True)
        self._small = miniature(window, self._working, TUNING.depth)
        least, slope = TUNING.scout_misfit
        most_misfit = np.inf if as_flat_art(window) else least + slope * straightness(window)
        self._warps = repeats.find_repeats(self._small, most_misfit, control)
        self._chooser = Chooser(self._small, self._warps, control) if len(self._warps) else None

    def lay_in(self, window: Window, rank: int, control: Control) -> Window:
        """Return the window with pieces in its hole. Each `rank` is another solution, and the first is the best."""
        if not self._chooser:
            return window
        labels = self._chooser.solution(rank, control)
        hole = self._small.hole
        numbers, counts = np.unique(labels[labels != LEFT], return_counts=True)
        # Pixels beside the hole take the nearest label, so that the labels enlarge with no gaps.
        _, nearest = cv2.distanceTransformWithLabels(
            (~hole).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
        )
        spread = np.append(LEFT, labels).take(np.asarray(nearest, np.intp))
        collage = Collage(window, self._working)
        to_small = resizing(window.box.shape, hole.shape)
        target = window.inner
        for number in numbers[np.argsort(-counts, kind="stable")]:
            control.check()
            share = warped(
                blur((spread == number).astype(np.float32), 0.6),
                to_small @ placing(target.left, target.top),
                target.shape,
            )
            wanted = (share > 0.3) & collage.left(target)
            if (part := Box.around(wanted)).area:
                warp = np.linalg.inv(to_small) @ self._warps[number] @ to_small
                collage.lay(part.moved(target.top, target.left), wanted[part.slices], warp, collage.own_source)
        return collage.window
