"""Undo and redo. Each step is a whole state, but shares every unchanged tile with its neighbours."""

from dataclasses import dataclass

import numpy as np

from daftgan_core.document.state import State

BUDGET = 256 << 20
MOST_STEPS = 500


@dataclass(frozen=True)
class Step:
    label: str
    state: State
    cost: int
    """Bytes that only the step before it needs."""


class History:
    def __init__(self, state: State, label: str = "Open", budget: int = BUDGET) -> None:
        self.steps = [Step(label, state, 0)]
        self.position = 0
        self.budget = budget
        self._originals = set(_memory(state, tiles=False))  # the document holds its photo anyway

    @property
    def state(self) -> State:
        return self.steps[self.position].state

    @property
    def cost(self) -> int:
        return sum(step.cost for step in self.steps[1:])

    def push(self, label: str, state: State, amend: bool = False) -> None:
        """Record an edit. With `amend`, it replaces a latest step of the same label, as a slider's drag should."""
        if amend and 0 < self.position == len(self.steps) - 1 and self.steps[-1].label == label:
            self.position -= 1
        kept = _memory(state).keys() | self._originals
        lost = {key: size for key, size in _memory(self.state).items() if key not in kept}
        self.steps[self.position + 1 :] = [Step(label, state, sum(lost.values()))]
        while len(self.steps) > 2 and (
            self.cost > self.budget or len(self.steps) > MOST_STEPS
        ):  # the last edit always undoes
            del self.steps[0]
        self.position = len(self.steps) - 1

    def go_to(self, position: int) -> None:
        self.position = min(max(position, 0), len(self.steps) - 1)


def _memory(state: State, tiles: bool = True) -> dict[int, int]:
    """The size of each array that it holds. A view counts as the array that it shows."""
    arrays = (a for raster in state.rasters() for a in raster.arrays() if tiles or a is raster.base)
    owners = (array.base if isinstance(array.base, np.ndarray) else array for array in arrays)
    return {id(owner): owner.nbytes for owner in owners}
