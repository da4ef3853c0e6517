"""How much of another model's small picture comes through the detail stage.

    python benchmarks/guide.py CASES

A stand-in for a network replays a known picture, through the windows and the code that LaMa and MI-GAN go through.
"""

import sys
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
from common import cases, read, row
from judge import judged, summary

from daftgan_core import Inpainter
from daftgan_core.engines.outside.onnx_engine import OnnxEngine
from daftgan_core.imaging.filters import resize


class Replay(OnnxEngine):
    def __init__(self, picture):
        super().__init__(Path("replay"), "cpu")
        self.picture = picture
        self.enlarged = picture.copy()

    def load(self):
        return "cpu"

    def draw(self, window, text, seeds, control):
        def remembering(box, shape):
            self.box = box
            return window.view(box, shape)

        return super().draw(
            SimpleNamespace(box=window.box, target=window.target, view=remembering), text, seeds, control
        )

    def _paint(self, rgb, hole, text, seed, control):
        small = resize(self.picture[self.box.slices], hole.shape)
        self.enlarged[self.box.slices] = resize(small, self.box.shape, cv2.INTER_CUBIC)
        return small / np.float32(255)


def replayed(photo, hole, picture):
    """Return the figures of the whole fill, and of the small picture merely enlarged."""
    inpainter = Inpainter()
    inpainter.engine = Replay(picture)
    filled = inpainter.fill(photo, hole)
    return judged(photo, filled, hole), judged(photo, np.where(hole[..., None], inpainter.engine.enlarged, photo), hole)


def main(folder):
    published = {path.stem: read(path) for path in (folder / "freeform" / "migan").iterdir()}
    for name, what in (("freeform", "MI-GAN's results"), ("camera", "the true photo at 512 px")):
        figures = [replayed(photo, hole, published.get(stem, photo)) for stem, photo, hole in cases(folder / name)]
        for label, each in zip(("through the detail stage", "alone"), zip(*figures, strict=True), strict=True):
            row(f"{name}, {what}, {label}", summary(each))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
