"""The one path from a mask to filled pixels: request, windows, engine, detail, blend."""

import operator
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from daftgan_core.detail.stage import add_detail
from daftgan_core.engines.backdrop import Backdrop
from daftgan_core.engines.given import GivenPicture
from daftgan_core.engines.interface import Drawing, Engine, Painter
from daftgan_core.errors import InputError
from daftgan_core.fill.blend import blend
from daftgan_core.fill.request import Request, read_request
from daftgan_core.fill.windows import cut_windows
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.patch import Patch
from daftgan_core.imaging.photo import Photo, Readable
from daftgan_core.imaging.window import Window
from daftgan_core.limits import MOST_SEED
from daftgan_core.tasks import Control

SPECK_AREA = 160**2
SPECKS_AT_ONCE = 32
"""Progress is reported between such lots, so always from the caller's thread."""


@dataclass(frozen=True)
class Options:
    grow: float = 0
    feather: float = 0
    source: np.ndarray | None = None
    """Where texture may be taken from, if not everywhere."""
    guide: Photo | None = None
    """A picture of the whole result, at any size."""


def fill(
    engine: Engine,
    photo: Readable,
    hole: np.ndarray,
    prompt: str,
    seeds: Sequence[int],
    options: Options,
    control: Control,
) -> Iterator[list[Patch]]:
    """Yield one patch a window for each seed, as soon as that variant is ready.

    `hole` is boolean, or a uint8 coverage.
    """
    seeds = [operator.index(seed) for seed in seeds]
    if not all(0 <= seed <= MOST_SEED for seed in seeds):
        raise InputError(f"a seed must be from 0 to {MOST_SEED}")
    request = read_request(prompt, engine)
    painter = _painter(engine, request, options.guide, Box.of(hole))
    reach = painter.reach if painter else 0
    windows = cut_windows(photo, hole, reach=reach, grow=options.grow, feather=options.feather, source=options.source)
    for warning in request.warnings:
        control.notify(warning)
    # Each window takes the next seed, or several holes would get twins.
    drawings = [
        painter.draw(window, request.text, [seed + number for seed in seeds], control.alone())
        if painter
        else [None] * len(seeds)
        for number, window in enumerate(windows)
    ]
    for index, seed in enumerate(seeds):
        variant = control.part(index / len(seeds), (index + 1) / len(seeds))
        patches = _finish(windows, [each[index] for each in drawings], seed, variant)
        variant.reached(1)
        yield patches


def _painter(engine: Engine, request: Request, guide: Photo | None, canvas: Box) -> Painter | None:
    """Removal needs none: the patch search does as well alone."""
    if guide is not None and (request.text or request.backdrop):
        raise InputError("a guide already shows what to put there: give it or a prompt, not both")
    if guide is not None:
        return GivenPicture(guide, canvas)
    if request.backdrop:
        return Backdrop(request.backdrop)
    return engine if request.text else None


def _finish(windows: Sequence[Window], drawings: Sequence[Drawing], seed: int, control: Control) -> list[Patch]:
    """Detail and blend: large windows in turn on all threads, and specks side by side."""

    def finish(control: Control, earlier: Sequence[Patch], number: int) -> Patch:
        window = _after(windows[number].cropped(windows[number].nearby), earlier)
        detail = add_detail(window, drawings[number], np.random.default_rng([seed, number]), control.part(0.1, 0.95))
        return blend(window, detail, control)

    pieces, areas = Counter(window.group for window in windows), [window.nearby.area for window in windows]
    specks = [n for n, window in enumerate(windows) if pieces[window.group] == 1 and areas[n] <= SPECK_AREA]
    patches, groups = dict[int, Patch](), defaultdict[int, list[Patch]](list)
    total, done = sum(areas), 0
    for number in sorted(set(range(len(windows))).difference(specks)):
        earlier = groups[windows[number].group]
        patches[number] = finish(control.part(done / total, (done + areas[number]) / total), earlier, number)
        earlier.append(patches[number])
        done += areas[number]
    for start in range(0, len(specks), SPECKS_AT_ONCE):
        lot = specks[start : start + SPECKS_AT_ONCE]
        patches.update(zip(lot, control.map(partial(finish, control.alone(), ()), lot), strict=True))
        done += sum(areas[number] for number in lot)
        control.reached(done / total)
    return [patches[number] for number in range(len(windows))]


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
        pixels[here][filled], hole[here][filled] = patch.pixels[there][filled], False
    return replace(window, pixels=pixels, hole=hole)
