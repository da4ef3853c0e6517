"""The time and memory that cleaning a 16-bit scan takes.

python benchmarks/scans.py [MEGAPIXELS ...]

The scan is a sample photo, mirrored out to size, with grain and 100 specks and hairs to the megapixel.
"""

import sys
import time

import cv2
import numpy as np
from common import hardware, memory, read, rerun, row, tiled

from daftgan_core import Inpainter, resources

TILE = 1000, 1500
MARKS_IN_TILE = 150
SECONDS_A_MEGAPIXEL = 8 / 24


def scan(megapixels):
    random = np.random.default_rng(0)
    photo = cv2.resize(read(resources.samples()[1]), (3 * TILE[1], 3 * TILE[0]))[:, TILE[1] : 2 * TILE[1]]
    photo = photo[TILE[0] // 2 : TILE[0] // 2 + TILE[0]]
    grainy = 0.8 * photo + 20 + cv2.GaussianBlur(random.normal(0, 12, TILE), (0, 0), 0.8)[..., None]
    drawn = np.zeros(TILE, np.uint8)
    for number in range(MARKS_IN_TILE):
        steps = random.normal(random.normal(0, 2, 2), 2, (3 if number % 10 else 25, 2))
        path = random.uniform(0, TILE[::-1]) + np.cumsum(steps, 0)
        cv2.polylines(drawn, [path.astype(np.int32)], False, 220, int(random.integers(1, 5)), cv2.LINE_AA)
    opacity = cv2.GaussianBlur(drawn / 255, (0, 0), 0.7)[..., None]
    tile = (257 * (grainy + opacity * (250 - grainy)).clip(0, 255)).astype(np.uint16)
    height = round((megapixels * 1e6 / 1.5) ** 0.5)
    return tiled(tile, height, round(1.5 * height))


def measure(megapixels):
    pixels, inpainter = scan(megapixels), Inpainter()
    with open("/proc/self/clear_refs", "w") as peak:
        peak.write("5")  # making the scan is not counted
    start, busy = time.perf_counter(), time.process_time()
    inpainter.remove(pixels, "dust and scratches")
    print(time.perf_counter() - start, time.process_time() - busy, memory("VmHWM") * 1e6 / pixels.nbytes)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        measure(float(sys.argv[2]))
    else:
        print(hardware())
        for size in map(float, sys.argv[1:] or (24, 200)):
            seconds, busy, times = map(float, rerun(__file__, "--one", size).split())
            allowed = SECONDS_A_MEGAPIXEL * size
            row(f"{size:g} MP, time", f"{seconds:.1f} s; {busy:.1f} s of CPU", f"{allowed:.0f} s", seconds <= allowed)
            row(f"{size:g} MP, the process's peak memory", f"{times:.1f} times the scan", "4 times", times <= 4)
