"""The one path from a mask to filled pixels: request, windows, engine, structure, detail, blend."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from daftgan_core.engines.backdrop import Backdrop
from daftgan_core.engines.given import GivenPicture
from daftgan_core.engines.interface import Drawing, Engine, Painter
from daftgan_core.errors import InputError
from daftgan_core.fill.finishing import finish
from daftgan_core.fill.fringe import with_fringes
from daftgan_core.fill.options import Options
from daftgan_core.fill.request import Request, read_request
from daftgan_core.fill.result import FillResult
from daftgan_core.fill.windows import cut_windows, widened
from daftgan_core.fill.wrapping import Rolled, fill_around
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.masks import feathered
from daftgan_core.imaging.patch import Patch
from daftgan_core.imaging.photo import Photo, Readable
from daftgan_core.imaging.window import Window
from daftgan_core.limits import MOST_SEED
from daftgan_core.structure.second_photo import SecondPhoto
from daftgan_core.structure.stage import Structure, simplified, wanted_margin
from daftgan_core.tasks import Control

MOST_DRAWN = 8
"""Past this many windows, a removal's specks and wires are left to the patch search, which does as well on them."""


def fill(
    engine: Engine,
    photo: Readable,
    hole: np.ndarray,
    prompt: str,
    seeds: Sequence[int],
    options: Options,
    control: Control,
) -> Iterator[FillResult]:
    """Yield the result for each seed, as soon as it is ready.

    `hole` is boolean, or a uint8 coverage.
    """
    seeds = [operator.index(seed) for seed in seeds]
    if not all(0 <= seed <= MOST_SEED for seed in seeds):
        raise InputError(f"a seed must be from 0 to {MOST_SEED}")
    request = read_request(prompt, engine)
    if (options.source_photo is not None) + (options.guide is not None) + bool(request.text or request.backdrop) > 1:
        raise InputError("a prompt, a guide and a source photo each say what to put there: give only one")
    notices = list[str]()
    tell = control.notify

    def notify(text: str) -> None:
        notices.append(text)
        tell(text)

    control = replace(control, notify=notify)
    by_model = _painter(engine, request, options, Box.of(hole)) is engine
    for warning in request.warnings:
        control.notify(warning)
    if not options.wrap:
        for patches in _variants(engine, photo, hole, request, seeds, options, control):
            yield FillResult(Box.of(hole), patches, tuple(notices), by_model)
        return

    def fill_rolled(seed: int, control: Control, view: Rolled, rolled: np.ndarray) -> list[Patch]:
        source = None if options.source is None else np.roll(options.source, view.shift, (0, 1))
        guide, other = (x and _rolled(x, view) for x in (options.guide, options.source_photo))
        chosen = replace(options, source=source, guide=guide, source_photo=other)
        return next(_variants(engine, view, rolled, request, [seed], chosen, control))

    for index, seed in enumerate(seeds):
        variant = control.part(index / len(seeds), (index + 1) / len(seeds))
        patches = fill_around(photo, hole, options.wrap != "horizontal", partial(fill_rolled, seed, variant))
        yield FillResult(Box.of(hole), patches, tuple(notices), by_model)


def _rolled(picture: Photo, view: Rolled) -> Photo:
    """A `picture` of the whole canvas, at any size."""
    shift = np.rint(np.multiply(view.shift, picture.box.shape) / view.canvas.shape).astype(int)
    return Photo(np.roll(picture.pixels, tuple(shift), (0, 1)), picture.space)


def _variants(
    engine: Engine,
    photo: Readable,
    hole: np.ndarray,
    request: Request,
    seeds: list[int],
    options: Options,
    control: Control,
) -> Iterator[list[Patch]]:
    painter = _painter(engine, request, options, Box.of(hole))
    hole, windows = _windows(photo, hole, painter.reach if painter else 0, bool(request.text), options)
    crowded = painter is engine and not request.text and len(windows) > MOST_DRAWN

    def draw(seeds: list[int], control: Control) -> list[Sequence[Drawing]]:
        """Each window takes the next seed, or several holes would get twins."""
        return [
            painter.draw(window, request.text, [seed + n for seed in seeds], control.part(n / count, (n + 1) / count))
            if painter and not (crowded and window.thin)
            else [None] * len(seeds)
            for n, window in enumerate(windows)
        ]

    slow = bool(painter and painter.slow)
    count = len(windows)
    together = [] if slow else draw(seeds, control.alone())
    structures = dict[int, Structure]()
    if options.source_photo:
        second = SecondPhoto(photo, hole, options.source_photo)
        windows = [second.lay_in(window, control) for window in windows]
    elif not painter:
        windows = list(map(simplified, windows))
        for number, margin in enumerate(list(map(wanted_margin, windows))):
            if margin:
                windows[number] = simplified(widened(windows[number], margin, photo, hole, options.source))
                structures[number] = Structure(windows[number], control)
    for index, seed in enumerate(seeds):
        variant = control.part(index / len(seeds), (index + 1) / len(seeds))
        drawings = [each[0] for each in draw([seed], variant.part(0, 0.8))] if slow else [x[index] for x in together]
        patches = finish(windows, structures, drawings, seed, variant.part(0.8 * slow, 1))
        variant.reached(1)
        yield patches


def _windows(
    photo: Readable, hole: np.ndarray, reach: float, prompted: bool, options: Options
) -> tuple[np.ndarray, list[Window]]:
    """Return the hole as it is to be filled, and its windows."""
    cut = partial(cut_windows, photo, reach=reach, prompted=prompted, source=options.source)
    if options.grow == "auto":
        wider = with_fringes(hole, windows := cut(hole, erase=False))
        if wider is hole and not options.feather:
            for window in windows:
                window.erase()
            return hole, windows
        hole = wider
        del windows
    if options.widening or options.feather:
        hole = feathered(hole, options.widening, options.feather)
    return hole, cut(hole)


def _painter(engine: Engine, request: Request, options: Options, canvas: Box) -> Painter | None:
    if options.guide is not None:
        return GivenPicture(options.guide, canvas)
    if request.backdrop:
        return Backdrop(request.backdrop)
    return engine if request.text or (engine.removes and not options.source_photo) else None
