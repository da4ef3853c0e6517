"""Does a caption help to complete the flower or bird that a hole cuts into?

    python benchmarks/completion.py VALIDATION [WEIGHTS]

VALIDATION is laid out as for `daftgan train`, with flowers/ and birds/. Photos are filled at 256 px.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from common import row
from judge import distance, features

from daftgan_core import Inpainter, InputError
from daftgan_core.imaging.filters import resize
from daftgan_core.imaging.geometry import Box
from daftgan_core.inference.control import Control
from daftgan_core.training import masks
from daftgan_core.training.corpus import list_photos

SIDE = 256
EACH = 16


def square(side, play, random):
    hole = np.zeros((SIDE, SIDE), bool)
    hole[Box(0, 0, side, side).moved(*(SIDE - side) // 2 + random.integers(-play, play + 1, 2)).slices] = True
    return hole


def main(validation, weights=None):
    inpainter = Inpainter(weights)
    random = np.random.default_rng(0)
    figures = defaultdict(list)
    entries = sorted(list_photos(Path(validation)), key=lambda entry: entry.path)
    for kind in ("flowers", "birds"):
        chosen = [entry for entry in entries if entry.group == kind and entry.captions][:EACH]
        for entry, other in zip(chosen, chosen[1:] + chosen[:1], strict=True):
            whole = entry.read()
            photo = resize(
                whole[Box.of(whole).squared(min(whole.shape[:2]) / max(whole.shape[:2]) - 1e-9).slices], (SIDE, SIDE)
            )
            truth = features(photo)
            holes = {
                "96 px": square(96, 36, random),
                "144 px": square(144, 12, random),
                "strokes": masks.irregular(SIDE, random),
            }
            for name, hole in holes.items():
                try:
                    prompts = entry.captions[0], "", other.captions[0]
                    fills = [
                        inpainter.fill(photo, hole, text, control=Control(notify=lambda _: None)) for text in prompts
                    ]
                except InputError:  # a caption that names what the model cannot draw
                    continue
                figures[name].append([distance(truth, filled, hole) for filled in fills])
    for name, values in figures.items():
        row(
            f"{name}, {len(values)} photos: own caption, none, another's",
            ", ".join(f"{x:.3f}" for x in np.mean(values, 0)),
        )


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
