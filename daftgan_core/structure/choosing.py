"""Which of several pictures each pixel of the hole is taken from, so that they fit and their seams do not show."""

from collections.abc import Sequence

import numpy as np

from daftgan_core.inference.control import Control
from daftgan_core.kernels import cutting
from daftgan_core.structure.judging import UNUSABLE, Judge, Verdict
from daftgan_core.structure.tuning import TUNING

RANKS = 4
"""Seeds go round this many solutions."""
_UNIT = 200
"""The graph cut counts in whole numbers, with this many to a misfit of 1."""


class Choice:
    """`costs` is pictures x pixels of the `hole`. Summed differences of `colours` are misfits."""

    def __init__(self, costs: np.ndarray, colours: np.ndarray, seam: float, hole: np.ndarray, sameness: float) -> None:
        self._costs = costs.astype(np.float32)
        self._colours = colours.astype(np.float32)
        self._seam = seam
        self._sameness = sameness
        self.neighbours = _neighbours(hole)
        self._solutions = list[np.ndarray]()

    def solution(self, rank: int, control: Control) -> np.ndarray:
        """The number of a picture for each pixel. Each `rank` is unlike those before it."""
        while len(self._solutions) <= rank % RANKS:
            if self._solutions:
                chosen = np.take_along_axis(self._colours, self._solutions[-1][None, :, None], 0)[0]
                self._costs += self._sameness * np.exp(-4 * _differences(self._colours, chosen))
            self._solutions.append(self._cut(control))
        return self._solutions[rank % RANKS]

    def _cut(self, control: Control) -> np.ndarray:
        """The last picture comes in when the others have settled: one at a time, none of them might beat it."""
        last = len(self._costs) - 1
        labels = np.full(len(self.neighbours), self._costs[:last].mean(1).argmin(), np.int32)
        colours = self._colours * np.float32(self._seam * _UNIT)
        labeller = cutting.Labeller(self._costs * _UNIT, colours, self.neighbours, labels)

        def expand(label: int) -> int:
            control.check()
            return labeller.expand(label)

        useful = [label for label in range(last) if expand(label)]
        for label in [*useful, last]:
            expand(label)
        return labels


def among_pieces(
    verdicts: Sequence[Verdict], judge: Judge, edges: tuple[np.ndarray, np.ndarray] | None, leaving_cost: float
) -> tuple[Choice, np.ndarray]:
    """Also return which verdicts are in it. Its last picture is to leave a pixel to the `edges` and the later steps."""
    colours, misfits, borders = (np.array(part, np.float32) for part in zip(*verdicts, strict=True))
    colours /= 3 * judge.contrast[:, None]
    usable = misfits < UNUSABLE
    merit = np.exp((misfits.min(0) - misfits) / 0.1)
    expected = np.einsum("kn,knc->nc", merit / merit.sum(0), colours)
    # Among plain surfaces, edges and the patch search do well. Among much detail, even a poor piece does better.
    leaving = leaving_cost * np.interp(judge.busy, *TUNING.leaving) * (judge.doubt / TUNING.easy).clip(0.4, 1)
    if edges:
        carried, certainty = edges
        misfits += certainty * np.minimum(_differences(colours, carried / (3 * judge.contrast[:, None])), 1)
    misfits += TUNING.consensus * _differences(colours, expected)
    kept = np.argsort(-(merit * usable).sum(1), kind="stable")[: TUNING.most_pieces]
    seam = TUNING.seam * judge.depth / TUNING.depth
    borders = np.vstack([borders[kept], TUNING.search_seam * judge.neighbours])
    costs = np.vstack([misfits[kept], leaving]) + 2 * seam * TUNING.border * borders
    # A fourth colour gives the last picture's seams a cost of their own.
    colours = np.concatenate([np.where(usable[kept, :, None], colours[kept], expected), expected[None]])
    colours = np.pad(colours, ((0, 0), (0, 0), (0, 1)))
    colours[-1, :, -1] = TUNING.search_seam
    return Choice(costs, colours, seam, judge.hole, TUNING.sameness), kept


def _differences(colours: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.asarray(np.abs(colours - other) @ np.ones(other.shape[1], np.float32))


def _neighbours(hole: np.ndarray) -> np.ndarray:
    numbers = np.pad(np.where(hole, np.cumsum(hole).reshape(hole.shape) - 1, -1), 1, constant_values=-1)
    sides = numbers[1:-1, 2:], numbers[1:-1, :-2], numbers[2:, 1:-1], numbers[:-2, 1:-1]
    return np.column_stack([side[hole] for side in sides]).astype(np.int32)
