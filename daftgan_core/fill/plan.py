"""One look at a window, and the steps that follow from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from daftgan_core.detail.flat_art import FlatArt, as_flat_art
from daftgan_core.detail.patch_search import PatchSearch
from daftgan_core.engines.backdrop import Backdrop
from daftgan_core.engines.given import GivenPicture
from daftgan_core.engines.interface import Draw, Engine, Painter
from daftgan_core.fill.request import Request
from daftgan_core.fill.scene import Scene
from daftgan_core.fill.windows import LookFurther
from daftgan_core.imaging.colour import to_unit
from daftgan_core.imaging.step import Step
from daftgan_core.imaging.window import Shape, Window
from daftgan_core.structure.alignment import AlignedShot
from daftgan_core.structure.other_shots import OtherShots
from daftgan_core.structure.paper import Paper, is_print
from daftgan_core.structure.step import Structure
from daftgan_core.structure.straightness import Straightness, straightness
from daftgan_core.structure.tiling import Tiling, has_few_tones
from daftgan_core.structure.tuning import TUNING

MOST_DRAWN = 8
"""Past this many windows, a removal's specks and wires are left to the patch search, which does as well on them."""
MOST_HIDDEN = 0.3
"""With more of the window hidden than this, too little shows to tell where an edge goes."""
BRIGHTEST = 4
"""Floats that average more than this are measurements, such as heights, in which any slope passes for an edge."""


class Surroundings(StrEnum):
    TEXTURE = "texture"
    STRAIGHT_EDGES = "straight edges"
    PRINT = "print"
    FLAT_ART = "flat art"
    IGNORED = "ignored"
    """A prompt, a guide or another shot says what to put in the hole."""


@dataclass(frozen=True)
class Plan:
    shape: Shape
    surroundings: Surroundings
    steps: Sequence[Step]
    by_model: bool = False

    @property
    def names(self) -> list[str]:
        return [step.name for step in self.steps]


def painter_for(engine: Engine, request: Request, scene: Scene) -> Painter | None:
    if scene.options.guide is not None:
        return GivenPicture(scene.options.guide, scene.canvas)
    if request.backdrop:
        return Backdrop(request.backdrop)
    return engine if request.text or (engine.removes and not scene.options.other_shots) else None


@dataclass(frozen=True)
class Planner:
    """What the plans of a scene's windows have in common."""

    scene: Scene
    engine: Engine
    request: Request
    seeds: Sequence[int]
    shots: Sequence[AlignedShot]
    window_count: int

    def plan(self, window: Window, number: int) -> Plan:
        """`number` tells the window from the others, so that several holes do not get twins."""
        shape = window.shape
        painter = painter_for(self.engine, self.request, self.scene)
        draw = [Draw(painter, self.request.text, self.seeds, number)] if painter else []
        if self.shots:
            return Plan(shape, Surroundings.IGNORED, [OtherShots(self.shots), PatchSearch(shape, number)])
        if self.request.text or painter not in (None, self.engine):
            return Plan(shape, Surroundings.IGNORED, [*draw, PatchSearch(shape, number)], painter is self.engine)

        near = window.cropped(window.nearby)
        sample = to_unit(near.sample(20))
        art = as_flat_art(near, sample)
        is_deep = shape is not Shape.THIN and near.thickness >= TUNING.least_depth
        straight = straightness(near) if is_deep else Straightness(0, 0)
        is_built = straight.around > TUNING.least_straightness
        surroundings = _surroundings(is_print(near, sample), art, is_built)
        crowded = shape is Shape.THIN and self.window_count > MOST_DRAWN
        if surroundings in (Surroundings.PRINT, Surroundings.FLAT_ART) or crowded:
            draw = []
        # In an open hole a piece has nothing on its far side to answer to, and could bring in anything.
        repeats = is_deep and shape is Shape.ENCLOSED and (is_built or art is not None)
        # Among grown things edges wander, and a model draws them better anywhere.
        is_sure = straight.trust > TUNING.least_trust and near.hole.mean() < MOST_HIDDEN
        edges = bool(is_sure and np.abs(sample).mean() < BRIGHTEST) and window.source is None and not draw

        steps = list[Step]()
        if repeats:
            steps.append(LookFurther(self.scene, round(TUNING.margin * near.thickness)))
        if surroundings is Surroundings.PRINT:
            steps.append(Paper())
        elif has_few_tones(sample):
            steps.append(Tiling())
        if edges or repeats:
            steps.append(Structure(edges, repeats, straight, art, only_sure=bool(draw)))
        return Plan(shape, surroundings, [*steps, *draw, PatchSearch(shape, number, art)], bool(draw))


def _surroundings(printed: bool, art: FlatArt | None, is_built: bool) -> Surroundings:
    if printed:
        return Surroundings.PRINT
    if art:
        return Surroundings.FLAT_ART
    return Surroundings.STRAIGHT_EDGES if is_built else Surroundings.TEXTURE
