"""The settings of the training recipe for each preset."""

from dataclasses import dataclass
from typing import NamedTuple


class Mix(NamedTuple):
    """The share of each task in a batch."""

    complete: float
    """Part of a captioned photo is masked."""
    recolour: float
    """The same, with the masked part of the subject dyed, and the prompt naming the dye."""
    add: float
    """A whole subject, or stuff, is set in a hole in another photo."""
    remove: float
    """Any part of a photo is masked, and the prompt is empty."""


@dataclass(frozen=True)
class Recipe:
    batch: int
    cuda_batch: int
    generator_rate: float
    critic_rate: float
    mix: Mix
    published: bool
    """Keep to the paper: its losses, masks and optimiser, a steady rate, and photos and captions as they are."""
    averaging: float = 0.004
    """Least weight of a step in the moving average."""


RECIPES = {
    "paper": Recipe(8, 8, 1e-4, 4e-4, Mix(1, 0, 0, 0), published=True),
    "compact": Recipe(16, 64, 8e-4, 1e-3, Mix(0.48, 0.16, 0.24, 0.12), published=False),
}
