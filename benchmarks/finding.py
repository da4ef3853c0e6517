"""Finding people, and tracing wires from one click each.

python benchmarks/finding.py CASES
"""

import sys
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from common import cases, hardware, row, timed

from daftgan_core import Inpainter
from daftgan_core.imaging.filters import resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.inference.control import Control
from daftgan_core.selection.finder import wire_at
from daftgan_core.selection.things.found import mask_of


def wires(folder):
    random = np.random.default_rng(0)
    figures = []
    for name, photo, truth in cases(folder):
        cables = cv2.imread(str(folder / "cables" / f"{name}.png"), cv2.IMREAD_GRAYSCALE)
        found = []
        for number in np.unique(cables[truth]):
            pixels = np.argwhere(cables == number)
            y, x = pixels[int(len(pixels) * random.uniform(0.2, 0.8))]
            found += filter(None, [wire_at(photo, Box.of(photo), (x + 0.5, y + 0.5), 6, Control())])
        mask = mask_of(found, Box.of(photo))
        figures.append((mask[truth].mean(), mask.sum() / truth.sum()))
        print(f"{name}: {figures[-1][0]:.0%} covered, {figures[-1][1]:.1f} times the area", file=sys.stderr)
    covered, area = np.mean(figures, 0)
    row(
        "wires: covered, and the mask's area", f"{covered:.0%}, {area:.1f} x", "85%, 4 x", covered >= 0.85 and area <= 4
    )


def people(folder):
    find = partial(Inpainter(download=True).find, words="people")
    figures = []
    photos = list(cases(folder))
    for _, photo, truth in photos:
        mask = find(photo, control=Control(notify=lambda _: None))
        figures.append((mask[truth].mean(), (mask & truth).sum() / max(mask.sum(), 1)))
    covered, exact = np.mean(figures, 0)
    figure = f"{covered:.0%}, {exact:.0%}"
    row(
        f"{len(photos)} photos: people covered, and the mask that is people",
        figure,
        "90%, 50%",
        covered >= 0.9 and exact >= 0.5,
    )
    seconds = [timed(partial(find, resize(photo, (2_736, 3_648))), 1)[0] for _, photo, _ in photos[:5]]
    row("five of them enlarged to 10 MP", f"{min(seconds):.0f} to {max(seconds):.0f} s", "20 s", max(seconds) <= 20)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print(hardware())
    wires(Path(sys.argv[1], "wires"))
    people(Path(sys.argv[1], "people"))
