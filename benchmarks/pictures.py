"""The pictures of prompts in the README and the model card. All are seed 0.

    python benchmarks/pictures.py OUT OSPREY MASK DAHLIA

OUT gets completed.jpg, prompts.jpg and kinds.jpg. OSPREY is perched-osprey.jpg from budgie-backgrounds, with a MASK
over its breast. DAHLIA is flower.jpg from scikit-learn's sample images.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from common import read

from daftgan_core import Inpainter, resources

PROMPTS = ("", "red rose", "yellow bird", "water")
KINDS = (
    ("sky", "clouds", "grass", "water", "sand"),
    ("snow", "trees", "rock", "wall", "road"),
    ("sunflower", "white daisy", "pink lily", "duck", "blue jay"),
)


def before_and_after(inpainter, photo, hole, prompt, shown):
    """The first has the mask's outline drawn on it."""
    size = round(420 * photo[shown].shape[1] / len(photo[shown])), 420
    before, after, mask = (
        cv2.resize(picture[shown], size, interpolation=cv2.INTER_AREA)
        for picture in (photo, inpainter.fill(photo, hole, prompt), hole * np.uint8(255))
    )
    outline, _ = cv2.findContours(mask // 128, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    return np.hstack([cv2.drawContours(before, outline, -1, (0, 200, 255), 1, cv2.LINE_AA), after])


def main(out, osprey, breast, dahlia):
    Path(out).mkdir(parents=True, exist_ok=True)
    inpainter = Inpainter()
    photo = read(resources.FOLDER / "samples" / "meadow.jpg")
    flower = read(dahlia)
    half = np.zeros(flower.shape[:2], bool)
    half[64:376, 314:480] = True
    completed = (
        (read(osprey), read(breast)[..., 0] > 127, "this bird has a red breast", np.s_[350:1500, 1050:1850]),
        (flower, half, "this flower has purple petals", np.s_[:420, 135:505]),
    )

    def tile(prompt, axes, side):
        hole = cv2.ellipse(np.zeros(photo.shape[:2], np.uint8), (1450, 1290), axes, 0, 0, 360, 1, -1).view(bool)
        filled = inpainter.fill(photo, hole, prompt)[898:, 1100:1800]
        return cv2.resize(filled, (side, side), interpolation=cv2.INTER_AREA)

    def titled(prompt):
        title = np.full((22, 256, 3), 255, np.uint8)
        cv2.putText(title, prompt, (4, 16), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 0, 0), 1, cv2.LINE_AA)
        return np.vstack([title, tile(prompt, (300, 240), 256)])

    sheets = {
        "completed": np.hstack([before_and_after(inpainter, *case) for case in completed]),
        "prompts": np.hstack([tile(prompt, (190, 190), 320) for prompt in PROMPTS]),
        "kinds": np.vstack([np.hstack([titled(prompt) for prompt in prompts]) for prompts in KINDS]),
    }
    for name, sheet in sheets.items():
        cv2.imwrite(str(Path(out) / f"{name}.jpg"), sheet[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 88])


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
