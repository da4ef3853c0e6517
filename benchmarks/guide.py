"""How much of a perfect guide the detail stage keeps.

    python benchmarks/guide.py QUALITY

QUALITY is as for removal.py. The guide is the true photo at a quarter of its size.
"""

import sys
import tempfile
from pathlib import Path

import cv2
from common import cases, row

from daftgan_core import Inpainter
from daftgan_core.imaging.filters import resize


def main(quality):
    sys.path.insert(0, quality)
    import score

    inpainter, judge, built = Inpainter(), score.load_model(), Path(quality) / "built"
    for kind in ("none", "the true photo at a quarter of its size"):
        with tempfile.TemporaryDirectory() as folder:
            for name, photo, hole in cases(built):
                guide = None if kind == "none" else resize(photo, (len(photo) // 4, photo.shape[1] // 4))
                cv2.imwrite(f"{folder}/{name}.png", inpainter.fill(photo, hole, guide=guide)[..., ::-1])
            figures = score.score(judge, built, Path(folder))
        row(f"built, guide: {kind}", f"`feature` {figures['feature']:.3f}, `texture` {figures['texture']:.2f}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
