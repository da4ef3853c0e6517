"""Removal beside G'MIC and MI-GAN.

    python benchmarks/removal.py CASES

It needs `gmic` on the PATH. Nothing else should be running.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import cv2
from common import cases, hardware, read, row, timed
from judge import judged, summary

from daftgan_core import Inpainter
from daftgan_core.imaging.geometry import Box

MARGIN = 128
"""G'MIC is given the hole's box and this much around it."""


def gmic(photo, hole):
    near = (Box.around(hole).grown(MARGIN) & Box.of(hole)).slices
    filled = photo.copy()
    with tempfile.TemporaryDirectory() as folder:
        cv2.imwrite(f"{folder}/photo.ppm", (photo[near] * ~hole[near][..., None])[..., ::-1])
        cv2.imwrite(f"{folder}/mask.pgm", hole[near].view("u1") * 255)
        steps = ["inpaint_matchpatch[0]", "[1]", "keep[0]", "round", "cut", "0,255", "output", "filled.bmp"]
        subprocess.run(["gmic", "photo.ppm", "mask.pgm", *steps], cwd=folder, check=True, capture_output=True)
        filled[near] = read(f"{folder}/filled.bmp")
    return filled


def main(folder):
    print(hardware())
    for name in ("camera", "built", "freeform"):
        times = {}
        photos = list(cases(folder / name))
        for program, fill, repeats in (("ours", Inpainter().fill, 3), ("G'MIC", gmic, 1)):
            seconds, results = zip(*(timed(partial(fill, *case[1:]), repeats) for case in photos), strict=True)
            figures = [judged(photo, filled, hole) for (_, photo, hole), filled in zip(photos, results, strict=True)]
            times[program] = sum(seconds)
            row(f"{name}, {program}", f"{summary(figures)}, {times[program]:.2f} s")
        gain = times["G'MIC"] / times["ours"]
        row(f"{name}, times quicker", f"{gain:.0f}", "30", gain >= 30)
    theirs = [judged(photo, read(folder / "freeform" / "migan" / f"{n}.png"), hole) for n, photo, hole in photos]
    row("freeform, MI-GAN's published results", summary(theirs))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
