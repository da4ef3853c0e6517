"""What the network's guide adds to removal, and what a perfect one would.

    python benchmarks/guide.py QUALITY

QUALITY is as for removal.py. The perfect guide is the true photo, handed over in place of the network's picture.
"""

import dataclasses
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
from common import cases, row

from daftgan_core import Inpainter
from daftgan_core.imaging.filters import resize
from daftgan_core.inference.guide import Network

SEEDS = 8
GUIDES = {
    "none": lambda guide, photo: None,
    "network": lambda guide, photo: guide,
    "perfect": lambda guide, photo: dataclasses.replace(
        guide, colours=resize(photo[guide.box.slices], guide.colours.shape) / np.float32(255)
    ),
}


def fill(inpainter, photo, hole, seed, replace):
    guides = Network.guides
    with patch.object(Network, "guides", lambda *given: [replace(guide, photo) for guide in guides(*given)]):
        return inpainter.fill(photo, hole, seed=seed)


def features(source, score):
    """Return each guide's `feature` over a folder of cases, for each seed."""
    inpainter, judge = Inpainter(device="cpu"), score.load_model()
    with tempfile.TemporaryDirectory() as folder:
        for name, photo, hole in cases(source):
            judged = score.window(hole)  # all that the judge looks at
            pictures = {"images": photo[judged], "masks": np.dstack([hole[judged] * np.uint8(255)] * 3)}
            for kind, replace in GUIDES.items():
                pictures |= {
                    f"{kind}{n}": fill(inpainter, photo, hole, n, replace)[judged].copy() for n in range(SEEDS)
                }
            for subfolder, rgb in pictures.items():
                Path(folder, subfolder).mkdir(exist_ok=True)
                cv2.imwrite(f"{folder}/{subfolder}/{name}.png", rgb[..., ::-1])
        return {
            kind: [score.score(judge, Path(folder), Path(folder, f"{kind}{n}"))["feature"] for n in range(SEEDS)]
            for kind in GUIDES
        }


def main(quality):
    sys.path.insert(0, quality)
    import score

    for name, target in (("camera", 0.05), ("freeform", 0)):
        scores = features(Path(quality) / name, score)
        for kind, values in scores.items():
            row(f"{name}, `feature`, guide: {kind}", f"{np.mean(values):.3f}")
        gains = np.subtract(scores["none"], scores["network"]) / np.mean(scores["none"])
        figure = f"{gains.mean():.1%}, standard error {gains.std(ddof=1) / SEEDS**0.5:.1%}"
        row(f"{name}, the network's gain", figure, f"{target:.0%}", gains.mean() >= target)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
