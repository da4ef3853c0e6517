"""Fills on CUDA beside the same machine's CPU.

python benchmarks/gpu.py
"""

import time

import cv2
import numpy as np
import torch
from common import disc, hardware, row, tiled, timed

from daftgan_core import Inpainter, resources
from daftgan_core.fill.scene import Scene
from daftgan_core.fill.windows import cut_windows
from daftgan_core.imaging.photo import Photo
from daftgan_core.inference.control import Control


def measure(device, photo, hole):
    """Return the seconds that each thing takes, and a guide's colours."""
    start = time.perf_counter()
    inpainter = Inpainter(device=device)
    inpainter.fill(photo, hole, "red flower")
    seconds = {"loading, and the first flower": time.perf_counter() - start}
    engine = inpainter.engine
    (window,) = cut_windows(Scene(Photo(photo), hole), reach=engine.reach, prompted=True)
    calls = {
        "one guide": lambda: engine.draw(window, "red flower", [0], Control()),
        "four guides of a flower": lambda: engine.draw(window, "red flower", range(4), Control()),
        "four variants of a flower": lambda: list(inpainter.variants(Photo(photo), hole, "red flower", range(4))),
    }
    seconds |= {name: timed(call, 5)[0] for name, call in calls.items()}
    return seconds, engine.draw(window, "red flower", [0], Control())[0].picture.pixels


def main():
    print(hardware(), "and", torch.cuda.get_device_name(), "with torch", torch.__version__)
    photo = tiled(cv2.imread(str(resources.samples()[0]), cv2.IMREAD_COLOR_RGB), 2_600, 3_900)
    hole = disc(photo.shape, 1300, 1900, 4e5)
    (cpu, exact), (cuda, halved) = (measure(device, photo, hole) for device in ("cpu", "cuda"))
    for name in cpu:
        row(f"{name}: CPU, CUDA", f"{cpu[name]:.3f} s, {cuda[name]:.3f} s")
    row("their guides' largest difference, in levels of 255", f"{255 * np.abs(exact - halved).max():.1f}")


if __name__ == "__main__":
    main()
