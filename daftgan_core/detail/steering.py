"""An untrusted guide steers the patch search, which draws the fill.

Its focus becomes a label that patches must match, so a subject is made of its own texture and gets its own outline.
"""

import cv2
import numpy as np
from numpy.random import Generator

from daftgan_core.detail import dyeing, seeding
from daftgan_core.detail.bridges import shrunk
from daftgan_core.detail.layout import Layout, lay_out
from daftgan_core.detail.resampling import Grid, in_working_colours
from daftgan_core.detail.search import Synthesis, synthesise
from daftgan_core.detail.symmetry import Symmetry, find_symmetries, with_copies
from daftgan_core.detail.tuning import TUNING
from daftgan_core.detail.working import Working
from daftgan_core.imaging.filters import depth, local_mean, resize, spread
from daftgan_core.imaging.guides import Guide
from daftgan_core.imaging.window import Window
from daftgan_core.inference.control import Control
from daftgan_core.kernels.levels import Level

RAREST = 0.2
"""Patches give a colour only if this share of the subject near the hole has it."""
LABEL = 4_000
"""The label's value on the focus: so large that the vote's shifts of colour leave it as it is."""


class Steering:
    def __init__(self, window: Window, working: Working, guide: Guide, image: np.ndarray) -> None:
        """`image` is the window in working colours."""
        self._window, self._box = window, (box := guide.box & window.box)
        inner = box.within(window.box)
        scale = min(dyeing.SIDE / max(guide.box.shape), 1)
        shape = box.shape_at(scale)
        colours = in_working_colours(guide.picture, window, working)
        focus = np.ones(colours.shape[:2], np.float32) if guide.focus is None else guide.focus
        self._round = _is_round(focus, guide.box.shape)
        grid = Grid.over(box, max(1, 0.5 / scale))
        colours, focus = (resize(grid.sample(x, guide.box), shape) for x in (colours, focus))
        photo, known = shrunk(image[inner][..., :-1], ~window.hole[inner], shape, 0.99)
        self._colours = np.where(known[..., None], photo, colours)
        self._hole = ~known
        self._focus = focus.clip(0, 1)
        # Patches come from the known part of the focus, and mostly from near the hole.
        visible = known & (self._focus > min(0.7, 0.9 * self._focus[known].max(initial=0)))
        sources = visible / (depth(known) + 10) ** 2
        asked = (self._focus**4 + 1e-6) * self._hole
        self._foreign = dyeing.foreign_colours(self._colours, asked, sources, RAREST)
        if guide.recoloured is not None:
            insisted = resize(grid.sample(guide.recoloured, guide.box), shape)
            self._foreign = np.maximum(self._foreign, (2 * insisted).clip(0, 1) * self._hole)
        self._label = self._first_label(image)

    def synthesise(self, levels: list[Level], random: Generator, control: Control) -> Synthesis:
        levels, image = [self._labelled(level, 2**number) for number, level in enumerate(levels)], levels[0].image
        symmetries = self._symmetries() if self._round else []
        layout = self._layout(levels[-1], symmetries, control)
        if symmetries:
            levels = [with_copies(x, x.image[..., -2] > LABEL / 2, symmetries, 2**n) for n, x in enumerate(levels)]
        made = synthesise(levels, layout, random, control)
        self._label = made.image[..., -2] / LABEL
        image[made.box.slices] = np.delete(made.image[made.box.slices], -2, 2)
        return Synthesis(image, made.box, None if made.border_error is None else np.delete(made.border_error, -2, 2))

    def finish(self, image: np.ndarray) -> np.ndarray | None:
        """Dye the parts of the hole in `image` whose colour the photo lacks. Return how much of the target that is."""
        if self._foreign.max() < 0.05:
            return None
        dye = dyeing.Dye(self._box, self._colours, self._focus * self._hole, self._foreign, smoothing=6)
        if not self._round:  # a stray patch of background would be a hole in it
            core = (depth(self._focus > 0.5) - 3).clip(0, 1)
            self._label = np.maximum(self._label, Grid.over(self._window.box).sample(core, self._box))
        return dye.apply(image[..., :-1], self._label, self._window)

    def _first_label(self, image: np.ndarray) -> np.ndarray:
        """The focus at full size. Near its outline, a known pixel's own colour says which side it is on."""
        window, known = self._window, ~self._hole
        odds = np.log((self._focus + 0.01) / (1.01 - self._focus))
        odds = Grid.over(window.box).sample(odds, self._box)
        grid = Grid.over(self._box)
        inner = self._box.within(window.box)
        ones = np.ones((1, self._colours.shape[2]))
        gaps = []
        for share in (self._focus, 1 - self._focus):
            side = grid.sample(local_mean(self._colours, share**4 * known, 3), self._box)
            gaps.append(cv2.transform(np.square(image[inner][..., :-1] - side), ones) + 400)
        odds[inner] += (2 * np.log(gaps[1] / gaps[0])).clip(-3.5, 3.5) * ~window.hole[inner]
        return (0.5 + odds / 2).clip(0, 1)

    def _symmetries(self) -> list[Symmetry]:
        """Found in square cells of the guide's box, and returned in pixels of the window."""
        step = max(max(self._box.shape) / 64, 1)
        grid = Grid.over(self._box, step)
        small = self._colours, self._focus, self._hole.astype(np.float32)
        colours, focus, hole = (grid.sample(x, self._box) for x in small)
        first = np.subtract(self._box[:2], self._window.box[:2])[::-1] + (step - 1) / 2
        found = find_symmetries(colours, focus.clip(0, 1), hole > 0.1, bool(self._foreign.max() > 0.5))
        return [Symmetry(turn, step * shift + first - turn @ first) for turn, shift in found]

    def _labelled(self, level: Level, step: int) -> Level:
        """The label shares a byte with the texture."""
        label = LABEL * Grid.over(self._window.box, step).sample(self._label, self._window.box).clip(0, 1)
        matrix = np.insert(level.matrix, -2, (0, 0, 0, TUNING.label_weight / LABEL), 0)
        matrix[-2] *= 1 - TUNING.label_weight / 255
        image = np.dstack([level.image[..., :-1], label, level.image[..., -1]])
        return Level(image, matrix, level.hole, level.unusable)

    def _layout(self, coarsest: Level, symmetries: list[Symmetry], control: Control) -> Layout:
        """Each side of the guide's outline continues its own surroundings."""
        own = lay_out(coarsest, control)
        step = next(2**n for n in range(32) if -(-len(self._window.hole) >> n) == len(own.image))
        grid = Grid.over(self._window.box, step)
        hole = own.tolerance > 0
        label = grid.sample(self._label, self._window.box).clip(0, 1)
        inside, outside = (_continued(own.image, ~hole & (share > 0.9), hole) for share in (label, 1 - label))
        steered = outside + label[..., None] * (inside - outside)
        steered[..., -2] = LABEL * label
        # Where the bridges are on the same side, they know its edges better.
        agreed = np.maximum(1 - 4 * np.abs(own.image[..., -2] / LABEL - label), ~hole)
        image = steered + agreed[..., None] * (own.image - steered)
        foreign = grid.sample(self._foreign, self._box).clip(0, 1) * hole
        if foreign.any() and symmetries:
            seeding.from_symmetries(image, hole, label, foreign, symmetries, step)
        elif foreign.any():
            seeding.from_commonest_texture(image, hole, label, foreign)
        return Layout(image, np.maximum(own.tolerance, TUNING.steered_tolerance) * hole, hold_label=TUNING.hold_label)


def _continued(image: np.ndarray, known: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """Spread the `known` pixels over the hole, leaving out their rim, whose colours are mixed."""
    if not known.any():
        return image.copy()
    inward = depth(known | hole)
    known = known & (inward > min(2, inward[known].max() / 2))
    continued = spread(image, known)
    continued[..., -1] = np.maximum(continued[..., -1], np.median(image[known, -1]))
    return continued


def _is_round(focus: np.ndarray, shape: tuple[int, int]) -> bool:
    """Whether it has much the same outline when it is turned, as a flower has. `shape` is its true one."""
    solid = resize(focus, tuple(np.ceil(np.multiply(shape, 64 / max(shape))).astype(int))) > 0.5
    if solid.all() or solid.sum() < 16:
        return False
    narrow, wide = np.linalg.eigvalsh(np.cov(np.nonzero(solid)))
    return bool(wide < narrow * TUNING.most_oblong**2)
