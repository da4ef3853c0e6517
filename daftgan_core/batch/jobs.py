"""The records that a batch passes around. Paths are strings, so that all of them are plain JSON."""

import os
from dataclasses import dataclass, field
from enum import StrEnum

from daftgan_core.engines.sampling import Sampling
from daftgan_core.fill.options import Grow
from daftgan_core.formats.export import Export
from daftgan_core.formats.source import Edit
from daftgan_core.imaging.extend import Margins
from daftgan_core.imaging.placement import Placement


@dataclass(frozen=True)
class Settings(Export):
    """What is the same for every photo."""

    grow: Grow = "auto"
    feather: int = 0
    invert_mask: bool = False
    anchor: str | None = None
    """What one mask for all is fixed to: the `upright` picture, the `sensor`, a corner or the centre."""
    model: str | None = None
    device: str = "auto"
    extend: str | None = None
    wrap: bool = False
    scale_mask: str | None = None
    """The side of the photo that an anchored mask scales with: `short`, `long` or `width`."""
    remove: str | None = None
    """Words for what to find and fill."""
    model_dir: str | None = None
    steps: int | None = None
    guidance: float | None = None
    negative_prompt: str | None = None
    concat: bool = False

    @property
    def sampling(self) -> Sampling:
        return Sampling.of(self.steps, self.guidance, self.negative_prompt)

    def edit(self, margins: Margins) -> Edit:
        return Edit(placement=Placement.shift(margins.top, margins.left), **self.choices)


@dataclass(frozen=True)
class Job:
    name: str
    """The photo's path below the image folder."""
    photo: str
    mask: str = ""
    output: str = ""
    prompt: str = ""
    seed: int = 0
    prompt_from: str = ""
    """The option or the file that gave the prompt."""
    found: str = ""
    """Where the mask of what is found is kept, for review."""

    @property
    def in_place(self) -> bool:
        """Whether the output is the photo itself, by any name."""
        return self.output == self.photo or (os.path.exists(self.output) and os.path.samefile(self.output, self.photo))


class Status(StrEnum):
    WAITING = "waiting"
    FILLED = "filled"
    COPIED = "copied"
    FINISHED = "already done"
    KEPT = "kept"
    NO_MASK = "no mask"
    FAILED = "failed"


@dataclass(frozen=True)
class Result:
    job: Job
    status: Status
    seconds: float = 0
    error: str = ""
    notes: list[str] = field(default_factory=list)
    staged: str = ""
    """The finished file, under a hidden name until it is recorded."""
    shape: list[int] | None = None
    """Its height and width."""
