"""Taking one variant's windows through the last stages, in an order that keeps the threads busy."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from daftgan_core.detail.stage import add_detail
from daftgan_core.engines.interface import Drawing
from daftgan_core.fill import atlas
from daftgan_core.fill.blend import blend
from daftgan_core.imaging.patch import Patch
from daftgan_core.imaging.window import Window
from daftgan_core.structure.stage import Structure
from daftgan_core.tasks import Control

SMALL_WINDOW = 400**2
"""Windows up to this area are filled side by side, and larger ones in turn on all threads."""
AT_ONCE = 16
"""Progress is reported between such lots, so always from the caller's thread."""


def finish(
    windows: Sequence[Window],
    structures: dict[int, Structure],
    drawings: Sequence[Drawing],
    seed: int,
    control: Control,
) -> list[Patch]:
    """Thin holes come first. Each thick one continues from what is filled by then."""
    patches = list[Patch]()

    def detailed(window: Window, drawing: Drawing, number: int, control: Control) -> Patch:
        if not window.remaining.any():
            return Patch(window.target, window.pixels[window.target.within(window.box)].copy(), window.coverage)
        random = np.random.default_rng([seed, number])
        return blend(window, add_detail(window, drawing, seed, random, control.part(0.1, 0.95)), control)

    def fill_window(number: int, control: Control) -> list[Patch]:
        window = windows[number] if windows[number].thin else _after(windows[number], patches)
        if number in structures:
            window = structures[number].lay_in(window, seed, control)
        return [detailed(window.cropped(window.nearby), drawings[number], number, control)]

    def fill_atlas(each: atlas.Atlas, number: int, control: Control) -> list[Patch]:
        return each.separated(detailed(each.joined(), None, len(windows) + number, control))

    plain = {n: window for n, window in enumerate(windows) if window.thin and not drawings[n]}
    thin = [(each.area, partial(fill_atlas, each, n)) for n, each in enumerate(atlas.packed(plain.values()))]
    lots = [thin[start : start + AT_ONCE] for start in range(0, len(thin), AT_ONCE)]
    for numbers in _apart({n: window for n, window in enumerate(windows) if n not in plain}):
        lots.append([(windows[n].nearby.area, partial(fill_window, n)) for n in numbers])
    total = sum(area for lot in lots for area, _ in lot)
    done = 0
    for lot in filter(None, lots):
        start = done
        done = done + sum(area for area, _ in lot)
        each = control.part(start / total, done / total) if len(lot) == 1 else control.alone()
        made = control.map(operator.call, [partial(job, each) for _, job in lot])
        patches += [patch for some in made for patch in some]
        control.reached(done / total)
    return patches


def _apart(windows: dict[int, Window]) -> Iterator[list[int]]:
    """Yield the windows' numbers in lots that can be filled side by side: small, and with holes that do not touch."""
    lot = list[int]()
    for number, window in windows.items():
        large = any(windows[n].nearby.area > SMALL_WINDOW for n in [number, *lot[:1]])
        if large or len(lot) == AT_ONCE or any((window.target.grown(8) & windows[n].target).area for n in lot):
            yield lot
            lot = []
        lot.append(number)
    yield lot


def _after(window: Window, earlier: Sequence[Patch]) -> Window:
    """Treat what `earlier` patches filled as known."""
    overlapping = [patch for patch in earlier if (patch.box & window.box).area]
    if not overlapping:
        return window
    pixels, hole = window.pixels.copy(), window.hole.copy()
    for patch in overlapping:
        shared = patch.box & window.box
        here, there = shared.within(window.box), shared.within(patch.box)
        filled = patch.coverage[there] > 0
        pixels[here][filled] = patch.pixels[there][filled]
        hole[here][filled] = False
    return replace(window, pixels=pixels, hole=hole)
