"""How a diffusion model is run. Other engines take no notice."""

from dataclasses import dataclass
from numbers import Integral, Real

from daftgan_core.errors import InputError
from daftgan_core.limits import MOST_GUIDANCE, MOST_STEPS


@dataclass(frozen=True)
class Sampling:
    steps: int = 30
    guidance: float | None = None
    """How closely it follows the prompt. None is what is usual for the model."""
    negative_prompt: str = ""

    def __post_init__(self) -> None:
        if not (isinstance(self.steps, Integral) and 1 <= self.steps <= MOST_STEPS):
            raise InputError(f"the steps must be a whole number from 1 to {MOST_STEPS}")
        if self.guidance is not None and not (isinstance(self.guidance, Real) and 0 <= self.guidance <= MOST_GUIDANCE):
            raise InputError(f"the guidance must be a number from 0 to {MOST_GUIDANCE}")
        if not isinstance(self.negative_prompt, str):
            raise InputError("the negative prompt must be text")

    @classmethod
    def of(cls, steps: int | None, guidance: float | None, negative_prompt: str | None) -> "Sampling":
        """With the default for whatever is None."""
        return cls(cls.steps if steps is None else steps, guidance, negative_prompt or "")
