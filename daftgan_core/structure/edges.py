"""The edges that enter a hole: how far each goes on, and their pixels at full size."""

from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from daftgan_core.detail.working import Working
from daftgan_core.imaging.filters import dilate, remapped
from daftgan_core.imaging.window import Window
from daftgan_core.inference.control import Control
from daftgan_core.structure.choosing import Choice
from daftgan_core.structure.judging import UNUSABLE, Judge, Verdict
from daftgan_core.structure.miniature import Miniature
from daftgan_core.structure.rails import Rails
from daftgan_core.structure.strips import BOTH, END, NEAR, NEVER, SIDES, START, Strip
from daftgan_core.structure.tuning import TUNING

NO_EDGE = -1
GRAIN_COLUMNS = 10
"""An edge's grain is taken from this many columns beyond the border, to and fro."""
ACROSS = np.array([0, 1], np.float32)
ROW = 1024
"""Lists of points are folded to rows of this length, since OpenCV limits a picture's sides."""


class Candidate(NamedTuple):
    verdict: Verdict
    edge: np.ndarray
    certainty: np.ndarray


class Edges:
    """Each set of rails gives three pictures of the hole, and a graph cut chooses among them.

    Its seams fall where two pictures agree, so edges end where they meet: in a corner, or behind a nearer surface.
    """

    def __init__(self, rails: list[Rails], small: Miniature, judge: Judge, control: Control) -> None:
        self._hole = judge.hole
        self._strips = control.map(partial(Strip, small), rails)
        candidates = [each for some in control.map(partial(_candidates, small, judge), self._strips) for each in some]
        self._colours, misfits, borders = (np.array(x) for x in zip(*(x.verdict for x in candidates), strict=True))
        self._is_edge = np.array([each.edge > TUNING.least_edge for each in candidates])
        self._certainties = np.array([each.certainty for each in candidates])
        contrast = judge.contrast + TUNING.edge_contrast
        costs = misfits + TUNING.edge_border * borders * judge.contrast / contrast
        colours = self._colours / (3 * contrast[:, None])
        self._choice = Choice(costs, colours, TUNING.edge_seam, judge.hole, TUNING.edge_sameness)

    def picture(self, rank: int, control: Control) -> tuple[np.ndarray, np.ndarray]:
        """For each pixel of the hole: its colour in that solution, and how much a piece pays for differing."""
        labels = self._choice.solution(rank, control)
        chosen = labels, np.arange(len(labels))
        return self._colours[chosen], self._certainties[chosen]

    def solution(self, rank: int, control: Control) -> np.ndarray:
        """A label for each pixel of the hole that is on an edge or beside one, and clear of seams that would show."""
        labels = self._choice.solution(rank, control)
        pixels = np.arange(len(labels))
        edges, seams = np.zeros((2, *self._hole.shape), bool)
        edges[self._hole] = self._is_edge[labels, pixels]
        for neighbours in self._choice.neighbours.T:
            others = np.where(neighbours < 0, labels, labels[neighbours])
            steps = np.abs(self._colours[labels, pixels] - self._colours[others, pixels]).mean(1)
            seams[self._hole] |= steps > TUNING.bad_seam
        return np.where((dilate(edges, 1) & ~dilate(seams, TUNING.seam_gap))[self._hole], labels, NO_EDGE)

    def colours(
        self, window: Window, clear: np.ndarray, working: Working, label: int, points: np.ndarray
    ) -> np.ndarray:
        """Return a label's working colours at N x 2 `points` of the photo, or NaN where it has none.

        `clear` is the part of the window that can be interpolated without reaching into the erased hole.
        """
        number, side = divmod(label, len(SIDES))
        strip = self._strips[number]
        places = strip.places(np.resize(points.astype(np.float32), (-(-len(points) // ROW), ROW, 2)))
        carried = partial(_carried, strip, window, clear, working)
        if side == BOTH:
            slip, share = (remapped(each, places, cv2.INTER_LINEAR)[..., None] for each in (strip.slip, strip.share))
            start, start_grain = carried(START, places - ACROSS * slip * share)
            end, end_grain = carried(END, places + ACROSS * slip * (1 - share))
            colours = start + share * (end - start) + np.where(share < 0.5, start_grain, end_grain)
        else:
            colours = np.add(*carried(side, places))
        return colours.reshape(-1, working.channels)[: len(points)]


def _candidates(small: Miniature, judge: Judge, strip: Strip) -> list[Candidate]:
    points = np.mgrid[judge.box.slices][::-1].transpose(1, 2, 0).astype(np.float32, "C")
    places = strip.places(cv2.perspectiveTransform(points, small.to_photo))
    candidates = []
    for side, carried in enumerate(strip.sides):
        edge, change, distance, gap = judge.in_hole(remapped(np.dstack(carried[1:]), places, cv2.INTER_LINEAR)).T
        far = distance / small.depth
        cost = TUNING.two_sided if side == BOTH else TUNING.one_sided
        misfit = cost.base + cost.distance * far + TUNING.curved * strip.rails.is_curved
        misfit += (cost.change * change * (1 + far / 2) + cost.gap * gap) / (judge.contrast + TUNING.edge_contrast)
        clear = np.tanh(np.maximum(edge, 0) / TUNING.clear_edge)
        certainty = cost.vote * clear * np.exp(-misfit)
        misfit = np.where(distance < NEVER / 100, misfit - cost.edge_worth * clear / (1 + far / 3), UNUSABLE)
        verdict = judge.verdict(remapped(carried.colours, places, cv2.INTER_LINEAR), misfit)
        candidates.append(Candidate(verdict, edge, certainty))
    return candidates


def _carried(
    strip: Strip, window: Window, clear: np.ndarray, working: Working, side: int, places: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The photo's own pixels on the same rails, just beyond the border: their mean, and a grain to add to it."""
    columns, rows = cv2.split(places)
    outward = -1 if side == START else 1
    border = np.rint(columns) + outward * remapped(strip.sides[side].distance, places, cv2.INTER_NEAREST)

    def read(beyond: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
        sources = np.dstack([border + outward * beyond, rows])
        inner = strip.in_photo(sources) - np.array([window.box.left, window.box.top], np.float32)
        known = cv2.remap(clear.view(np.uint8), inner, None, cv2.INTER_NEAREST)[..., None]
        # Interpolating would mix in whatever colour hides under transparency.
        pixels = remapped(window.pixels, inner, cv2.INTER_NEAREST if working.has_alpha else cv2.INTER_CUBIC)
        if window.has_alpha and not working.has_alpha:
            known = known * (pixels[..., -1:] > 0)
        return working.encode(pixels), known

    samples = [read(beyond) for beyond in range(len(NEAR) - 1)]
    total = sum(weight * known for weight, (_, known) in zip(NEAR, samples, strict=False))
    mean = sum(weight * known * pixels for weight, (pixels, known) in zip(NEAR, samples, strict=False))
    mean = mean / np.where(total, total, np.float32("nan"))
    to_and_fro = np.abs((columns + GRAIN_COLUMNS) % (2 * GRAIN_COLUMNS) - GRAIN_COLUMNS)
    (pixels, known), (further, also_known) = read(to_and_fro), read(to_and_fro + 1)
    return mean, (0.7 * (pixels - further)).clip(-TUNING.most_grain, TUNING.most_grain) * (known & also_known)
