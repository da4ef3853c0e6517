"""The order that windows are filled in: large ones in turn on all threads, and specks side by side."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from daftgan_core.imaging.patch import Patch
from daftgan_core.inference.blend import fill_window
from daftgan_core.inference.control import Control
from daftgan_core.inference.detail import wants_guide
from daftgan_core.inference.guide import Guides
from daftgan_core.inference.windows import Window

SPECK_AREA = 160**2
SPECKS_AT_ONCE = 32
"""Progress is reported between such lots, so always from the caller's thread."""


def fill_windows(
    windows: Sequence[Window], guides: Callable[[int], Guides], prompted: bool, seed: int, control: Control
) -> list[Patch]:
    """Return a patch for each window. `guides` takes a window's number, and is never called twice at once."""
    pieces, total, done = Counter(w.group for w in windows), sum(w.box.area for w in windows), 0
    specks = [
        number
        for number, window in enumerate(windows)
        if not prompted and pieces[window.group] == 1 and window.box.area <= SPECK_AREA and not wants_guide(window)
    ]
    patches, groups = dict[int, Patch](), defaultdict[int, list[Patch]](list)
    for number in sorted(set(range(len(windows))).difference(specks)):
        window, random = windows[number], np.random.default_rng([seed, number])
        part = control.part(done / total, (done := done + window.box.area) / total)
        with control.meanwhile(partial(guides, number)) as ready:
            patches[number] = fill_window(_after(window, groups[window.group]), ready, random, part)
        groups[window.group].append(patches[number])

    def speck(number: int) -> Patch:
        random = np.random.default_rng([seed, number])
        return fill_window(windows[number], lambda: Guides(None, None), random, control.alone())

    for start in range(0, len(specks), SPECKS_AT_ONCE):
        lot = specks[start : start + SPECKS_AT_ONCE]
        patches.update(zip(lot, control.map(speck, lot), strict=True))
        control.reached((done := done + sum(windows[number].box.area for number in lot)) / total)
    return [patches[number] for number in range(len(windows))]


def _after(window: Window, earlier: list[Patch]) -> Window:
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
