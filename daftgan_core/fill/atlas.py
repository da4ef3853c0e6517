"""Many small windows side by side in one, so that they are filled at the cost of their area and not of their number."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from daftgan_core.detail.levels import PATCH
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.patch import Patch
from daftgan_core.imaging.window import Window

WIDTH = 512
HEIGHT = 384


@dataclass(frozen=True)
class Atlas:
    windows: list[Window] = field(default_factory=list)
    places: list[Box] = field(default_factory=list)

    @property
    def area(self) -> int:
        return sum(place.area for place in self.places)

    def joined(self) -> Window:
        if len(self.windows) == 1:
            return self.windows[0]
        first = self.windows[0]
        box = Box(0, 0, *np.max(self.places, 0)[2:].tolist())
        pixels = np.zeros((*box.shape, first.pixels.shape[2]), first.pixels.dtype)
        hole = np.zeros(box.shape, bool)
        source = np.zeros(box.shape, bool)
        coverage = np.zeros(box.shape, np.uint8)
        for window, place in zip(self.windows, self.places, strict=True):
            pixels[place.slices] = window.pixels
            hole[place.slices] = window.hole
            source[place.slices] = True if window.source is None else window.source
            coverage[place.slices][window.target.within(window.box)] = window.coverage
        return replace(
            first, box=box, pixels=pixels, hole=hole, target=box, coverage=coverage, nearby=box, source=source
        )

    def separated(self, patch: Patch) -> list[Patch]:
        """From the joined window's patch to each window's."""
        if len(self.windows) == 1:
            return [patch]
        return [
            Patch(window.target, patch.pixels[place.slices][window.target.within(window.box)].copy(), window.coverage)
            for window, place in zip(self.windows, self.places, strict=True)
        ]


def packed(windows: Iterable[Window]) -> Iterator[Atlas]:
    """In shelves, tallest first."""
    atlas = Atlas()
    top = 0
    left = 0
    bottom = 0
    for window in sorted(windows, key=lambda window: -window.box.height):
        # At the photo's edge, the next window would pass for the hole's surroundings.
        at_edge = (window.target.grown(PATCH) & window.box) != window.target.grown(PATCH)
        if at_edge or window.has_alpha or max(window.box.shape) > WIDTH // 2:
            yield Atlas([window], [window.box])
            continue
        if left + window.box.width > WIDTH:
            top, left = bottom, 0
        if top + window.box.height > HEIGHT:
            yield atlas
            atlas = Atlas()
            top = 0
            left = 0
            bottom = 0
        atlas.windows.append(window)
        atlas.places.append(place := Box.of(window.hole, top, left))
        left = place.right
        bottom = max(bottom, place.bottom)
    if atlas.windows:
        yield atlas
