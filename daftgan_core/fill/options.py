"""What can be asked of a fill, beside its prompt and seed."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Literal

import numpy as np

from daftgan_core.errors import InputError
from daftgan_core.formats.metadata.record import Metadata
from daftgan_core.imaging.masks import feathered
from daftgan_core.imaging.photo import Photo
from daftgan_core.imaging.shot import Shot
from daftgan_core.limits import MOST_WIDENING

Grow = float | Literal["auto"]
Wrap = bool | Literal["horizontal"]


@dataclass(frozen=True)
class Options:
    grow: Grow = "auto"
    """Pixels to widen the mask by. "auto" takes in an object's fringe, if there is one."""
    feather: float = 0
    source: np.ndarray | None = None
    """Where texture may be taken from, if not everywhere."""
    guide: Photo | None = None
    """A picture of the whole result, at any size."""
    other_shots: Sequence[Shot] = ()
    """Other photos of the same scene, which show what is behind the mask."""
    wrap: Wrap = False
    """True for a tile, whose opposite edges all meet; "horizontal" for a panorama."""
    keep: np.ndarray | None = None
    """Boolean: what stands in front of the hole. It stays, and is neither copied from nor continued."""
    no_data: float | None = None
    """A pixel that has this value in every colour says nothing about the picture."""

    def __post_init__(self) -> None:
        if not all(isinstance(x, Real) and 0 <= x <= MOST_WIDENING for x in (self.widening, self.feather)):
            raise InputError(f'grow and feather must be from 0 to {MOST_WIDENING} pixels; grow can also be "auto"')
        if self.wrap not in (False, True, "horizontal"):
            raise InputError(f'wrap must be True, False or "horizontal", not {self.wrap!r}')

    @property
    def widening(self) -> float:
        """What the mask is widened by in any case."""
        return 0 if self.grow == "auto" else self.grow

    def widened(self, hole: np.ndarray) -> np.ndarray:
        """Return `hole` grown and feathered by the widths that were asked for, or `hole` itself if none was."""
        return feathered(hole, self.widening, self.feather) if self.widening or self.feather else hole


def wrap_of(metadata: Metadata, tile: bool = False) -> Wrap:
    return tile or ("horizontal" if metadata.is_full_panorama else False)
