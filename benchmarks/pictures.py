"""The pictures of prompts in the README and the model card. All are seed 0.

    python benchmarks/pictures.py OUT [WEIGHTS]

OUT gets prompts.jpg and kinds.jpg.
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from daftgan_core import Inpainter, resources

PROMPTS = ("", "red rose", "yellow bird", "water")
KINDS = (
    ("sky", "clouds", "grass", "water", "sand"),
    ("snow", "trees", "rock", "wall", "road"),
    ("sunflower", "white daisy", "pink lily", "duck", "blue jay"),
)


def main(out, weights=None):
    Path(out).mkdir(parents=True, exist_ok=True)
    inpainter = Inpainter(weights)
    photo = cv2.imread(str(resources.FOLDER / "samples" / "meadow.jpg"), cv2.IMREAD_COLOR_RGB)

    def tile(prompt, axes, side):
        hole = cv2.ellipse(np.zeros(photo.shape[:2], np.uint8), (1450, 1290), axes, 0, 0, 360, 1, -1).view(bool)
        filled = inpainter.fill(photo, hole, prompt)[898:, 1100:1800]
        return cv2.resize(filled, (side, side), interpolation=cv2.INTER_AREA)

    def titled(prompt):
        title = np.full((22, 256, 3), 255, np.uint8)
        cv2.putText(title, prompt, (4, 16), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 0, 0), 1, cv2.LINE_AA)
        return np.vstack([title, tile(prompt, (300, 240), 256)])

    sheets = {
        "prompts": np.hstack([tile(prompt, (190, 190), 320) for prompt in PROMPTS]),
        "kinds": np.vstack([np.hstack([titled(prompt) for prompt in prompts]) for prompts in KINDS]),
    }
    for name, sheet in sheets.items():
        cv2.imwrite(str(Path(out) / f"{name}.jpg"), sheet[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 88])


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
