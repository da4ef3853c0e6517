"""The way to the networks that find and outline. torch takes seconds to import, so that waits until one is used."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from daftgan_core.inference.control import Control
from daftgan_core.selection.objects import Segmenter
from daftgan_core.selection.things import tiles
from daftgan_core.selection.things.found import Detection
from daftgan_core.system import preload_torch


@dataclass(frozen=True)
class Outliner:
    """Segment Anything, and the small network that finds shadows in what it sees."""

    weights: Path
    device: str = "auto"

    def load(self) -> None:
        preload_torch()
        from daftgan_core.selection import sam

        sam.load(self.weights)

    def look(self, rgb: np.ndarray, control: Control) -> Segmenter:
        preload_torch()
        from daftgan_core.selection.sam import SegmentAnything

        return SegmentAnything(rgb, self.weights, self.device, control)

    def mark_shade(self, picture: np.ndarray, outlines: np.ndarray) -> np.ndarray:
        from daftgan_core.selection.things.shadow_network import shade_chances

        return shade_chances(picture, outlines, self.weights, self.device)


@dataclass(frozen=True)
class Networks:
    """The detector and Segment Anything, by their weights' files."""

    detector: Path
    segmenter: Path
    device: str = "auto"

    @property
    def outliner(self) -> Outliner:
        return Outliner(self.segmenter, self.device)

    def detect(self, rgb: np.ndarray, sought: frozenset[str], control: Control) -> list[Detection]:
        """Things of every kind. Only the `sought` kinds are worth a closer look."""
        preload_torch()
        from daftgan_core.selection.things import detector

        detect = partial(detector.detect, weights=self.detector, device=self.device, control=control)
        return tiles.detect_all(rgb, detect, sought, control)
