"""Is a subject the colour that its prompt names? Every colour, for flowers and for birds.

    python benchmarks/prompted_colours.py [WEIGHTS]

Each is drawn with ten seeds on a plain backdrop, and judged by the rule in corpus/colours.py.
"""

import sys
from pathlib import Path

import numpy as np
from common import disc, row

from daftgan_core import Inpainter

COLOURS = "red orange yellow green blue purple pink white grey brown black".split()
BACKDROP = (0, 255, 255)
SEEDS = 10


def main(weights=None):
    sys.path.insert(0, str(Path(__file__).parents[1] / "corpus"))
    from colours import confirmed

    inpainter = Inpainter(weights)
    photo = np.full((256, 256, 3), BACKDROP, np.uint8)
    hole = disc(photo.shape, 128, 128, 29_000)

    def passes(colour, kind, seed):
        filled = inpainter.fill(photo, hole, f"{colour} {kind}", seed)
        return confirmed(COLOURS, filled[np.abs(filled.astype(int) - photo).max(2) > 80]) == colour

    for kind in ("flower", "bird"):
        shares = {colour: np.mean([passes(colour, kind, seed) for seed in range(SEEDS)]) for colour in COLOURS}
        each = ", ".join(f"{colour} {share:.0%}" for colour, share in shares.items())
        row(kind, f"{np.mean(list(shares.values())):.0%}: {each}")


if __name__ == "__main__":
    if len(sys.argv) > 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
