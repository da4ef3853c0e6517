"""Photos whose edges meet. Such a photo is filled rolled, so that its seam is in the open and the cut is elsewhere."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from daftgan_core.imaging.colour import ColourSpace
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.patch import Patch
from daftgan_core.imaging.photo import Readable

Shift = tuple[int, int]


@dataclass(frozen=True)
class Rolled:
    """A photo with `patches` on it, moved down and right by `shift`. What leaves at one edge comes in at the other."""

    photo: Readable
    canvas: Box
    shift: Shift
    patches: Sequence[Patch] = ()

    @property
    def space(self) -> ColourSpace:
        return self.photo.space

    def read(self, box: Box) -> np.ndarray:
        parts = [(here, there, self.photo.read(there)) for here, there in self.parts(box)]
        pixels = np.empty((*box.shape, parts[0][2].shape[2]), parts[0][2].dtype)
        for here, there, values in parts:
            for patch in self.patches:
                patch.lay_on(values, there, values.shape[2] > self.space.channels)
            pixels[here.within(box)] = values
        return pixels

    def parts(self, box: Box) -> Iterator[tuple[Box, Box]]:
        """Cut `box` at the seams. Yield each part, and where it is in the photo."""
        down, right = self.shift
        for y, x in product((down, down - self.canvas.height), (right, right - self.canvas.width)):
            if (part := box & self.canvas.moved(y, x)).area:
                yield part, part.moved(-y, -x)


def fill_around(
    photo: Readable, hole: np.ndarray, vertically: bool, fill: Callable[[Rolled, np.ndarray], list[Patch]]
) -> list[Patch]:
    """`fill` takes a rolled photo and its rolled hole.

    A hole that goes all the way round is cut somewhere. Its part near the cut is then filled again, rolled by half.
    """
    canvas = Box.of(hole)
    patches = list[Patch]()
    first = _roll(hole.max(1)) if vertically else 0, _roll(hole.max(0))
    turns = list(product((0, canvas.height // 2)[: 1 + vertically], (0, canvas.width // 2)))
    for number, turn in enumerate(turns, 1):
        shift = (first[0] + turn[0]) % canvas.height, (first[1] + turn[1]) % canvas.width
        view = Rolled(photo, canvas, shift, tuple(patches))
        rolled = np.roll(hole, shift, (0, 1))
        down = canvas.height // 8 * bool(vertically and rolled[0].any() and rolled[-1].any())
        across = canvas.width // 8 * bool(rolled[:, 0].any() and rolled[:, -1].any())
        kept = Box(down, across, canvas.bottom - down, canvas.right - across) if number < len(turns) else canvas
        for patch in fill(view, rolled):
            for here, there in view.parts(patch.box & kept):
                patches.append(
                    Patch(there, patch.pixels[here.within(patch.box)], patch.coverage[here.within(patch.box)])
                )
        rolled[kept.slices] = 0
        if not rolled.any():
            break
        hole = np.roll(rolled, (-shift[0], -shift[1]), (0, 1))
    return patches


def _roll(used: np.ndarray) -> int:
    """The shift that puts the edge in the middle of the widest run that is not `used`."""
    places = np.flatnonzero(used)
    gaps = np.diff(places, append=places[:1] + len(used))
    return -int(places[gaps.argmax()] + (gaps.max() + 1) // 2) % len(used) if len(places) else 0
