"""A photo, its hole and the options, all in one set of coordinates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from daftgan_core.fill.options import Options
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.masks import grown
from daftgan_core.imaging.patch import Patch
from daftgan_core.imaging.photo import Photo, Readable

Read = tuple[np.ndarray, np.ndarray, np.ndarray | None]
KEPT_FRINGE = 3
"""Up to this many pixels from what is kept, the photo still has its colour."""


@dataclass(frozen=True, eq=False)
class Scene:
    photo: Readable
    hole: np.ndarray
    """Boolean, or a uint8 coverage."""
    options: Options = field(default_factory=Options)
    later: np.ndarray | None = None
    """Boolean: what is painted too, and left to a later view."""

    @property
    def canvas(self) -> Box:
        return Box.of(self.hole)

    def with_hole(self, hole: np.ndarray) -> "Scene":
        return replace(self, hole=hole)

    def seen_through(self, photo: Readable, moved: Callable[[np.ndarray], np.ndarray]) -> "Scene":
        """`moved` takes an array that covers the canvas, at any size, to where `photo` shows it."""
        options = self.options
        source, keep = (None if mask is None else moved(mask) for mask in (options.source, options.keep))
        guide = options.guide and Photo(moved(options.guide.pixels), options.guide.space)
        shots = [shot.moved(moved) for shot in options.other_shots]
        return Scene(
            photo, moved(self.hole), replace(options, source=source, keep=keep, guide=guide, other_shots=shots)
        )

    def read(self, box: Box) -> Read:
        """Return the pixels, which of them say nothing about the background, and the source mask."""
        pixels = self.photo.read(box)
        unknown = self.hole[box.slices].astype(bool, order="C")
        if pixels.dtype.kind == "f" and not cv2.checkRange(pixels)[0]:
            unknown |= ~np.isfinite(pixels).all(2)
        if self.later is not None:
            unknown |= self.later[box.slices]
        if self.options.no_data is not None:
            unknown |= (pixels[..., : self.photo.space.channels] == self.options.no_data).all(2)
        if self.options.keep is not None:
            around = box.grown(KEPT_FRINGE) & self.canvas
            unknown |= grown(self.options.keep[around.slices], KEPT_FRINGE)[box.within(around)]
        return pixels, unknown, None if self.options.source is None else self.options.source[box.slices].copy()

    def read_with(self, patches: Sequence[Patch], box: Box) -> np.ndarray:
        pixels = self.photo.read(box)
        for patch in patches:
            patch.lay_on(pixels, box, pixels.shape[2] > self.photo.space.channels)
        return pixels
