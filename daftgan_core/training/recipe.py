"""How each preset is trained."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    batch: int
    generator_rate: float
    critic_rate: float
    momentum: float
    decay: bool
    """Lower the generator's rate over the second half of the run."""
    pasted: float
    """Share of each batch that is a cut-out subject, or stuff, set into another photo."""
    background: float
    """Share that has an empty prompt. The rest are captioned photos under diverse masks."""
    short_prompts: float
    objective: str
    """Whose losses: paper is `PaperObjective`, features is `FeatureObjective`, and panel is that on a `Panel`."""
    averaging: float = 0.004
    """Least weight of a step in the moving average."""


RECIPES = {
    "paper": Recipe(8, 1e-4, 4e-4, 0.0, False, pasted=0, background=0, short_prompts=0, objective="paper"),
    "compact": Recipe(
        12, 1e-3, 1e-3, 0.5, True, pasted=0.75, background=0.15, short_prompts=0.75, objective="features"
    ),
}
THOROUGH = Recipe(
    32, 8e-4, 6e-4, 0.8, True, pasted=21 / 32, background=6 / 32, short_prompts=0.75, objective="panel", averaging=0.002
)
"""For `compact` on a GPU."""
