"""The moves of the search on one level, each shared out among threads."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import cv2
import numpy as np
from numpy.random import Generator

from daftgan_core.detail.layout import Layout
from daftgan_core.detail.tuning import TUNING
from daftgan_core.inference.control import Control
from daftgan_core.kernels import matching, voting
from daftgan_core.kernels.levels import CELL, PATCH, Field, in_cells

BAND_PATCHES = 1_500
MOST_BANDS = 32
_SOFTEN = np.array([1, 4, 6, 4, 1], np.float32) / 16


class Searcher:
    def __init__(
        self, field: Field, width: float, radius: int, most_bias: np.ndarray, random: Generator, control: Control
    ) -> None:
        """Sources cost more by their distance in `width`s. Random ones lie within `radius` of the best so far."""
        self._field = field
        self._random = random
        self._control = control
        self._matcher = matching.Matcher(field, TUNING, width, radius)
        self._voter = voting.Voter(field)
        self._grid_edges, self._pixel_edges = _edges(field)
        self._most_bias = most_bias
        self._typical_cost = 1.0

    def start(self, picture: np.ndarray, coarser: Field | None) -> None:
        """Fill the hole with a smaller `picture` of the level, and take the sources from the `coarser` field."""
        inherit = partial(self._matcher.inherit, coarser, self._field.level.some_sources(), self._seed())
        self._on_pixels(partial(self._voter.enlarge, picture, self._shift(picture), False), inherit)
        if coarser:
            self._on_grid(partial(self._voter.measure_bias, self._most_bias))

    def search(self) -> None:
        seed = self._seed()

        def band(first: int, last: int) -> None:
            self._matcher.search(seed, first, last)
            self._voter.measure_bias(self._most_bias, first, last)

        self._matcher.share_edges(self._grid_edges)
        self._on_grid(band)

    def settle(self) -> None:
        """Take the measure of the last search's costs."""
        self._typical_cost = TUNING.misfit * self._matcher.settle(TUNING.base)

    def vote(self, taper: float, count_reuse: bool = False, last: bool = False) -> np.ndarray:
        """The `last` vote returns the steps along the hole's border: see `Voter.vote`."""
        shape = in_cells(self._field.box.shape) if last else (0, 0)
        border_error = np.zeros((*shape, self._field.level.image.shape[2]), np.float32)
        weights = np.exp(-0.5 * np.square((np.arange(PATCH, dtype=np.float32) - (PATCH - 1) / 2) / taper))
        # Only the next search reads the reuse, so it is counted beside the vote.
        beside = [self._count_reuse] if count_reuse else []
        self._on_pixels(partial(self._voter.vote, weights, self._typical_cost, border_error), *beside)
        return border_error

    def hold(self, layout: Layout, texture: float) -> None:
        """Draw the fill back to the `layout`, and make up the share `texture` of any contrast that it lacks."""
        gap = np.zeros_like(layout.image)
        shift = self._shift(layout.image)
        self._voter.measure_gap(layout.image, shift, layout.tolerance, gap)
        voting.weigh_gap(gap, layout.tolerance, texture, layout.hold_label)
        self._on_pixels(partial(self._voter.enlarge, gap, shift, True))

    def _count_reuse(self) -> None:
        """Without the blur, a patch would dodge the penalty by moving one cell."""
        uses = np.zeros(self._matcher.reuse.shape, np.float32)
        self._matcher.count_uses(uses)
        blurred = cv2.sepFilter2D(uses, -1, _SOFTEN, _SOFTEN, borderType=cv2.BORDER_CONSTANT)
        np.minimum(blurred, TUNING.most_reuse, out=self._matcher.reuse, casting="unsafe")

    def _on_grid(self, step: Callable[[int, int], None]) -> None:
        self._control.map(lambda band: step(*band), pairwise(self._grid_edges.tolist()))

    def _on_pixels(self, step: Callable[[int, int], None], *beside: Callable[[], None]) -> None:
        bands: list[Callable[[], None]] = [
            partial(step, first, last) for first, last in pairwise(self._pixel_edges.tolist())
        ]
        self._control.map(lambda task: task(), [*beside, *bands])

    def _seed(self) -> int:
        return int(self._random.integers(2**62))

    def _shift(self, picture: np.ndarray) -> int:
        """How many times the level was halved to give `picture`."""
        sides = self._field.level.box.shape
        assert picture.shape[2] == self._field.level.image.shape[2]
        return next(n for n in range(32) if [-(-side >> n) for side in sides] == list(picture.shape[:2]))


def _edges(field: Field) -> tuple[np.ndarray, np.ndarray]:
    """Return bands of equal work, in rows of the grid and of pixels. They do not depend on the number of threads."""
    before = np.cumsum(np.count_nonzero(field.trust, axis=1))
    box = field.box
    count = 2 * min(-(-int(before[-1]) // BAND_PATCHES) // 2, len(before) // 12, MOST_BANDS // 2) or 1
    cuts = np.unique(np.searchsorted(before, np.arange(1, count) * before[-1] / count).clip(1, len(before) - 1))
    rows = (cuts * field.pitch + PATCH // 2) // CELL * CELL + box.top
    return np.array([0, *cuts, len(before)], np.int32), np.array([box.top, *rows, box.bottom], np.int32)
