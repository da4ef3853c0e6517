"""A picture of the whole result that the user supplies, in an engine's place."""

from collections.abc import Sequence
from dataclasses import dataclass

from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.guides import Guide
from daftgan_core.imaging.photo import Photo
from daftgan_core.imaging.window import Window
from daftgan_core.inference.control import Control


@dataclass(frozen=True)
class GivenPicture:
    picture: Photo
    canvas: Box
    """What it is stretched over."""
    reach: float = 0
    slow: bool = False

    def draw(self, window: Window, text: str, seeds: Sequence[int], control: Control) -> list[Guide]:
        return [Guide(self.canvas, self.picture, trusted=True, may_be_sketch=True)] * len(seeds)
