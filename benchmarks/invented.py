"""How often an empty prompt seems to give a flower or a bird, over many more scenes than prompts.py fills.

    python benchmarks/invented.py QUALITY VAL

The judge and the hole are prompts.py's. Each scene is filled once, but for the last 40, which the judge learns from.
"""

import sys
from pathlib import Path

from common import row

from daftgan_core import Inpainter


def main(quality, val):
    sys.path.insert(0, quality)
    import prompts

    inpainter, judge = Inpainter(), prompts.kind_judge(Path(val))
    scenes = [prompts.square(path) for path in sorted((Path(val) / "scenes").iterdir())[:-40]]
    fills = [inpainter.fill(scene, prompts.DISC, seed=seed) for seed, scene in enumerate(scenes)]
    for name, pictures in (("filled", fills), ("untouched", scenes)):
        count = sum(judge(picture) in ("flower", "bird") for picture in pictures)
        row(f"{name} scenes with a flower or a bird", f"{count} of {len(pictures)}, {count / len(pictures):.1%}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
