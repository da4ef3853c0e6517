"""A view is the photo as it is best filled. It is made before the windows are cut, and undone afterwards."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import product

import cv2
import numpy as np

from daftgan_core.fill.scene import Scene
from daftgan_core.imaging.colour import ColourSpace
from daftgan_core.imaging.filters import dilate
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.patch import Patch
from daftgan_core.imaging.poles import PoleCamera

CUT_MARGIN = 1 / 8
"""Where a view has to cut through the hole, it leaves this share of the canvas on each side to the next view."""
POLAR = 0.29
"""A hole is at a pole if it is within this share of the panorama's height of it, which is 52 degrees."""
SMALLEST_POLE = 32
POLE_CONTEXT = 4
"""A view of a pole is this many times as wide as the hole."""
RESAMPLING = 2
"""How far a pixel spreads when it is resampled."""
MOST_FRINGE = 32


@dataclass(frozen=True, eq=False)
class View:
    """The photo as it is."""

    whole: Scene

    def scene(self, earlier: Sequence[Patch]) -> Scene:
        """What is to be filled, once the views before this one have made the `earlier` patches."""
        return self.whole

    def undone(self, scene: Scene, patches: Sequence[Patch]) -> list[Patch]:
        """From the `patches` that fill this view's `scene` to the photo's own."""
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

    def undone(self, scene: Scene, patches: Sequence[Patch]) -> list[Patch]:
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


@dataclass(frozen=True, eq=False)
class Pole(View):
    """A panorama's floor or sky, looked straight at. In the photo itself, a tripod is a band along the whole edge."""

    camera: PoleCamera

    def scene(self, earlier: Sequence[Patch]) -> Scene:
        camera, whole = self.camera, self.whole

        def seen(mask: np.ndarray) -> np.ndarray:
            return camera.seen(mask[camera.band.slices].view(np.uint8), camera.view, cv2.INTER_NEAREST).view(bool)

        photo = _PolePhoto(camera, whole.read_with(earlier, camera.band), whole.photo.space)
        scene = whole.with_hole(_spread(whole.hole)).seen_through(photo, seen)
        return replace(scene, later=None if whole.later is None else seen(_spread(whole.later)))

    def undone(self, scene: Scene, patches: Sequence[Patch]) -> list[Patch]:
        """What was filled beyond the mask and the reach of resampling is a fringe, and is kept too."""
        box = reduce(operator.or_, (patch.box for patch in patches)).grown(2 * RESAMPLING) & scene.canvas
        fringe = np.zeros(box.shape, np.uint8)
        for patch in patches:
            fringe[patch.box.within(box)] |= patch.coverage * ~scene.hole[patch.box.slices]
        part = Box.around(self.whole.hole)
        coverage = self.whole.hole.astype(np.uint8) * np.uint8(255 if self.whole.hole.dtype == bool else 1)
        if self.whole.options.grow == "auto" and fringe.any():
            part = part.grown(MOST_FRINGE) & self.camera.band
            filled = np.maximum(fringe, scene.hole[box.slices] * np.uint8(255))
            coverage[part.slices] |= self.camera.unseen(filled, box, part, cv2.INTER_NEAREST)
        if (keep := self.whole.options.keep) is not None:
            coverage[keep] = 0
        pixels = self.camera.unseen(scene.read_with(patches, box), box, part, cv2.INTER_CUBIC)
        return [Patch(part, pixels, coverage[part.slices])]


def _spread(mask: np.ndarray) -> np.ndarray:
    """Widen a panorama's mask by the reach of resampling, across its seam too."""
    wrapped = np.pad(mask > 0, ((0, 0), (RESAMPLING, RESAMPLING)), "wrap")
    return dilate(wrapped, RESAMPLING)[:, RESAMPLING:-RESAMPLING]


@dataclass(frozen=True)
class _PolePhoto:
    camera: PoleCamera
    band: np.ndarray
    space: ColourSpace

    def read(self, box: Box) -> np.ndarray:
        return self.camera.seen(self.band, box, cv2.INTER_CUBIC)


def views_of(scene: Scene) -> list[View]:
    options, canvas = scene.options, scene.canvas
    if not options.wrap:
        return [View(scene)]
    poles = list[View]()
    is_sphere = options.wrap == "horizontal" and abs(canvas.width - 2 * canvas.height) <= 2
    for down in (True, False) if is_sphere and options.guide is None and not options.other_shots else ():
        if (near := _near_pole(scene.hole, down)) is not None:
            # The user's widths are in the photo's pixels, and not the view's.
            hole = options.widened(near)
            scene = scene.with_hole(scene.hole * (near == 0))
            own = Scene(scene.photo, hole, replace(options, grow="auto" if options.grow == "auto" else 0, feather=0))
            rows = canvas.height - Box.around(hole).top if down else Box.around(hole).bottom
            camera = PoleCamera.showing(canvas, down, min(rows, canvas.height // 3), POLE_CONTEXT)
            poles.append(Pole(replace(own, later=scene.hole > 0), camera))
    return poles + (_rolled_views(scene) if scene.hole.any() or not poles else [])


def _near_pole(hole: np.ndarray, down: bool) -> np.ndarray | None:
    """The parts of `hole` that lie wholly within `POLAR` of a pole, if there are any."""
    rows = round(POLAR * len(hole))
    near = np.zeros_like(hole)
    band, out = (x[::-1][:rows] if down else x[:rows] for x in (hole, near))
    if rows < SMALLEST_POLE or not band.any():
        return None
    labels = cv2.connectedComponents((band > 0).view(np.uint8))[1]
    out[:] = band * ~np.isin(labels, labels[-1])
    return near if out.any() else None


def _rolled_views(scene: Scene) -> list[View]:
    """A hole that goes all the way round is cut somewhere. Its part near the cut is filled again, rolled by half."""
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
