"""The step that continues edges, and what repeats, in large pieces."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from daftgan_core.detail.flat_art import FlatArt
from daftgan_core.detail.working import Working
from daftgan_core.imaging.filters import blur, depth, dilate
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.step import Step
from daftgan_core.imaging.window import Window
from daftgan_core.inference.control import Control
from daftgan_core.structure.choosing import Choice, among_pieces
from daftgan_core.structure.edges import NO_EDGE, Edges
from daftgan_core.structure.homographies import covered, placing, resizing, warped
from daftgan_core.structure.judging import Judge
from daftgan_core.structure.miniature import miniature
from daftgan_core.structure.pieces import Collage
from daftgan_core.structure.rails import find_rails
from daftgan_core.structure.straightness import Straightness
from daftgan_core.structure.tuning import TUNING
from daftgan_core.structure.warps import find_warps


class Structure(Step):
    """Edges and repeats compete: a piece that lacks the edges costs more, and they are laid where no piece is."""

    def __init__(
        self, edges: bool, repeats: bool, straightness: Straightness, art: FlatArt | None, only_sure: bool
    ) -> None:
        """`only_sure` is for when a model will draw what is left."""
        self.name = " and ".join(["edges"] * edges + ["repeats"] * repeats)
        self._wants_edges = edges
        self._wants_repeats = repeats
        self._art = art
        least, slope = TUNING.scout_misfit
        self._most_misfit = np.inf if art else least + slope * straightness.around
        self._leaving_cost = TUNING.engine_misfit if only_sure else TUNING.search_misfit
        self._trust = straightness.trust
        self._edges: Edges | None = None
        self._pieces: Choice | None = None

    def prepare(self, window: Window, control: Control) -> Window:
        with control.meanwhile(lambda: find_rails(window) if self._wants_edges else []) as found:
            self._working = Working(window, outlines=True)
            self._small = small = miniature(window, self._working, TUNING.depth)
            warps = find_warps(small, self._most_misfit, control) if self._wants_repeats else np.empty((0, 3, 3))
            rails = found()
        if not (len(warps) or rails):
            return window
        judge = Judge(small)
        self._edges = Edges(rails, small, judge, control) if rails else None
        if len(warps):
            source = np.dstack([small.colours, depth(small.usable) > 1.1])
            verdicts = control.map(partial(judge.judge_warp, source), warps)
            edges = self._edges.picture(0, control) if self._edges else None
            self._pieces, kept = among_pieces(verdicts, judge, edges, self._leaving_cost)
            self._warps = warps[kept]
        return window

    def apply(self, window: Window, seed: int, control: Control) -> Window:
        """Each seed is another solution, and the first is the best."""
        if not (self._pieces or self._edges):
            return window
        collage = Collage(window, self._working, self._art)
        to_small = resizing(window.box.shape, self._small.hole.shape)
        if self._pieces:
            for label, part, wanted in self._shares(self._pieces.solution(seed, control), window, collage):
                control.check()
                if label < len(self._warps):
                    warp = np.linalg.inv(to_small) @ self._warps[label] @ to_small
                    collage.lay(part, wanted, warp, collage.own_source)
        if not self._edges:
            return collage.window
        clear = ~dilate(window.hole, 2)
        labels = self._edges.solution(seed, control)
        for label, part, wanted in self._shares(labels, window, collage):
            control.check()
            points = np.argwhere(wanted)[:, ::-1] + (window.box.left + part.left, window.box.top + part.top)
            colours = self._edges.colours(window, clear, self._working, label, points)
            wanted[wanted] = found = np.isfinite(colours[:, 0])
            collage.paste(part, wanted, colours[found])
        layout = np.dstack([self._small.colours, np.full(self._small.hole.shape, self._trust, np.float32)])
        layout[self._small.hole, :3] = self._edges.picture(seed, control)[0]
        return replace(collage.window, layout=(window.box, layout))

    def _shares(self, labels: np.ndarray, window: Window, collage: Collage) -> Iterator[tuple[int, Box, np.ndarray]]:
        """Yield each label, largest first, with its share of what is left of the hole. Shares overlap a little."""
        hole = self._small.hole
        # Pixels beside the hole take the nearest label, so that the labels enlarge with no gaps.
        away, nearest = cv2.distanceTransformWithLabels(
            (~hole).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
        )
        spread = labels.take(np.asarray(nearest, np.intp) - 1)
        to_window = resizing(hole.shape, window.box.shape)
        numbers, counts = np.unique(labels[labels != NO_EDGE], return_counts=True)
        for number in numbers[np.argsort(-counts, kind="stable")].tolist():
            own = (spread == number) & (away < 4)
            around = Box.around(own).grown(2)
            part = covered(to_window @ placing(around.left, around.top), around.shape) & window.inner
            if not (part.area and collage.left(part).any()):
                continue
            to_small = np.linalg.inv(to_window) @ placing(part.left, part.top)
            wanted = (warped(blur(own.astype(np.float32), 0.6), to_small, part.shape) > 0.3) & collage.left(part)
            if (tight := Box.around(wanted)).area:
                yield number, tight.moved(part.top, part.left), wanted[tight.slices]
