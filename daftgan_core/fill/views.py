"""A view is the photo as it is best filled. It is made before the windows are cut, and undone afterwards."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from daftgan_core.fill.scene import Scene
from daftgan_core.imaging.colour import ColourSpace
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.patch import Patch

CUT_MARGIN = 1 / 8
"""Where a view has to cut through the hole, it leaves this share of the canvas on each side to the next view."""


@dataclass(frozen=True, eq=False)
class View:
    """The photo as it is."""

    whole: Scene

    def scene(self, earlier: Sequence[Patch]) -> Scene:
        """What is to be filled, once the views before this one have made the `earlier` patches."""
        return self.whole

    def undone(self, patches: Sequence[Patch]) -> list[Patch]:
        return list(patches)


@dataclass(frozen=True, eq=False)
class Rolled(View):
    """A photo whose edges meet, moved down and right by `shift` so that its seam is in the open."""

    shift: tuple[int, int]
    trusted: Box
    """The part of the view whose fill is used."""

    def scene(self, earlier: Sequence[Patch]) -> Scene:
        def rolled(picture: np.ndarray) -> np.ndarray:
            shift = np.rint(np.multiply(self.shift, picture.shape[:2]) / self.whole.canvas.shape).astype(int)
            return np.roll(picture, tuple(shift), (0, 1))

        return self.whole.seen_through(_RolledPhoto(self, tuple(earlier)), rolled)

    def undone(self, patches: Sequence[Patch]) -> list[Patch]:
        return [
            Patch(there, patch.pixels[here.within(patch.box)], patch.coverage[here.within(patch.box)])
            for patch in patches
            for here, there in self.parts(patch.box & self.trusted)
        ]

    def parts(self, box: Box) -> Iterator[tuple[Box, Box]]:
        """Cut `box` at the seams. Yield each part, and where it is in the photo."""
        down, right = self.shift
        canvas = self.whole.canvas
        for y, x in product((down, down - canvas.height), (right, right - canvas.width)):
            if (part := box & canvas.moved(y, x)).area:
                yield part, part.moved(-y, -x)


@dataclass(frozen=True)
class _RolledPhoto:
    view: Rolled
    patches: Sequence[Patch]

    @property
    def space(self) -> ColourSpace:
        return self.view.whole.photo.space

    def read(self, box: Box) -> np.ndarray:
        parts = [(here, self.view.whole.read_with(self.patches, there)) for here, there in self.view.parts(box)]
        pixels = np.empty((*box.shape, parts[0][1].shape[2]), parts[0][1].dtype)
        for here, values in parts:
            pixels[here.within(box)] = values
        return pixels


def views_of(scene: Scene) -> list[View]:
    """A hole that goes all the way round is cut somewhere. Its part near the cut is filled again, rolled by half."""
    if not scene.options.wrap:
        return [View(scene)]
    canvas = scene.canvas
    vertically = scene.options.wrap != "horizontal"
    first = _roll(scene.hole.max(1)) if vertically else 0, _roll(scene.hole.max(0))
    turns = list(product((0, canvas.height // 2)[: 1 + vertically], (0, canvas.width // 2)))
    views = list[View]()
    for turn in turns:
        shift = (first[0] + turn[0]) % canvas.height, (first[1] + turn[1]) % canvas.width
        hole = np.roll(scene.hole, shift, (0, 1))
        down = int(canvas.height * CUT_MARGIN) if vertically and hole[0].any() and hole[-1].any() else 0
        across = int(canvas.width * CUT_MARGIN) if hole[:, 0].any() and hole[:, -1].any() else 0
        trusted = canvas if turn == turns[-1] else Box(down, across, canvas.bottom - down, canvas.right - across)
        views.append(Rolled(scene, shift, trusted))
        hole[trusted.slices] = 0
        if not hole.any():
            break
        scene = scene.with_hole(np.roll(hole, (-shift[0], -shift[1]), (0, 1)))
    return views


def _roll(used: np.ndarray) -> int:
    """The shift that puts the edge in the middle of the widest run that is not `used`."""
    places = np.flatnonzero(used)
    gaps = np.diff(places, append=places[:1] + len(used))
    return -int(places[gaps.argmax()] + (gaps.max() + 1) // 2) % len(used) if len(places) else 0
