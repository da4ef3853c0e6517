"""Selection from a box, and dust finding.

    python benchmarks/selection.py CASES

Each separate part of a mask is boxed, and the union of what is selected is compared with the mask.
The dust is synthetic. Segment Anything is measured if it is installed.
"""

import sys
import time
from pathlib import Path

import cv2
import numpy as np
from common import cases, hardware, row

from daftgan_core.downloads import store
from daftgan_core.downloads.published import SEGMENT_ANYTHING
from daftgan_core.imaging.geometry import Box
from daftgan_core.imaging.photo import Photo
from daftgan_core.selection.damage import dust
from daftgan_core.selection.grabcut import GrabCut
from daftgan_core.selection.objects import Hints, select


def overlap(name, folder, make):
    scores, looks, answers = [], [], []
    for _, photo, hole in cases(folder):
        start = time.perf_counter()
        segmenter = make(photo)
        chosen = np.zeros_like(hole)
        looks.append(time.perf_counter() - start)
        for x, y, width, height, _ in cv2.connectedComponentsWithStats(hole.view(np.uint8))[2][1:].tolist():
            start = time.perf_counter()
            box, found = select(segmenter, Box.of(photo), Hints(Box(y, x, y + height, x + width)))
            answers.append(time.perf_counter() - start)
            chosen[box.slices] |= found
        scores.append((chosen & hole).sum() / (chosen | hole).sum())
    row(f"{name}, mean IoU from boxes", f"{np.mean(scores):.2f}")
    row(f"{name}, seconds to look at a photo, and the longest answer", f"{np.median(looks):.1f}, {max(answers):.2f}")


def dusted(photo, random, count=12):
    """Add soft spots, 5 to 24 pixels in radius and 5 to 20% deep, where the photo is smooth and not dark."""
    grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY).astype(np.float32)
    uneven = cv2.blur((cv2.GaussianBlur(grey, (0, 0), 2) - cv2.GaussianBlur(grey, (0, 0), 14)) ** 2, (161, 161))
    smooth = np.argwhere(((uneven < 0.9**2) & (grey > 70))[80:-80:8, 80:-80:8]) * 8 + 80
    out = photo.astype(np.float32)
    spots = []
    for y, x in smooth[random.permutation(len(smooth))[:400]].tolist():
        if len(spots) < count and all(np.hypot(x - u, y - v) > 200 for u, v, _ in spots):
            radius = random.uniform(5, 24)
            away = np.hypot(*np.mgrid[-70:71, -70:71])
            shade = np.exp(-0.7 * (away / radius) ** random.choice([2, 4]))
            out[y - 70 : y + 71, x - 70 : x + 71] *= 1 - random.uniform(0.05, 0.2) * shade[..., None]
            spots.append((x, y, radius))
    return np.rint(out).astype(np.uint8), spots


def dust_found(folder):
    hits = []
    false = []
    random = np.random.default_rng(0)
    for _, photo, _ in cases(folder):
        pixels, spots = dusted(photo, random)
        found = dust.find_spots(Photo(pixels))
        near = np.array([[np.hypot(x - f.x, y - f.y) < radius for f in found] for x, y, radius in spots], bool).reshape(
            len(spots), len(found)
        )
        hits += near.any(1).tolist()
        false.append(int((~near.any(0)).sum()))
    row("synthetic dust spots found", f"{sum(hits)} of {len(hits)}", "90%", np.mean(hits) >= 0.9)
    row("other spots proposed, photo by photo", ", ".join(map(str, false)), "1 a photo", max(false) <= 1)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    print(hardware())
    dust_found(Path(sys.argv[1], "camera"))
    overlap("GrabCut", Path(sys.argv[1], "objects"), GrabCut)
    if weights := store.locate(SEGMENT_ANYTHING):
        from daftgan_core.selection.sam import SegmentAnything

        overlap(
            "Segment Anything",
            Path(sys.argv[1], "objects"),
            lambda rgb: SegmentAnything(rgb, weights),
        )
