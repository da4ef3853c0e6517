"""Everyday jobs on a 10 MP photo, and how their cost grows.

    python benchmarks/speed.py CASES

Linux only; nothing else should be running.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from common import disc, hardware, memory, read, rerun, row, tiled, timed

from daftgan_core import Inpainter

LARGE = 8_200, 12_200


def spots(shape, count):
    mask = np.zeros(shape, np.uint8)
    for centre in np.random.default_rng(0).integers(0, shape[::-1], (count, 2)).tolist():
        cv2.circle(mask, centre, 10, 1, -1)
    return mask.view(bool)


def fence(shape):
    """Wires 5 pixels wide, 200 apart, on both diagonals."""
    mask = np.zeros(shape, np.uint8)
    for x in range(-shape[0], shape[1], 200):
        cv2.line(mask, (x, 0), (x + shape[0], shape[0]), 1, 5)
        cv2.line(mask, (x + shape[0], 0), (x, shape[0]), 1, 5)
    return mask.view(bool)


def library(photo):
    fill = Inpainter(device="cpu").fill
    shape = photo.shape[:2]
    large = tiled(photo, *LARGE)
    jobs = {
        "a 0.4 MP hole": (photo, disc(shape, 1300, 1900, 4e5)),
        "the same with a prompt": (photo, disc(shape, 1300, 1900, 4e5), "red flower"),
        "a wire from corner to corner": (photo, cv2.line(np.zeros(shape, np.uint8), (0, 0), shape[::-1], 1, 8) > 0),
        "300 spots": (photo, spots(shape, 300)),
        "3,000 spots": (photo, spots(shape, 3000)),
        "a fence": (photo, fence(shape)),
        "a 0.4 MP hole at 100 MP": (large, disc(LARGE, 1300, 1900, 4e5)),
        "a fence at 100 MP": (large, fence(LARGE)),
    }
    for name, arguments in jobs.items():
        row(name, f"{timed(partial(fill, *arguments), 2)[0]:.2f} s")


def commands(photo):
    cv2.imwrite("photo.jpg", photo[..., ::-1])
    cv2.imwrite("mask.png", disc(photo.shape, 1300, 1900, 4e5) * np.uint8(255))
    command = [Path(sys.executable).with_name("daftgan"), "fill", "photo.jpg", "-o", "out.jpg", "--overwrite"]
    for options in ("--mask mask.png", "--mask mask.png --prompt rose", "--extend 200"):
        seconds, _ = timed(partial(subprocess.run, command + options.split(), check=True, capture_output=True))
        row(f"`daftgan fill {options}`", f"{seconds:.2f} s")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    tea = read(Path(sys.argv[1], "camera", "images", "tea-gardens.png"))
    if sys.argv[2:] == ["--memory"]:
        Inpainter().fill(tiled(tea * np.uint16(257), *LARGE), disc(LARGE, 4000, 6000, 1e6))
        print(memory("VmHWM"))
    else:
        print(hardware())
        peak = float(rerun(__file__, sys.argv[1], "--memory")) / 1000
        row("peak memory, a 1 MP hole in 100 MP at 16 bits", f"{peak:.1f} GB", "3 GB", peak < 3)
        library(tea)
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            commands(tea)
