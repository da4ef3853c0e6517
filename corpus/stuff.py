"""Sheets of scene stuff, cut from the scenes as stuff.tsv lists them, in tenths of the photo.

The list is model-labelled: a classifier on ResNet-18's features proposed the crops, and a vision-language model kept
and captioned the pure ones.
"""

import csv
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from clones import Clones

from daftgan_core import Inpainter
from daftgan_core.imaging.filters import resize

SIDE = 288
MOST_ENLARGEMENT = 2
SHAPED = ("sky", "clouds", "road")
"""These are stretched to a sheet. A small crop of anything else is grown by patches, which keeps it sharp."""
ALSO = {
    "clouds": ["cloud", "cloudy sky"],
    "grass": ["lawn"],
    "water": ["sea", "lake"],
    "sand": ["desert", "beach"],
    "trees": ["tree", "forest"],
    "rock": ["rocks", "stone"],
    "road": ["asphalt", "street"],
}


def sheets(clones: Clones) -> Iterator[tuple[str, np.ndarray, list[str]]]:
    """Yield each sheet's name, pixels and captions."""
    inpainter = Inpainter()
    with Path(__file__).with_name("stuff.tsv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    for row in rows:
        rgb = cv2.imdecode(np.frombuffer(clones.read(row["photo"]), np.uint8), cv2.IMREAD_COLOR_RGB)
        start, size = (np.array([int(row[a]), int(row[b])]) / 10 for a, b in (("top", "left"), ("height", "width")))
        # The rim is left out, as that is where something else creeps in.
        kind = row["caption"].split()[-1]
        rim = 0.07 if kind in SHAPED else 0.18
        (top, left), (bottom, right) = (((start + at * size) * rgb.shape[:2]).astype(int) for at in (rim, 1 - rim))
        part = rgb[top:bottom, left:right]
        scale = min(SIDE / min(part.shape[:2]), MOST_ENLARGEMENT)
        shape = [SIDE if kind in SHAPED else min(SIDE, round(side * scale)) for side in part.shape[:2]]
        margins = [((SIDE - side) // 2, (SIDE - side + 1) // 2) for side in shape]
        sheet = np.pad(resize(part, shape, cv2.INTER_CUBIC), [*margins, (0, 0)])
        if (missing := np.pad(np.zeros(shape, bool), margins, constant_values=True)).any():
            sheet = inpainter.fill(sheet, missing)
        yield f"{kind}-{row['photo']}", sheet, [kind, kind, kind, row["caption"], row["caption"], *ALSO.get(kind, [])]
