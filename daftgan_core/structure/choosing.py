"""Which warped copy each pixel of the hole is taken from, so that they fit and their seams do not show."""

import numpy as np

from daftgan_core.imaging.filters import depth
from daftgan_core.kernels import cutting
from daftgan_core.structure.judging import UNUSABLE, Judge
from daftgan_core.structure.miniature import Miniature
from daftgan_core.structure.tuning import TUNING
from daftgan_core.tasks import Control

LEFT = -1
"""The label of a pixel that is left to the patch search."""
RANKS = 4
"""Seeds go round this many solutions."""
_UNIT = 200
"""The graph cut counts in whole numbers, with this many to a misfit of 1."""


class Chooser:
    def __init__(self, small: Miniature, warps: np.ndarray, leaving_cost: float, control: Control) -> None:
        """`leaving_cost` is the misfit that a pixel pays for being left to later steps."""
        judge = Judge(small)
        source = np.dstack([small.colours, depth(small.usable) > 1.1])
        verdicts = control.map(lambda warp: judge.judge(source, warp), warps)
        colours, misfits, borders = (np.array(part, np.float32) for part in zip(*verdicts, strict=True))
        colours /= 3 * judge.contrast[:, None]  # so that their summed differences are misfits
        usable = misfits < UNUSABLE
        merit = np.exp((misfits.min(0) - misfits) / 0.1)
        expected = np.einsum("kn,knc->nc", merit / merit.sum(0), colours)
        kept = np.argsort(-(merit * usable).sum(1), kind="stable")[: TUNING.most_pieces]

        # The patch search is the last label. A fourth colour gives its seams a cost of their own.
        self._numbers = np.append(kept, LEFT)
        self._seam = TUNING.seam * small.depth / TUNING.depth
        borders = np.vstack([borders[kept], TUNING.search_seam * judge.neighbours])
        self._costs = np.vstack([misfits[kept], leaving_cost * (judge.doubt / TUNING.easy).clip(0.4, 1)])
        self._costs += 2 * self._seam * TUNING.border * borders
        colours = np.concatenate([np.where(usable[kept, :, None], colours[kept], expected), expected[None]])
        self._colours = np.pad(colours, ((0, 0), (0, 0), (0, 1)))
        self._colours[-1, :, -1] = TUNING.search_seam
        self._neighbours = _neighbours(judge.hole)
        self._solutions = list[np.ndarray]()

    def solution(self, rank: int, control: Control) -> np.ndarray:
        """The number of a warp, or LEFT, for each pixel of the hole. Each `rank` is unlike those before it."""
        while len(self._solutions) <= rank % RANKS:
            if self._solutions:
                chosen = np.take_along_axis(self._colours, self._solutions[-1][None, :, None], 0)[0]
                self._costs += TUNING.sameness * np.exp(-4 * _differences(self._colours, chosen))
            self._solutions.append(_cut(self._costs, self._colours * self._seam, self._neighbours, control))
        return np.asarray(self._numbers[self._solutions[rank % RANKS]])


def _differences(colours: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.asarray(np.abs(colours - other) @ np.ones(other.shape[1], np.float32))


def _cut(costs: np.ndarray, colours: np.ndarray, neighbours: np.ndarray, control: Control) -> np.ndarray:
    """The pieces settle among themselves first: one at a time, none of them might beat the patch search."""
    pieces = len(costs) - 1
    labels = np.full(len(neighbours), costs[:pieces].mean(1).argmin(), np.int32)
    labeller = cutting.Labeller(costs * _UNIT, colours * _UNIT, neighbours, labels)

    def expand(label: int) -> int:
        control.check()
        return labeller.expand(label)

    useful = [label for label in range(pieces) if expand(label)]
    for label in [*useful, pieces]:
        expand(label)
    return labels


def _neighbours(hole: np.ndarray) -> np.ndarray:
    numbers = np.pad(np.where(hole, np.cumsum(hole).reshape(hole.shape) - 1, -1), 1, constant_values=-1)
    sides = numbers[1:-1, 2:], numbers[1:-1, :-2], numbers[2:, 1:-1], numbers[:-2, 1:-1]
    return np.column_stack([side[hole] for side in sides]).astype(np.int32)
