"""Fills on CUDA beside the same machine's CPU.

python benchmarks/gpu.py
"""

import time

import cv2
import numpy as np
import torch
from common import disc, hardware, row, tiled, timed

from daftgan_core import Inpainter, resources
from daftgan_core.imaging.photo import Photo
from daftgan_core.inference.control import Control
from daftgan_core.inference.guide import Network
from daftgan_core.inference.windows import cut_windows


def measure(device, photo, hole):
    """Return the seconds that each thing takes, and a guide's colours."""
    start, inpainter = time.perf_counter(), Inpainter(device=device)
    inpainter.fill(photo, hole)
    seconds = {"loading, and the first removal": time.perf_counter() - start}
    network, (window,) = Network(resources.WEIGHTS, device), cut_windows(Photo(photo), hole)
    calls = {
        "one guide": lambda: network.guides(window, "", [0], Control()),
        "four guides of a flower": lambda: network.guides(window, "red flower", range(4), Control()),
        "a removal": lambda: inpainter.fill(photo, hole),
        "four variants of a flower": lambda: list(inpainter.variants(Photo(photo), hole, "red flower", range(4))),
    }
    seconds |= {name: timed(call, 5)[0] for name, call in calls.items()}
    oblongs = [np.zeros_like(hole) for _ in range(5)]
    for n, oblong in enumerate(oblongs):
        oblong[1200 : 1700 - 70 * n, 1200 : 2000 + 250 * n] = True
    once = [timed(lambda oblong=oblong: inpainter.fill(photo, oblong), 1)[0] for oblong in oblongs]
    seconds["a removal of a new shape, mean of five"] = np.mean(once)
    return seconds, network.guides(window, "red flower", [0], Control())[0].colours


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
