"""Another photo of the scene that is being filled."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from daftgan_core.imaging.photo import Photo


class Shot(NamedTuple):
    photo: Photo
    unusable: np.ndarray | None = None
    """Boolean, at its own size: what must not be taken from it, such as the people in it."""

    def moved(self, move: Callable[[np.ndarray], np.ndarray]) -> "Shot":
        unusable = None if self.unusable is None else move(self.unusable)
        return Shot(Photo(move(self.photo.pixels), self.photo.space), unusable)
