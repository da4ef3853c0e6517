"""The records that a batch passes around. Paths are strings, so that all of them are plain JSON."""

from dataclasses import dataclass, field
from enum import StrEnum

from daftgan_core.job import JobFiles, is_same_file


@dataclass(frozen=True)
class Item:
    """One photo of a batch."""

    name: str
    """The photo's path below the image folder."""
    photo: str
    mask: str = ""
    output: str = ""
    prompt: str = ""
    seed: int = 0
    prompt_from: str = ""
    """The option or the file that gave the prompt."""
    keep: str = ""
    """The mask of what to keep."""
    recorded: str = ""
    """The digest of the result that the batch wrote, once there is one."""
    by_model: bool = False
    """Whether a model drew any of that result."""

    @property
    def in_place(self) -> bool:
        """Whether the output is the photo itself, by any name."""
        return is_same_file(self.output, self.photo)

    @property
    def files(self) -> JobFiles:
        return JobFiles(self.photo, self.mask, self.keep)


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
    item: Item
    status: Status
    seconds: float = 0
    error: str = ""
    notes: list[str] = field(default_factory=list)
    staged: str = ""
    """The finished file, under a hidden name until it is recorded."""
    shape: list[int] | None = None
    """Its height and width."""
    masks: dict[str, str] = field(default_factory=dict)
    """Those of `review_masks`, on their way from the worker."""
