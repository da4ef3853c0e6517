"""The one path from a mask to filled pixels: views, windows, plans, steps, result."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from daftgan_core.detail.patch_search import PatchSearch
from daftgan_core.engines.interface import Engine
from daftgan_core.errors import InputError
from daftgan_core.fill import atlas, schedule
from daftgan_core.fill.options import Options
from daftgan_core.fill.plan import Planner, painter_for
from daftgan_core.fill.request import Request, read_request
from daftgan_core.fill.result import FillResult
from daftgan_core.fill.scene import Scene
from daftgan_core.fill.views import views_of
from daftgan_core.fill.windows import hole_and_windows
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.matting import with_soft_edge
from daftgan_core.imaging.patch import Patch
from daftgan_core.imaging.photo import Readable
from daftgan_core.imaging.window import Shape
from daftgan_core.inference.control import Control
from daftgan_core.limits import MOST_SEED
from daftgan_core.recolouring.recolour import Recolouring, is_blank
from daftgan_core.structure.alignment import aligned

SMALL_WINDOW = 400**2
"""Windows up to this area are filled side by side, and larger ones in turn on all threads."""
APART = 4
"""Holes are filled side by side only with this many pixels around each."""
SLOW_STEP = 8
"""A slow step takes this many times the progress of another."""


def fill(
    engine: Engine,
    photo: Readable,
    hole: np.ndarray,
    prompt: str,
    seeds: Sequence[int],
    options: Options,
    control: Control,
) -> Iterator[FillResult]:
    """Yield the result for each seed, as soon as it is ready. `hole` is boolean, or a uint8 coverage."""
    seeds = [operator.index(seed) for seed in seeds]
    if not all(0 <= seed <= MOST_SEED for seed in seeds):
        raise InputError(f"a seed must be from 0 to {MOST_SEED}")
    request = read_request(prompt, engine)
    is_prompted = bool(request.text or request.backdrop or request.colour)
    if is_prompted + bool(options.other_shots) + (options.guide is not None) > 1:
        raise InputError("a prompt, a guide and a source photo each say what to put there: give only one")
    notices = list[str]()
    control = replace(control, notify=partial(_notify_once, notices, control))
    for warning in request.warnings:
        control.notify(warning)

    if request.colour and is_blank(photo, hole):
        request = read_request(prompt, engine, blank=True)
    if request.colour:  # it starts from the painted pixels, so it has no windows to erase and no plan
        recolouring = Recolouring(photo, options.widened(hole), options.keep, options.grow == "auto")
        for index, seed in enumerate(seeds):
            variant = control.part(index / len(seeds), (index + 1) / len(seeds))
            yield FillResult(Box.of(hole), recolouring.patches(request.colour, seed, variant), tuple(notices))
        return

    first, *others = views_of(Scene(photo, hole, options))
    filling = Filling(first.scene([]), engine, request, seeds, control)
    by_model = any(plan.by_model for plan in filling.plans)
    for index, seed in enumerate(seeds):
        variant = control.part(index / len(seeds), (index + 1) / len(seeds))
        patches = first.undone(filling.given, filling.variant(seed, variant))
        for view in others:
            rest = Filling(view.scene(patches), engine, request, [seed], variant)
            patches += view.undone(rest.given, rest.variant(seed, variant.part(1, 1)))
        yield FillResult(Box.of(hole), patches, tuple(notices), by_model)


def _notify_once(notices: list[str], control: Control, text: str) -> None:
    if text not in notices:
        notices.append(text)
        control.notify(text)


class Filling:
    """A scene's windows and their plans, with all done that the variants share."""

    def __init__(self, scene: Scene, engine: Engine, request: Request, seeds: Sequence[int], control: Control) -> None:
        self.given = scene
        painter = painter_for(engine, request, scene)
        self._scene, self._windows = hole_and_windows(scene, painter.reach if painter else 0, bool(request.text))
        shots = aligned(scene.options.other_shots, scene.photo, self._scene.hole, control)
        planner = Planner(self._scene, engine, request, seeds, shots, len(self._windows))
        self.plans = [planner.plan(window, number) for number, window in enumerate(self._windows)]
        for number, plan in enumerate(self.plans):
            for step in plan.steps:
                if self._windows[number].remaining.any():
                    self._windows[number] = step.prepare(self._windows[number], control.part(0, 0))

    def variant(self, seed: int, control: Control) -> list[Patch]:
        """Thin holes come first. Each thick one continues from what is filled by then."""
        patches = list[Patch]()
        thin = {number for number, plan in enumerate(self.plans) if plan.shape is Shape.THIN}
        small = {n: self._windows[n].nearby.shape for n in sorted(thin) if self._can_be_packed(n)}
        tasks = [
            schedule.Task(partial(self._fill_atlas, places, seed), sum(place.area for place in places.values()))
            for places in schedule.packed(small, atlas.SHEET)
        ]
        for number, window in enumerate(self._windows):
            if number not in small:
                run = partial(self._fill_window, number, [] if number in thin else patches, seed)
                place = None if number in thin else window.target.grown(APART)
                slow = any(step.slow for step in self.plans[number].steps)
                large = number not in thin and window.nearby.area > SMALL_WINDOW
                tasks.append(schedule.Task(run, window.nearby.area, place, slow or large))
        for made in schedule.run(tasks, control):
            patches += made
        if (keep := self._scene.options.keep) is not None:
            patches = [with_soft_edge(patch, self._scene.photo, keep, self._scene.hole) for patch in patches]
        control.reached(1)
        return patches

    def _can_be_packed(self, number: int) -> bool:
        return self.plans[number].steps == [PatchSearch(Shape.THIN, number)] and atlas.fits(self._windows[number])

    def _fill_window(self, number: int, earlier: Sequence[Patch], seed: int, control: Control) -> list[Patch]:
        window = self._windows[number].after(earlier)
        steps = self.plans[number].steps
        marks = np.cumsum([0, *(SLOW_STEP if step.slow else 1 for step in steps)])
        for step, start, end in zip(steps, marks[:-1] / marks[-1], marks[1:] / marks[-1], strict=True):
            if window.remaining.any():
                window = step.apply(window, seed, control.part(float(start), float(end)))
        return [Patch(window.target, window.cropped(window.target).pixels, window.coverage)]

    def _fill_atlas(self, places: dict[int, Box], seed: int, control: Control) -> list[Patch]:
        windows = [self._windows[number].cropped(self._windows[number].nearby) for number in places]
        filled = PatchSearch(Shape.THIN, min(places)).apply(atlas.joined(windows, list(places.values())), seed, control)
        return [
            Patch(window.target, filled.pixels[place.slices][window.inner.slices].copy(), window.coverage)
            for window, place in zip(windows, places.values(), strict=True)
        ]
