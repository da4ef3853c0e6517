"""Continuing what repeats around a hole, in large pieces. The rest of the hole is left to later steps."""

import cv2
import numpy as np

from daftgan_core.detail.working import Working
from daftgan_core.imaging.filters import blur
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.step import Step
from daftgan_core.imaging.window import Window
from daftgan_core.structure.choosing import LEFT, Chooser
from daftgan_core.structure.homographies import placing, resizing, warped
from daftgan_core.structure.miniature import miniature
from daftgan_core.structure.pieces import Collage
from daftgan_core.structure.tuning import TUNING
from daftgan_core.structure.warps import find_warps
from daftgan_core.tasks import Control


class Repeats(Step):
    name = "repeats"

    def __init__(self, straightness: float, exact: bool, only_sure: bool) -> None:
        """If `exact`, pieces keep their own colours. `only_sure` is for when a model will draw what is left."""
        least, slope = TUNING.scout_misfit
        self._most_misfit = np.inf if exact else least + slope * straightness
        self._exact = exact
        self._leaving_cost = TUNING.engine_misfit if only_sure else TUNING.search_misfit

    def prepare(self, window: Window, control: Control) -> Window:
        self._working = Working(window, outlines=True)
        self._small = miniature(window, self._working, TUNING.depth)
        self._warps = find_warps(self._small, self._most_misfit, control)
        self._chooser = Chooser(self._small, self._warps, self._leaving_cost, control) if len(self._warps) else None
        return window

    def apply(self, window: Window, seed: int, control: Control) -> Window:
        """Each seed is another solution, and the first is the best."""
        if not self._chooser:
            return window
        labels = self._chooser.solution(seed, control)
        hole = self._small.hole
        numbers, counts = np.unique(labels[labels != LEFT], return_counts=True)
        # Pixels beside the hole take the nearest label, so that the labels enlarge with no gaps.
        _, nearest = cv2.distanceTransformWithLabels(
            (~hole).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
        )
        spread = np.append(LEFT, labels).take(np.asarray(nearest, np.intp))
        collage = Collage(window, self._working, self._exact)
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
